// Draws the field: stars, enemies, ships, shots and lasers.
#include "bs.h"
#include "clients/view/view.h"

#include <math.h>

enum { STARS = 90, WHITE = 0xFFFFFF };

struct painter {
    struct canvas *canvas;
    const volley_shooter_picture *picture;
    float lag; // The part of a tick by which things are drawn back along their way.
    float time_s;
};

static struct ink light(uint32_t rgb, float alpha) {
    return (struct ink){LAYER_LIGHT, rgb, alpha};
}

static void put(const struct painter *painter, struct ink ink, int sprite, float x, float y,
                float degrees, float size) {
    float dx = size * (float)bs_cos(degrees), dy = -size * (float)bs_sin(degrees);
    canvas_sprite(painter->canvas, ink, sprite, x, painter->picture->height - y, dx, dy);
}

// In a field that wraps, what crosses an edge shows at the other too.
static void put_wrapped(const struct painter *painter, struct ink ink, int sprite, float x, float y,
                        float degrees, float size) {
    float width = painter->picture->width, height = painter->picture->height;
    put(painter, ink, sprite, x, y, degrees, size);
    if (!painter->picture->wrap) return;
    if (x < size || x > width - size)
        put(painter, ink, sprite, x < size ? x + width : x - width, y, degrees, size);
    if (y < size || y > height - size)
        put(painter, ink, sprite, x, y < size ? y + height : y - height, degrees, size);
}

static void draw_sky(const struct painter *painter) {
    const volley_shooter_picture *picture = painter->picture;
    uint32_t haze = colour_mix(picture->background, 0x4A6CFF, 0.45F);
    canvas_box(painter->canvas, (struct ink){LAYER_BACK, picture->background, 1}, 0, 0,
               picture->width, picture->height);
    for (int i = 0; !picture->thrust && i < 3; i++)
        put(painter, (struct ink){LAYER_BACK, i == 1 ? 0x1E8F7A : haze, 0.3F}, SPRITE_GLOW,
            picture->width * (0.5F + 0.4F * sinf(painter->time_s * 0.11F + 2.1F * (float)i)),
            picture->height * (0.9F - 0.3F * (float)i), 0, picture->width * 0.5F);
    for (uint32_t i = 1; i <= STARS; i++) {
        uint32_t chance = i * i * 2654435761U;
        float depth = (float)(i % 3 + 1),
              drift = picture->thrust ? 0 : painter->time_s * 14 * depth;
        float x = (float)(chance >> 22) / 1024 * picture->width,
              y = fmodf((float)(chance >> 10 & 1023) / 1024 * picture->height + drift,
                        picture->height);
        canvas_box(painter->canvas, (struct ink){LAYER_BACK, 0xB8CCFF, 0.16F * depth}, x, y, 1,
                   picture->thrust ? 1 : depth);
    }
}

static void draw_enemy(const struct painter *painter, const volley_shooter_enemy *enemy) {
    const volley_shooter_kind *kind = enemy->kind;
    float x = enemy->x - enemy->vx * painter->lag, y = enemy->y - enemy->vy * painter->lag,
          size = kind->size * (1.15F + enemy->dying), alpha = 1 - enemy->dying;
    bool spins = kind->shape == VOLLEY_SHAPE_CORE || kind->shape == VOLLEY_SHAPE_ROCK;
    float degrees =
        spins ? painter->time_s * 25 + (float)(enemy->id % 36) * 10 : 270 + 9 * enemy->vx;
    if (kind->shape == VOLLEY_SHAPE_NONE) return;
    if (!painter->picture->thrust)
        put(painter, light(kind->colour, 0.35F * alpha), SPRITE_GLOW, x, y, 0, size * 1.6F);
    put_wrapped(painter, light(colour_mix(kind->colour, WHITE, enemy->hurt ? 0.7F : 0), alpha),
                (int)kind->shape, x, y, degrees, size);
    if (enemy->boss)
        put(painter, light(kind->colour, 0.6F * alpha), SPRITE_HALO, x, y, 0,
            size * (1.35F + 0.06F * sinf(painter->time_s * 4)));
}

static void draw_ship(const struct painter *painter, const struct view *view, int seat) {
    const volley_shooter_picture *picture = painter->picture;
    const volley_shooter_ship *ship = &picture->ships[seat];
    if (ship->status == VOLLEY_SHIP_ABSENT) return;
    float x = ship->x - ship->vx * painter->lag + view->offset_x[seat],
          y = ship->y - ship->vy * painter->lag + view->offset_y[seat];
    float degrees =
              ship->heading - ship->turn * painter->lag - (picture->thrust ? 0 : 2.5F * ship->vx),
          size = picture->thrust ? picture->ship_radius * 1.3F : 11;
    bool flying = ship->status == VOLLEY_SHIP_FLYING;
    float alpha = flying ? 1 : 0.35F;
    if (flying && ship->safe_ticks > 0) alpha = 0.7F + 0.3F * sinf(painter->time_s * 25);
    uint32_t rgb = SEAT_COLOUR(seat);

    if (flying && (ship->thrusting || !picture->thrust))
        put(painter, light(0xFF9A4D, 0.8F), VOLLEY_SHAPE_NEEDLE, x - size * (float)bs_cos(degrees),
            y - size * (float)bs_sin(degrees), degrees, 4 + sinf(painter->time_s * 60));
    if (!picture->thrust) put(painter, light(rgb, 0.4F * alpha), SPRITE_GLOW, x, y, 0, size * 1.7F);
    put_wrapped(painter, light(colour_mix(rgb, WHITE, 0.3F), alpha),
                picture->thrust ? SPRITE_DART : SPRITE_SHIP, x, y, degrees, size);
    if (flying && ship->safe_ticks > 0)
        put(painter, light(rgb, 0.5F), SPRITE_HALO, x, y, 0, size * 1.7F);
    if (ship->status == VOLLEY_SHIP_FALLEN) {
        put(painter, light(rgb, 0.5F), SPRITE_HALO, x, y, 0, picture->revive_radius);
        put(painter, light(rgb, 0.3F), VOLLEY_SHAPE_ORB, x, y, 0,
            picture->revive_radius * ship->revival);
    }
    if (!flying || !ship->focused) return;
    put(painter, ink_front(0xFF3355, 1), VOLLEY_SHAPE_ORB, x, y, 0, picture->ship_radius + 1.2F);
    put(painter, ink_front(WHITE, 1), VOLLEY_SHAPE_ORB, x, y, 0, picture->ship_radius * 0.8F);
}

