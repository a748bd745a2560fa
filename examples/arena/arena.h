// Arena: two heroes hold out against bugs until the time is up.
//
// The rules and their front ends share these structs. They hold only types of a fixed width, and
// no pointer, so they are laid out alike in the sandbox and outside it.
#ifndef ARENA_H
#define ARENA_H

#include <volley/rules.h>

enum { ARENA_WIDTH = 640, ARENA_HEIGHT = 480, ARENA_BUGS_MAX = 64 };

// What a player does in one tick. Each stick's axes go from -127 to 127.
typedef struct arena_input {
    int8_t move_x, move_y, aim_x, aim_y;
    uint8_t dash; // A press: 1 for the one tick in which the button went down.
} arena_input;

// The `type` of a volley_event.
enum { ARENA_BUG_SHOT = 1, ARENA_HERO_BITTEN };

typedef struct arena_point {
    float x, y;
} arena_point;

typedef struct arena_picture {
    uint32_t bug_count, health[VOLLEY_SEATS];
    arena_point heroes[VOLLEY_SEATS], bugs[ARENA_BUGS_MAX];
} arena_picture;

// For drawing, from C, an engine or a web page. They call it through volley/sandbox.h.
VOLLEY_EXPORT const arena_picture *arena_look(void);

#endif
