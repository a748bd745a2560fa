// Turns what players hold, and where a finger drags, into the shooter's input for each tick.
#include "clients/view/controls.h"

#include <assert.h>
#include <math.h>
#include <string.h>

// A ship has only two speeds, so it closes on its goal in focus, and stops when it is near enough.
#define ARRIVED_UNITS 1.5F
#define FOCUS_UNITS 5.0F

// In thrust flight a drag is a stick: a short one turns the ship, and a long one thrusts too.
#define TURN_UNITS 8.0F
#define THRUST_UNITS 40.0F
#define FACING_DEGREES 6.0F
#define THRUST_DEGREES 45.0F
#define DEGREES_PER_RADIAN 57.29578F

uint32_t controls_hold(struct controls *controls, int source, uint32_t buttons) {
    assert(source >= 0 && source < SOURCE_COUNT);
    uint32_t pressed = buttons & ~controls->held[source];
    controls->held[source] = buttons;
    controls->tapped[controls->two_players ? source % VOLLEY_SEATS : 0] |= (uint8_t)pressed;
    return pressed;
}

void controls_forget_taps(struct controls *controls) {
    memset(controls->tapped, 0, sizeof controls->tapped);
}

// ---- Dragging ----

void controls_drag(struct controls *controls, bool down, float moved_x, float moved_y) {
    if (!down) {
        controls->drag = (struct drag){0};
        return;
    }
    controls->drag.down = true;
    controls->drag.moved_x += moved_x;
    controls->drag.moved_y += moved_y;
}

static uint8_t button_towards(float gap, float tolerance, uint8_t negative, uint8_t positive) {
    if (fabsf(gap) <= tolerance) return 0;
    return gap < 0 ? negative : positive;
}

static uint8_t follow_drag(struct drag *drag, const volley_shooter_picture *picture,
                           const volley_shooter_ship *ship) {
    // A ship that was hit starts again elsewhere, and must not rush back to the old goal.
    bool was_moved = ship->status != VOLLEY_SHIP_FLYING || ship->lives != drag->lives;
    if (!drag->has_goal || was_moved) {
        drag->goal_x = ship->x;
        drag->goal_y = ship->y;
        drag->lives = ship->lives;
        drag->has_goal = true;
    }
    drag->goal_x = fminf(fmaxf(drag->goal_x + drag->moved_x, 0), picture->width);
    drag->goal_y = fminf(fmaxf(drag->goal_y + drag->moved_y, 0), picture->height);
    drag->moved_x = drag->moved_y = 0;

    float gap_x = drag->goal_x - ship->x, gap_y = drag->goal_y - ship->y;
    uint8_t input =
        button_towards(gap_x, ARRIVED_UNITS, VOLLEY_SHOOTER_LEFT, VOLLEY_SHOOTER_RIGHT) |
        button_towards(gap_y, ARRIVED_UNITS, VOLLEY_SHOOTER_DOWN, VOLLEY_SHOOTER_UP);
    bool is_near = fmaxf(fabsf(gap_x), fabsf(gap_y)) < FOCUS_UNITS;
    return input && is_near ? input | VOLLEY_SHOOTER_FOCUS : input;
}

static uint8_t turn_to_drag(const struct drag *drag, const volley_shooter_ship *ship) {
    float length = hypotf(drag->moved_x, drag->moved_y);
    if (length < TURN_UNITS) return 0;
    float wanted = atan2f(drag->moved_y, drag->moved_x) * DEGREES_PER_RADIAN;
    float turn = remainderf(wanted - ship->heading, 360);
    uint8_t input = button_towards(turn, FACING_DEGREES, VOLLEY_SHOOTER_RIGHT, VOLLEY_SHOOTER_LEFT);
    if (length > THRUST_UNITS && fabsf(turn) < THRUST_DEGREES) input |= VOLLEY_SHOOTER_UP;
    return input;
}

// The ship fires for as long as the finger is down.
static uint8_t steer(struct drag *drag, void *game, int seat) {
    const volley_shooter_picture *picture = volley_shooter_look(game);
    if (!picture) return VOLLEY_SHOOTER_FIRE;
    const volley_shooter_ship *ship = &picture->ships[seat];
    return VOLLEY_SHOOTER_FIRE |
           (picture->thrust ? turn_to_drag(drag, ship) : follow_drag(drag, picture, ship));
}

// ---- A tick's input ----

uint8_t controls_take_input(struct controls *controls, void *game, int seat) {
    assert(seat >= 0 && seat < VOLLEY_SEATS);
    int player = controls->two_players ? seat : 0;
    uint8_t input = 0;
    for (int source = 0; source < SOURCE_COUNT; source++)
        if (!controls->two_players || source % VOLLEY_SEATS == player)
            input |= (uint8_t)controls->held[source];

    // A bomb counts once for each press, however long its button is held.
    input &= ~VOLLEY_SHOOTER_BOMB;
    input |= controls->tapped[player];
    controls->tapped[player] = 0;
    if (controls->drag.down) input |= steer(&controls->drag, game, seat);
    return input;
}
