// Small blocks in size classes, so that a steady tick reuses memory and a restore frees it at once.
#include "sim/vm/slab.h"

enum { CHUNK_MIN = 4096, CHUNK_MAX = 256 * 1024 };

typedef struct slab_chunk {
    struct slab_chunk *next;
    size_t size;
    uint64_t bytes[];
} slab_chunk;

static bool next_chunk(slab *s, memory *backing, size_t size) {
    slab_chunk **link = s->current ? &s->current->next : &s->first, **found = link;
    while (*found && (*found)->size < size) found = &(*found)->next;
    slab_chunk *chunk = *found;
    if (chunk) {
        *found = chunk->next;
    } else {
        size_t room = !s->current ? CHUNK_MIN : s->current->size + s->current->size / 8;
        if (room > CHUNK_MAX) room = CHUNK_MAX;
        if (room < size) room = size;
        chunk = bs_memory_resize(backing, NULL, 0, sizeof *chunk + room);
        if (!chunk) return false;
        chunk->size = room;
    }
    chunk->next = *link;
    s->current = *link = chunk;
    s->unused = (char *)chunk->bytes;
    s->unused_size = chunk->size;
    return true;
}

void *slab_take_new(slab *from, memory *backing, size_t size) {
    if (!next_chunk(from, backing, size)) return NULL;
    return slab_carve(from, size);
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
