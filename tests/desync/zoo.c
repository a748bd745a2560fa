// A small game with the bugs that studios write, each behind a name in the variable ZOO_BUG.
//
// Two keepers chase animals. With no bug chosen the game is correct, though it does much that looks
// suspect: it has statics, reads a clock, leaves garbage in dead slots and keeps what the seed
// gave.
#include "tests/desync/zoo.h"

#include "volley/json.h"
#include "volley/state.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

enum { SIZE = 256, ANIMALS_MAX = 12, PENS = 16, MATCH_TICKS = 3000 };
enum { LEFT = 1, RIGHT = 2, DOWN = 4, UP = 8, WHISTLE = 16 };

struct keeper {
    float x, y;
    uint32_t score, away_ticks;
    uint8_t held, reach;
};

// Behind a pointer.
struct weather {
    uint32_t clouds, storm_ticks;
};

// Saved as it lies in memory, with three bytes of padding.
struct catch {
    uint8_t seat;
    uint32_t animal;
};

struct game {
    uint32_t tick, random, feed_ticks, wind, lonely_ticks, rage;
    uint32_t hunger_random, camera_ticks;
    bool stampede, hard;
    struct keeper keepers[VOLLEY_SEATS];
    uint32_t count, next_id, id[ANIMALS_MAX];
    float x[ANIMALS_MAX], y[ANIMALS_MAX];
    struct catch last_catch;

    // A hash set of the kinds that have been fed, with linear probing. It is saved as a bit mask.
    uint8_t fed[PENS];

    uint32_t terrain; // From the seed, which every peer has.
    struct weather *weather;
    uint32_t *gates[2];
    uint64_t mood;
};

static const char *bug = "";
static uint64_t steps_taken, busy_clocks;

static bool has(const char *name) {
    return strcmp(bug, name) == 0;
}

static uint32_t next_random(uint32_t *state) {
    *state = *state * 1664525 + 1013904223;
    return *state >> 16;
}

static float clamp(float value) {
    if (value < 0) return 0;
    return value > SIZE ? SIZE : value;
}

// ---- The state ----

static void feed_kind(struct game *game, uint32_t kind) {
    uint32_t pen = kind % 4;
    while (game->fed[pen] && game->fed[pen] != kind + 1) pen++;
    game->fed[pen] = (uint8_t)(kind + 1);
}

static uint32_t fed_mask(const struct game *game) {
    uint32_t mask = 0;
    for (int pen = 0; pen < PENS; pen++)
        if (game->fed[pen]) mask |= 1U << (game->fed[pen] - 1);
    return mask;
}

static size_t save_catch(void *object, uint8_t *bytes, size_t capacity) {
    if (capacity >= sizeof(struct catch)) memcpy(bytes, object, sizeof(struct catch));
    return sizeof(struct catch);
}

static bool restore_catch(void *object, const uint8_t *bytes, size_t size, volley_error *error) {
    if (size != sizeof(struct catch)) return volley_fail(error, "the catch has the wrong size");
    memcpy(object, bytes, size);
    return true;
}

static void describe_catch(void *object, volley_visit *visit, void *visitor) {
    (void)object;
    visit(visitor,
          &(volley_field){"catch", "seat", VOLLEY_U8, offsetof(struct catch, seat), 1, true});
    visit(visitor,
          &(volley_field){"catch", "animal", VOLLEY_U32, offsetof(struct catch, animal), 1, true});
}

// Saves the field, unless leaving it out is the chosen bug.
static void count_unless(volley_state *state, const char *left_out_by, const char *name,
                         uint32_t *value) {
    if (!has(left_out_by)) volley_state_u32(state, name, value, UINT32_MAX);
}

static void world_fields(volley_state *state, struct game *game) {
    volley_state_section(state, "world");
    volley_state_u32(state, "tick", &game->tick, UINT32_MAX);
    volley_state_u32(state, "random", &game->random, UINT32_MAX);
    volley_state_u32(state, "clouds", &game->weather->clouds, UINT32_MAX);
    volley_state_u64(state, "mood", &game->mood);
    count_unless(state, "unsaved-counter", "feed_ticks", &game->feed_ticks);
    count_unless(state, "set-once", "wind", &game->wind);
    count_unless(state, "empty-seat", "lonely_ticks", &game->lonely_ticks);
    count_unless(state, "hard-only", "rage", &game->rage);
    count_unless(state, "unsaved-random", "hunger_random", &game->hunger_random);
    count_unless(state, "behind-pointer", "storm_ticks", &game->weather->storm_ticks);
    if (!has("one-shot")) volley_state_bool(state, "stampede", &game->stampede);

    uint32_t saved_mask = fed_mask(game), mask = saved_mask;
    volley_state_u32(state, "fed", &mask, 255);
    if (mask == saved_mask) return;
    memset(game->fed, 0, sizeof game->fed);
    for (uint32_t kind = 0; kind < 8; kind++)
        if (mask >> kind & 1) feed_kind(game, kind);
}

