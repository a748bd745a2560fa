// Picks a way through a VM's bullets. It only looks: it changes no state, and draws no number.
#ifndef SIM_GAME_DODGE_H
#define SIM_GAME_DODGE_H

#include "bs.h"

#define DIAGONAL 0.70710678F
#define SHIP_EDGE 8.F // A ship's centre stays this far inside a field that does not wrap.

typedef struct dodge_move {
    int dx, dy; // -1, 0 or 1.
    bool slow;
} dodge_move;

typedef struct dodger {
    float x, y, radius, speed, slow_speed;
    float width, height;
    float goal_x, goal_y; // Where it goes when nothing threatens.
    dodge_move last;      // The dodger keeps this unless another is clearly better.

    float (*radius_of)(void *context, uint32_t kind, uint8_t flags); // Below 0 if it is harmless.
    void *context;
} dodger;

// Sets `*cornered` if even the best move is hit within a few ticks.
dodge_move dodge_choose(bs_vm *vm, const dodger *d, bool *cornered);

// From a point to the edge of laser `index`; below 0 inside it.
float laser_gap(const bs_laser_view *lasers, size_t index, float x, float y);

#endif
