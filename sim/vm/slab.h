// Small blocks in size classes, so that a steady tick reuses memory and a restore frees it at once.
#ifndef SIM_VM_SLAB_H
#define SIM_VM_SLAB_H

#include "sim/lang/arena.h"

#include <string.h>

enum { SLAB_CLASSES = 40, SLAB_STEP = 16, SLAB_STEPPED_MAX = 256 };

typedef struct slab {
    struct slab_chunk *first, *current;
    char *unused; // The rest of the current chunk.
    size_t unused_size;
    void *free[SLAB_CLASSES];
} slab;

// Rounds `size` up to its class: by steps while it is small, then to a power of two.
static inline size_t slab_class(size_t *size) {
    if (*size <= SLAB_STEPPED_MAX) {
        *size = (*size + SLAB_STEP - 1) / SLAB_STEP * SLAB_STEP;
        return *size / SLAB_STEP;
    }
    size_t index = SLAB_STEPPED_MAX / SLAB_STEP, rounded = SLAB_STEPPED_MAX;
    for (; rounded < *size; rounded *= 2) index++;
    *size = rounded;
    return index;
}

static inline void *slab_carve(slab *from, size_t size) {
    void *block = from->unused;
    from->unused += size;
    from->unused_size -= size;
    return block;
}

// Takes the block from another chunk.
void *slab_take_new(slab *from, memory *backing, size_t size);

// Returns NULL when out of memory. The block is not cleared, and `size` is not 0.
static inline void *slab_take(slab *from, memory *backing, size_t size) {
    if (size > INT32_MAX / 2) return NULL;
    void **list = &from->free[slab_class(&size)], *block = *list;
    if (block) {
        memcpy(list, block, sizeof *list);
        return block;
    }
    if (size <= from->unused_size) return slab_carve(from, size);
    return slab_take_new(from, backing, size);
}

// A NULL block is fine.
static inline void slab_give(slab *to, void *block, size_t size) {
    if (!block) return;
    void **list = &to->free[slab_class(&size)];
    memcpy(block, list, sizeof *list);
    *list = block;
}

// Takes every block back, and keeps the memory.
void slab_reset(slab *s);
void slab_free(slab *s, memory *backing);

#endif
