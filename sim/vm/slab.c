// Small blocks in size classes, so that a steady tick reuses memory and a restore frees it at once.
#include "sim/vm/slab.h"

#include <string.h>

enum { STEP = 16, STEPPED_MAX = 256, CHUNK_MIN = 4096, CHUNK_MAX = 256 * 1024 };

typedef struct slab_chunk {
    struct slab_chunk *next;
    size_t size;
    uint64_t bytes[];
} slab_chunk;

// Rounds `size` up to its class: by steps while it is small, then to a power of two.
static size_t size_class(size_t *size) {
    if (*size <= STEPPED_MAX) {
        *size = (*size + STEP - 1) / STEP * STEP;
        return *size / STEP;
    }
    size_t class = STEPPED_MAX / STEP, rounded = STEPPED_MAX;
    for (; rounded < *size; rounded *= 2) class ++;
    *size = rounded;
    return class;
}

static bool next_chunk(slab *s, memory *backing, size_t size) {
    slab_chunk **link = s->current ? &s->current->next : &s->first, **found = link;
    while (*found && (*found)->size < size) found = &(*found)->next;
    slab_chunk *chunk = *found;
    if (chunk) {
        *found = chunk->next;
    } else {
        size_t room = !s->current ? CHUNK_MIN : 2 * s->current->size;
        if (room > CHUNK_MAX) room = CHUNK_MAX;
        if (room < size) room = size;
        chunk = bs_memory_resize(backing, NULL, 0, sizeof *chunk + room);
        if (!chunk) return false;
        chunk->size = room;
    }
    chunk->next = *link;
    s->current = *link = chunk;
    s->used = 0;
    return true;
}

void *slab_take(slab *from, memory *backing, size_t size) {
    if (size > INT32_MAX / 2) return NULL;
    void **list = &from->free[size_class(&size)], *block = *list;
    if (block) {
        memcpy(list, block, sizeof *list);
        return block;
    }
    bool fits = from->current && size <= from->current->size - from->used;
    if (!fits && !next_chunk(from, backing, size)) return NULL;
    block = (char *)from->current->bytes + from->used;
    from->used += size;
    return block;
}

void slab_give(slab *to, void *block, size_t size) {
    if (!block) return;
    void **list = &to->free[size_class(&size)];
    memcpy(block, list, sizeof *list);
    *list = block;
}

void slab_reset(slab *s) {
    *s = (slab){.first = s->first};
}

void slab_free(slab *s, memory *backing) {
    while (s->first) {
        slab_chunk *chunk = s->first;
        s->first = chunk->next;
        bs_memory_free(backing, chunk, sizeof *chunk + chunk->size);
    }
    slab_reset(s);
}
