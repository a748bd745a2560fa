// The players' ships: joining, flying, firing, bombing, being hit, and reviving.
#include "sim/game/dodge.h"
#include "sim/game/game.h"

#include <math.h>

enum { UP_DEGREES = 90, JUMP_RELOAD_TICKS = 20, RETURN_SAFE_TICKS = 90, ROWS_AT_ONCE = 32 };

static int axis(uint8_t input, int negative, int positive) {
    return !!(input & positive) - !!(input & negative);
}

static float clamp(float number, float low, float high) {
    return number < low ? low : number > high ? high : number;
}

static void keep_safe(ship *s, uint32_t ticks) {
    if (s->safe_ticks < ticks) s->safe_ticks = ticks;
}

static void place_at_start(game *g, int seat) {
    const field_config *field = &g->config->field;
    ship *s = &g->ships[seat];
    s->x = field->width * (seat == 0 ? 0.4F : 0.6F);
    s->y = field->height * (g->config->ship.flight == FLIGHT_THRUST ? 0.5F : 0.15F);
    s->vx = s->vy = 0;
    s->heading = UP_DEGREES;
}

static void follow_presence(game *g, int seat) {
    ship *s = &g->ships[seat];
    volley_presence presence = g->step->presence[seat];
    if (presence != VOLLEY_SEAT_PLAYING) {
        bool away = presence == VOLLEY_SEAT_AWAY && s->joined;
        s->status = away ? VOLLEY_SHIP_AWAY : VOLLEY_SHIP_ABSENT;
        s->vx = s->vy = 0;
        s->held = 0;
        return;
    }
    if (!s->joined) {
        s->joined = true;
        s->lives = g->config->ship.lives;
        s->bombs = g->config->ship.bombs;
    }
    if (s->status == VOLLEY_SHIP_ABSENT) {
        place_at_start(g, seat);
        keep_safe(s, g->config->ship.safe_ticks);
        game_emit(g, VOLLEY_SHOOTER_JOINED, 0, seat, s->x, s->y, 0);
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
    double scale = speed > top ? top / speed : speed < 1e-4 ? 0 : 1;
    s->vx = (float)(vx * scale);
    s->vy = (float)(vy * scale);
}

static float draw_fraction(game *g) {
    g->random = g->random * 6364136223846793005U + 1442695040888963407U;
    return (float)(g->random >> 40) * 0x1p-24F;
}

static void jump(game *g, int seat) {
    ship *s = &g->ships[seat];
    game_emit(g, VOLLEY_SHOOTER_JUMPED, 0, seat, s->x, s->y, 0);
    s->x = draw_fraction(g) * g->config->field.width;
    s->y = draw_fraction(g) * g->config->field.height;
    s->vx = s->vy = 0;
    s->reload_ticks = JUMP_RELOAD_TICKS;
}

static void move(game *g, int seat, uint8_t input) {
    const field_config *field = &g->config->field;
    ship *s = &g->ships[seat];
    if (g->config->ship.flight == FLIGHT_DIRECT) {
        steer_direct(&g->config->ship, s, input);
    } else if (input & ~s->held & VOLLEY_SHOOTER_FOCUS) {
        jump(g, seat);
    } else {
        steer_thrust(&g->config->ship, s, input);
    }
    if (field->wrap) {
        s->x = game_wrap(s->x + s->vx, field->width);
        s->y = game_wrap(s->y + s->vy, field->height);
        return;
    }
    float x = clamp(s->x + s->vx, SHIP_EDGE, field->width - SHIP_EDGE);
    float y = clamp(s->y + s->vy, SHIP_EDGE, field->height - SHIP_EDGE);
    if (x != s->x + s->vx) s->vx = x - s->x;
    if (y != s->y + s->vy) s->vy = y - s->y;
    s->x = x;
    s->y = y;
}

// ---- Weapons ----

static void fire(game *g, int seat, bool focused) {
    const gun_config *gun = &g->config->gun;
    ship *s = &g->ships[seat];
    shots *all = &g->shots;
    double spread = focused ? gun->focus_spread : gun->spread;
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
    game_emit(g, VOLLEY_SHOOTER_FIRED, ++s->volleys, seat, s->x, s->y, 0);
}

static void bomb(game *g, int seat) {
    ship *s = &g->ships[seat];
    uint32_t delay = g->config->aim_delay_ticks;
    s->bombs--;
    s->blast_ticks = delay + 1;
    keep_safe(s, g->config->bomb.safe_ticks + delay);
    for (uint32_t i = 0; i < g->enemies.count; i++)
        enemies_damage(g, i, seat, g->config->bomb.damage);
    game_emit(g, VOLLEY_SHOOTER_BOMBED, s->bombs, seat, s->x, s->y, (float)delay);
}

static float distance_squared(const game *g, const ship *s, float x, float y) {
    float dx = game_offset(g, x - s->x, g->config->field.width);
    float dy = game_offset(g, y - s->y, g->config->field.height);
    return dx * dx + dy * dy;
}

static void await_revival(game *g, int seat) {
    const ship_config *config = &g->config->ship;
    ship *s = &g->ships[seat], *partner = &g->ships[1 - seat];
    bool near =
        partner->status == VOLLEY_SHIP_FLYING && distance_squared(g, s, partner->x, partner->y) <=
                                                     config->revive_radius * config->revive_radius;
    if (!near) {
        s->revival_ticks -= s->revival_ticks > 0;
    } else if (++s->revival_ticks >= config->revive_ticks) {
        s->revival_ticks = 0;
        s->lives = 1;
        s->status = VOLLEY_SHIP_FLYING;
        keep_safe(s, config->safe_ticks);
        partner->score += g->config->score.revive;
        game_emit(g, VOLLEY_SHOOTER_REVIVED, 0, seat, s->x, s->y, 0);
    }
}

void ships_fly(game *g) {
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        ship *s = &g->ships[seat];
        uint8_t input = g->step->input[seat][0];
        follow_presence(g, seat);
        if (s->status == VOLLEY_SHIP_FALLEN) await_revival(g, seat);
        if (s->status != VOLLEY_SHIP_FLYING) continue;

        s->safe_ticks -= s->safe_ticks > 0;
        s->reload_ticks -= s->reload_ticks > 0;
        move(g, seat, input);
        if (input & VOLLEY_SHOOTER_FIRE && s->reload_ticks == 0)
            fire(g, seat, input & VOLLEY_SHOOTER_FOCUS);
        if (input & VOLLEY_SHOOTER_BOMB && s->bombs > 0 && s->blast_ticks == 0) bomb(g, seat);
        s->held = input & (uint8_t)~VOLLEY_SHOOTER_BOMB;
    }
}

