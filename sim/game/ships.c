// The players' ships: joining, flying, firing, bombing, being hit, and reviving.
#include "sim/game/clamp.h"
#include "sim/game/dodge.h"
#include "sim/game/game.h"

#include <math.h>

enum { UP_DEGREES = 90, JUMP_RELOAD_TICKS = 20, RETURN_SAFE_TICKS = 90, ROWS_AT_ONCE = 32 };

static int axis(uint8_t input, int negative, int positive) {
    return !!(input & positive) - !!(input & negative);
}

static void keep_safe(ship *s, uint32_t ticks) {
    if (s->safe_ticks < ticks) s->safe_ticks = ticks;
}

static void place_at_start(shooter *game, int seat) {
    const field_config *field = &game->config->field;
    ship *s = &game->ships[seat];
    s->x = field->width * (seat == 0 ? 0.4F : 0.6F);
    s->y = field->height * (game->config->ship.flight == FLIGHT_THRUST ? 0.5F : 0.15F);
    s->vx = s->vy = 0;
    s->heading = UP_DEGREES;
}

static void follow_presence(shooter *game, int seat) {
    ship *s = &game->ships[seat];
    volley_presence presence = game->step->presence[seat];
    if (presence != VOLLEY_SEAT_PLAYING) {
        bool away = presence == VOLLEY_SEAT_AWAY && s->joined;
        s->status = away ? VOLLEY_SHIP_AWAY : VOLLEY_SHIP_ABSENT;
        s->vx = s->vy = 0;
        s->held = 0;
        return;
    }
    if (!s->joined) {
        s->joined = true;
        s->lives = game->config->ship.lives;
        s->bombs = game->config->ship.bombs;
    }
    if (s->status == VOLLEY_SHIP_ABSENT) {
        place_at_start(game, seat);
        keep_safe(s, game->config->ship.safe_ticks);
        game_emit(game, VOLLEY_SHOOTER_JOINED, 0, seat, s->x, s->y, 0);
    }
    if (s->status == VOLLEY_SHIP_AWAY) keep_safe(s, RETURN_SAFE_TICKS);
    s->status = s->lives > 0 ? VOLLEY_SHIP_FLYING : VOLLEY_SHIP_FALLEN;
}

// ---- Flight ----

static void steer_direct(const ship_config *config, ship *s, uint8_t input) {
    int dx = axis(input, VOLLEY_SHOOTER_LEFT, VOLLEY_SHOOTER_RIGHT);
    int dy = axis(input, VOLLEY_SHOOTER_DOWN, VOLLEY_SHOOTER_UP);
    float speed = input & VOLLEY_SHOOTER_FOCUS ? config->focus_speed : config->speed;
    if (dx != 0 && dy != 0) speed *= DIAGONAL;
    s->vx = (float)dx * speed;
    s->vy = (float)dy * speed;
}

static void steer_thrust(const ship_config *config, ship *s, uint8_t input) {
    const double hz = VOLLEY_TICK_HZ, degrees_per_radian = 57.29577951308232;
    int turn = axis(input, VOLLEY_SHOOTER_RIGHT, VOLLEY_SHOOTER_LEFT);
    s->heading =
        game_wrap((float)(s->heading + turn * config->turn_rate * degrees_per_radian / hz), 360);

    double push = input & VOLLEY_SHOOTER_UP ? config->thrust / (hz * hz) : 0;
    double kept = bs_pow(config->velocity_kept, 1 / hz);
    double vx = (s->vx + push * bs_cos(s->heading)) * kept,
           vy = (s->vy + push * bs_sin(s->heading)) * kept;
    double speed = sqrt(vx * vx + vy * vy), top = config->top_speed / hz;
    double scale = speed < 1e-4 ? 0 : 1;
    if (speed > top) scale = top / speed;
    s->vx = (float)(vx * scale);
    s->vy = (float)(vy * scale);
}

static float draw_fraction(shooter *game) {
    game->random = game->random * 6364136223846793005U + 1442695040888963407U;
    return (float)(game->random >> 40) * 0x1p-24F;
}

