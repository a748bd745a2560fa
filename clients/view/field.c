// Draws the field: stars, enemies, ships, shots and lasers.
#include "bs.h"
#include "clients/view/view.h"

#include <math.h>

enum { STARS = 90, WHITE = 0xFFFFFF };

struct painter {
    struct canvas *canvas;
    const volley_shooter_picture *picture;
    float lag,
        time_s; // `lag` is the part of a tick by which things are drawn back along their way.
};

static struct ink light(uint32_t rgb, float alpha) {
    return (struct ink){LAYER_LIGHT, rgb, alpha};
}

static void put(const struct painter *p, struct ink ink, int sprite, float x, float y,
                float degrees, float size) {
    float dx = size * (float)bs_cos(degrees), dy = -size * (float)bs_sin(degrees);
    canvas_sprite(p->canvas, ink, sprite, x, p->picture->height - y, dx, dy);
}

// In a field that wraps, what crosses an edge shows at the other too.
static void put_wrapped(const struct painter *p, struct ink ink, int sprite, float x, float y,
                        float degrees, float size) {
    float width = p->picture->width, height = p->picture->height;
    put(p, ink, sprite, x, y, degrees, size);
    if (!p->picture->wrap) return;
    if (x < size || x > width - size)
        put(p, ink, sprite, x < size ? x + width : x - width, y, degrees, size);
    if (y < size || y > height - size)
        put(p, ink, sprite, x, y < size ? y + height : y - height, degrees, size);
}

static void draw_sky(const struct painter *p) {
    const volley_shooter_picture *g = p->picture;
    uint32_t haze = colour_mix(g->background, 0x4A6CFF, 0.45F);
    canvas_box(p->canvas, (struct ink){LAYER_BACK, g->background, 1}, 0, 0, g->width, g->height);
    for (int i = 0; !g->thrust && i < 3; i++)
        put(p, (struct ink){LAYER_BACK, i == 1 ? 0x1E8F7A : haze, 0.3F}, SPRITE_GLOW,
            g->width * (0.5F + 0.4F * sinf(p->time_s * 0.11F + 2.1F * (float)i)),
            g->height * (0.9F - 0.3F * (float)i), 0, g->width * 0.5F);
    for (uint32_t i = 1; i <= STARS; i++) {
        uint32_t chance = i * i * 2654435761U;
        float depth = (float)(i % 3 + 1), drift = g->thrust ? 0 : p->time_s * 14 * depth;
        float x = (float)(chance >> 22) / 1024 * g->width,
              y = fmodf((float)(chance >> 10 & 1023) / 1024 * g->height + drift, g->height);
        canvas_box(p->canvas, (struct ink){LAYER_BACK, 0xB8CCFF, 0.16F * depth}, x, y, 1,
                   g->thrust ? 1 : depth);
    }
}

static void draw_enemy(const struct painter *p, const volley_shooter_enemy *e) {
    const volley_shooter_kind *kind = e->kind;
    float x = e->x - e->vx * p->lag, y = e->y - e->vy * p->lag,
          size = kind->size * (1.15F + e->dying), alpha = 1 - e->dying;
    bool spins = kind->shape == VOLLEY_SHAPE_CORE || kind->shape == VOLLEY_SHAPE_ROCK;
    float degrees = spins ? p->time_s * 25 + (float)(e->id % 36) * 10 : 270 + 9 * e->vx;
    if (kind->shape == VOLLEY_SHAPE_NONE) return;
    if (!p->picture->thrust)
        put(p, light(kind->colour, 0.35F * alpha), SPRITE_GLOW, x, y, 0, size * 1.6F);
    put_wrapped(p, light(colour_mix(kind->colour, WHITE, e->hurt ? 0.7F : 0), alpha),
                (int)kind->shape, x, y, degrees, size);
    if (e->boss)
        put(p, light(kind->colour, 0.6F * alpha), SPRITE_HALO, x, y, 0,
            size * (1.35F + 0.06F * sinf(p->time_s * 4)));
}

static void draw_ship(const struct painter *p, const struct view *view, int seat) {
    const volley_shooter_picture *g = p->picture;
    const volley_shooter_ship *s = &g->ships[seat];
    if (s->status == VOLLEY_SHIP_ABSENT) return;
    float x = s->x - s->vx * p->lag + view->offset_x[seat],
          y = s->y - s->vy * p->lag + view->offset_y[seat];
    float degrees = s->heading - s->turn * p->lag - (g->thrust ? 0 : 2.5F * s->vx),
          size = g->thrust ? g->ship_radius * 1.3F : 11;
    bool flying = s->status == VOLLEY_SHIP_FLYING;
    float alpha = !flying ? 0.35F : s->safe_ticks > 0 ? 0.7F + 0.3F * sinf(p->time_s * 25) : 1;
    uint32_t rgb = SEAT_COLOUR(seat);

    if (flying && (s->thrusting || !g->thrust))
        put(p, light(0xFF9A4D, 0.8F), VOLLEY_SHAPE_NEEDLE, x - size * (float)bs_cos(degrees),
            y - size * (float)bs_sin(degrees), degrees, 4 + sinf(p->time_s * 60));
    if (!g->thrust) put(p, light(rgb, 0.4F * alpha), SPRITE_GLOW, x, y, 0, size * 1.7F);
    put_wrapped(p, light(colour_mix(rgb, WHITE, 0.3F), alpha),
                g->thrust ? SPRITE_DART : SPRITE_SHIP, x, y, degrees, size);
    if (flying && s->safe_ticks > 0) put(p, light(rgb, 0.5F), SPRITE_HALO, x, y, 0, size * 1.7F);
    if (s->status == VOLLEY_SHIP_FALLEN) {
        put(p, light(rgb, 0.5F), SPRITE_HALO, x, y, 0, g->revive_radius);
        put(p, light(rgb, 0.3F), VOLLEY_SHAPE_ORB, x, y, 0, g->revive_radius * s->revival);
    }
    if (!flying || !s->focused) return;
    put(p, (struct ink){LAYER_FRONT, 0xFF3355, 1}, VOLLEY_SHAPE_ORB, x, y, 0,
        g->ship_radius + 1.2F);
    put(p, (struct ink){LAYER_FRONT, WHITE, 1}, VOLLEY_SHAPE_ORB, x, y, 0, g->ship_radius * 0.8F);
}