// ---- Being hit ----

void ship_hit(game *g, int seat) {
    ship *s = &g->ships[seat];
    if (s->safe_ticks > 0 || s->lives == 0) return;
    s->lives--;
    s->safe_ticks = g->config->ship.safe_ticks;
    if (s->bombs < g->config->ship.bombs) s->bombs++;
    game_emit(g, VOLLEY_SHOOTER_SHIP_HIT, s->lives, seat, s->x, s->y, (float)s->lives);
    if (s->lives == 0) {
        s->status = VOLLEY_SHIP_FALLEN;
        s->vx = s->vy = 0;
        s->held = 0;
    } else if (g->config->ship.flight == FLIGHT_THRUST) {
        place_at_start(g, seat);
    }
}

// A bullet grazes on the tick that it enters the ring, so none needs a mark.
static void meet_bullet(game *g, int seat, const bs_bullet_view *b, size_t row) {
    ship *s = &g->ships[seat];
    if (!(b->flags[row] & BS_FLAG_CAN_HIT)) return;
    float radius = g->config->kinds[presentation_kind(g, b->kind[row])].radius;
    float hit = radius + g->config->ship.radius, graze = radius + g->config->ship.graze_radius;
    float dx = b->x[row] - s->x, dy = b->y[row] - s->y, now = dx * dx + dy * dy;
    if (now < hit * hit) ship_hit(g, seat);
    if (!(now < graze * graze) || s->safe_ticks > 0) return;

    dx -= b->vx[row] - s->vx;
    dy -= b->vy[row] - s->vy;
    if (dx * dx + dy * dy < graze * graze) return;
    s->grazes++;
    s->score += g->config->score.graze;
    game_emit(g, VOLLEY_SHOOTER_GRAZED, b->ids[row], seat, b->x[row], b->y[row], 0);
}

// Most blocks of rows have no bullet near, and one vector loop says so.
static void meet_bullets(game *g, int seat, const bs_bullet_view *b) {
    const ship_config *config = &g->config->ship;
    float x = g->ships[seat].x, y = g->ships[seat].y;
    float reach = g->content->widest_radius + config->radius + config->graze_radius;
    for (size_t start = 0; start < b->count; start += ROWS_AT_ONCE) {
        size_t end = b->count - start < ROWS_AT_ONCE ? b->count : start + ROWS_AT_ONCE;
        int near = 0;
        for (size_t row = start; row < end; row++)
            near |= (fabsf(b->x[row] - x) < reach) & (fabsf(b->y[row] - y) < reach);
        for (size_t row = start; near && row < end; row++)
            if (fabsf(b->x[row] - x) < reach && fabsf(b->y[row] - y) < reach)
                meet_bullet(g, seat, b, row);
    }
}

void ships_meet_bullets(game *g) {
    bs_bullet_view bullets = bs_bullets(g->vm);
    bs_laser_view lasers = bs_lasers(g->vm);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        const ship *s = &g->ships[seat];
        if (s->status != VOLLEY_SHIP_FLYING || s->safe_ticks > 0) continue;
        meet_bullets(g, seat, &bullets);
        for (size_t i = 0; i < lasers.count; i++)
            if (lasers.flags[i] & BS_FLAG_CAN_HIT &&
                laser_gap(&lasers, i, s->x, s->y) < g->config->ship.radius)
                ship_hit(g, seat);
    }
}
