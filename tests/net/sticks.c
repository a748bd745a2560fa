// A twin-stick game with analog input, settings and players' data.
#include "tests/net/sticks.h"

#include "proto/timeline/hash_chain.h"
#include "volley/json.h"
#include "volley/state.h"

#include <math.h>
#include <stdlib.h>

enum { FIELD = 1 << 24, FIRE_EVERY_STEPS = 6, DEAD_ZONE = 4000, TURN_TICKS = 20 };

typedef struct sticks sticks;

static void *create(const void *content, uint64_t seed) {
    (void)content, (void)seed;
    sticks *game = malloc(sizeof *game);
    *game = (sticks){.last_step = INT32_MAX, .heat_max = INT32_MAX, .outcome = VOLLEY_VICTORY};
    return game;
}

static bool configure(void *played, const char *settings, volley_error *error) {
    sticks *game = played;
    if (!volley_json_integer(settings, "steps", 1, INT32_MAX, &game->last_step, error))
        return false;
    if (!volley_json_integer(settings, "heat", 1, INT32_MAX, &game->heat_max, error)) return false;
    return volley_json_integer(settings, "outcome", -99, 99, &game->outcome, error);
}

static void join(void *played, int seat, const volley_player *player) {
    struct stick_ship *ship = &((sticks *)played)->ships[seat];
    ship->joins++;
    ship->speed = 1;
    volley_json_integer(player->data, "speed", 1, 9, &ship->speed, NULL);
}

static int32_t axis(const uint8_t *input, size_t index) {
    return (int16_t)(input[2 * index] | input[2 * index + 1] << 8);
}

static bool step(void *played, const volley_step *given) {
    sticks *game = played;
    game->steps++;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        struct stick_ship *ship = &game->ships[seat];
        const uint8_t *input = given->input[seat];
        ship->x = (ship->x + ship->speed * axis(input, 0)) % FIELD;
        ship->y = (ship->y + ship->speed * axis(input, 1)) % FIELD;
        ship->heat++;
        if (game->steps % FIRE_EVERY_STEPS != 0) continue;
        if (abs(axis(input, 2)) + abs(axis(input, 3)) < DEAD_ZONE) continue;
        const volley_event fired = {STICKS_FIRED, ++ship->shots, seat, (float)ship->x,
                                    (float)ship->y};
        if (given->emit) given->emit(given->listener, &fired);
    }
    return true;
}

static void fields(volley_state *state, sticks *game) {
    volley_state_u32(state, "steps", &game->steps, UINT32_MAX);
    volley_state_section(state, "ships");
    for (uint32_t seat = 0; seat < VOLLEY_SEATS; seat++) {
        struct stick_ship *ship = &game->ships[seat];
        volley_state_row(state, seat);
        volley_state_i32(state, "x", &ship->x, -FIELD, FIELD);
        volley_state_i32(state, "y", &ship->y, -FIELD, FIELD);
        volley_state_i32(state, "speed", &ship->speed, 0, 9);
        volley_state_u32(state, "shots", &ship->shots, UINT32_MAX);
        volley_state_u32(state, "joins", &ship->joins, UINT32_MAX);
        volley_state_u32(state, "heat", &ship->heat, (uint32_t)game->heat_max);
    }
}

VOLLEY_STATE_FUNCTIONS(sticks, fields)

static volley_result result(const void *played) {
    const sticks *game = played;
    uint64_t first = game->ships[0].shots, second = game->ships[1].shots;
    int32_t outcome = game->steps >= (uint32_t)game->last_step ? game->outcome : VOLLEY_RUNNING;
    return (volley_result){(volley_outcome)outcome, first + second, {first, second}};
}

// A thumb glides to a new place three times a second, over the stick's whole range, and trembles by
// about what a pad's 12-bit converter resolves.
static void bot(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *input) {
    (void)game;
    double along = (1 - cos(3.141592653589793 * (tick % TURN_TICKS) / TURN_TICKS)) / 2;
    for (size_t index = 0; index < 4; index++) {
        uint64_t key = hash_chain_extend(seed, 4 * (uint64_t)seat + index);
        double from = (double)(hash_chain_extend(key, tick / TURN_TICKS) % 65000);
        double to = (double)(hash_chain_extend(key, tick / TURN_TICKS + 1) % 65000);
        double tremble = (double)(hash_chain_extend(~key, tick) % 32);
        uint16_t value = (uint16_t)(int32_t)(from + (to - from) * along + tremble - 32500);
        input[2 * index] = (uint8_t)value;
        input[2 * index + 1] = (uint8_t)(value >> 8);
    }
}

const volley_rules *sticks_rules(void) {
    static const volley_rules RULES = {
        .abi = VOLLEY_RULES_ABI,
        .name = "sticks",
        .version = 1,
        .input_size = 8,
        .create = create,
        .destroy = free,
        .step = step,
        .save = sticks_save,
        .restore = sticks_restore,
        .describe = sticks_describe,
        .result = result,
        .bot = bot,
        .configure = configure,
        .join = join,
    };
    return &RULES;
}
