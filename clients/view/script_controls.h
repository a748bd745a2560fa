// Turns keys, a pad and the pointer into the `lua` game's input, and into what its `draw` is told.
#ifndef CLIENTS_VIEW_SCRIPT_CONTROLS_H
#define CLIENTS_VIEW_SCRIPT_CONTROLS_H

#include "sim/lua/frame.h"

// Keys that stand in for the aim stick. They follow the bits of frame.h.
enum {
    KEY_AIM_LEFT = 1 << FRAME_KEY_COUNT,
    KEY_AIM_RIGHT = KEY_AIM_LEFT << 1,
    KEY_AIM_UP = KEY_AIM_LEFT << 2,
    KEY_AIM_DOWN = KEY_AIM_LEFT << 3
};

// y points down.
struct vector {
    float x, y;
};

// All zero holds nothing.
struct script_controls {
    uint32_t held;
    uint32_t pressed_for_tick, pressed_for_frame; // So that no tap between two is lost.
    struct vector move, aim;                      // A pad's, from -1 to 1.

    // The pointer aims from when it moves until a stick or a key does, if `draw` says from where.
    struct vector pointer, aim_origin;
    bool is_pointing, has_aim_origin;
};

// Says all that the player now holds. Returns what was not held before.
uint32_t script_controls_hold(struct script_controls *controls, uint32_t keys, struct vector move,
                              struct vector aim);

// Says where the pointer is, in the picture's units.
void script_controls_point(struct script_controls *controls, float x, float y);

// Writes the bytes of a `volley_script_input` for the next tick.
void script_controls_take_input(struct script_controls *controls, uint8_t *bytes);

#endif