static void jump(shooter *game, int seat) {
    ship *s = &game->ships[seat];
    game_emit(game, VOLLEY_SHOOTER_JUMPED, 0, seat, s->x, s->y, 0);
    s->x = draw_fraction(game) * game->config->field.width;
    s->y = draw_fraction(game) * game->config->field.height;
    s->vx = s->vy = 0;
    s->reload_ticks = JUMP_RELOAD_TICKS;
}

static void move(shooter *game, int seat, uint8_t input) {
    const field_config *field = &game->config->field;
    ship *s = &game->ships[seat];
    if (game->config->ship.flight == FLIGHT_DIRECT) {
        steer_direct(&game->config->ship, s, input);
    } else if (input & ~s->held & VOLLEY_SHOOTER_FOCUS) {
        jump(game, seat);
    } else {
        steer_thrust(&game->config->ship, s, input);
    }
    if (field->wrap) {
        s->x = game_wrap(s->x + s->vx, field->width);
        s->y = game_wrap(s->y + s->vy, field->height);
        return;
    }
    float x = (float)clamp(s->x + s->vx, SHIP_EDGE, field->width - SHIP_EDGE);
    float y = (float)clamp(s->y + s->vy, SHIP_EDGE, field->height - SHIP_EDGE);
    if (x != s->x + s->vx) s->vx = x - s->x;
    if (y != s->y + s->vy) s->vy = y - s->y;
    s->x = x;
    s->y = y;
}

// ---- Weapons ----

static void fire(shooter *game, int seat, bool focused) {
    const gun_config *gun = &game->config->gun;
    ship *s = &game->ships[seat];
    shots *all = &game->shots;
    double spread = focused ? gun->focus_spread : gun->spread;
    if (all->count + gun->streams > SHOTS_MAX) presentation_note_full(game, POOL_SHOTS);
    for (uint32_t i = 0; i < gun->streams && all->count < SHOTS_MAX; i++) {
        double angle = s->heading + spread * (i - (gun->streams - 1) / 2.0);
        uint32_t at = all->count++;
        all->id[at] = all->next_id++;
        all->x[at] = s->x;
        all->y[at] = s->y;
        all->vx[at] = (float)(gun->speed * bs_cos(angle));
        all->vy[at] = (float)(gun->speed * bs_sin(angle));
        all->life[at] = (uint16_t)gun->life_ticks;
        all->seat[at] = (uint8_t)seat;
    }
    s->reload_ticks = gun->interval_ticks;
    game_emit(game, VOLLEY_SHOOTER_FIRED, ++s->volleys, seat, s->x, s->y, 0);
}

static void bomb(shooter *game, int seat) {
    ship *s = &game->ships[seat];
    uint32_t delay = game->config->aim_delay_ticks;
    s->bombs--;
    s->blast_ticks = delay + 1;
    keep_safe(s, game->config->bomb.safe_ticks + delay);
    for (uint32_t i = 0; i < game->enemies.count; i++)
        enemies_damage(game, i, seat, game->config->bomb.damage);
    game_emit(game, VOLLEY_SHOOTER_BOMBED, s->bombs, seat, s->x, s->y, (float)delay);
}

static float distance_squared(const shooter *game, const ship *s, float x, float y) {
    float dx = game_offset(game, x - s->x, game->config->field.width);
    float dy = game_offset(game, y - s->y, game->config->field.height);
    return dx * dx + dy * dy;
}

static void await_revival(shooter *game, int seat) {
    const ship_config *config = &game->config->ship;
    ship *s = &game->ships[seat], *partner = &game->ships[1 - seat];
    bool near = partner->status == VOLLEY_SHIP_FLYING &&
                distance_squared(game, s, partner->x, partner->y) <=
                    config->revive_radius * config->revive_radius;
    if (!near) {
        s->revival_ticks -= s->revival_ticks > 0;
    } else if (++s->revival_ticks >= config->revive_ticks) {
        s->revival_ticks = 0;
        s->lives = 1;
        s->status = VOLLEY_SHIP_FLYING;
        keep_safe(s, config->safe_ticks);
        partner->score += game->config->score.revive;
        game_emit(game, VOLLEY_SHOOTER_REVIVED, 0, seat, s->x, s->y, 0);
    }
}

