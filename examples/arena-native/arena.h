// Arena: two heroes hold out against bugs until the time is up.
#ifndef ARENA_H
#define ARENA_H

#include <volley/rules.h>

// Positions are whole numbers, which every machine computes alike. There are 16 to a pixel.
enum { ARENA_WIDTH = 640 * 16, ARENA_HEIGHT = 480 * 16, ARENA_BUGS_MAX = 64 };

// What a player does in one tick. Each stick's axes go from -127 to 127.
typedef struct arena_input {
    int8_t move_x, move_y, aim_x, aim_y;
    uint8_t dash; // A press: 1 for the one tick in which the button went down.
} arena_input;

// The `type` of a volley_event.
enum { ARENA_BUG_SHOT = 1, ARENA_HERO_BITTEN };

// For drawing, from C, an engine or a web page. `game` is what `volley_session_game` returns.
VOLLEY_EXPORT int32_t arena_hero_x(const void *game, int seat);
VOLLEY_EXPORT int32_t arena_hero_y(const void *game, int seat);
VOLLEY_EXPORT uint32_t arena_hero_health(const void *game, int seat);
VOLLEY_EXPORT uint32_t arena_bug_count(const void *game);
VOLLEY_EXPORT int32_t arena_bug_x(const void *game, uint32_t index);
VOLLEY_EXPORT int32_t arena_bug_y(const void *game, uint32_t index);

#endif
