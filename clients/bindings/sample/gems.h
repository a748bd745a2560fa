// Gems, the game that the bindings' samples play: two players collect gems until time is up.
//
// The rules are a module, which a server loads with --game. An engine loads the same file, and
// draws what `gems_view` gives.
#ifndef GEMS_H
#define GEMS_H

#include <volley/rules.h>

enum { GEMS_WIDTH = 640, GEMS_HEIGHT = 400, GEMS_COUNT = 6 };

// An input is one byte of these.
enum { GEMS_LEFT = 1, GEMS_RIGHT = 2, GEMS_UP = 4, GEMS_DOWN = 8 };

// The one type of event. Its `seat` took the gem that was at `x`, `y`.
enum { GEMS_TAKEN = 1 };

typedef struct gems_picture {
    float player_x[VOLLEY_SEATS], player_y[VOLLEY_SEATS];
    float gem_x[GEMS_COUNT], gem_y[GEMS_COUNT];
    uint32_t score[VOLLEY_SEATS];
    uint32_t ticks_left;
} gems_picture;

// Valid until the game next changes.
VOLLEY_EXPORT const gems_picture *gems_view(const void *game);

#endif