void ships_fly(shooter *game) {
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        ship *s = &game->ships[seat];
        uint8_t input = game->step->input[seat][0];
        follow_presence(game, seat);
        if (s->status == VOLLEY_SHIP_FALLEN) await_revival(game, seat);
        if (s->status != VOLLEY_SHIP_FLYING) continue;

        s->safe_ticks -= s->safe_ticks > 0;
        s->reload_ticks -= s->reload_ticks > 0;
        move(game, seat, input);
        if (input & VOLLEY_SHOOTER_FIRE && s->reload_ticks == 0)
            fire(game, seat, input & VOLLEY_SHOOTER_FOCUS);
        if (input & VOLLEY_SHOOTER_BOMB && s->bombs > 0 && s->blast_ticks == 0) bomb(game, seat);
        s->held = input & (uint8_t)~VOLLEY_SHOOTER_BOMB;
    }
}

// ---- Being hit ----

void ship_hit(shooter *game, int seat) {
    ship *s = &game->ships[seat];
    if (s->safe_ticks > 0 || s->lives == 0) return;
    s->lives--;
    s->safe_ticks = game->config->ship.safe_ticks;
    if (s->bombs < game->config->ship.bombs) s->bombs++;
    game_emit(game, VOLLEY_SHOOTER_SHIP_HIT, s->lives, seat, s->x, s->y, (float)s->lives);
    if (s->lives == 0) {
        s->status = VOLLEY_SHIP_FALLEN;
        s->vx = s->vy = 0;
        s->held = 0;
    } else if (game->config->ship.flight == FLIGHT_THRUST) {
        place_at_start(game, seat);
    }
}

// A bullet grazes on the tick that it enters the ring, so none needs a mark.
static void meet_bullet(shooter *game, int seat, const bs_bullet_view *b, size_t row) {
    ship *s = &game->ships[seat];
    if (!(b->flags[row] & BS_FLAG_CAN_HIT)) return;
    float radius = game->config->kinds[presentation_kind(game, b->kind[row])].radius;
    float hit = radius + game->config->ship.radius,
          graze = radius + game->config->ship.graze_radius;
    float dx = b->x[row] - s->x, dy = b->y[row] - s->y, now = dx * dx + dy * dy;
    if (now < hit * hit) ship_hit(game, seat);
    if (!(now < graze * graze) || s->safe_ticks > 0) return;

    dx -= b->vx[row] - s->vx;
    dy -= b->vy[row] - s->vy;
    if (dx * dx + dy * dy < graze * graze) return;
    s->grazes++;
    s->score += game->config->score.graze;
    game_emit(game, VOLLEY_SHOOTER_GRAZED, b->ids[row], seat, b->x[row], b->y[row], 0);
}

// Most blocks of rows have no bullet near, and one vector loop says so.
static void meet_bullets(shooter *game, int seat, const bs_bullet_view *b) {
    const ship_config *config = &game->config->ship;
    float x = game->ships[seat].x, y = game->ships[seat].y;
    float reach = game->content->widest_radius + config->radius + config->graze_radius;
    for (size_t start = 0; start < b->count; start += ROWS_AT_ONCE) {
        size_t end = b->count - start < ROWS_AT_ONCE ? b->count : start + ROWS_AT_ONCE;
        int near = 0;
        for (size_t row = start; row < end; row++)
            near |= (fabsf(b->x[row] - x) < reach) & (fabsf(b->y[row] - y) < reach);
        for (size_t row = start; near && row < end; row++)
            if (fabsf(b->x[row] - x) < reach && fabsf(b->y[row] - y) < reach)
                meet_bullet(game, seat, b, row);
    }
}

void ships_meet_bullets(shooter *game) {
    bs_bullet_view bullets = bs_uncompacted_bullets(game->vm);
    bs_laser_view lasers = bs_lasers(game->vm);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        const ship *s = &game->ships[seat];
        if (s->status != VOLLEY_SHIP_FLYING || s->safe_ticks > 0) continue;
        meet_bullets(game, seat, &bullets);
        for (size_t i = 0; i < lasers.count; i++)
            if (lasers.flags[i] & BS_FLAG_CAN_HIT &&
                laser_gap(&lasers, i, s->x, s->y) < game->config->ship.radius)
                ship_hit(game, seat);
    }
}
