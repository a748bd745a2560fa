// What a game shows of itself and does not store: its picture, its errors, where things came from.
#include "sim/game/clamp.h"
#include "sim/game/game.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HURT_TICKS = 3, ORIGINS = 1 << 15, ORIGIN_BYTES = 96 };

typedef struct drawing {
    volley_shooter_picture picture;
    volley_shooter_mote shots[SHOTS_MAX], items[ITEMS_MAX];
    volley_shooter_enemy enemies[ENEMIES_MAX];
} drawing;

// A ring by id, which is longer than a game has actors.
typedef struct origin {
    uint32_t id;
    char place[ORIGIN_BYTES];
} origin;

struct presentation {
    uint8_t *kinds; // By symbol: an index plus one, or 0.
    uint32_t kind_capacity;
    char error[512];
    uint32_t error_tick;
    bool has_been_full[POOL_COUNT];
    drawing *drawing; // Made when first needed, as a server needs neither.
    origin *origins;
};

presentation *presentation_create(void) {
    return calloc(1, sizeof(presentation));
}

void presentation_destroy(presentation *shown) {
    if (!shown) return;
    free(shown->kinds);
    free(shown->drawing);
    free(shown->origins);
    free(shown);
}

static bool is_cached(const presentation *shown, uint32_t symbol) {
    return symbol < shown->kind_capacity && shown->kinds[symbol];
}

// Without memory for the cache, a kind is looked up each time.
static void cache_kind(presentation *shown, uint32_t symbol, uint32_t kind) {
    if (symbol >= shown->kind_capacity) {
        const uint32_t capacity = 2 * symbol + 1;
        uint8_t *kinds = realloc(shown->kinds, capacity);
        if (!kinds) return;
        memset(kinds + shown->kind_capacity, 0, capacity - shown->kind_capacity);
        shown->kinds = kinds;
        shown->kind_capacity = capacity;
    }
    shown->kinds[symbol] = (uint8_t)(kind + 1);
}

uint32_t presentation_kind(shooter *game, uint32_t symbol) {
    if (is_cached(game->presentation, symbol)) return game->presentation->kinds[symbol] - 1U;
    const char *name = bs_symbol_name(game->vm, symbol);
    uint32_t kind = config_find_kind(game->config, name ? name : "");
    if (name) cache_kind(game->presentation, symbol, kind);
    return kind;
}

uint32_t presentation_enemy_kind(shooter *game, uint32_t symbol) {
    bool first = !is_cached(game->presentation, symbol);
    uint32_t kind = presentation_kind(game, symbol);
    if (!first || kind < game->config->kind_count || !game->step->warn) return kind;
    const char *name = bs_symbol_name(game->vm, symbol);
    char text[2 * BS_MAX_NAME_BYTES];
    snprintf(text, sizeof text,
             "a script spawned the kind `%s`, which " CONFIG_FILE
             " does not list: nobody can see or hit it",
             name);
    if (strcmp(name, "emitter") != 0) game_warn(game, text);
    return kind;
}

void presentation_note_full(shooter *game, pool which) {
    static_assert(ENEMIES_MAX == 256 && SHOTS_MAX == 256, "the texts have these numbers");
    static const char *const TEXTS[POOL_COUNT] = {
        [POOL_ENEMIES] =
            "a script has more than 256 enemies at once: nobody can see or hit the rest",
        [POOL_SHOTS] = "the players have 256 shots in flight, so their guns skip shots: lower "
                       "\"life_ticks\" or \"streams\" in " CONFIG_FILE,
    };
    if (game->presentation->has_been_full[which] || !game->step->warn) return;
    game->presentation->has_been_full[which] = true;
    game_warn(game, TEXTS[which]);
}

void presentation_note_error(shooter *game, const char *text) {
    snprintf(game->presentation->error, sizeof game->presentation->error, "%s", text);
    game->presentation->error_tick = game->tick;
    game_warn(game, text);
}

// ---- The picture ----

const volley_shooter_kind *volley_shooter_kind_of(void *played, uint32_t symbol) {
    shooter *game = played;
    return &game->content->kinds[presentation_kind(game, symbol)];
}

static volley_shooter_ship draw_ship(const shooter *game, const ship *s) {
    const ship_config *config = &game->config->ship;
    bool thrust = config->flight == FLIGHT_THRUST;
    int turn = !!(s->held & VOLLEY_SHOOTER_LEFT) - !!(s->held & VOLLEY_SHOOTER_RIGHT);
    return (volley_shooter_ship){
        .status = s->status,
        .x = s->x,
        .y = s->y,
        .vx = s->vx,
        .vy = s->vy,
        .heading = s->heading,
        .turn = thrust ? (float)turn * config->turn_rate * 57.29578F / VOLLEY_TICK_HZ : 0,
        .focused = !thrust && s->held & VOLLEY_SHOOTER_FOCUS,
        .thrusting = thrust && s->held & VOLLEY_SHOOTER_UP,
        .safe_ticks = s->safe_ticks,
        .revival = (float)s->revival_ticks / (float)config->revive_ticks,
        .lives = s->lives,
        .bombs = s->bombs,
        .grazes = s->grazes,
        .score = s->score,
    };
}

