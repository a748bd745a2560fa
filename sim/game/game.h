// The shooter's state, and what its parts call in each other.
//
// Nothing that a player does reaches the VM until `aim_delay_ticks` later: not where ships are, not
// damage, not a bomb. So a rollback no deeper than that moves no bullet.
#ifndef SIM_GAME_GAME_H
#define SIM_GAME_GAME_H

#include "bs_inspect.h"
#include "sim/game/config.h"
#include "volley/shooter.h"

enum {
    SHOTS_MAX = 256,
    ITEMS_MAX = 256,
    ENEMIES_MAX = 256,
    WOUNDS_MAX = 512,
    TRAIL_TICKS = (AIM_DELAY_MAX_TICKS + 1) * VOLLEY_SEATS,
    ERROR_SHOWN_TICKS = 600,
};

#define FAR 1e6F // No position or velocity of the game's own is larger.

// A pack, compiled. Games clone its VM.
typedef struct content {
    game_config config;
    bs_vm *vm;
    float widest_radius;
    volley_shooter_kind kinds[KINDS_MAX + 1];
} content;

typedef struct ship {
    uint8_t status, held;
    bool joined; // The ship has had its lives, which taking the seat again does not renew.
    float x, y, vx, vy, heading;
    uint32_t lives, bombs, grazes, items, volleys;
    uint32_t safe_ticks, reload_ticks, revival_ticks;
    uint32_t blast_ticks; // Until its bomb clears the field, plus one.
    uint64_t score;
} ship;

typedef struct shots {
    uint32_t count, next_id, id[SHOTS_MAX];
    float x[SHOTS_MAX], y[SHOTS_MAX], vx[SHOTS_MAX], vy[SHOTS_MAX];
    uint16_t life[SHOTS_MAX];
    uint8_t seat[SHOTS_MAX];
} shots;

typedef struct items {
    uint32_t count, id[ITEMS_MAX];
    float x[ITEMS_MAX], y[ITEMS_MAX], vx[ITEMS_MAX], vy[ITEMS_MAX];
    uint8_t age[ITEMS_MAX];
} items;

// The VM's host actors of a kind that the pack lists. Their ids ascend.
typedef struct enemies {
    uint32_t count, id[ENEMIES_MAX];
    uint32_t health[ENEMIES_MAX], seen_health[ENEMIES_MAX]; // Now, and as scripts see it.
    float x[ENEMIES_MAX], y[ENEMIES_MAX], vx[ENEMIES_MAX], vy[ENEMIES_MAX];
    uint8_t kind[ENEMIES_MAX], since_hit[ENEMIES_MAX];
} enemies;

// Damage that scripts have yet to see, oldest first.
typedef struct wounds {
    uint32_t count, enemy[WOUNDS_MAX], due[WOUNDS_MAX], health[WOUNDS_MAX];
} wounds;

// Where the ships were on each of the last ticks: a ring of pairs, indexed by the tick.
typedef struct trail {
    float x[TRAIL_TICKS], y[TRAIL_TICKS], vx[TRAIL_TICKS], vy[TRAIL_TICKS];
    uint8_t flying[TRAIL_TICKS];
} trail;

typedef struct director {
    uint32_t entry, ticks, rest_ticks;
    uint32_t actor; // That runs the entry; 0 while it rests.
} director;

// What is not state: it depends on this peer's history, or is made from the state for a caller.
typedef struct presentation presentation;

// Empty between steps.
typedef struct step_output {
    struct output_item *items;
    size_t count, capacity;
    bool has_lost_items; // For want of memory.
} step_output;

typedef struct shooter {
    uint32_t tick;
    uint8_t outcome;
    uint64_t random;
    director director;
    ship ships[VOLLEY_SEATS];
    trail trail;
    shots shots;
    items items;
    enemies enemies;
    wounds wounds;
    bs_vm *vm;

    const content *content;
    const game_config *config; // The pack's, or `own_config`.
    game_config *own_config;   // A copy that the match's settings have changed, or NULL.
    const volley_step *step;   // During one.
    step_output output;
    presentation *presentation;
} shooter;

// ---- content.c ----

void *content_load(const volley_pack *pack, volley_error *error);
void content_unload(void *loaded);
void content_gather(volley_ask *ask, void *folder);
bool content_add_builtins(bs_vm *vm);
bool content_reload(void *played, const volley_pack *pack, bool restoring, volley_error *error);

// ---- kind_check.c ----

bool kinds_check(const void *loaded, const volley_pack *pack, volley_error *error);

// ---- settings.c ----

extern const char *const SAMPLE_SETTINGS[];
bool settings_apply(void *played, const char *settings, volley_error *error);

// ---- step_output.c ----

void game_emit(shooter *game, uint32_t type, uint32_t id, int seat, float x, float y, float value);
void game_warn(shooter *game, const char *text);

// Calls the step's listener. Returns false if memory ran out.
bool game_deliver_output(shooter *game);

// ---- shooter.c ----

// The same offset, or across the edge if that is shorter in a field that wraps.
static inline float game_offset(const shooter *game, float offset, float extent) {
    if (!game->config->field.wrap) return offset;
    if (offset > extent / 2) return offset - extent;
    return offset < -extent / 2 ? offset + extent : offset;
}

float game_wrap(float position, float extent);

// ---- ships.c ----

void ships_fly(shooter *game);
void ships_meet_bullets(shooter *game);
void ship_hit(shooter *game, int seat);

// ---- enemies.c ----

void enemies_follow(shooter *game);
void enemies_meet_players(shooter *game);
void enemies_damage(shooter *game, uint32_t index, int seat, uint32_t damage);
void enemies_show_wounds(shooter *game);
uint32_t enemies_find(const shooter *game, uint32_t id); // `count` if there is none.
uint32_t enemies_boss(const shooter *game);

// ---- items.c ----

void items_drop(shooter *game, uint32_t id, float x, float y);
void items_fly(shooter *game);

// ---- fields.c ----

size_t game_save(void *played, uint8_t *bytes, size_t capacity);
bool game_restore(void *played, const uint8_t *bytes, size_t size, volley_error *error);
void game_describe(void *played, volley_visit *visit, void *visitor);

// ---- presentation.c ----

presentation *presentation_create(void);
void presentation_destroy(presentation *shown);
uint32_t presentation_kind(shooter *game, uint32_t symbol); // An index into the pack's kinds.

// The same, for what a script spawned. It warns once of a kind that is not listed.
uint32_t presentation_enemy_kind(shooter *game, uint32_t symbol);

// Warns, once in a game, that it has no room for more of something.
typedef enum pool { POOL_ENEMIES, POOL_SHOTS, POOL_COUNT } pool;
void presentation_note_full(shooter *game, pool which);

void presentation_note_error(shooter *game, const char *text);
void presentation_trace(void *played);
bool presentation_explain(void *played, const char *section, uint32_t id, char *text,
                          size_t capacity);

// ---- bot.c ----

void bot_play(void *played, int seat, uint64_t seed, uint32_t tick, uint8_t *input);

#endif
