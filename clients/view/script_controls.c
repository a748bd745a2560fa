// Turns keys, a pad and the pointer into the `lua` game's input.
#include "clients/view/script_controls.h"

#include <math.h>
#include <string.h>

#define DEAD_ZONE 0.2F
#define BUTTON_TILT 0.5F // Past this, the move stick also holds a direction's button.

enum {
    BUTTONS = (1 << FRAME_BUTTON_COUNT) - 1,
    AIM_KEYS = KEY_AIM_LEFT | KEY_AIM_RIGHT | KEY_AIM_UP | KEY_AIM_DOWN
};

static bool is_tilted(struct vector stick) {
    return stick.x != 0 || stick.y != 0;
}

static struct vector past_dead_zone(struct vector stick) {
    return hypotf(stick.x, stick.y) > DEAD_ZONE ? stick : (struct vector){0};
}

// The bits for right, up and down follow the one for left.
static struct vector stick_of_keys(uint32_t keys, uint32_t left) {
    return (struct vector){(float)(!!(keys & left << 1) - !!(keys & left)),
                           (float)(!!(keys & left << 3) - !!(keys & left << 2))};
}

uint32_t script_controls_hold(struct script_controls *controls, uint32_t keys, struct vector move,
                              struct vector aim) {
    if (keys & FRAME_KEY_CLICK) keys |= VOLLEY_SCRIPT_A;
    if (fabsf(move.x) > BUTTON_TILT) keys |= move.x < 0 ? VOLLEY_SCRIPT_LEFT : VOLLEY_SCRIPT_RIGHT;
    if (fabsf(move.y) > BUTTON_TILT) keys |= move.y < 0 ? VOLLEY_SCRIPT_UP : VOLLEY_SCRIPT_DOWN;
    const uint32_t pressed = keys & ~controls->held;
    controls->held = keys;
    controls->pressed_for_tick |= pressed;
    controls->pressed_for_frame |= pressed;
    controls->move = past_dead_zone(move);
    controls->aim = past_dead_zone(aim);
    if (keys & AIM_KEYS || is_tilted(controls->aim) || is_tilted(controls->move))
        controls->is_pointing = false;
    return pressed;
}

void script_controls_point(struct script_controls *controls, float x, float y) {
    controls->pointer = (struct vector){x, y};
    controls->is_pointing = true;
}

static struct vector aim_of(const struct script_controls *controls) {
    if (is_tilted(controls->aim)) return controls->aim;
    if (!controls->is_pointing || !controls->has_aim_origin)
        return stick_of_keys(controls->held, KEY_AIM_LEFT);
    float x = controls->pointer.x - controls->aim_origin.x;
    float y = controls->pointer.y - controls->aim_origin.y, length = hypotf(x, y);
    return length > 0 && isfinite(length) ? (struct vector){x / length, y / length}
                                          : (struct vector){0};
}

static int8_t to_axis(float tilt) {
    return (int8_t)lroundf(VOLLEY_SCRIPT_AXIS_MAX * fmaxf(-1, fminf(1, tilt)));
}

void script_controls_take_input(struct script_controls *controls, uint8_t *bytes) {
    const uint32_t held = controls->held | controls->pressed_for_tick;
    const struct vector aim = aim_of(controls);
    const struct vector move =
        is_tilted(controls->move) ? controls->move : stick_of_keys(held, VOLLEY_SCRIPT_LEFT);
    const volley_script_input input = {held & BUTTONS,  controls->pressed_for_tick & BUTTONS,
                                       to_axis(move.x), to_axis(move.y),
                                       to_axis(aim.x),  to_axis(aim.y)};
    controls->pressed_for_tick = 0;
    memcpy(bytes, &input, sizeof input);
}
