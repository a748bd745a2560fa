// Plays a seat: dodges, lines up with enemies, and goes to revive its partner.
#include "sim/game/dodge.h"
#include "sim/game/game.h"

#include <math.h>

enum { THINK_EVERY_TICKS = 2, WANDER_TICKS = 90 };

static float threat_radius(void *context, uint32_t symbol, uint8_t flags) {
    shooter *game = context;
    uint32_t kind = presentation_kind(game, symbol);
    return flags & BS_FLAG_HOST && kind == game->config->kind_count
               ? -1
               : game->config->kinds[kind].radius;
}

static uint32_t nearest_enemy(const shooter *game, const ship *s, float *dx, float *dy) {
    const enemies *e = &game->enemies;
    uint32_t nearest = e->count;
    for (uint32_t i = 0; i < e->count; i++) {
        float x = game_offset(game, e->x[i] - s->x, game->config->field.width);
        float y = game_offset(game, e->y[i] - s->y, game->config->field.height);
        if (e->health[i] == 0 || (nearest < e->count && x * x + y * y >= *dx * *dx + *dy * *dy))
            continue;
        nearest = i;
        *dx = x;
        *dy = y;
    }
    return nearest;
}

static uint8_t fly_direct(shooter *game, int seat, uint64_t whim, uint8_t last) {
    const game_config *c = game->config;
    const ship *s = &game->ships[seat], *partner = &game->ships[1 - seat];
    float dx = 0, dy = 0, wander = (float)(whim % 41) - 20;
    bool hunting = nearest_enemy(game, s, &dx, &dy) < game->enemies.count;
    dodger d = {
        .x = s->x,
        .y = s->y,
        .radius = c->ship.radius,
        .speed = c->ship.speed,
        .slow_speed = c->ship.focus_speed,
        .width = c->field.width,
        .height = c->field.height,
        .goal_x = (hunting ? s->x + dx : c->field.width * (0.35F + 0.3F * (float)seat)) + wander,
        .goal_y = c->field.height * 0.2F + (float)(whim / 41 % 41) - 20,
        .last = {!!(last & VOLLEY_SHOOTER_RIGHT) - !!(last & VOLLEY_SHOOTER_LEFT),
                 !!(last & VOLLEY_SHOOTER_UP) - !!(last & VOLLEY_SHOOTER_DOWN),
                 last & VOLLEY_SHOOTER_FOCUS},
        .radius_of = threat_radius,
        .context = game,
    };
    if (partner->status == VOLLEY_SHIP_FALLEN) {
        d.goal_x = partner->x;
        d.goal_y = partner->y;
    }
    bool cornered;
    dodge_move move = dodge_choose(game->vm, &d, &cornered);
    return VOLLEY_SHOOTER_FIRE | (move.dx < 0 ? VOLLEY_SHOOTER_LEFT : 0) |
           (move.dx > 0 ? VOLLEY_SHOOTER_RIGHT : 0) | (move.dy < 0 ? VOLLEY_SHOOTER_DOWN : 0) |
           (move.dy > 0 ? VOLLEY_SHOOTER_UP : 0) | (move.slow ? VOLLEY_SHOOTER_FOCUS : 0) |
           (cornered && s->safe_ticks == 0 ? VOLLEY_SHOOTER_BOMB : 0);
}

static uint8_t fly_thrust(const shooter *game, int seat) {
    const ship *s = &game->ships[seat];
    float dx = 0, dy = 0;
    uint32_t at = nearest_enemy(game, s, &dx, &dy);
    if (at == game->enemies.count) return 0;
    float distance = sqrtf(dx * dx + dy * dy), ticks = distance / (game->config->gun.speed + 0.1F);
    float wanted =
        (float)bs_atan2(dy + game->enemies.vy[at] * ticks, dx + game->enemies.vx[at] * ticks);
    float turn = game_wrap(wanted - s->heading + 180, 360) - 180;
    bool crowded = distance < game->config->kinds[game->enemies.kind[at]].radius +
                                  game->config->ship.radius + 8;
    return (turn > 4 ? VOLLEY_SHOOTER_LEFT : 0) | (turn < -4 ? VOLLEY_SHOOTER_RIGHT : 0) |
           (fabsf(turn) < 20 ? VOLLEY_SHOOTER_FIRE : 0) |
           (fabsf(turn) < 20 && distance > 300 ? VOLLEY_SHOOTER_UP : 0) |
           (crowded && s->safe_ticks == 0 ? VOLLEY_SHOOTER_FOCUS : 0);
}

void bot_play(void *played, int seat, uint64_t seed, uint32_t tick, uint8_t *input) {
    shooter *game = played;
    if (tick % THINK_EVERY_TICKS != 0) return;
    uint64_t whim =
        (seed * 2 + (uint64_t)seat + tick / WANDER_TICKS * 977U) * 0x9E3779B97F4A7C15U >> 32;
    *input = game->config->ship.flight == FLIGHT_THRUST ? fly_thrust(game, seat)
                                                        : fly_direct(game, seat, whim, *input);
}
