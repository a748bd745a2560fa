// Turns what players hold, and where a finger drags, into the shooter's input for each tick.
#ifndef CLIENTS_VIEW_CONTROLS_H
#define CLIENTS_VIEW_CONTROLS_H

#include "volley/shooter.h"

// Buttons that are the client's. The low byte is the shooter's input.
enum { BUTTON_START = 1 << 8, BUTTON_PAUSE = 1 << 9, BUTTON_FIGURES = 1 << 10 };

// Two sets of keys, then two pads. With two players at one machine, the even sources are the first
// player's. A page has one set of keys, and gives its touch buttons the second.
enum { SOURCE_FIRST_PAD = 2, SOURCE_COUNT = 4 };

// A finger on the screen. The ship follows its movement, and not its place, so that the finger
// need not cover the ship. Lengths are in the field's units, and y points up.
struct drag {
    bool down;
    float moved_x, moved_y; // Since the last tick; in thrust flight, since the finger came down.
    bool has_goal;
    float goal_x, goal_y; // Where the ship should be.
    uint32_t lives;       // The ship's, when the goal was set.
};

// All zero is one player who holds nothing.
struct controls {
    bool two_players;
    uint32_t held[SOURCE_COUNT];
    uint8_t tapped[VOLLEY_SEATS]; // Since the last tick, so that no tap between two is lost.
    struct drag drag;
};

// Says all that one source now holds, and returns the buttons that it did not hold before.
uint32_t controls_hold(struct controls *controls, int source, uint32_t buttons);

// Drops the taps that no tick has taken, such as those made during a pause.
void controls_forget_taps(struct controls *controls);

// Says whether a finger is down, and how far it has moved since the last call.
void controls_drag(struct controls *controls, bool down, float moved_x, float moved_y);

// The input of a seat for the tick that follows the state of `game`.
uint8_t controls_take_input(struct controls *controls, void *game, int seat);

#endif
