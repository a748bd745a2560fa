// Usage: bench-sticks serve|bot|token [OPTIONS]
// A game whose input is two analog sticks of 16 bits an axis. The bot never lets them rest: each
// goes round at its own pace, and the lowest bits are a sensor's noise.
#include "bs.h"
#include "volley/main.h"
#include "volley/state.h"

#include <stdlib.h>
#include <string.h>

enum { AXES = 4, REACH = 30000, NOISE = 64 };

typedef struct game {
    uint32_t travelled[VOLLEY_SEATS];
} game;

static void fields(volley_state *state, void *opaque) {
    game *g = opaque;
    for (uint32_t seat = 0; seat < VOLLEY_SEATS; seat++) {
        volley_state_row(state, seat);
        volley_state_u32(state, "travelled", &g->travelled[seat], UINT32_MAX);
    }
}

static void *create(const void *content, uint64_t seed) {
    (void)content, (void)seed;
    return calloc(1, sizeof(game));
}

static bool step(void *opaque, const volley_step *tick) {
    game *g = opaque;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        for (int i = 0; i < 2 * AXES; i++)
            g->travelled[seat] = g->travelled[seat] * 31 + tick->input[seat][i];
    return true;
}

static size_t save(void *g, uint8_t *bytes, size_t capacity) {
    return volley_state_save(fields, g, bytes, capacity);
}

static bool restore(void *g, const uint8_t *bytes, size_t size, volley_error *error) {
    return volley_state_restore(fields, g, sizeof(game), bytes, size, error);
}

static void describe(void *g, volley_visit *visit, void *visitor) {
    volley_state_describe(fields, g, visit, visitor);
}

static void bot(void *g, int seat, uint64_t seed, uint32_t tick, uint8_t *input) {
    (void)g, (void)seed;
    for (uint32_t axis = 0; axis < AXES; axis++) {
        double degrees = tick * (axis < 2 ? 3.1 : 5.3) + 90 * axis + 40 * seat;
        uint32_t noise = ((tick * AXES + axis) * 2654435761U >> 16) % NOISE;
        uint16_t tilt = (uint16_t)((int32_t)(REACH * bs_sin(degrees)) + (int32_t)noise);
        input[2 * axis] = (uint8_t)tilt;
        input[2 * axis + 1] = (uint8_t)(tilt >> 8);
    }
}

static const volley_rules RULES = {
    .abi = VOLLEY_RULES_ABI,
    .name = "sticks",
    .version = 1,
    .input_size = 2 * AXES,
    .create = create,
    .destroy = free,
    .step = step,
    .save = save,
    .restore = restore,
    .describe = describe,
    .bot = bot,
};

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "serve") == 0)
        return volley_server_main(&RULES, argc - 1, argv + 1);
    return volley_tool_main(&RULES, argc, argv);
}
