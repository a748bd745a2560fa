// Goes from the kind of a fault to its place: an offset in the game's memory, or a static's name.
//
// A correct game also has bytes that differ harmlessly, and statics that change. So a place is
// named as the cause only once an experiment has confirmed it: with those bytes put right, and no
// others, the difference is gone.
#ifndef CLIENTS_CLI_DESYNC_LOCATE_H
#define CLIENTS_CLI_DESYNC_LOCATE_H

#include "clients/cli/desync/lab.h"
#include "host/modules/object_file.h"

enum { POINTER_PATH_MAX = 8, SUSPECT_STATICS_MAX = 8 };

enum memory_result {
    MEMORY_NOT_COMPARED,
    MEMORY_CLEARED,     // What the restore left wrong is outside the game.
    MEMORY_UNCONFIRMED, // The place is only the first that differs.
    MEMORY_CONFIRMED,
};

// The statics that another game writes in the experiment. If `confirmed`, the first is the cause.
struct static_place {
    bool searched, confirmed;
    struct static_variable variables[SUSPECT_STATICS_MAX];
    size_t count;
};

struct memory_place {
    enum memory_result result;
    uint32_t tick; // Of the restore.

    // From the pointer that `create` returned, the offsets of the pointers that lead to the block.
    size_t path[POINTER_PATH_MAX], path_length;
    size_t offset, size;
    uint8_t live[8], restored[8]; // The first bytes there.

    struct static_place statics; // If the memory is cleared.
};

// Compares a game that never stopped with its twin, just after the restore that led to the
// experiment's outcome.
struct memory_place locate_in_memory(struct lab *lab, enum experiment experiment);

struct static_place locate_in_statics(struct lab *lab, enum experiment experiment);

#endif
