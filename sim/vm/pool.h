// Items of one size in one array, which rows name by index. Index 0 stands for none.
#ifndef SIM_VM_POOL_H
#define SIM_VM_POOL_H

#include "sim/lang/arena.h"

#include <string.h>

// All zero is empty. An item starts with a `uint32_t`, which links it to the next while it is free.
typedef struct pool {
    void *items;
    uint32_t highest, capacity, first_free;
} pool;

// Returns the index of an item that is not cleared, or 0 when out of memory. The items may move.
static inline uint32_t pool_take(pool *from, memory *backing, size_t item_size) {
    const uint32_t reused = from->first_free, needed = from->highest + 2;
    if (reused) {
        memcpy(&from->first_free, (char *)from->items + reused * item_size, sizeof reused);
        return reused;
    }
    bool fits = needed <= from->capacity ||
                bs_memory_reserve(backing, &from->items, &from->capacity, needed, item_size);
    return fits ? ++from->highest : 0;
}

static inline void pool_give(pool *to, uint32_t index, size_t item_size) {
    memcpy((char *)to->items + index * item_size, &to->first_free, sizeof index);
    to->first_free = index;
}

// Takes every item back, and keeps the memory.
static inline void pool_reset(pool *p) {
    p->highest = p->first_free = 0;
}

static inline void pool_free(pool *p, memory *backing, size_t item_size) {
    bs_memory_free(backing, p->items, p->capacity * item_size);
    *p = (pool){0};
}

#endif
