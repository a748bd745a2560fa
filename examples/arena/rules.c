// The rules of Arena. Volley makes a server, rollback, replays and desync reports of them.
//
// They run in a sandbox, whose whole memory is the game's state. So write them as you would a
// single-player game: globals, `malloc`, `rand` and libm all roll back, alike on every machine.
#include "arena.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <volley/json.h>

enum { DASH_TICKS = 12, RELOAD_TICKS = 10, SPAWN_EVERY_TICKS = 20 };
enum { SCOUT, KNIGHT };

// In pixels, and pixels a tick.
static const float BITE_RANGE = 10, BEAM_WIDTH = 16, BUG_SPEED = 1;

typedef struct hero {
    arena_point place;
    int32_t kind;
    uint32_t health, kills, dash_ticks, reload_ticks;
} hero;

typedef struct bug {
    struct bug *next;
    arena_point place;
    uint32_t id;
} bug;

// Each match has a copy of its own of every global.
static hero heroes[VOLLEY_SEATS];
static bug *bugs;
static uint32_t bug_count, bugs_spawned, tick;
static int32_t seconds = 60;

// ---- Setting a match up ----

// Whatever this returns is passed to the other functions as `game`. Only NULL is a failure.
static void *create(const void *content, uint64_t seed) {
    (void)content;
    srand((unsigned)seed);
    return heroes;
}

static bool configure(void *game, const char *settings, volley_error *error) {
    static const char *const KEYS[] = {"seconds", NULL};
    (void)game;
    if (!volley_json_only_keys(settings, KEYS, error)) return false;
    return volley_json_integer(settings, "seconds", 1, 600, &seconds, error);
}

static void join(void *game, int seat, const volley_player *player) {
    static const char *const KINDS[] = {[SCOUT] = "scout", [KNIGHT] = "knight", NULL};
    (void)game;
    hero *joined = &heroes[seat];
    *joined = (hero){.place = {ARENA_WIDTH * (float)(seat + 1) / 3, ARENA_HEIGHT / 2.0F}};
    volley_json_choice(player->data, "hero", KINDS, &joined->kind, NULL);
    joined->health = joined->kind == KNIGHT ? 9 : 5;
}

// ---- One tick ----

static float random_below(int limit) {
    return (float)(rand() % limit); // NOLINT(cert-msc30-c)
}

static void spawn_bug(void) {
    if (bug_count == ARENA_BUGS_MAX) return;
    bug *spawned = malloc(sizeof *spawned);
    spawned->place.x = random_below(ARENA_WIDTH);
    spawned->place.y = random_below(2) * ARENA_HEIGHT;
    spawned->id = ++bugs_spawned;
    spawned->next = bugs;
    bugs = spawned;
    bug_count++;
}

// The bug's id lets a client know the event again after a rollback, and play its sound once.
static void remove_bug(bug **link, uint32_t why, int seat, const volley_step *inputs) {
    bug *removed = *link;
    const volley_event event = {why, removed->id, seat, removed->place.x, removed->place.y};
    inputs->emit(inputs->listener, &event);
    *link = removed->next;
    free(removed);
    bug_count--;
}

static void move_hero(hero *player, const arena_input *input) {
    if (player->dash_ticks > 0) player->dash_ticks--;
    if (input->dash & 1) player->dash_ticks = DASH_TICKS;
    float speed = (player->kind == SCOUT ? 3.0F : 2.0F) * (player->dash_ticks > 0 ? 3.0F : 1.0F);
    arena_point *place = &player->place;
    place->x = fminf(fmaxf(place->x + speed * (float)input->move_x / 127, 0), ARENA_WIDTH);
    place->y = fminf(fmaxf(place->y + speed * (float)input->move_y / 127, 0), ARENA_HEIGHT);
}

// A beam along the right stick takes one bug that lies in it.
static void shoot(int seat, const arena_input *input, const volley_step *inputs) {
    hero *player = &heroes[seat];
    if (player->reload_ticks > 0) player->reload_ticks--;
    if (player->reload_ticks > 0 || (input->aim_x == 0 && input->aim_y == 0)) return;
    player->reload_ticks = RELOAD_TICKS;
    float aim = atan2f(input->aim_y, input->aim_x);
    for (bug **link = &bugs; *link; link = &(*link)->next) {
        float x = (*link)->place.x - player->place.x, y = (*link)->place.y - player->place.y;
        float ahead = x * cosf(aim) + y * sinf(aim), aside = x * sinf(aim) - y * cosf(aim);
        if (ahead < 0 || fabsf(aside) > BEAM_WIDTH) continue;
        player->kills++;
        remove_bug(link, ARENA_BUG_SHOT, seat, inputs);
        return;
    }
}

