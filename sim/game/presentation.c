// What a game shows of itself and does not store: its picture, its errors, where things came from.
#include "sim/game/game.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KINDS_CACHED = 4096, HURT_TICKS = 3, ORIGINS = 1 << 15, ORIGIN_BYTES = 96 };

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
    uint8_t kinds[KINDS_CACHED]; // By symbol: an index plus one, or 0.
    char error[512];
    uint32_t error_tick;
    drawing *drawing; // Made when first needed, as a server needs neither.
    origin *origins;
};

presentation *presentation_create(void) {
    return calloc(1, sizeof(presentation));
}

void presentation_destroy(presentation *o) {
    if (!o) return;
    free(o->drawing);
    free(o->origins);
    free(o);
}

uint32_t presentation_kind(game *g, uint32_t symbol) {
    uint8_t *cached = symbol < KINDS_CACHED ? &g->presentation->kinds[symbol] : NULL;
    if (cached && *cached) return *cached - 1U;
    const char *name = bs_symbol_name(g->vm, symbol);
    uint32_t kind = config_find_kind(g->config, name ? name : "");
    if (cached && name) *cached = (uint8_t)(kind + 1);
    return kind;
}

uint32_t presentation_enemy_kind(game *g, uint32_t symbol) {
    bool first = symbol < KINDS_CACHED && !g->presentation->kinds[symbol];
    uint32_t kind = presentation_kind(g, symbol);
    if (!first || kind < g->config->kind_count || !g->step->warn) return kind;
    const char *name = bs_symbol_name(g->vm, symbol);
    char text[2 * BS_MAX_NAME_BYTES];
    snprintf(text, sizeof text,
             "a script spawned the kind `%s`, which " CONFIG_FILE
             " does not list: nobody can see or hit it",
             name);
    if (strcmp(name, "emitter") != 0) g->step->warn(g->step->listener, text);
    return kind;
}

void presentation_note_error(game *g, const char *text) {
    snprintf(g->presentation->error, sizeof g->presentation->error, "%s", text);
    g->presentation->error_tick = g->tick;
    if (g->step->warn) g->step->warn(g->step->listener, text);
}

// ---- The picture ----

const volley_shooter_kind *volley_shooter_kind_of(void *played, uint32_t symbol) {
    game *g = played;
    return &g->content->kinds[presentation_kind(g, symbol)];
}

static volley_shooter_ship draw_ship(const game *g, const ship *s) {
    const ship_config *config = &g->config->ship;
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

static volley_shooter_enemy draw_enemy(const game *g, uint32_t i) {
    const enemies *e = &g->enemies;
    const kind_config *kind = &g->config->kinds[e->kind[i]];
    float dying = (float)(e->since_hit[i] + 1) / (float)(g->config->aim_delay_ticks + 1);
    return (volley_shooter_enemy){
        .id = e->id[i],
        .kind = &g->content->kinds[e->kind[i]],
        .x = e->x[i],
        .y = e->y[i],
        .vx = e->vx[i],
        .vy = e->vy[i],
        .health = kind->health ? (float)e->health[i] / (float)kind->health : 1,
        .dying = !kind->health || e->health[i] > 0 ? 0
                 : dying < 1                       ? dying
                                                   : 1,
        .hurt = e->since_hit[i] < HURT_TICKS,
        .boss = kind->boss,
    };
}

const volley_shooter_picture *volley_shooter_look(void *played) {
    game *g = played;
    presentation *o = g->presentation;
    if (!o->drawing) o->drawing = malloc(sizeof *o->drawing);
    drawing *d = o->drawing;
    if (!d) return NULL;

    const game_config *c = g->config;
    const shots *s = &g->shots;
    const items *m = &g->items;
    for (uint32_t i = 0; i < s->count; i++)
        d->shots[i] =
            (volley_shooter_mote){s->id[i], s->seat[i], s->x[i], s->y[i], s->vx[i], s->vy[i]};
    for (uint32_t i = 0; i < m->count; i++)
        d->items[i] = (volley_shooter_mote){m->id[i], -1, m->x[i], m->y[i], m->vx[i], m->vy[i]};
    for (uint32_t i = 0; i < g->enemies.count; i++) d->enemies[i] = draw_enemy(g, i);

    uint32_t boss = enemies_boss(g);
    bool has_boss = boss < g->enemies.count;
    d->picture = (volley_shooter_picture){
        .title = c->title,
        .width = c->field.width,
        .height = c->field.height,
        .background = c->field.background,
        .wrap = c->field.wrap,
        .thrust = c->ship.flight == FLIGHT_THRUST,
        .ship_radius = c->ship.radius,
        .graze_radius = c->ship.graze_radius,
        .revive_radius = c->ship.revive_radius,
        .tick = g->tick,
        .outcome = g->outcome,
        .team_score = g->ships[0].score + g->ships[1].score,
        .entry_title = g->director.actor ? c->playlist[g->director.entry].title : "",
        .entry_ticks = g->director.ticks,
        .boss_name = has_boss ? c->kinds[g->enemies.kind[boss]].title : NULL,
        .boss_health = has_boss ? d->enemies[boss].health : 0,
        .error = o->error[0] && g->tick - o->error_tick < ERROR_SHOWN_TICKS ? o->error : NULL,
        .ships = {draw_ship(g, &g->ships[0]), draw_ship(g, &g->ships[1])},
        .shots = d->shots,
        .items = d->items,
        .enemies = d->enemies,
        .shot_count = s->count,
        .item_count = m->count,
        .enemy_count = g->enemies.count,
        .vm = g->vm,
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
    game *g = played;
    if (!g->presentation->origins) g->presentation->origins = calloc(ORIGINS, sizeof(origin));
    if (g->presentation->origins) bs_set_fire_hook(g->vm, note_origin, g->presentation->origins);
}

bool presentation_explain(void *played, const char *section, uint32_t id, char *text,
                          size_t capacity) {
    const game *g = played;
    bs_place place;
    if (strcmp(section, "tasks") == 0) {
        uint32_t level = 0;
        if (!bs_task_frame(g->vm, id, level, &place)) return false;
        while (place.standard && bs_task_frame(g->vm, id, ++level, &place)) continue;
        write_place(text, capacity, "stands", &place);
        return true;
    }
    bool actors = !strcmp(section, "bullets") || !strcmp(section, "lasers") ||
                  !strcmp(section, "ghosts") || !strcmp(section, "enemies") ||
                  !strcmp(section, "items");
    const origin *slot = g->presentation->origins ? &g->presentation->origins[id % ORIGINS] : NULL;
    if (!actors || !slot || slot->id != id) return false;
    snprintf(text, capacity, "%s", slot->place);
    return true;
}
