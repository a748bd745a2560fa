// Enemies as the game knows them: their health, and the shots and ships that meet them.
#include "sim/game/clamp.h"
#include "sim/game/game.h"
#include "sim/rules/flag_search.h"

#include <math.h>
#include <string.h>

#define ENEMY_COLUMNS(X) X(id) X(health) X(seen_health) X(x) X(y) X(vx) X(vy) X(kind) X(since_hit)
#define SHOT_COLUMNS(X) X(id) X(x) X(y) X(vx) X(vy) X(life) X(seat)

enum { SHOT_EDGE = 16 };

uint32_t enemies_find(const shooter *game, uint32_t id) {
    const enemies *e = &game->enemies;
    uint32_t at = 0;
    for (uint32_t step = ENEMIES_MAX / 2; step > 0; step /= 2)
        if (at + step < e->count && e->id[at + step] <= id) at += step;
    return at < e->count && e->id[at] == id ? at : e->count;
}

uint32_t enemies_boss(const shooter *game) {
    uint32_t at = 0;
    while (at < game->enemies.count && !game->config->kinds[game->enemies.kind[at]].boss) at++;
    return at;
}

// ---- Following the VM ----

static float bounded(float number) {
    return (float)clamp(number, -FAR, FAR);
}

static void follow_position(shooter *game, uint32_t at, float x, float y) {
    enemies *e = &game->enemies;
    const field_config *field = &game->config->field;
    e->vx[at] = bounded(x - e->x[at]);
    e->vy[at] = bounded(y - e->y[at]);
    e->x[at] = field->wrap ? game_wrap(x, field->width) : bounded(x);
    e->y[at] = field->wrap ? game_wrap(y, field->height) : bounded(y);
    if (field->wrap && (e->x[at] != x || e->y[at] != y))
        bs_set_position(game->vm, e->id[at], e->x[at], e->y[at]);
    e->since_hit[at] += e->since_hit[at] < UINT8_MAX;
}

static size_t next_host(const bs_bullet_view *b, size_t row) {
    return flag_search_next(b->flags, row, b->count, BS_FLAG_HOST);
}

// Both lists are in order of id, and whatever is new comes last.
void enemies_follow(shooter *game) {
    enemies *e = &game->enemies;
    bs_bullet_view b = bs_uncompacted_bullets(game->vm);
    uint32_t kept = 0, old = 0;
    for (size_t row = next_host(&b, 0); row < b.count; row = next_host(&b, row + 1)) {
        while (old < e->count && e->id[old] < b.ids[row]) old++;
        uint32_t kind = presentation_enemy_kind(game, b.kind[row]);
        if (old < e->count && e->id[old] == b.ids[row]) {
#define X(column) e->column[kept] = e->column[old];
            ENEMY_COLUMNS(X)
#undef X
            old++;
        } else if (old == e->count && kept < ENEMIES_MAX && kind < game->config->kind_count) {
            e->id[kept] = b.ids[row];
            e->kind[kept] = (uint8_t)kind;
            e->health[kept] = e->seen_health[kept] = game->config->kinds[kind].health;
            e->x[kept] = bounded(b.x[row]);
            e->y[kept] = bounded(b.y[row]);
            e->since_hit[kept] = UINT8_MAX;
        } else {
            if (kept == ENEMIES_MAX && kind < game->config->kind_count)
                presentation_note_full(game, POOL_ENEMIES);
            continue;
        }
        follow_position(game, kept++, b.x[row], b.y[row]);
    }
    e->count = kept;
}

// ---- Damage ----

static void show_oldest_wounds(shooter *game, uint32_t count) {
    wounds *w = &game->wounds;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = enemies_find(game, w->enemy[i]);
        if (at < game->enemies.count) game->enemies.seen_health[at] = w->health[i];
        if (w->health[i] == 0) bs_kill(game->vm, w->enemy[i]);
    }
    w->count -= count;
    memmove(w->enemy, w->enemy + count, w->count * sizeof *w->enemy);
    memmove(w->due, w->due + count, w->count * sizeof *w->due);
    memmove(w->health, w->health + count, w->count * sizeof *w->health);
}

void enemies_show_wounds(shooter *game) {
    uint32_t due = 0;
    while (due < game->wounds.count && game->wounds.due[due] <= game->tick) due++;
    if (due > 0) show_oldest_wounds(game, due);

    const enemies *e = &game->enemies;
    uint32_t boss = enemies_boss(game);
    double share = boss < e->count
                       ? (double)e->seen_health[boss] / game->config->kinds[e->kind[boss]].health
                       : 1;
    bs_set_input(game->vm, "boss-hp", BS_NUL_TERMINATED, share);
}