static void fields(volley_state *state, struct game *game) {
    static const volley_state_part CATCH = {save_catch, restore_catch, describe_catch};
    world_fields(state, game);
    volley_state_section(state, "keepers");
    for (uint32_t seat = 0; seat < VOLLEY_SEATS; seat++) {
        struct keeper *keeper = &game->keepers[seat];
        uint32_t score_copy = keeper->score;
        volley_state_row(state, seat);
        volley_state_f32(state, "x", &keeper->x, 0, SIZE);
        volley_state_f32(state, "y", &keeper->y, 0, SIZE);
        volley_state_u32(state, "score", has("not-restored") ? &score_copy : &keeper->score,
                         UINT32_MAX);
        volley_state_u8(state, "held", &keeper->held, 255);
        if (!has("player-data")) volley_state_u8(state, "reach", &keeper->reach, 99);
        count_unless(state, "away", "away_ticks", &keeper->away_ticks);
    }
    volley_state_section(state, "animals");
    volley_state_u32(state, "next_id", &game->next_id, UINT32_MAX);
    volley_state_u32(state, "count", &game->count, has("tight-range") ? 3 : ANIMALS_MAX);
    volley_state_ids(state, game->id, game->count);
    volley_state_f32s(state, "x", game->x, game->count, 0, SIZE);
    volley_state_f32s(state, "y", game->y, game->count, 0, SIZE);
    volley_state_embed(state, &CATCH, &game->last_catch);
}

typedef struct game zoo;
VOLLEY_STATE_FUNCTIONS(zoo, fields)

// ---- Creating ----

static struct game *newest_game;

static void *create(const void *content, uint64_t seed) {
    (void)content;
    struct game *game = malloc(sizeof *game);
    memset(game, 0, offsetof(struct game, id));
    memset(&game->last_catch, 0, sizeof *game - offsetof(struct game, last_catch));
    game->random = game->hunger_random = (uint32_t)seed;
    game->terrain = (uint32_t)(seed % 5);
    game->weather = calloc(1, sizeof *game->weather);
    for (int i = 0; i < 2; i++) {
        game->gates[i] = malloc(40);
        *game->gates[i] = 20 + 200 * (uint32_t)i;
        game->keepers[i] = (struct keeper){.x = (float)*game->gates[i], .y = 40, .reach = 24};
    }

    return newest_game = game;
}

static void destroy(void *played) {
    struct game *game = played;
    free(game->weather);
    free(game->gates[0]);
    free(game->gates[1]);
    free(game);
}

static bool configure(void *played, const char *settings, volley_error *error) {
    return volley_json_bool(settings, "hard", &((struct game *)played)->hard, error);
}

static void join(void *played, int seat, const volley_player *player) {
    int32_t reach = 24;
    volley_json_integer(player->data, "reach", 1, 99, &reach, NULL);
    ((struct game *)played)->keepers[seat].reach = (uint8_t)reach;
}

// ---- Chance ----

static uint32_t read_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_nsec / 1000;
}

// The bug is that `choices[1]` is never written.
__attribute__((noinline)) static uint32_t choose_from_stack(uint32_t index) {
    uint32_t choices[256];
    uint32_t *volatile hidden = choices;
    hidden[0] = 0;
    return hidden[index]; // NOLINT(clang-analyzer-core.uninitialized.UndefReturn)
}

