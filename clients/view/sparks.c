// What events leave behind for a moment: sparks and rings.
#include "clients/view/view.h"

#include <math.h>

// A colour of 0 is the seat's. A ring of -1 takes its radius from the event.
static const struct effect {
    uint32_t rgb, sparks;
    float speed, ring, life_s;
} EFFECTS[] = {
    [VOLLEY_SHOOTER_JOINED] = {0, 0, 0, 40, 0.5F},
    [VOLLEY_SHOOTER_GRAZED] = {0xFFFFFF, 3, 90, 0, 0.2F},
    [VOLLEY_SHOOTER_BOMBED] = {0, 60, 420, 420, 0.6F},
    [VOLLEY_SHOOTER_JUMPED] = {0, 10, 80, 30, 0.4F},
    [VOLLEY_SHOOTER_SHIP_HIT] = {0xFF5C7A, 40, 200, 70, 0.7F},
    [VOLLEY_SHOOTER_REVIVED] = {0, 24, 120, 60, 0.7F},
    [VOLLEY_SHOOTER_ENEMY_HIT] = {0, 1, 160, 0, 0.2F},
    [VOLLEY_SHOOTER_ENEMY_KILLED] = {0xFFC98A, 16, 150, 28, 0.45F},
    [VOLLEY_SHOOTER_BOSS_KILLED] = {0xFFF2C9, 160, 330, 300, 1.4F},
    [VOLLEY_SHOOTER_FLASH] = {0xFFFFFF, 0, 0, -1, 0.5F},
};

static float random_fraction(struct view *view) {
    view->random = view->random * 1664525U + 1013904223U;
    return (float)(view->random >> 8) * 0x1p-24F;
}

void view_event(struct view *view, const volley_event *event) {
    if (event->type == VOLLEY_SHOOTER_WARNING) view->warning_s = 3;
    if (event->type >= sizeof EFFECTS / sizeof *EFFECTS) return;
    const struct effect *effect = &EFFECTS[event->type];
    struct spark spark = {event->x, event->y, .life_s = effect->life_s,
                          .rgb = effect->rgb ? effect->rgb : SEAT_COLOUR(event->seat)};
    for (uint32_t i = 0; i < effect->sparks; i++) {
        float angle = 6.2832F * random_fraction(view),
              speed = effect->speed * (0.3F + 0.7F * random_fraction(view));
        spark.vx = speed * cosf(angle);
        spark.vy = speed * sinf(angle);
        view->sparks[view->next_spark++ % SPARKS_MAX] = spark;
    }
    spark.ring = true;
    spark.size = effect->ring;
    if (effect->ring < 0) spark.size = event->value > 0 ? event->value : 100;
    if (effect->ring != 0) view->sparks[view->next_spark++ % SPARKS_MAX] = spark;
}

void sparks_draw(struct view *view, float elapsed_s, float height) {
    for (struct spark *spark = view->sparks; spark < view->sparks + SPARKS_MAX; spark++) {
        if (spark->age_s >= spark->life_s) continue;
        spark->age_s += elapsed_s;
        float left = fmaxf(0, 1 - spark->age_s / spark->life_s), spread = 1 - left * left,
              far = spread * spark->life_s / 2;
        const struct ink ink = {LAYER_LIGHT, spark->rgb, left};
        float x = spark->x + spark->vx * far, y = height - spark->y - spark->vy * far;
        if (spark->ring) {
            canvas_sprite(&view->canvas, ink, SPRITE_HALO, spark->x, height - spark->y,
                          spark->size * spread, 0);
        } else {
            canvas_line(&view->canvas, ink, x, y, x + spark->vx * left * 0.05F,
                        y - spark->vy * left * 0.05F, 1.5F);
        }
    }
}