static void note_wound(shooter *game, uint32_t id, uint32_t health) {
    wounds *w = &game->wounds;
    uint32_t due = game->tick + game->config->aim_delay_ticks;
    bool same = w->count > 0 && w->enemy[w->count - 1] == id && w->due[w->count - 1] == due;
    if (!same && w->count == WOUNDS_MAX) show_oldest_wounds(game, 1);
    w->count += !same;
    w->enemy[w->count - 1] = id;
    w->due[w->count - 1] = due;
    w->health[w->count - 1] = health;
}

void enemies_damage(shooter *game, uint32_t index, int seat, uint32_t damage) {
    enemies *e = &game->enemies;
    const kind_config *kind = &game->config->kinds[e->kind[index]];
    if (e->health[index] == 0 || kind->health == 0 || damage == 0) return;
    e->health[index] -= damage < e->health[index] ? damage : e->health[index];
    note_wound(game, e->id[index], e->health[index]);
    game->ships[seat].score += game->config->score.hit;

    float x = e->x[index], y = e->y[index];
    if (e->health[index] == 0) {
        game->ships[seat].score += kind->score;
        game_emit(game, kind->boss ? VOLLEY_SHOOTER_BOSS_KILLED : VOLLEY_SHOOTER_ENEMY_KILLED,
                  e->id[index], -1, x, y, kind->radius);
    } else if (e->since_hit[index] > 0) {
        game_emit(game, VOLLEY_SHOOTER_ENEMY_HIT, e->id[index], seat, x, y,
                  (float)e->health[index] / (float)kind->health);
    }
    e->since_hit[index] = 0;
}

// ---- Meeting shots and ships ----

static bool touches(const shooter *game, uint32_t at, float x, float y, float radius) {
    const enemies *e = &game->enemies;
    float reach = radius + game->config->kinds[e->kind[at]].radius;
    float dx = game_offset(game, e->x[at] - x, game->config->field.width);
    float dy = game_offset(game, e->y[at] - y, game->config->field.height);
    return dx * dx + dy * dy < reach * reach;
}

// No shot below this touches an enemy. Most are there, on their way up.
static float lowest_reach(const shooter *game) {
    const enemies *e = &game->enemies;
    float lowest = FAR;
    for (uint32_t at = 0; at < e->count; at++) {
        float edge = e->y[at] - game->config->kinds[e->kind[at]].radius;
        lowest = edge < lowest ? edge : lowest;
    }
    return game->config->field.wrap ? -FAR : lowest - game->config->gun.radius - 1;
}

// Returns whether the shot flies on.
static bool fly_shot(shooter *game, uint32_t i, float lowest) {
    const field_config *field = &game->config->field;
    shots *s = &game->shots;
    float x = s->x[i] + s->vx[i], y = s->y[i] + s->vy[i];
    s->x[i] = field->wrap ? game_wrap(x, field->width) : x;
    s->y[i] = field->wrap ? game_wrap(y, field->height) : y;
    if (s->x[i] < -SHOT_EDGE || s->x[i] > field->width + SHOT_EDGE || s->y[i] < -SHOT_EDGE ||
        s->y[i] > field->height)
        return false;
    for (uint32_t at = 0; s->y[i] >= lowest && at < game->enemies.count; at++) {
        if (game->enemies.health[at] == 0 ||
            !touches(game, at, s->x[i], s->y[i], game->config->gun.radius))
            continue;
        enemies_damage(game, at, s->seat[i], game->config->gun.damage);
        return false;
    }
    return s->life[i]-- > 1;
}

void enemies_meet_players(shooter *game) {
    shots *s = &game->shots;
    uint32_t kept = 0;
    float lowest = lowest_reach(game);
    for (uint32_t i = 0; i < s->count; i++) {
        if (!fly_shot(game, i, lowest)) continue;
#define X(column) s->column[kept] = s->column[i];
        SHOT_COLUMNS(X)
#undef X
        kept++;
    }
    s->count = kept;

    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        const ship *player = &game->ships[seat];
        for (uint32_t at = 0; player->status == VOLLEY_SHIP_FLYING && at < game->enemies.count;
             at++) {
            const kind_config *kind = &game->config->kinds[game->enemies.kind[at]];
            bool solid =
                kind->health > 0 ? game->enemies.health[at] > 0 : kind->shape != VOLLEY_SHAPE_NONE;
            if (solid && touches(game, at, player->x, player->y, game->config->ship.radius))
                ship_hit(game, seat);
        }
    }
}
