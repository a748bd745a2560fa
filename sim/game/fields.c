// The fields of the shooter's state.
#include "sim/game/game.h"
#include "volley/state.h"

static void motion_fields(volley_state *state, uint32_t count, float *x, float *y, float *vx,
                          float *vy) {
    volley_state_f32s(state, "x", x, count, -FAR, FAR);
    volley_state_f32s(state, "y", y, count, -FAR, FAR);
    volley_state_f32s(state, "vx", vx, count, -FAR, FAR);
    volley_state_f32s(state, "vy", vy, count, -FAR, FAR);
}

static void ship_fields(volley_state *state, ship *s) {
    volley_state_u8(state, "status", &s->status, VOLLEY_SHIP_AWAY);
    volley_state_u8(state, "held", &s->held, UINT8_MAX);
    volley_state_bool(state, "joined", &s->joined);
    volley_state_f32(state, "x", &s->x, -FAR, FAR);
    volley_state_f32(state, "y", &s->y, -FAR, FAR);
    volley_state_f32(state, "vx", &s->vx, -FAR, FAR);
    volley_state_f32(state, "vy", &s->vy, -FAR, FAR);
    volley_state_f32(state, "heading", &s->heading, 0, 360);
    volley_state_u32(state, "lives", &s->lives, STOCK_MAX);
    volley_state_u32(state, "bombs", &s->bombs, STOCK_MAX);
    volley_state_u32(state, "grazes", &s->grazes, UINT32_MAX);
    volley_state_u32(state, "items", &s->items, UINT32_MAX);
    volley_state_u32(state, "volleys", &s->volleys, UINT32_MAX);
    volley_state_u32(state, "safe_ticks", &s->safe_ticks, UINT32_MAX);
    volley_state_u32(state, "reload_ticks", &s->reload_ticks, UINT32_MAX);
    volley_state_u32(state, "revival_ticks", &s->revival_ticks, UINT32_MAX);
    volley_state_u32(state, "blast_ticks", &s->blast_ticks, UINT32_MAX);
    volley_state_u64(state, "score", &s->score);
}

static void enemy_fields(volley_state *state, shooter *game) {
    enemies *e = &game->enemies;
    volley_state_section(state, "enemies");
    volley_state_u32(state, "count", &e->count, ENEMIES_MAX);
    volley_state_ids(state, e->id, e->count);
    motion_fields(state, e->count, e->x, e->y, e->vx, e->vy);
    volley_state_u32s(state, "health", e->health, e->count, HEALTH_MAX);
    volley_state_u32s(state, "seen_health", e->seen_health, e->count, HEALTH_MAX);
    volley_state_u8s(state, "kind", e->kind, e->count, (uint8_t)game->config->kind_count);
    volley_state_u8s(state, "since_hit", e->since_hit, e->count, UINT8_MAX);

    wounds *w = &game->wounds;
    volley_state_section(state, "wounds");
    volley_state_u32(state, "count", &w->count, WOUNDS_MAX);
    volley_state_u32s(state, "enemy", w->enemy, w->count, UINT32_MAX);
    volley_state_u32s(state, "due", w->due, w->count, UINT32_MAX);
    volley_state_u32s(state, "health", w->health, w->count, HEALTH_MAX);
}

static void fields(volley_state *state, void *played) {
    shooter *game = played;
    director *d = &game->director;
    volley_state_u32(state, "tick", &game->tick, UINT32_MAX);
    volley_state_u8(state, "outcome", &game->outcome, VOLLEY_DEFEAT);
    volley_state_u64(state, "random", &game->random);

    volley_state_section(state, "director");
    volley_state_u32(state, "actor", &d->actor, UINT32_MAX);
    volley_state_u32(state, "entry", &d->entry, game->config->entry_count - (d->actor != 0));
    volley_state_u32(state, "ticks", &d->ticks, UINT32_MAX);
    volley_state_u32(state, "rest_ticks", &d->rest_ticks, DURATION_MAX_TICKS);

    volley_state_section(state, "ships");
    for (uint32_t seat = 0; seat < VOLLEY_SEATS; seat++) {
        volley_state_row(state, seat);
        ship_fields(state, &game->ships[seat]);
    }

    trail *t = &game->trail;
    uint32_t length = (game->config->aim_delay_ticks + 1) * VOLLEY_SEATS;
    volley_state_section(state, "trail");
    motion_fields(state, length, t->x, t->y, t->vx, t->vy);
    volley_state_u8s(state, "flying", t->flying, length, 1);

    shots *s = &game->shots;
    volley_state_section(state, "shots");
    volley_state_u32(state, "next_id", &s->next_id, UINT32_MAX);
    volley_state_u32(state, "count", &s->count, SHOTS_MAX);
    volley_state_ids(state, s->id, s->count);
    motion_fields(state, s->count, s->x, s->y, s->vx, s->vy);
    volley_state_u16s(state, "life", s->life, s->count, UINT16_MAX);
    volley_state_u8s(state, "seat", s->seat, s->count, VOLLEY_SEATS - 1);

    items *i = &game->items;
    volley_state_section(state, "items");
    volley_state_u32(state, "count", &i->count, ITEMS_MAX);
    volley_state_ids(state, i->id, i->count);
    motion_fields(state, i->count, i->x, i->y, i->vx, i->vy);
    volley_state_u8s(state, "age", i->age, i->count, UINT8_MAX);

    enemy_fields(state, game);
    volley_state_vm(state, game->vm);
}

size_t game_save(void *played, uint8_t *bytes, size_t capacity) {
    return volley_state_save(fields, played, bytes, capacity);
}

bool game_restore(void *played, const uint8_t *bytes, size_t size, volley_error *error) {
    return volley_state_restore(fields, played, sizeof(shooter), bytes, size, error);
}

void game_describe(void *played, volley_visit *visit, void *visitor) {
    volley_state_describe(fields, played, visit, visitor);
}
