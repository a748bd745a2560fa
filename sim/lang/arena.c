// Memory for the compiler and the VM: a counted allocator, and arenas that are freed all at once.
#include "sim/lang/arena.h"

#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 8192, ALIGNMENT = 8, MIN_CAPACITY = 8 };

typedef struct arena_block {
    struct arena_block *next;
    size_t size;
    uint64_t bytes[];
} arena_block;

void *bs_memory_resize(memory *from, void *block, size_t old_size, size_t size) {
    const bs_allocator *host = &from->allocator;
    void *resized = host->resize ? host->resize(host->context, block, size) : realloc(block, size);
    from->allocations++;
    if (resized) from->bytes += size - old_size;
    return resized;
}

void bs_memory_free(memory *from, void *block, size_t size) {
    if (!block) return;
    from->bytes -= size;
    if (from->allocator.resize) {
        from->allocator.resize(from->allocator.context, block, 0);
    } else {
        free(block);
    }
}

// Returns 0 if the array would be too large to index or to address.
static uint32_t grown_capacity(size_t needed, size_t item_size) {
    if (needed > INT32_MAX / 2 / item_size) return 0;
    uint32_t capacity = MIN_CAPACITY;
    while (capacity < needed) capacity *= 2;
    return capacity;
}

bool bs_memory_reserve(memory *from, void *array, uint32_t *capacity, size_t needed,
                       size_t item_size) {
    if (needed <= *capacity) return true;
    uint32_t grown = grown_capacity(needed, item_size);
    if (grown == 0) return false;

    void *items;
    memcpy(&items, array, sizeof items);
    items = bs_memory_resize(from, items, *capacity * item_size, grown * item_size);
    if (!items) return false;
    memcpy(array, &items, sizeof items);
    *capacity = grown;
    return true;
}

void *bs_arena_take(arena *from, size_t size) {
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!from->blocks || size > from->free_bytes) {
        size_t room = size > BLOCK_BYTES ? size : BLOCK_BYTES;
        arena_block *block = bs_memory_resize(&from->memory, NULL, 0, sizeof *block + room);
        if (!block) {
            from->failed = true;
            return NULL;
        }
        block->next = from->blocks;
        block->size = sizeof *block + room;
        from->blocks = block;
        from->free_bytes = room;
    }
    from->free_bytes -= size;
    return memset((char *)from->blocks->bytes + from->free_bytes, 0, size);
}

void *bs_arena_copy(arena *from, const void *bytes, size_t size) {
    void *copy = bs_arena_take(from, size);
    return copy && size > 0 ? memcpy(copy, bytes, size) : copy;
}

char *bs_arena_text(arena *from, const char *text, size_t size) {
    char *copy = bs_arena_take(from, size + 1);
    return copy && size > 0 ? memcpy(copy, text, size) : copy;
}

bool bs_arena_reserve(arena *from, void *array, uint32_t *capacity, size_t needed,
                      size_t item_size) {
    if (needed <= *capacity) return true;
    uint32_t grown = grown_capacity(needed, item_size);
    void *items = grown ? bs_arena_take(from, grown * item_size) : NULL;
    if (!items) {
        from->failed = true;
        return false;
    }

    void *old;
    memcpy(&old, array, sizeof old);
    if (old) memcpy(items, old, *capacity * item_size);
    memcpy(array, &items, sizeof items);
    *capacity = grown;
    return true;
}

void bs_arena_free(arena *from) {
    while (from->blocks) {
        arena_block *block = from->blocks;
        from->blocks = block->next;
        bs_memory_free(&from->memory, block, block->size);
    }
    from->free_bytes = 0;
    from->failed = false;
}
