// Counts a script's instructions and shots by line, for `volley run --profile`.
#ifndef CLIENTS_CLI_SCRIPTS_PROFILE_H
#define CLIENTS_CLI_SCRIPTS_PROFILE_H

#include "bs_inspect.h"
#include "proto/wire/buffer.h"

struct profile_cost {
    uint64_t instructions, shots;
};

// Start from {0}.
struct profile {
    struct buffer lines; // Rows of `struct profile_line`, by file, function and line.
    bool out_of_memory;

    struct profile_cost total, tick, worst;
    uint64_t ticks, worst_tick;
    size_t most_bullets;
};

// Sets the VM's hooks. The VM must load nothing more before `profile_finish`.
void profile_start(struct profile *profile, bs_vm *vm);
void profile_end_tick(struct profile *profile, bs_vm *vm);

// Prints the report, and frees the profile. Returns false if memory ran out.
bool profile_finish(struct profile *profile);

#endif