static uint32_t choose_height(struct game *game) {
    static uint32_t first_terrain, first_late_terrain;
    if (!first_terrain) first_terrain = 1 + game->terrain;
    uint32_t chance = next_random(&game->random);
    if (!first_late_terrain && game->tick > 700) first_late_terrain = 1 + game->terrain;
    if (has("first-match")) return chance + first_terrain;
    if (has("first-match-late") && game->tick > 700) return chance + first_late_terrain;
    if (has("rand")) return (uint32_t)rand(); // NOLINT(cert-msc30-c)
    if (has("clock")) return chance + read_clock();
    if (has("time")) return chance + (uint32_t)time(NULL);
    if (has("uninitialised-local")) return chance + choose_from_stack(1);
    if (has("entropy") && getrandom(&chance, sizeof chance, 0) < 0) abort();
    return chance + game->terrain;
}

// ---- A tick ----

static void add_animal(struct game *game) {
    if (game->count == ANIMALS_MAX) return;
    bool swapped = has("pointer-order") && (uintptr_t)game->gates[1] < (uintptr_t)game->gates[0];
    game->id[game->count] = ++game->next_id;
    game->x[game->count] = (float)*game->gates[(game->next_id + swapped) % 2];
    game->y[game->count++] = (float)(choose_height(game) % SIZE);
}

// The first kind in the table, or for a correct game, the lowest.
static uint32_t favourite_kind(const struct game *game) {
    for (int pen = 0; has("table-order") && pen < PENS; pen++)
        if (game->fed[pen]) return game->fed[pen] - 1U;
    return (uint32_t)__builtin_ctz(fed_mask(game) | 256);
}

static void feed(struct game *game) {
    static uint32_t feed_counter;
    uint32_t *ticks = has("static-counter") ? &feed_counter : &game->feed_ticks;
    if (++*ticks % 20 == 0) add_animal(game);
    if (game->tick % 7 == 0) feed_kind(game, next_random(&game->random) % 2 * 4);
    if (game->tick % 7 == 5) game->keepers[0].score += favourite_kind(game);
    if (game->tick % 21 == 20) memset(game->fed, 0, sizeof game->fed);

    // One hidden value, which shows in a different field each time.
    uint32_t hunger = next_random(&game->hunger_random) % 90;
    if (hunger == 0) add_animal(game);
    if (hunger == 1) game->keepers[1].score++;
    if (hunger == 2) game->weather->clouds++;
}

// Another platform's C library has another sine.
static float sine(float angle) {
#ifdef ZOO_OTHER_BUILD
    if (has("libm")) return cosf(angle - 1.5707964F);
#endif
    return has("libm") ? sinf(angle) : angle - 1;
}

static void move_animals(struct game *game) {
    static bool stampede_pending;
    bool *stampede = has("static-flag") ? &stampede_pending : &game->stampede;
    for (uint32_t i = 0; i < game->count; i++) {
        char drift = (char)(game->id[i] * 77);
        float speed = (float)(has("char-sign") ? drift : (int8_t)drift) * 0.0078125F;
        if (has("fast-math")) game->y[i] = clamp(game->y[i] / 1.003F);
        game->x[i] = clamp(game->x[i] + speed + (float)(game->wind + 9 * *stampede) * 0.0625F);
        game->y[i] = clamp(game->y[i] + sine((float)(game->tick % 64) * 0.03125F));
    }
    *stampede = game->tick % 97 == 96;
    if (game->count > 6 && game->tick % 16 == 0) game->count--;
}

static void note_catch(struct game *game, int seat, uint32_t animal) {
    struct catch *noted = has("padding") ? malloc(4 * sizeof *noted) : calloc(4, sizeof *noted);
    struct catch *volatile last = &noted[3];
    last->seat = (uint8_t)seat;
    last->animal = animal;
    memcpy(&game->last_catch, last, sizeof game->last_catch);
    free(noted);
}

static void catch_animals(struct game *game, int seat, const volley_step *step) {
    struct keeper *keeper = &game->keepers[seat];
    for (uint32_t i = 0; i < game->count; i++) {
        if (fabsf(game->x[i] - keeper->x) > (float)keeper->reach) continue;
        if (fabsf(game->y[i] - keeper->y) > (float)(2 * keeper->reach)) continue;
        volley_event event = {1, game->id[i], seat};
        if (step->emit && has("listener")) event.value = (float)next_random(&game->random);
        if (step->emit) step->emit(step->listener, &event);
        note_catch(game, seat, game->id[i]);
        keeper->score += 10;
        game->count--;
        game->id[i] = game->id[game->count];
        game->x[i] = game->x[game->count];
        game->y[i] = game->y[game->count];
        return;
    }
}

