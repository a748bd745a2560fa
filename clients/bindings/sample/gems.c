// The rules of Gems. A match takes one setting: {"seconds": 30}.
#include "gems.h"

#include <stdlib.h>
#include <volley/json.h>
#include <volley/state.h>

enum { SPEED = 4, REACH = 18, DEFAULT_SECONDS = 30, SECONDS_MAX = 600 };

typedef struct gems {
    gems_picture picture;
    uint64_t random;
} gems;

static void fields(volley_state *state, gems *game) {
    gems_picture *picture = &game->picture;
    volley_state_section(state, "players");
    volley_state_f32s(state, "x", picture->player_x, VOLLEY_SEATS, 0, GEMS_WIDTH);
    volley_state_f32s(state, "y", picture->player_y, VOLLEY_SEATS, 0, GEMS_HEIGHT);
    volley_state_u32s(state, "score", picture->score, VOLLEY_SEATS, UINT32_MAX);
    volley_state_section(state, "gems");
    volley_state_f32s(state, "x", picture->gem_x, GEMS_COUNT, 0, GEMS_WIDTH);
    volley_state_f32s(state, "y", picture->gem_y, GEMS_COUNT, 0, GEMS_HEIGHT);
    volley_state_section(state, "match");
    volley_state_u32(state, "ticks_left", &picture->ticks_left, SECONDS_MAX * VOLLEY_TICK_HZ);
    volley_state_u64(state, "random", &game->random);
}

VOLLEY_STATE_FUNCTIONS(gems, fields)

// A linear congruential generator, with the constants of Knuth's MMIX.
static float random_below(gems *game, uint32_t limit) {
    game->random = game->random * 6364136223846793005U + 1442695040888963407U;
    return (float)((game->random >> 33) % limit);
}

static void place_gem(gems *game, int gem) {
    game->picture.gem_x[gem] = REACH + random_below(game, GEMS_WIDTH - 2 * REACH);
    game->picture.gem_y[gem] = REACH + random_below(game, GEMS_HEIGHT - 2 * REACH);
}

static void *create(const void *content, uint64_t seed) {
    (void)content;
    gems *game = calloc(1, sizeof *game);
    if (!game) return NULL;
    game->random = seed;
    game->picture.ticks_left = DEFAULT_SECONDS * VOLLEY_TICK_HZ;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        game->picture.player_x[seat] = (float)(GEMS_WIDTH * (seat + 1)) / 3;
        game->picture.player_y[seat] = (float)GEMS_HEIGHT / 2;
    }
    for (int gem = 0; gem < GEMS_COUNT; gem++) place_gem(game, gem);
    return game;
}

static bool configure(void *played, const char *settings, volley_error *error) {
    static const char *const KEYS[] = {"seconds", NULL};
    int32_t seconds = DEFAULT_SECONDS;
    if (!volley_json_only_keys(settings, KEYS, error)) return false;
    if (!volley_json_integer(settings, "seconds", 1, SECONDS_MAX, &seconds, error)) return false;
    ((gems *)played)->picture.ticks_left = (uint32_t)seconds * VOLLEY_TICK_HZ;
    return true;
}

static float slide(float place, bool back, bool forth, float limit) {
    place += (float)(SPEED * (forth - back));
    if (place < 0) return 0;
    return place > limit ? limit : place;
}

static float squared_distance(const gems_picture *picture, int seat, int gem) {
    float across = picture->gem_x[gem] - picture->player_x[seat];
    float down = picture->gem_y[gem] - picture->player_y[seat];
    return across * across + down * down;
}

static void play_seat(gems *game, int seat, const volley_step *tick) {
    gems_picture *picture = &game->picture;
    uint8_t held = tick->input[seat][0];
    picture->player_x[seat] =
        slide(picture->player_x[seat], held & GEMS_LEFT, held & GEMS_RIGHT, GEMS_WIDTH);
    picture->player_y[seat] =
        slide(picture->player_y[seat], held & GEMS_UP, held & GEMS_DOWN, GEMS_HEIGHT);

    for (int gem = 0; gem < GEMS_COUNT; gem++) {
        if (squared_distance(picture, seat, gem) > REACH * REACH) continue;
        const volley_event event = {.type = GEMS_TAKEN,
                                    .id = ++picture->score[seat],
                                    .seat = seat,
                                    .x = picture->gem_x[gem],
                                    .y = picture->gem_y[gem]};
        if (tick->emit) tick->emit(tick->listener, &event);
        place_gem(game, gem);
    }
}

static bool step(void *played, const volley_step *tick) {
    gems *game = played;
    if (game->picture.ticks_left == 0) return true; // A client predicts past the end.
    game->picture.ticks_left--;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        if (tick->presence[seat] == VOLLEY_SEAT_PLAYING) play_seat(game, seat, tick);
    return true;
}

static volley_result result(const void *played) {
    const gems_picture *picture = gems_view(played);
    return (volley_result){picture->ticks_left > 0 ? VOLLEY_RUNNING : VOLLEY_VICTORY,
                           (uint64_t)picture->score[0] + picture->score[1],
                           {picture->score[0], picture->score[1]}};
}

// Heads for the nearest gem.
static void bot(void *played, int seat, uint64_t seed, uint32_t tick, uint8_t *input) {
    (void)seed, (void)tick;
    const gems_picture *picture = gems_view(played);
    int nearest = 0;
    for (int gem = 1; gem < GEMS_COUNT; gem++)
        if (squared_distance(picture, seat, gem) < squared_distance(picture, seat, nearest))
            nearest = gem;
    float across = picture->gem_x[nearest] - picture->player_x[seat];
    float down = picture->gem_y[nearest] - picture->player_y[seat];
    *input = (uint8_t)((across < -SPEED) * GEMS_LEFT + (across > SPEED) * GEMS_RIGHT +
                       (down < -SPEED) * GEMS_UP + (down > SPEED) * GEMS_DOWN);
}

const gems_picture *gems_view(const void *game) {
    return &((const gems *)game)->picture;
}

const volley_rules *volley_game(void) {
    static const volley_rules RULES = {
        .abi = VOLLEY_RULES_ABI,
        .name = "gems",
        .version = 1,
        .input_size = 1,
        .create = create,
        .destroy = free,
        .step = step,
        .save = gems_save,
        .restore = gems_restore,
        .describe = gems_describe,
        .result = result,
        .bot = bot,
        .configure = configure,
        .compiler = VOLLEY_COMPILER,
    };
    return &RULES;
}
