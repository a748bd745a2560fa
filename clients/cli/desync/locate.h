// Goes from the kind of a fault to its place: an offset in the game's memory, a static's name, a
// hidden input or a function of libm.
//
// A correct game also has bytes that differ harmlessly, statics that change, and calls to anything.
// So a place is named only once an experiment has shown it, and confirmed only if putting those
// bytes right, and no others, takes the difference away on each of several runs.
#ifndef CLIENTS_CLI_DESYNC_LOCATE_H
#define CLIENTS_CLI_DESYNC_LOCATE_H

#include "clients/cli/desync/lab.h"
#include "host/modules/interpose_math.h"
#include "host/modules/object_file.h"

enum { POINTER_PATH_MAX = 8, SUSPECT_STATICS_MAX = 8, CONFIRMING_RUNS = 4 };

// From MEMORY_BEHIND_POINTER on, there is a place.
enum memory_result {
    MEMORY_NOT_COMPARED,
    MEMORY_CLEARED,        // What the restore left wrong is outside the game.
    MEMORY_NOT_FOUND,      // No place takes the difference away on every run.
    MEMORY_BEHIND_POINTER, // The place is a pointer, and all that it leads to must be put right.
    MEMORY_ONE_OF_SEVERAL, // The place must be put right, and others too.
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

// Those of `suspects` that each make a difference alone, up to the experiment's tick.
input_set locate_in_inputs(struct lab *lab, enum experiment experiment, input_set suspects);

// A bit for each function of interpose_math.h.
typedef uint64_t math_set;

// The functions whose last place, if it differed, would give this build the state of that side.
math_set locate_in_math(struct lab *lab, const struct finding *finding, int side);

// The same between the two builds of a synctest.
math_set locate_in_math_of_builds(struct lab *lab, const struct finding *finding);

#endif