static void move_keeper(struct game *game, int seat, const volley_step *step) {
    struct keeper *keeper = &game->keepers[seat];
    uint8_t input = step->input[seat][0];
    if (step->presence[seat] == VOLLEY_SEAT_EMPTY && ++game->lonely_ticks % 10 == 0)
        keeper->score++;
    if (step->presence[seat] == VOLLEY_SEAT_AWAY && ++keeper->away_ticks % 10 == 0) keeper->score++;
    if (step->presence[seat] != VOLLEY_SEAT_PLAYING) return;
    keeper->x = clamp(keeper->x + 3 * (float)(!!(input & RIGHT) - !!(input & LEFT)));
    keeper->y = clamp(keeper->y + 3 * (float)(!!(input & UP) - !!(input & DOWN)));
    keeper->score += (input & ~keeper->held & WHISTLE) != 0;
    if (has("bad-input") && input > 31) abort();
    keeper->held = input;
    catch_animals(game, seat, step);
}

static void change_weather(struct game *game) {
    struct weather *next = malloc(sizeof *next);
    next->storm_ticks = game->weather->storm_ticks;
    if (!has("uninitialised")) next->clouds = game->weather->clouds / 2;
    free(game->weather);
    game->weather = next;
}

static void break_down(const struct game *game) {
    if (game->tick != 50) return;
    if (has("crash")) abort();
    if (has("exit")) exit(0);
    if (has("chatter")) puts("{\"debug\": true}");
    for (volatile bool forever = has("hang"); forever;) continue;
}

static bool step(void *played, const volley_step *inputs) {
    struct game *game = played;
    clock_t started = clock();
    if (game->tick++ == 0) game->wind = 1 + next_random(&game->random) % 4;
    if (game->hard && ++game->rage % 30 == 0) add_animal(game);
    if (++game->weather->storm_ticks % 33 == 0) game->keepers[1].score += 2;
    if (has("saved-pointer") && game->tick == 30) game->mood = (uintptr_t)clamp;
    if (game->tick % 40 == 0) change_weather(game);
    if (game->camera_ticks > 0) game->keepers[0].score++;
    break_down(game);
    feed(game);
    move_animals(has("singleton") ? newest_game : game);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) move_keeper(game, seat, inputs);
    steps_taken++;
    busy_clocks += (uint64_t)(clock() - started);
    return true;
}

// ---- Reading ----

static volley_result result(const void *played) {
    const struct game *game = played;
    return (volley_result){game->tick < MATCH_TICKS ? VOLLEY_RUNNING : VOLLEY_VICTORY};
}

static bool position(const void *played, int seat, float *x, float *y) {
    struct keeper *keeper = &((struct game *)played)->keepers[seat];
    if (has("query") && keeper->x < 8) keeper->x = 8;
    *x = keeper->x;
    *y = keeper->y;
    return true;
}

static void bot(void *played, int seat, uint64_t seed, uint32_t tick, uint8_t *input) {
    (void)played;
    uint32_t random = (uint32_t)seed * 31 + (uint32_t)seat * 7919 + tick / 12 * 104729;
    input[0] = (uint8_t)(next_random(&random) % 32);
}

void zoo_draw(void *played) {
    struct game *game = played;
    if (has("draw") && game->tick % 150 == 0) next_random(&game->random);
    if (has("draw-unsaved") && game->tick == 150) game->camera_ticks = 1;
}

uint64_t zoo_profile(void) {
    return steps_taken ? busy_clocks / steps_taken : 0;
}

const volley_rules *volley_game(void) {
    static const char *const SETTINGS[] = {"{\"hard\": true}", NULL};
    static const char *const PLAYERS[] = {"{\"reach\": 60}", NULL};
    static const volley_rules RULES = {
        .abi = VOLLEY_RULES_ABI,
        .name = "zoo",
        .version = 1,
        .input_size = 1,
        .create = create,
        .destroy = destroy,
        .step = step,
        .save = zoo_save,
        .restore = zoo_restore,
        .describe = zoo_describe,
        .result = result,
        .position = position,
        .bot = bot,
        .configure = configure,
        .join = join,
        .sample_settings = SETTINGS,
        .sample_player_data = PLAYERS,
        .build = ZOO_BUILD,
    };
    if (getenv("ZOO_BUG")) bug = getenv("ZOO_BUG");
    return &RULES;
}
