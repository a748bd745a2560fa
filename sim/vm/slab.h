// Small blocks in size classes, so that a steady tick reuses memory and a restore frees it at once.
#ifndef SIM_VM_SLAB_H
#define SIM_VM_SLAB_H

#include "sim/lang/arena.h"

enum { SLAB_CLASSES = 40 };

typedef struct slab {
    struct slab_chunk *first, *current;
    size_t used; // Of the current chunk.
    void *free[SLAB_CLASSES];
} slab;

// Returns NULL when out of memory. The block is not cleared.
void *slab_take(slab *from, memory *backing, size_t size);
void slab_give(slab *to, void *block, size_t size); // NULL is fine.

// Takes every block back, and keeps the memory.
void slab_reset(slab *s);
void slab_free(slab *s, memory *backing);

#endif
