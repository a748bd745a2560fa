// A VM that runs script files from the disk, for the tools that a pattern's author uses.
#ifndef CLIENTS_CLI_SCRIPTS_SCRIPT_HOST_H
#define CLIENTS_CLI_SCRIPTS_SCRIPT_HOST_H

#include "bs_inspect.h"
#include "clients/cli/command.h"
#include "clients/cli/scripts/profile.h"

#include <limits.h>

enum {
    SCRIPT_HOST_INPUTS_MAX = 32,
    SCRIPT_HOST_ARGUMENTS_MAX = 32,
    SCRIPT_HOST_X = 192,
    SCRIPT_HOST_Y = 224,
    SCRIPT_BYTES_MAX = 16 << 20
};

struct script_host {
    const char *entry;
    uint64_t seed;
    const char *inputs[SCRIPT_HOST_INPUTS_MAX];
    double arguments[SCRIPT_HOST_ARGUMENTS_MAX];
    int input_count, argument_count;

    bs_vm *vm;
    uint64_t sources;        // A hash of all that the last load read.
    struct profile *profile; // Told of each tick, if it is set.
    bool quiet;              // Print no error of a load.

    // The resolver's last answer.
    char *text, name[PATH_MAX];
    volley_error problem;
};

#define SCRIPT_HOST_DEFAULTS \
    { .entry = "main", .seed = 1 }

// clang-format off
#define SCRIPT_HOST_OPTIONS(s)                                                                           \
    {"entry", "NAME", "The function to spawn", .text = &(s).entry},                                \
    {"argument", "NUMBER", "For that function; may be repeated", .each = script_host_add_argument,       \
     .context = &(s)},                                                                             \
    {"seed", "S", "For random numbers", .u64 = &(s).seed},                                         \
    {"input", "NAME=NUMBER", "Set an input; may be repeated", .each = script_host_add_input,             \
     .context = &(s)}
// clang-format on

bool script_host_add_input(void *host, const char *text, volley_error *error);
bool script_host_add_argument(void *host, const char *text, volley_error *error);

// A field of 384 by 448 with one target near its bottom, and the game's builtins. Each of these
// prints its errors to standard error, and returns false.
bool script_host_open(struct script_host *host, const command_call *call);
bool script_host_load(struct script_host *host, const command_call *call,
                      const char *path); // "-" is stdin.
bool script_host_spawn(struct script_host *host);
bool script_host_start(struct script_host *host, const command_call *call,
                       const char *path); // All three.
void script_host_print_errors(const struct script_host *host);

// Prints the emits and errors since the last call, and returns how many errors there were.
size_t script_host_print_events(const struct script_host *host);

// Ticks until done or interrupted, prints the events, and returns how many errors there were.
size_t script_host_run(const struct script_host *host, int64_t ticks);

void script_host_print_counts(const struct script_host *host);
void script_host_print_bullets(bs_vm *vm);
void script_host_close(struct script_host *host);

#endif
