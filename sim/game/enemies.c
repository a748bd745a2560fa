// Enemies as the game knows them: their health, and the shots and ships that meet them.
#include "sim/game/game.h"

#include <math.h>
#include <string.h>

#define ENEMY_COLUMNS(X) X(id) X(health) X(seen_health) X(x) X(y) X(vx) X(vy) X(kind) X(since_hit)
#define SHOT_COLUMNS(X) X(id) X(x) X(y) X(vx) X(vy) X(life) X(seat)

enum { SHOT_EDGE = 16 };

uint32_t enemies_find(const game *g, uint32_t id) {
    const enemies *e = &g->enemies;
    uint32_t at = 0;
    for (uint32_t step = ENEMIES_MAX / 2; step > 0; step /= 2)
        if (at + step < e->count && e->id[at + step] <= id) at += step;
    return at < e->count && e->id[at] == id ? at : e->count;
}

uint32_t enemies_boss(const game *g) {
    uint32_t at = 0;
    while (at < g->enemies.count && !g->config->kinds[g->enemies.kind[at]].boss) at++;
    return at;
}

// ---- Following the VM ----

static float bounded(float number) {
    return number < -FAR ? -FAR : number > FAR ? FAR : number;
}

static void follow_position(game *g, uint32_t at, float x, float y) {
    enemies *e = &g->enemies;
    const field_config *field = &g->config->field;
    e->vx[at] = bounded(x - e->x[at]);
    e->vy[at] = bounded(y - e->y[at]);
    e->x[at] = field->wrap ? game_wrap(x, field->width) : bounded(x);
    e->y[at] = field->wrap ? game_wrap(y, field->height) : bounded(y);
    if (field->wrap && (e->x[at] != x || e->y[at] != y))
        bs_set_position(g->vm, e->id[at], e->x[at], e->y[at]);
    e->since_hit[at] += e->since_hit[at] < UINT8_MAX;
}

static size_t next_host(const bs_bullet_view *b, size_t row) {
    for (uint64_t eight; row + 8 <= b->count; row += 8) {
        memcpy(&eight, b->flags + row, sizeof eight);
        if (eight & 0x0101010101010101U * BS_FLAG_HOST) break;
    }
    while (row < b->count && !(b->flags[row] & BS_FLAG_HOST)) row++;
    return row;
}

// Both lists are in order of id, and whatever is new comes last.
void enemies_follow(game *g) {
    enemies *e = &g->enemies;
    bs_bullet_view b = bs_bullets(g->vm);
    uint32_t kept = 0, old = 0;
    for (size_t row = next_host(&b, 0); row < b.count; row = next_host(&b, row + 1)) {
        while (old < e->count && e->id[old] < b.ids[row]) old++;
        uint32_t kind = presentation_enemy_kind(g, b.kind[row]);
        if (old < e->count && e->id[old] == b.ids[row]) {
#define X(column) e->column[kept] = e->column[old];
            ENEMY_COLUMNS(X)
#undef X
            old++;
        } else if (old == e->count && kept < ENEMIES_MAX && kind < g->config->kind_count) {
            e->id[kept] = b.ids[row];
            e->kind[kept] = (uint8_t)kind;
            e->health[kept] = e->seen_health[kept] = g->config->kinds[kind].health;
            e->x[kept] = bounded(b.x[row]);
            e->y[kept] = bounded(b.y[row]);
            e->since_hit[kept] = UINT8_MAX;
        } else {
            continue;
        }
        follow_position(g, kept++, b.x[row], b.y[row]);
    }
    e->count = kept;
}

// ---- Damage ----

static void show_oldest_wounds(game *g, uint32_t count) {
    wounds *w = &g->wounds;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = enemies_find(g, w->enemy[i]);
        if (at < g->enemies.count) g->enemies.seen_health[at] = w->health[i];
        if (w->health[i] == 0) bs_kill(g->vm, w->enemy[i]);
    }
    w->count -= count;
    memmove(w->enemy, w->enemy + count, w->count * sizeof *w->enemy);
    memmove(w->due, w->due + count, w->count * sizeof *w->due);
    memmove(w->health, w->health + count, w->count * sizeof *w->health);
}

void enemies_show_wounds(game *g) {
    uint32_t due = 0;
    while (due < g->wounds.count && g->wounds.due[due] <= g->tick) due++;
    if (due > 0) show_oldest_wounds(g, due);

    const enemies *e = &g->enemies;
    uint32_t boss = enemies_boss(g);
    double share =
        boss < e->count ? (double)e->seen_health[boss] / g->config->kinds[e->kind[boss]].health : 1;
    bs_set_input(g->vm, "boss-hp", BS_NUL_TERMINATED, share);
}

