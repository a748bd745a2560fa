// The differences between the heap of a game that never stopped, and that of its restored twin.
// The blocks must be tracked: see `struct conditions`.
#ifndef CLIENTS_CLI_DESYNC_HEAP_DIFF_H
#define CLIENTS_CLI_DESYNC_HEAP_DIFF_H

#include "clients/cli/desync/bisect.h"
#include "proto/wire/buffer.h"

#include <string.h>

struct block_pair {
    uint8_t *live, *restored;
    size_t size;
    size_t parent, pointer_offset; // Where the pointer to it is. The first pair has none.
};

// A few bytes that can be copied from the live block of a pair to the restored one.
struct patch {
    size_t pair, offset, size;
    uintptr_t pointer; // If not 0, what is written, in place of the live game's bytes.
};

// All zero is empty.
struct heap_diff {
    struct buffer pairs, patches;
};

size_t heap_diff_count_pairs(const struct heap_diff *diff);
struct block_pair heap_diff_pair(const struct heap_diff *diff, size_t index);
struct patch heap_diff_patch(const struct heap_diff *diff, size_t index);

// Pairs the blocks that two pointers lead to, unless one is paired already or their sizes differ.
void heap_diff_add_pair(struct heap_diff *diff, uintptr_t live, uintptr_t restored, size_t parent,
                        size_t pointer_offset, bool any_size);

// Pairs all that the newest pair leads to, and returns the span of their patches.
struct span heap_diff_explore(struct heap_diff *diff);

// Sets `span` to just the new patch. Returns false when out of memory.
bool heap_diff_add_patch(struct heap_diff *diff, struct patch patch, struct span *span);

void heap_diff_free(struct heap_diff *diff);

static inline uintptr_t word_at(const uint8_t *bytes) {
    uintptr_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

#endif
