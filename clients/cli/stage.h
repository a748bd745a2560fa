// A VM that runs script files from the disk, for the tools that a pattern's author uses.
#ifndef CLI_STAGE_H
#define CLI_STAGE_H

#include "bs_inspect.h"
#include "clients/cli/command.h"

#include <limits.h>

enum {
    STAGE_INPUTS_MAX = 32,
    STAGE_ARGUMENTS_MAX = 32,
    STAGE_X = 192,
    STAGE_Y = 224,
    SCRIPT_BYTES_MAX = 16 << 20
};

struct stage {
    const char *entry;
    uint64_t seed;
    const char *inputs[STAGE_INPUTS_MAX];
    double arguments[STAGE_ARGUMENTS_MAX];
    int input_count, argument_count;

    bs_vm *vm;
    uint64_t sources; // A hash of all that the last load read.
    bool quiet;       // Print no error of a load.

    // The resolver's last answer.
    char *text, name[PATH_MAX];
    volley_error problem;
};

#define STAGE_DEFAULTS \
    { .entry = "main", .seed = 1 }

// clang-format off
#define STAGE_OPTIONS(s)                                                                           \
    {"entry", "NAME", "The function to spawn", .text = &(s).entry},                                \
    {"argument", "NUMBER", "For that function; may be repeated", .each = stage_add_argument,       \
     .context = &(s)},                                                                             \
    {"seed", "S", "For random numbers", .u64 = &(s).seed},                                         \
    {"input", "NAME=NUMBER", "Set an input; may be repeated", .each = stage_add_input,             \
     .context = &(s)}
// clang-format on

bool stage_add_input(void *stage, const char *text, volley_error *error);
bool stage_add_argument(void *stage, const char *text, volley_error *error);

// A field of 384 by 448 with one target near its bottom, and the game's builtins. Each of these
// prints its errors to standard error, and returns false.
bool stage_open(struct stage *stage, const command_call *call);
bool stage_load(struct stage *stage, const command_call *call, const char *path); // "-" is stdin.
bool stage_spawn(struct stage *stage);
void stage_print_errors(const struct stage *stage);

// Prints the emits and errors since the last call, and returns how many errors there were.
size_t stage_print_events(const struct stage *stage);

void stage_print_bullets(bs_vm *vm);
void stage_close(struct stage *stage);

#endif
