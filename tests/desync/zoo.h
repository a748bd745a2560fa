// What the zoo's module exports, beside its rules.
#ifndef TESTS_DESYNC_ZOO_H
#define TESTS_DESYNC_ZOO_H

#include "volley/rules.h"

// What a client would call to show the game.
VOLLEY_EXPORT void zoo_draw(void *game);

// The mean cost of a step. Being exported, the statics behind it cannot be optimised away.
VOLLEY_EXPORT uint64_t zoo_profile(void);

#endif
