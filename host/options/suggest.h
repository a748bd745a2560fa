// Finds the name that a user most likely meant.
#ifndef HOST_OPTIONS_SUGGEST_H
#define HOST_OPTIONS_SUGGEST_H

#include <stddef.h>

// Start with only `typed` set. `best` stays NULL until something near enough is offered.
typedef struct suggestion {
    const char *typed, *best;
    size_t distance;
} suggestion;

void suggestion_offer(suggestion *nearest, const char *name);

#endif
