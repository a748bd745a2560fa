// Takes control of what a game should never depend on: the contents of fresh memory, the order of
// addresses, and the clock. An experiment holds all of these still but the one that it asks about.
//
// The C library's functions are replaced for the whole process, and for good, so this is only for
// a job of `isolate_run`.
#ifndef HOST_MODULES_INTERPOSE_H
#define HOST_MODULES_INTERPOSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// False on a platform where the calls below do nothing.
extern const bool interpose_available;

enum block_order { BLOCKS_AS_THEY_COME, BLOCKS_DESCENDING, BLOCKS_ASCENDING, BLOCKS_SHUFFLED };

// All zero holds everything still.
struct conditions {
    uint8_t fill; // What fresh memory holds, on the heap and the stack. Unless 0, freed memory too.
    enum block_order order;
    bool erratic_clock; // Otherwise every clock is a function of the tick.
    bool tracks_blocks; // For `interpose_find_block`.
    uint64_t seed;
};

// A later call changes the conditions, all but `tracks_blocks`.
void interpose_start(const struct conditions *conditions);

// Call this just before a function of the game's. It sets the clock, and fills the stack below.
void interpose_prepare(uint32_t tick);

// Writes the clocks that have been read, as "`time` or `clock_gettime`"; or "" if none has.
void interpose_list_clocks(char *text, size_t capacity);

struct heap_block {
    uint8_t *bytes; // NULL if there is no such block.
    size_t size;
};

// The live block, allocated since the start, in which `address` lies.
struct heap_block interpose_find_block(uintptr_t address);

#endif
