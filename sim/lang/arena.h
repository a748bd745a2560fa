// Memory for the compiler and the VM: a counted allocator, and arenas that are freed all at once.
#ifndef SIM_LANG_ARENA_H
#define SIM_LANG_ARENA_H

#include "bs_inspect.h"

// All zero is valid, and uses the C library.
typedef struct memory {
    bs_allocator allocator;
    uint64_t allocations;
    size_t bytes;
} memory;

// As realloc, but told the old size. Returns NULL when out of memory, and keeps the block.
void *bs_memory_resize(memory *from, void *block, size_t old_size, size_t size);
void bs_memory_free(memory *from, void *block, size_t size);

// Makes room for `needed` items in the array whose pointer is at `array`, by doubling.
bool bs_memory_reserve(memory *from, void *array, uint32_t *capacity, size_t needed,
                       size_t item_size);

// All zero is a valid, empty arena. `failed` stays set once an allocation has returned NULL.
typedef struct arena {
    memory memory;
    struct arena_block *blocks;
    size_t free_bytes;
    bool failed;
} arena;

// Zeroed memory, aligned for any of our types, or NULL.
void *bs_arena_take(arena *from, size_t size);
void *bs_arena_copy(arena *from, const void *bytes, size_t size);

// A NUL-terminated copy, or NULL.
char *bs_arena_text(arena *from, const char *text, size_t size);

// As bs_memory_reserve. The outgrown array stays in the arena.
bool bs_arena_reserve(arena *from, void *array, uint32_t *capacity, size_t needed,
                      size_t item_size);

// Frees every block, and leaves the arena ready for use again.
void bs_arena_free(arena *from);

#endif
