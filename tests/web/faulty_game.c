// A game for the tests of volley-wasm: each seat's input is added to its score, or is an order to
// misbehave.
#include <volley/json.h>
#include <volley/state.h>

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PRINT = 201, FAIL_ASSERTION, OVERFLOW_STACK, EXIT, GROW_MEMORY };
enum { SCORED_EVENT = 7, GROWTH_BYTES = 8 << 20 };

typedef struct game {
    uint32_t scores[VOLLEY_SEATS];
    uint32_t tick;
    int32_t last_tick;
    uint64_t bonus;
} game;

// Volley has private functions of these names. Neither side may get the other's.
int hash_bytes(void);
int timeline_step(void);

int hash_bytes(void) {
    return 1;
}

int timeline_step(void) {
    return 2;
}

VOLLEY_EXPORT int own_functions(const char *text);
VOLLEY_EXPORT const uint32_t *scores(const game *played);

int own_functions(const char *text) {
    return hash_bytes() + timeline_step() + (int)strlen(text);
}

const uint32_t *scores(const game *played) {
    return played->scores;
}

static void fields(volley_state *state, game *played) {
    volley_state_section(state, "game");
    volley_state_u32(state, "tick", &played->tick, UINT32_MAX);
    volley_state_u32(state, "first", &played->scores[0], UINT32_MAX);
    volley_state_u32(state, "second", &played->scores[1], UINT32_MAX);
}

VOLLEY_STATE_FUNCTIONS(game, fields)

static void *create(const void *content, uint64_t seed) {
    (void)content, (void)seed;
    game *played = calloc(1, sizeof *played);
    if (played) played->last_tick = 10;
    return played;
}

static bool configure(void *played, const char *settings, volley_error *error) {
    if (!volley_json_u64(settings, "bonus", &((game *)played)->bonus, error)) return false;
    return volley_json_integer(settings, "ticks", 1, 100000, &((game *)played)->last_tick, error);
}

static int descend(volatile const char *above, int depth) {
    volatile char frame[1024] = {*above};
    return depth == 0 ? 0 : descend(frame, depth - 1) + frame[1];
}

static void obey(uint8_t order) {
    static void *volatile hoard;
    if (order == PRINT) printf("the time is %lld\n", (long long)time(NULL));
    assert(order != FAIL_ASSERTION);
    if (order == OVERFLOW_STACK) descend("", 2000);
    if (order == EXIT) exit(3); // NOLINT(concurrency-mt-unsafe)
    if (order == GROW_MEMORY && !hoard) hoard = malloc(GROWTH_BYTES);
}

static bool step(void *state, const volley_step *tick) {
    game *played = state;
    played->tick++;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        uint8_t input = tick->input[seat][0];
        obey(input);
        played->scores[seat] += input;
        const volley_event event = {SCORED_EVENT, UINT32_MAX - played->tick, seat, .value = input};
        if (input && tick->emit) tick->emit(tick->listener, &event);
    }
    return true;
}

static volley_result result(const void *state) {
    const game *played = state;
    bool is_over = played->tick >= (uint32_t)played->last_tick;
    return (volley_result){is_over ? VOLLEY_VICTORY : VOLLEY_RUNNING,
                           played->bonus + played->scores[0] + played->scores[1],
                           {played->scores[0], played->scores[1]}};
}

const volley_rules *volley_game(void) {
    static const volley_rules RULES = {.abi = VOLLEY_RULES_ABI,
                                       .name = "adder",
                                       .version = 3,
                                       .input_size = 1,
                                       .create = create,
                                       .destroy = free,
                                       .step = step,
                                       .save = game_save,
                                       .restore = game_restore,
                                       .describe = game_describe,
                                       .result = result,
                                       .configure = configure};
    return &RULES;
}
