// The rules of Arena. Volley makes a server, rollback, replays and desync reports of them.
#include "arena.h"

#include <stdlib.h>
#include <string.h>
#include <volley/json.h>
#include <volley/state.h>

enum {
    HEALTH_MAX = 9,
    DASH_TICKS = 12,
    RELOAD_TICKS = 10,
    SPAWN_EVERY_TICKS = 20,
    BUG_SPEED = 20,
    BITE_RANGE = 12 * 16,
    BEAM_WIDTH = 16 * 16,
};

enum { SCOUT, KNIGHT };

typedef struct hero {
    int32_t x, y, kind;
    uint32_t health, kills, dash_ticks, reload_ticks;
} hero;

typedef struct arena {
    uint32_t tick, next_bug_id;
    uint64_t random;
    hero heroes[VOLLEY_SEATS];
    uint32_t bug_count, bug_id[ARENA_BUGS_MAX];
    int32_t bug_x[ARENA_BUGS_MAX], bug_y[ARENA_BUGS_MAX];

    int32_t seconds; // A setting. Every peer is given it, so it need not be in the state.
} arena;

// ---- The state ----

// This one list gives saving, restoring, the hash, and the names in a desync report.
static void fields(volley_state *state, arena *game) {
    volley_state_u32(state, "tick", &game->tick, UINT32_MAX);
    volley_state_u64(state, "random", &game->random);

    volley_state_section(state, "heroes");
    for (uint32_t seat = 0; seat < VOLLEY_SEATS; seat++) {
        hero *player = &game->heroes[seat];
        volley_state_row(state, seat);
        volley_state_i32(state, "x", &player->x, 0, ARENA_WIDTH);
        volley_state_i32(state, "y", &player->y, 0, ARENA_HEIGHT);
        volley_state_i32(state, "kind", &player->kind, SCOUT, KNIGHT);
        volley_state_u32(state, "health", &player->health, HEALTH_MAX);
        volley_state_u32(state, "kills", &player->kills, UINT32_MAX);
        volley_state_u32(state, "dash_ticks", &player->dash_ticks, DASH_TICKS);
        volley_state_u32(state, "reload_ticks", &player->reload_ticks, RELOAD_TICKS);
    }

    volley_state_section(state, "bugs");
    volley_state_u32(state, "next_id", &game->next_bug_id, UINT32_MAX);
    volley_state_u32(state, "count", &game->bug_count, ARENA_BUGS_MAX);
    volley_state_ids(state, game->bug_id, game->bug_count);
    volley_state_i32s(state, "x", game->bug_x, game->bug_count, 0, ARENA_WIDTH);
    volley_state_i32s(state, "y", game->bug_y, game->bug_count, 0, ARENA_HEIGHT);
}

VOLLEY_STATE_FUNCTIONS(arena, fields)

// ---- Setting a match up ----

static void *create(const void *content, uint64_t seed) {
    (void)content;
    arena *game = calloc(1, sizeof *game);
    if (!game) return NULL;
    game->random = seed;
    game->seconds = 60;
    return game;
}

static bool configure(void *played, const char *settings, volley_error *error) {
    static const char *const KEYS[] = {"seconds", NULL};
    arena *game = played;
    if (!volley_json_only_keys(settings, KEYS, error)) return false;
    return volley_json_integer(settings, "seconds", 1, 600, &game->seconds, error);
}

static void join(void *played, int seat, const volley_player *player) {
    static const char *const KINDS[] = {[SCOUT] = "scout", [KNIGHT] = "knight", NULL};
    hero *joined = &((arena *)played)->heroes[seat];
    *joined = (hero){.x = ARENA_WIDTH * (seat + 1) / 3, .y = ARENA_HEIGHT / 2, .kind = SCOUT};
    volley_json_choice(player->data, "hero", KINDS, &joined->kind, NULL);
    joined->health = joined->kind == KNIGHT ? HEALTH_MAX : 5;
}

