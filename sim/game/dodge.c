// Picks a way through a VM's bullets, by trying each move against straight-line flight.
#include "sim/game/dodge.h"

#include "sim/game/clamp.h"

#include <math.h>

enum { THREATS_MAX = 160, HOLD_TICKS = 10, HORIZON_TICKS = 24, CORNERED_TICKS = 3, SIGHT = 110 };

#define COMFORT 14.F // A gap wider than this costs nothing.

typedef struct threat {
    float x, y, vx, vy, reach;
} threat;

float laser_gap(const bs_laser_view *lasers, size_t index, float x, float y) {
    const float *p = lasers->points + 2 * lasers->points_start[index];
    double least = INFINITY;
    for (uint32_t k = 0; k + 1 < lasers->points_len[index]; k++, p += 2) {
        double vx = (double)p[2] - p[0], vy = (double)p[3] - p[1], dx = (double)x - p[0],
               dy = (double)y - p[1];
        double length = vx * vx + vy * vy, along = length > 0 ? (dx * vx + dy * vy) / length : 0;
        along = clamp(along, 0, 1);
        dx -= vx * along;
        dy -= vy * along;
        if (dx * dx + dy * dy < least) least = dx * dx + dy * dy;
    }
    return (least < 1e30 ? (float)sqrt(least) : 1e15F) - lasers->width[index] / 2;
}

static size_t find_threats(bs_vm *vm, const dodger *d, threat *threats) {
    bs_bullet_view b = bs_bullets(vm);
    size_t count = 0;
    for (size_t i = 0; i < b.count && count < THREATS_MAX; i++) {
        if (fabsf(b.x[i] - d->x) > SIGHT || fabsf(b.y[i] - d->y) > SIGHT) continue;
        float radius = d->radius_of(d->context, b.kind[i], b.flags[i]);
        if (radius >= 0)
            threats[count++] = (threat){b.x[i], b.y[i], b.vx[i], b.vy[i], radius + d->radius};
    }
    return count;
}

static float cost_of_gap(float gap) {
    float nearness = gap < COMFORT ? 1 - gap / COMFORT : 0;
    return gap < 1 ? 60 : 6 * nearness * nearness * nearness;
}

static float within(float position, float extent) {
    return (float)clamp(position, SHIP_EDGE, extent - SHIP_EDGE);
}

// The move is held for a few ticks, and then the ship stands still.
static float cost_of_move(const dodger *d, dodge_move move, const threat *threats, size_t count,
                          const bs_laser_view *lasers, bool *hit_soon) {
    float speed = (move.slow ? d->slow_speed : d->speed) * (move.dx && move.dy ? DIAGONAL : 1);
    float x = d->x, y = d->y, cost = 0;
    for (int tick = 1; tick <= HORIZON_TICKS; tick += tick < 6 ? 1 : 2) {
        float t = (float)tick, travel = speed * (tick < HOLD_TICKS ? t : HOLD_TICKS), gap = COMFORT;
        x = within(d->x + (float)move.dx * travel, d->width);
        y = within(d->y + (float)move.dy * travel, d->height);
        for (const threat *b = threats; b < threats + count; b++) {
            float dx = b->x + b->vx * t - x, dy = b->y + b->vy * t - y, near = gap + b->reach;
            if (dx * dx + dy * dy < near * near && near > 0)
                gap = sqrtf(dx * dx + dy * dy) - b->reach;
        }
        *hit_soon |= gap < 0 && tick <= CORNERED_TICKS;
        cost += cost_of_gap(gap) * 8 / (t + 3);
        for (size_t i = 0; tick % 4 == 2 && i < lasers->count; i++)
            if (lasers->phase[i] != BS_LASER_FADE)
                cost += cost_of_gap(laser_gap(lasers, i, x, y) - d->radius - 2) *
                        (lasers->phase[i] == BS_LASER_ACTIVE ? 2 : lasers->progress[i]) * 8 /
                        (t + 3);
    }
    return cost + 0.03F * (fabsf(x - d->goal_x) + fabsf(y - d->goal_y));
}

dodge_move dodge_choose(bs_vm *vm, const dodger *d, bool *cornered) {
    threat threats[THREATS_MAX];
    size_t count = find_threats(vm, d, threats);
    bs_laser_view lasers = bs_lasers(vm);
    dodge_move best = {0};
    float least = INFINITY;
    *cornered = false;
    for (int option = 0; option < 18; option++) {
        dodge_move move = {option % 3 - 1, option / 3 % 3 - 1, option >= 9};
        bool hit_soon = false,
             same = move.dx == d->last.dx && move.dy == d->last.dy && move.slow == d->last.slow;
        float cost = cost_of_move(d, move, threats, count, &lasers, &hit_soon) - (same ? 0.5F : 0);
        if (!(cost < least)) continue;
        least = cost;
        best = move;
        *cornered = hit_soon;
    }
    return best;
}
