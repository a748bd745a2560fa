// Takes control of a game's hidden inputs: the contents of fresh memory, addresses, the clocks and
// chance. An experiment holds all of these still but those that it asks about.
//
// The C library's functions are replaced for the whole process, and for good, so this is only for
// a job of `isolate_run`.
#ifndef HOST_MODULES_INTERPOSE_H
#define HOST_MODULES_INTERPOSE_H

#include "host/modules/hidden_input.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// False on a platform where the calls below do nothing.
extern const bool interpose_available;

enum block_order { BLOCKS_DESCENDING, BLOCKS_ASCENDING, BLOCKS_SHUFFLED, BLOCK_ORDERS };

// An input that is not varied is held still: memory is zero, and a clock follows the tick.
struct conditions {
    input_set varied;
    uint8_t fill;           // What memory holds, where that is varied.
    enum block_order order; // The same for the addresses of heap blocks.
    uint64_t seed;          // The same for the rest.
    bool replaces_chance;   // Otherwise `rand`, `getrandom` and their kin stay the system's.
    bool tracks_blocks;     // For `interpose_find_block`.
};

// A later call changes the conditions, all but `tracks_blocks`.
void interpose_start(const struct conditions *conditions);

// Calls `function` with its frame at a fixed distance below `anchor`, however deep the caller is.
// The anchor is the address of some frame that the caller's is not far below.
void interpose_on_fixed_stack(uintptr_t anchor, void (*function)(void *context), void *context);

// Call this just before a function of the game's. It sets the clock, and fills the stack below.
void interpose_prepare(uint32_t tick);

// The clocks, and the sources of chance if they are replaced, that have been called.
input_set interpose_functions_called(void);

struct heap_block {
    uint8_t *bytes; // NULL if there is no such block.
    size_t size;
};

// The live block, allocated since the start, in which `address` lies.
struct heap_block interpose_find_block(uintptr_t address);

#endif