// ---- One tick ----

static int32_t clamp(int32_t value, int32_t min, int32_t max) {
    if (value < min) return min;
    return value > max ? max : value;
}

// The generator's state is one of the game's fields, so a rollback takes it back too.
static int32_t random_below(arena *game, int32_t limit) {
    game->random = game->random * 6364136223846793005U + 1442695040888963407U;
    return (int32_t)(game->random >> 33) % limit;
}

static void spawn_bug(arena *game) {
    if (game->bug_count == ARENA_BUGS_MAX) return;
    uint32_t bug = game->bug_count++;
    game->bug_id[bug] = ++game->next_bug_id;
    game->bug_x[bug] = random_below(game, ARENA_WIDTH);
    game->bug_y[bug] = random_below(game, 2) * ARENA_HEIGHT;
}

// The bug's id lets a client know the event again after a rollback, and play its sound once.
static void remove_bug(arena *game, uint32_t bug, uint32_t why, int seat, const volley_step *tick) {
    const volley_event event = {.type = why,
                                .id = game->bug_id[bug],
                                .seat = seat,
                                .x = (float)game->bug_x[bug],
                                .y = (float)game->bug_y[bug]};
    if (tick->emit) tick->emit(tick->listener, &event);
    uint32_t last = --game->bug_count;
    game->bug_id[bug] = game->bug_id[last];
    game->bug_x[bug] = game->bug_x[last];
    game->bug_y[bug] = game->bug_y[last];
}

static void move_hero(hero *player, const arena_input *input) {
    if (player->dash_ticks > 0) player->dash_ticks--;
    if (input->dash & 1) player->dash_ticks = DASH_TICKS;
    int32_t speed = (player->kind == SCOUT ? 3 : 2) * (player->dash_ticks > 0 ? 3 : 1);
    player->x = clamp(player->x + input->move_x * speed / 8, 0, ARENA_WIDTH);
    player->y = clamp(player->y + input->move_y * speed / 8, 0, ARENA_HEIGHT);
}

// A beam along the right stick takes one bug that lies in it.
static void shoot(arena *game, int seat, const arena_input *input, const volley_step *tick) {
    hero *player = &game->heroes[seat];
    int32_t push = abs(input->aim_x) + abs(input->aim_y);
    if (player->reload_ticks > 0) player->reload_ticks--;
    if (player->reload_ticks > 0 || push == 0) return;
    player->reload_ticks = RELOAD_TICKS;
    for (uint32_t bug = 0; bug < game->bug_count; bug++) {
        int32_t x = game->bug_x[bug] - player->x, y = game->bug_y[bug] - player->y;
        int32_t ahead = x * input->aim_x + y * input->aim_y;
        int32_t aside = abs(x * input->aim_y - y * input->aim_x);
        if (ahead < 0 || aside > BEAM_WIDTH * push) continue;
        player->kills++;
        remove_bug(game, bug, ARENA_BUG_SHOT, seat, tick);
        return;
    }
}

// A player whose connection is down is away, and out of harm's way.
static bool is_fighting(const arena *game, int seat, const volley_step *tick) {
    return tick->presence[seat] == VOLLEY_SEAT_PLAYING && game->heroes[seat].health > 0;
}

static void move_bug(arena *game, uint32_t bug, const volley_step *tick) {
    int seat = (int)(game->bug_id[bug] % VOLLEY_SEATS);
    if (!is_fighting(game, seat, tick)) seat = 1 - seat;
    if (!is_fighting(game, seat, tick)) return;
    hero *prey = &game->heroes[seat];
    int32_t x = prey->x - game->bug_x[bug], y = prey->y - game->bug_y[bug];
    game->bug_x[bug] += clamp(x, -BUG_SPEED, BUG_SPEED);
    game->bug_y[bug] += clamp(y, -BUG_SPEED, BUG_SPEED);
    if (abs(x) + abs(y) > BITE_RANGE) return;
    prey->health--;
    remove_bug(game, bug, ARENA_HERO_BITTEN, seat, tick);
}