static void draw_motes(const struct painter *painter, const volley_shooter_mote *motes,
                       size_t count) {
    for (const volley_shooter_mote *mote = motes; mote < motes + count; mote++) {
        float x = mote->x - mote->vx * painter->lag, y = mote->y - mote->vy * painter->lag;
        if (mote->seat < 0) {
            put(painter, light(0xB6FF7A, 0.6F), VOLLEY_SHAPE_DIAMOND, x, y, 90, 3);
            continue;
        }
        put(painter, light(SEAT_COLOUR(mote->seat), painter->picture->thrust ? 1 : 0.4F),
            VOLLEY_SHAPE_NEEDLE, x, y, (float)bs_atan2(mote->vy, mote->vx), 5);
    }
}

// A bullet is its shape in its colour, with a paler core. One that waits is a closing glow.
static void draw_bullets(const struct painter *painter, void *game) {
    bs_bullet_view bullets = bs_bullets(painter->picture->vm);
    for (size_t i = 0; i < bullets.count; i++) {
        const volley_shooter_kind *kind = volley_shooter_kind_of(game, bullets.kind[i]);
        if (bullets.flags[i] & BS_FLAG_HOST || kind->shape == VOLLEY_SHAPE_NONE) continue;
        float x = bullets.x[i] - bullets.vx[i] * painter->lag,
              y = painter->picture->height - (bullets.y[i] - bullets.vy[i] * painter->lag);
        if (bullets.delay[i] > 0) {
            canvas_sprite(painter->canvas, light(kind->colour, 0.7F), SPRITE_GLOW, x, y,
                          kind->size * (1.5F + fminf(bullets.delay[i], 30) / 10), 0);
            continue;
        }
        bool moving = fabsf(bullets.speed[i]) > 1e-3F;
        float dx = kind->size *
                   (moving ? bullets.vx[i] / bullets.speed[i] : (float)bs_cos(bullets.heading[i]));
        float dy = -kind->size *
                   (moving ? bullets.vy[i] / bullets.speed[i] : (float)bs_sin(bullets.heading[i]));
        float core = kind->shape == VOLLEY_SHAPE_RING ? 0.95F : 0.55F;
        canvas_sprite(painter->canvas, light(kind->colour, 0.95F), (int)kind->shape, x, y, dx, dy);
        canvas_sprite(painter->canvas, light(WHITE, 0.6F), (int)kind->shape, x, y, dx * core,
                      dy * core);
    }
}

static void draw_lasers(const struct painter *painter, void *game) {
    bs_laser_view lasers = bs_lasers(painter->picture->vm);
    float height = painter->picture->height;
    for (size_t i = 0; i < lasers.count; i++) {
        uint32_t rgb = volley_shooter_kind_of(game, lasers.kind[i])->colour,
                 count = lasers.points_len[i];
        bool warns = lasers.phase[i] == BS_LASER_WARN;
        float strength = 1;
        if (warns) strength = 0.3F + 0.5F * lasers.progress[i];
        if (lasers.phase[i] == BS_LASER_FADE) strength = 1 - lasers.progress[i];
        const float *at = lasers.points + 2 * lasers.points_start[i];
        for (uint32_t k = 1; k < count; k++, at += 2) {
            float taper = count > 2 ? sqrtf(sinf(3.14F * (float)k / (float)count)) : 1,
                  width = warns ? 1.2F : lasers.width[i] * strength * taper;
            canvas_line(painter->canvas, light(rgb, strength), at[0], height - at[1], at[2],
                        height - at[3], width);
            if (!warns)
                canvas_line(painter->canvas, light(WHITE, strength), at[0], height - at[1], at[2],
                            height - at[3], width * 0.4F);
        }
    }
}

void field_draw(struct view *view, const struct scene *scene,
                const volley_shooter_picture *picture) {
    const struct painter painter = {&view->canvas, picture, 1 - scene->fraction, view->time_s};
    draw_sky(&painter);
    if (!scene->game) return;
    draw_motes(&painter, picture->shots, picture->shot_count);
    draw_motes(&painter, picture->items, picture->item_count);
    for (size_t i = 0; i < picture->enemy_count; i++) draw_enemy(&painter, &picture->enemies[i]);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) draw_ship(&painter, view, seat);
    draw_lasers(&painter, scene->game);
    draw_bullets(&painter, scene->game);
}