// A player whose connection is down is away, and out of harm's way.
static bool is_fighting(int seat, const volley_step *inputs) {
    return inputs->presence[seat] == VOLLEY_SEAT_PLAYING && heroes[seat].health > 0;
}

// Returns the seat of the hero whom the bug has reached, or -1.
static int chase(bug *hunter, const volley_step *inputs) {
    int seat = (int)(hunter->id % VOLLEY_SEATS);
    if (!is_fighting(seat, inputs)) seat = 1 - seat;
    if (!is_fighting(seat, inputs)) return -1;
    float x = heroes[seat].place.x - hunter->place.x, y = heroes[seat].place.y - hunter->place.y;
    float distance = hypotf(x, y);
    if (distance <= BITE_RANGE) return seat;
    hunter->place.x += BUG_SPEED * x / distance;
    hunter->place.y += BUG_SPEED * y / distance;
    return -1;
}

static void move_bugs(const volley_step *inputs) {
    for (bug **link = &bugs; *link;) {
        int bitten = chase(*link, inputs);
        if (bitten < 0) {
            link = &(*link)->next;
        } else {
            heroes[bitten].health--;
            remove_bug(link, ARENA_HERO_BITTEN, bitten, inputs);
        }
    }
}

static bool step(void *game, const volley_step *inputs) {
    (void)game;
    if (++tick % SPAWN_EVERY_TICKS == 0) spawn_bug();
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        if (!is_fighting(seat, inputs)) continue;
        arena_input input;
        memcpy(&input, inputs->input[seat], sizeof input);
        move_hero(&heroes[seat], &input);
        shoot(seat, &input, inputs);
    }
    move_bugs(inputs);
    return true;
}

// ---- The result ----

static volley_result result(const void *game) {
    (void)game;
    volley_result standing = {.team_score = (uint64_t)heroes[0].kills + heroes[1].kills,
                              .score = {heroes[0].kills, heroes[1].kills}};
    if (tick >= (uint32_t)seconds * VOLLEY_TICK_HZ) standing.outcome = VOLLEY_VICTORY;
    if (tick > 0 && heroes[0].health + heroes[1].health == 0) standing.outcome = VOLLEY_DEFEAT;
    return standing;
}

static void stats(const void *game, volley_stat *add, void *report) {
    (void)game;
    add(report, "bugs", VOLLEY_TEAM, bugs_spawned);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        add(report, "health", seat, heroes[seat].health);
}

// ---- A player for the tools ----

static void bot(void *game, int seat, uint64_t seed, uint32_t bot_tick, uint8_t *bytes) {
    (void)game;
    uint64_t phase = bot_tick / 30 + seed + (uint64_t)seat;
    arena_input input = {.move_x = phase & 1 ? 100 : -100,
                         .move_y = phase & 2 ? 60 : -60,
                         .dash = bot_tick % 100 == 0};
    if (bugs) {
        const arena_point *from = &heroes[seat].place;
        float aim = atan2f(bugs->place.y - from->y, bugs->place.x - from->x);
        input.aim_x = (int8_t)(127 * cosf(aim));
        input.aim_y = (int8_t)(127 * sinf(aim));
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
        .input_size = sizeof(arena_input),
        .press_mask = {[offsetof(arena_input, dash)] = 1},
        .create = create,
        .step = step,
        .result = result,
        .bot = bot,
        .configure = configure,
        .join = join,
        .stats = stats,
        .sample_settings = SETTINGS,
        .sample_player_data = PLAYER_DATA,
    };
    return &RULES;
}

// Volley undoes whatever this writes, so drawing cannot cause a desync.
const arena_picture *arena_look(void) {
    static arena_picture picture;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        picture.heroes[seat] = heroes[seat].place;
        picture.health[seat] = heroes[seat].health;
    }
    picture.bug_count = 0;
    for (const bug *each = bugs; each; each = each->next)
        picture.bugs[picture.bug_count++] = each->place;
    return &picture;
}