static void note_wound(game *g, uint32_t id, uint32_t health) {
    wounds *w = &g->wounds;
    uint32_t due = g->tick + g->config->aim_delay_ticks;
    bool same = w->count > 0 && w->enemy[w->count - 1] == id && w->due[w->count - 1] == due;
    if (!same && w->count == WOUNDS_MAX) show_oldest_wounds(g, 1);
    w->count += !same;
    w->enemy[w->count - 1] = id;
    w->due[w->count - 1] = due;
    w->health[w->count - 1] = health;
}

void enemies_damage(game *g, uint32_t index, int seat, uint32_t damage) {
    enemies *e = &g->enemies;
    const kind_config *kind = &g->config->kinds[e->kind[index]];
    if (e->health[index] == 0 || kind->health == 0 || damage == 0) return;
    e->health[index] -= damage < e->health[index] ? damage : e->health[index];
    note_wound(g, e->id[index], e->health[index]);
    g->ships[seat].score += g->config->score.hit;

    float x = e->x[index], y = e->y[index];
    if (e->health[index] == 0) {
        g->ships[seat].score += kind->score;
        game_emit(g, kind->boss ? VOLLEY_SHOOTER_BOSS_KILLED : VOLLEY_SHOOTER_ENEMY_KILLED,
                  e->id[index], -1, x, y, kind->radius);
    } else if (e->since_hit[index] > 0) {
        game_emit(g, VOLLEY_SHOOTER_ENEMY_HIT, e->id[index], seat, x, y,
                  (float)e->health[index] / (float)kind->health);
    }
    e->since_hit[index] = 0;
}

// ---- Meeting shots and ships ----

static bool touches(const game *g, uint32_t at, float x, float y, float radius) {
    const enemies *e = &g->enemies;
    float reach = radius + g->config->kinds[e->kind[at]].radius;
    float dx = game_offset(g, e->x[at] - x, g->config->field.width);
    float dy = game_offset(g, e->y[at] - y, g->config->field.height);
    return dx * dx + dy * dy < reach * reach;
}

// No shot below this touches an enemy. Most are there, on their way up.
static float lowest_reach(const game *g) {
    const enemies *e = &g->enemies;
    float lowest = FAR;
    for (uint32_t at = 0; at < e->count; at++) {
        float edge = e->y[at] - g->config->kinds[e->kind[at]].radius;
        lowest = edge < lowest ? edge : lowest;
    }
    return g->config->field.wrap ? -FAR : lowest - g->config->gun.radius - 1;
}

// Returns whether the shot flies on.
static bool fly_shot(game *g, uint32_t i, float lowest) {
    const field_config *field = &g->config->field;
    shots *s = &g->shots;
    float x = s->x[i] + s->vx[i], y = s->y[i] + s->vy[i];
    s->x[i] = field->wrap ? game_wrap(x, field->width) : x;
    s->y[i] = field->wrap ? game_wrap(y, field->height) : y;
    if (s->x[i] < -SHOT_EDGE || s->x[i] > field->width + SHOT_EDGE || s->y[i] < -SHOT_EDGE ||
        s->y[i] > field->height)
        return false;
    for (uint32_t at = 0; s->y[i] >= lowest && at < g->enemies.count; at++) {
        if (g->enemies.health[at] == 0 || !touches(g, at, s->x[i], s->y[i], g->config->gun.radius))
            continue;
        enemies_damage(g, at, s->seat[i], g->config->gun.damage);
        return false;
    }
    return s->life[i]-- > 1;
}

void enemies_meet_players(game *g) {
    shots *s = &g->shots;
    uint32_t kept = 0;
    float lowest = lowest_reach(g);
    for (uint32_t i = 0; i < s->count; i++) {
        if (!fly_shot(g, i, lowest)) continue;
#define X(column) s->column[kept] = s->column[i];
        SHOT_COLUMNS(X)
#undef X
        kept++;
    }
    s->count = kept;

    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        const ship *player = &g->ships[seat];
        for (uint32_t at = 0; player->status == VOLLEY_SHIP_FLYING && at < g->enemies.count; at++) {
            const kind_config *kind = &g->config->kinds[g->enemies.kind[at]];
            bool solid =
                kind->health > 0 ? g->enemies.health[at] > 0 : kind->shape != VOLLEY_SHAPE_NONE;
            if (solid && touches(g, at, player->x, player->y, g->config->ship.radius))
                ship_hit(g, seat);
        }
    }
}