static volley_shooter_enemy draw_enemy(const shooter *game, uint32_t i) {
    const enemies *e = &game->enemies;
    const kind_config *kind = &game->config->kinds[e->kind[i]];
    float dying = (float)(e->since_hit[i] + 1) / (float)(game->config->aim_delay_ticks + 1);
    return (volley_shooter_enemy){
        .id = e->id[i],
        .kind = &game->content->kinds[e->kind[i]],
        .x = e->x[i],
        .y = e->y[i],
        .vx = e->vx[i],
        .vy = e->vy[i],
        .health = kind->health ? (float)e->health[i] / (float)kind->health : 1,
        .dying = kind->health && e->health[i] == 0 ? (float)clamp(dying, 0, 1) : 0,
        .hurt = e->since_hit[i] < HURT_TICKS,
        .boss = kind->boss,
    };
}

const volley_shooter_picture *volley_shooter_look(void *played) {
    shooter *game = played;
    presentation *shown = game->presentation;
    if (!shown->drawing) shown->drawing = malloc(sizeof *shown->drawing);
    drawing *d = shown->drawing;
    if (!d) return NULL;
    bs_bullets(game->vm); // This compacts the VM, so that the caller need not know that it is lazy.

    const game_config *c = game->config;
    const shots *s = &game->shots;
    const items *m = &game->items;
    for (uint32_t i = 0; i < s->count; i++)
        d->shots[i] =
            (volley_shooter_mote){s->id[i], s->seat[i], s->x[i], s->y[i], s->vx[i], s->vy[i]};
    for (uint32_t i = 0; i < m->count; i++)
        d->items[i] = (volley_shooter_mote){m->id[i], -1, m->x[i], m->y[i], m->vx[i], m->vy[i]};
    for (uint32_t i = 0; i < game->enemies.count; i++) d->enemies[i] = draw_enemy(game, i);

    uint32_t boss = enemies_boss(game);
    bool has_boss = boss < game->enemies.count;
    d->picture = (volley_shooter_picture){
        .title = c->title,
        .width = c->field.width,
        .height = c->field.height,
        .background = c->field.background,
        .wrap = c->field.wrap,
        .thrust = c->ship.flight == FLIGHT_THRUST,
        .bombs = c->ship.bombs > 0,
        .ship_radius = c->ship.radius,
        .graze_radius = c->ship.graze_radius,
        .revive_radius = c->ship.revive_radius,
        .tick = game->tick,
        .outcome = game->outcome,
        .team_score = game->ships[0].score + game->ships[1].score,
        .entry_title = game->director.actor ? c->playlist[game->director.entry].title : "",
        .entry_ticks = game->director.ticks,
        .boss_name = has_boss ? c->kinds[game->enemies.kind[boss]].title : NULL,
        .boss_health = has_boss ? d->enemies[boss].health : 0,
        .error = shown->error[0] && game->tick - shown->error_tick < ERROR_SHOWN_TICKS
                     ? shown->error
                     : NULL,
        .ships = {draw_ship(game, &game->ships[0]), draw_ship(game, &game->ships[1])},
        .shots = d->shots,
        .items = d->items,
        .enemies = d->enemies,
        .shot_count = s->count,
        .item_count = m->count,
        .enemy_count = game->enemies.count,
        .vm = game->vm,
    };
    return &d->picture;
}

// ---- For desync reports ----

static void write_place(char *text, size_t capacity, const char *verb, const bs_place *place) {
    snprintf(text, capacity, "%s at %s:%u:%u in %s", verb, place->file, place->line, place->col,
             place->function);
}

static void note_origin(void *context, uint32_t id, const bs_place *place) {
    origin *slot = &((origin *)context)[id % ORIGINS];
    slot->id = id;
    write_place(slot->place, sizeof slot->place, "fired", place);
}

void presentation_trace(void *played) {
    shooter *game = played;
    if (!game->presentation->origins) game->presentation->origins = calloc(ORIGINS, sizeof(origin));
    if (game->presentation->origins)
        bs_set_fire_hook(game->vm, note_origin, game->presentation->origins);
}

bool presentation_explain(void *played, const char *section, uint32_t id, char *text,
                          size_t capacity) {
    const shooter *game = played;
    bs_place place;
    if (strcmp(section, "tasks") == 0) {
        uint32_t level = 0;
        if (!bs_task_frame(game->vm, id, level, &place)) return false;
        while (place.standard && bs_task_frame(game->vm, id, ++level, &place)) continue;
        write_place(text, capacity, "stands", &place);
        return true;
    }
    bool actors = !strcmp(section, "bullets") || !strcmp(section, "lasers") ||
                  !strcmp(section, "ghosts") || !strcmp(section, "enemies") ||
                  !strcmp(section, "items");
    const origin *slot =
        game->presentation->origins ? &game->presentation->origins[id % ORIGINS] : NULL;
    if (!actors || !slot || slot->id != id) return false;
    snprintf(text, capacity, "%s", slot->place);
    return true;
}
