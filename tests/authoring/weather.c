// A game that is not the shooter, with a builtin of its own, for `volley lsp --game`.
#include "bs.h"
#include "volley/rules.h"

#include <stdlib.h>

static void blow(bs_call *call) {
    bs_return_number(call, bs_arg_number(call, 0));
}

static bool add_builtins(bs_vm *vm) {
    static const bs_builtin GUST = {"gust", "force :swirl 0", "Blows the shots aside.", blow};
    return bs_add_builtins(vm, &GUST, 1) == BS_OK;
}

// The state is one byte, which counts ticks.
static void *create(const void *content, uint64_t seed) {
    (void)content, (void)seed;
    return calloc(1, 1);
}

static bool step(void *game, const volley_step *tick) {
    (void)tick;
    ++*(uint8_t *)game;
    return true;
}

static size_t save(void *game, uint8_t *bytes, size_t capacity) {
    if (capacity > 0) bytes[0] = *(uint8_t *)game;
    return 1;
}

static bool restore(void *game, const uint8_t *bytes, size_t size, volley_error *error) {
    (void)error;
    if (size == 1) *(uint8_t *)game = bytes[0];
    return size == 1;
}

static void describe(void *game, volley_visit *visit, void *visitor) {
    (void)game;
    visit(visitor, &(volley_field){"weather", "ticks", VOLLEY_U8, 0, 1, true});
}

const volley_rules *volley_game(void) {
    static const volley_rules RULES = {
        .abi = VOLLEY_RULES_ABI,
        .name = "weather",
        .input_size = 1,
        .create = create,
        .destroy = free,
        .step = step,
        .save = save,
        .restore = restore,
        .describe = describe,
        .add_builtins = add_builtins,
    };
    return &RULES;
}
