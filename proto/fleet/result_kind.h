// How much a match's result weighs against another result of the same instance.
#ifndef PROTO_FLEET_RESULT_KIND_H
#define PROTO_FLEET_RESULT_KIND_H

#include <stdbool.h>

// These letters are stored.
enum result_kind {
    RESULT_NONE = 0,
    RESULT_ABANDONED = 'a', // The players left or never came, or no server could go on.
    RESULT_FAULT = 'f',     // It is abandoned because its game crashed, and must run nowhere else.
    RESULT_PLAYED = 'p',    // It is a victory or a defeat.
    RESULT_DELETED = 'd',   // It is abandoned because the backend said so.
};

// A played result and a backend's are final. Either replaces one that is neither.
static inline bool result_is_final(enum result_kind kind) {
    return kind == RESULT_PLAYED || kind == RESULT_DELETED;
}

static inline bool result_replaces(enum result_kind offered, enum result_kind stored) {
    return stored == RESULT_NONE || (result_is_final(offered) && !result_is_final(stored));
}

#endif