static bool step(void *played, const volley_step *tick) {
    arena *game = played;
    if (++game->tick % SPAWN_EVERY_TICKS == 0) spawn_bug(game);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        if (!is_fighting(game, seat, tick)) continue;
        arena_input input;
        memcpy(&input, tick->input[seat], sizeof input);
        move_hero(&game->heroes[seat], &input);
        shoot(game, seat, &input, tick);
    }
    for (uint32_t bug = game->bug_count; bug > 0; bug--) move_bug(game, bug - 1, tick);
    return true;
}

// ---- The result ----

static volley_result result(const void *played) {
    const arena *game = played;
    const hero *heroes = game->heroes;
    volley_result standing = {.team_score = (uint64_t)heroes[0].kills + heroes[1].kills,
                              .score = {heroes[0].kills, heroes[1].kills}};
    if (game->tick >= (uint32_t)game->seconds * VOLLEY_TICK_HZ) standing.outcome = VOLLEY_VICTORY;
    if (game->tick > 0 && heroes[0].health + heroes[1].health == 0)
        standing.outcome = VOLLEY_DEFEAT;
    return standing;
}

static void stats(const void *played, volley_stat *add, void *report) {
    const arena *game = played;
    add(report, "bugs", VOLLEY_TEAM, game->next_bug_id);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        add(report, "health", seat, game->heroes[seat].health);
}

// ---- A player for the tools ----

static void bot(void *played, int seat, uint64_t seed, uint32_t tick, uint8_t *bytes) {
    const arena *game = played;
    const hero *player = &game->heroes[seat];
    uint64_t phase = tick / 30 + seed + (uint64_t)seat;
    arena_input input = {
        .move_x = phase & 1 ? 100 : -100, .move_y = phase & 2 ? 60 : -60, .dash = tick % 100 == 0};
    if (game->bug_count > 0) {
        int32_t x = game->bug_x[0] - player->x, y = game->bug_y[0] - player->y;
        int32_t distance = abs(x) + abs(y) + 1;
        input.aim_x = (int8_t)(x * 127 / distance);
        input.aim_y = (int8_t)(y * 127 / distance);
    }
    memcpy(bytes, &input, sizeof input);
}

// ---- What the module exports ----

const volley_rules *volley_game(void) {
    static const char *const SETTINGS[] = {"{\"seconds\":5}", NULL};
    static const char *const PLAYER_DATA[] = {"{\"hero\":\"knight\"}", NULL};
    static const volley_rules RULES = {
        .abi = VOLLEY_RULES_ABI,
        .name = "arena",
        .version = 1, // Raise it whenever the same inputs would play out otherwise.
        .input_size = sizeof(arena_input),
        .press_mask = {[offsetof(arena_input, dash)] = 1},
        .create = create,
        .destroy = free,
        .step = step,
        .save = arena_save,
        .restore = arena_restore,
        .describe = arena_describe,
        .result = result,
        .bot = bot,
        .configure = configure,
        .join = join,
        .stats = stats,
        .sample_settings = SETTINGS,
        .sample_player_data = PLAYER_DATA,
        .compiler = VOLLEY_COMPILER,
    };
    return &RULES;
}

int32_t arena_hero_x(const void *game, int seat) {
    return ((const arena *)game)->heroes[seat].x;
}

int32_t arena_hero_y(const void *game, int seat) {
    return ((const arena *)game)->heroes[seat].y;
}

uint32_t arena_hero_health(const void *game, int seat) {
    return ((const arena *)game)->heroes[seat].health;
}

uint32_t arena_bug_count(const void *game) {
    return ((const arena *)game)->bug_count;
}

int32_t arena_bug_x(const void *game, uint32_t index) {
    return ((const arena *)game)->bug_x[index];
}

int32_t arena_bug_y(const void *game, uint32_t index) {
    return ((const arena *)game)->bug_y[index];
}
