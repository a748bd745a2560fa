// A game whose state is one number. A test links it with a `next_value` of its own.
#include "volley/state.h"

#include <stdlib.h>

uint32_t next_value(uint32_t value);

#ifndef VERSION
#define VERSION 1
#endif

typedef struct counter {
    uint32_t value;
} counter;

static void fields(volley_state *state, counter *game) {
    volley_state_u32(state, "value", &game->value, UINT32_MAX);
}

VOLLEY_STATE_FUNCTIONS(counter, fields)

static void *create(const void *content, uint64_t seed) {
    (void)content, (void)seed;
    return calloc(1, sizeof(counter));
}

static bool run_tick(void *played, const volley_step *step) {
    (void)step;
    counter *game = played;
    game->value = next_value(game->value);
    return true;
}

const volley_rules *volley_game(void) {
    static const volley_rules RULES = {
        .abi = VOLLEY_RULES_ABI,
        .name = "counter",
        .version = VERSION,
        .input_size = 1,
        .create = create,
        .destroy = free,
        .step = run_tick,
        .save = counter_save,
        .restore = counter_restore,
        .describe = counter_describe,
    };
    return &RULES;
}
