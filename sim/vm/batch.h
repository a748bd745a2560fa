// Runs the turns of many shots at once, when all of them stand at the same instruction.
//
// Each shot's task is a lane. A register is a column with one value for each lane, so that an
// instruction is decoded once, and its work is a loop that the vector units can take. The lanes
// share their frames: where they part at a branch, the smaller side is dropped from the batch.
//
// A batch is speculation, and no script can tell that it happened:
//
// - Running a batch changes nothing outside it. A batch goes as far as the lanes' next `wait`, and
//   gives up at an error or at anything but arithmetic, calls, reading, and steering at once.
// - The scheduler then takes the shots in their usual order, and commits the turn of each that is
//   still a lane, with the instructions, stack and heap that the turn would have cost. Any other
//   shot has its turn in the interpreter, from the start.
// - If such a turn sets a global or reaches another actor, the lanes after it are stale, and go to
//   the interpreter too.
#ifndef SIM_VM_BATCH_H
#define SIM_VM_BATCH_H

#include "sim/vm/vm.h"

enum {
    BATCH_LANES_MAX = 64, // Of all the batches that share one `batch_slots`.
    BATCH_LANES_MIN = 6,  // Fewer are faster one by one.
    BATCH_SLOTS_MAX = 56, // Registers of all frames, and cells of new objects. Each has a bit.
    BATCH_DEPTH_MAX = 8,
    BATCH_OBJECTS_MAX = 8,
    BATCH_INSTRUCTIONS_MAX = 1024, // Bounds the work that giving up wastes.
    BATCH_NO_LANE = UINT8_MAX,
};

// X(type, name): what each lane has besides its slots.
#define LANE_FIELDS(X)                                                \
    X(task *, task)                                                   \
    X(uint64_t, random)                                               \
    X(uint32_t, row)                                                  \
    X(uint32_t, surcharge) /* Instructions beyond the batch's own. */ \
    X(float, heading)                                                 \
    X(float, speed)                                                   \
    X(uint8_t, joined) /* The inverse of `lane_of`. */

// An object that every lane has made. Most are garbage by the `wait`, and never reach the heap.
// Until then, object n is the value `value_make(TAG_OBJECT, BATCH_FIRST_OBJECT + n)` in all lanes.
typedef struct batch_object {
    object_kind kind;
    uint32_t count, first_slot;
} batch_object;

#define BATCH_FIRST_OBJECT 0x80000000U // Above any index into the heap.

// Room for the columns. Batches that are in use together each have a range of its lanes.
typedef value batch_slots[BATCH_SLOTS_MAX * BATCH_LANES_MAX];

typedef struct batch {
    bs_vm *vm;
    value *slots; // The batch's first lane of the first column.

    // Lanes have no order. The shot that joined nth is `lane_of[n]`, or BATCH_NO_LANE once dropped.
    uint32_t lanes;
    uint8_t lane_of[BATCH_LANES_MAX];

    // What is the same in all lanes.
    frame frames[BATCH_DEPTH_MAX];
    uint32_t depth, first_top, highest_top;
    uint32_t charged, heap_cells;
    uint32_t stopped_parts; // Of motion, by steering; 0 if there was no steering.
    batch_object objects[BATCH_OBJECTS_MAX];
    uint32_t object_count, object_floor; // Objects take slots from the last one down to this.

    // A bit for each slot. Its column becomes `present` when it is first read: from its one value
    // if it is known to be `shared` by all lanes, and otherwise from the tasks.
    uint64_t present, shared, written;
    value shared_values[BATCH_SLOTS_MAX];

    // Set by the `wait`.
    const value *wait_ticks;
    uint8_t results[BATCH_SLOTS_MAX]; // The registers that are both written and live.
    uint32_t result_count;
    bool objects_escape;
    bool moved; // The frames are not those that the tasks woke with, as they are in a simple loop.

#define X(type, name) type name[BATCH_LANES_MAX];
    LANE_FIELDS(X)
#undef X
} batch;

static inline value *batch_column(const batch *b, uint32_t slot) {
    return b->slots + slot * BATCH_LANES_MAX;
}

static inline bool batch_owns(value v) {
    return value_is(v, TAG_OBJECT) && value_index(v) >= BATCH_FIRST_OBJECT;
}

// Adds the lone task of a shot that is due, and returns how many joined before it. A batch starts
// with `lanes` at 0.
static inline uint32_t batch_join(batch *b, task *t, uint32_t row) {
    assert(b->lanes < BATCH_LANES_MAX);
    b->task[b->lanes] = t;
    b->row[b->lanes] = row;
    return b->lanes++;
}

// ---- batch.c ----

// Runs the lanes up to their next `wait`, in columns from `slots` on. False if the batch gives up.
bool batch_run(batch *b, bs_vm *vm, value *slots);

// Makes a lane's turn real. Returns false, with nothing changed, if the turn meets a limit.
bool batch_commit(const batch *b, uint32_t lane);

// ---- batch_interpret.c ----

// Returns false if the batch gives up.
bool batch_interpret(batch *b);

#endif
