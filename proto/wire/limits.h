// The limits that both a timeline and the messages about it hold to.
#ifndef PROTO_WIRE_LIMITS_H
#define PROTO_WIRE_LIMITS_H

#include "volley/rules.h"

enum {
    RULES_NAME_MAX = 32,
    RULES_BUILD_MAX = 255, // For the rules' `build`, and for their `compiler`.
    STATE_BYTES_MAX = 16 << 20,
    PACK_BYTES_MAX = VOLLEY_PACK_BYTES_MAX + (1 << 16), // With the names of its files.
    REVISIONS_MAX = 256, // Reloads in one match; a late joiner is sent them all.
    JOINS_MAX = 1024,    // Players who take a seat in one match, once it has begun.
};

#endif