static void draw_motes(const struct painter *p, const volley_shooter_mote *motes, size_t count) {
    for (const volley_shooter_mote *m = motes; m < motes + count; m++) {
        float x = m->x - m->vx * p->lag, y = m->y - m->vy * p->lag;
        if (m->seat < 0) put(p, light(0xB6FF7A, 0.6F), VOLLEY_SHAPE_DIAMOND, x, y, 90, 3);
        if (m->seat >= 0)
            put(p, light(SEAT_COLOUR(m->seat), p->picture->thrust ? 1 : 0.4F), VOLLEY_SHAPE_NEEDLE,
                x, y, (float)bs_atan2(m->vy, m->vx), 5);
    }
}

// A bullet is its shape in its colour, with a paler core. One that waits is a closing glow.
static void draw_bullets(const struct painter *p, void *game) {
    bs_bullet_view b = bs_bullets(p->picture->vm);
    for (size_t i = 0; i < b.count; i++) {
        const volley_shooter_kind *kind = volley_shooter_kind_of(game, b.kind[i]);
        if (b.flags[i] & BS_FLAG_HOST || kind->shape == VOLLEY_SHAPE_NONE) continue;
        float x = b.x[i] - b.vx[i] * p->lag, y = p->picture->height - (b.y[i] - b.vy[i] * p->lag);
        if (b.delay[i] > 0) {
            canvas_sprite(p->canvas, light(kind->colour, 0.7F), SPRITE_GLOW, x, y,
                          kind->size * (1.5F + fminf(b.delay[i], 30) / 10), 0);
            continue;
        }
        bool moving = fabsf(b.speed[i]) > 1e-3F;
        float dx = kind->size * (moving ? b.vx[i] / b.speed[i] : (float)bs_cos(b.heading[i]));
        float dy = -kind->size * (moving ? b.vy[i] / b.speed[i] : (float)bs_sin(b.heading[i]));
        float core = kind->shape == VOLLEY_SHAPE_RING ? 0.95F : 0.55F;
        canvas_sprite(p->canvas, light(kind->colour, 0.95F), (int)kind->shape, x, y, dx, dy);
        canvas_sprite(p->canvas, light(WHITE, 0.6F), (int)kind->shape, x, y, dx * core, dy * core);
    }
}

static void draw_lasers(const struct painter *p, void *game) {
    bs_laser_view l = bs_lasers(p->picture->vm);
    float height = p->picture->height;
    for (size_t i = 0; i < l.count; i++) {
        uint32_t rgb = volley_shooter_kind_of(game, l.kind[i])->colour, count = l.points_len[i];
        bool warns = l.phase[i] == BS_LASER_WARN;
        float strength = warns                         ? 0.3F + 0.5F * l.progress[i]
                         : l.phase[i] == BS_LASER_FADE ? 1 - l.progress[i]
                                                       : 1;
        const float *at = l.points + 2 * l.points_start[i];
        for (uint32_t k = 1; k < count; k++, at += 2) {
            float taper = count > 2 ? sqrtf(sinf(3.14F * (float)k / (float)count)) : 1,
                  width = warns ? 1.2F : l.width[i] * strength * taper;
            canvas_line(p->canvas, light(rgb, strength), at[0], height - at[1], at[2],
                        height - at[3], width);
            if (!warns)
                canvas_line(p->canvas, light(WHITE, strength), at[0], height - at[1], at[2],
                            height - at[3], width * 0.4F);
        }
    }
}

void field_draw(struct view *view, const struct scene *scene,
                const volley_shooter_picture *picture) {
    const struct painter p = {&view->canvas, picture, 1 - scene->fraction, view->time_s};
    draw_sky(&p);
    if (!scene->game) return;
    draw_motes(&p, picture->shots, picture->shot_count);
    draw_motes(&p, picture->items, picture->item_count);
    for (size_t i = 0; i < picture->enemy_count; i++) draw_enemy(&p, &picture->enemies[i]);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) draw_ship(&p, view, seat);
    draw_lasers(&p, scene->game);
    draw_bullets(&p, scene->game);
}
