// What cancelled shots turn into: points that hang for a moment, and then fly to the nearer ship.
#include "sim/game/game.h"

#include <math.h>

enum { HANG_TICKS = 20, LIFE_TICKS = 240, REACH = 14, ITEMS_PER_EVENT = 8 };

void items_drop(shooter *game, uint32_t id, float x, float y) {
    items *all = &game->items;
    const field_config *field = &game->config->field;
    if (all->count == ITEMS_MAX || x < 0 || x > field->width || y < 0 || y > field->height) return;
    uint32_t at = all->count++;
    all->id[at] = id;
    all->x[at] = x;
    all->y[at] = y;
    all->vx[at] = all->vy[at] = 0;
    all->age[at] = 0;
}

// Returns whether the item is still there.
static bool fly(shooter *game, uint32_t i) {
    items *all = &game->items;
    ship *nearest = NULL;
    float least = 0;
    for (ship *s = game->ships; s < game->ships + VOLLEY_SEATS; s++) {
        float dx = s->x - all->x[i], dy = s->y - all->y[i], distance = sqrtf(dx * dx + dy * dy);
        if (s->status != VOLLEY_SHIP_FLYING || (nearest && distance >= least)) continue;
        nearest = s;
        least = distance;
    }
    if (nearest && least < REACH) {
        nearest->score += game->config->score.item;
        if (nearest->items++ % ITEMS_PER_EVENT == 0)
            game_emit(game, VOLLEY_SHOOTER_COLLECTED, nearest->items, (int)(nearest - game->ships),
                      all->x[i], all->y[i], 0);
        return false;
    }
    float speed = (float)(all->age[i] - HANG_TICKS) * 0.4F;
    float share = 0;
    if (nearest && speed > 0) share = speed < least ? speed / least : 1;
    all->x[i] += all->vx[i] = nearest ? (nearest->x - all->x[i]) * share : 0;
    all->y[i] += all->vy[i] = nearest ? (nearest->y - all->y[i]) * share : 0;
    return all->age[i]++ < LIFE_TICKS;
}

void items_fly(shooter *game) {
    items *all = &game->items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        if (!fly(game, i)) continue;
        all->id[kept] = all->id[i];
        all->x[kept] = all->x[i];
        all->y[kept] = all->y[i];
        all->vx[kept] = all->vx[i];
        all->vy[kept] = all->vy[i];
        all->age[kept++] = all->age[i];
    }
    all->count = kept;
}
