// The limits that both a timeline and the messages about it hold to.
#ifndef PROTO_WIRE_LIMITS_H
#define PROTO_WIRE_LIMITS_H

#include "volley/rules.h"

enum {
    RULES_NAME_MAX = 32,
    RULES_BUILD_MAX = 255, // For the rules' `build`, and for their `compiler`.
    STATE_BYTES_MAX = 16 << 20,
    SAVE_BYTES_MAX = STATE_BYTES_MAX + 4096, // With its header.
    MANIFEST_BYTES_MAX = 64 << 10,           // A pack's list of files.
    FILE_PIECE_BYTES = 64 << 10,             // A file is compressed and sent in such pieces.
    REVISIONS_MAX = 256, // Reloads in one match; a late joiner is sent them all.
    JOINS_MAX = 1024,    // Players who take a seat in one match, once it has begun.
};

#endif
