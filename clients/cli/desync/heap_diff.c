// Pairs two games' heap blocks, by following the pointers that both have at one offset, and lists
// the bytes that differ within each pair.
#include "clients/cli/desync/heap_diff.h"

#include "host/modules/interpose.h"

#include <assert.h>

// Pairs are searched one by one. Blocks past the limit count as a pointer that differs.
enum { PAIRS_MAX = 4096 };

size_t heap_diff_count_pairs(const struct heap_diff *diff) {
    return diff->pairs.size / sizeof(struct block_pair);
}

struct block_pair heap_diff_pair(const struct heap_diff *diff, size_t index) {
    assert(index < heap_diff_count_pairs(diff));
    return ((const struct block_pair *)(const void *)diff->pairs.bytes)[index];
}

struct patch heap_diff_patch(const struct heap_diff *diff, size_t index) {
    assert(index < diff->patches.size / sizeof(struct patch));
    return ((const struct patch *)(const void *)diff->patches.bytes)[index];
}

// A pointer may be one past the end of its block.
static struct heap_block find_target(uintptr_t pointer) {
    struct heap_block block = interpose_find_block(pointer);
    return block.bytes ? block : interpose_find_block(pointer - 1);
}

// ---- Pairing blocks ----

static bool is_paired(const struct heap_diff *diff, const uint8_t *live, const uint8_t *restored) {
    for (size_t i = 0; i < heap_diff_count_pairs(diff); i++) {
        struct block_pair pair = heap_diff_pair(diff, i);
        if (pair.live == live || pair.restored == restored) return true;
    }
    return false;
}

void heap_diff_add_pair(struct heap_diff *diff, uintptr_t live, uintptr_t restored, size_t parent,
                        size_t pointer_offset, bool any_size) {
    if (live == restored || heap_diff_count_pairs(diff) == PAIRS_MAX) return;
    struct heap_block first = interpose_find_block(live), second = interpose_find_block(restored);
    if (!first.bytes || !second.bytes || (first.size != second.size && !any_size)) return;
    if (first.bytes == second.bytes || is_paired(diff, first.bytes, second.bytes)) return;
    size_t size = first.size < second.size ? first.size : second.size;
    struct block_pair pair = {first.bytes, second.bytes, size, parent, pointer_offset};
    buffer_append(&diff->pairs, &pair, sizeof pair);
}

// Breadth first, so that the game's own struct, and what is nearest to it, is tried first.
static void pair_blocks_from(struct heap_diff *diff, size_t first_pair) {
    for (size_t index = first_pair; index < heap_diff_count_pairs(diff); index++) {
        struct block_pair pair = heap_diff_pair(diff, index);
        for (size_t at = 0; at + sizeof(uintptr_t) <= pair.size; at += sizeof(uintptr_t))
            heap_diff_add_pair(diff, word_at(pair.live + at), word_at(pair.restored + at), index,
                               at, false);
    }
}

// The restored game's counterpart of a pointer into the live game, or 0.
static uintptr_t translate(const struct heap_diff *diff, uintptr_t pointer) {
    if (!find_target(pointer).bytes) return 0;
    for (size_t i = 0; i < heap_diff_count_pairs(diff); i++) {
        struct block_pair pair = heap_diff_pair(diff, i);
        uintptr_t offset = pointer - (uintptr_t)pair.live;
        if (offset <= pair.size) return (uintptr_t)pair.restored + offset;
    }
    return pointer;
}

// ---- Listing patches ----

// A run ends with its word, so that neighbouring fields can be told apart.
static void list_byte_patches(struct heap_diff *diff, size_t index, size_t start, size_t end) {
    struct block_pair pair = heap_diff_pair(diff, index);
    for (size_t at = start; at < end;) {
        struct patch patch = {index, at};
        for (; at < end && pair.live[at] != pair.restored[at]; at++) {
            patch.size++;
            if ((at + 1) % sizeof(uint32_t) == 0) break;
        }
        at++;
        if (patch.size > 0) buffer_append(&diff->patches, &patch, sizeof patch);
    }
}

static void list_patches(struct heap_diff *diff, size_t index) {
    struct block_pair pair = heap_diff_pair(diff, index);
    size_t at = 0;
    for (; at + sizeof(uintptr_t) <= pair.size; at += sizeof(uintptr_t)) {
        uintptr_t live = word_at(pair.live + at), restored = word_at(pair.restored + at);
        if (live == restored) continue;
        struct patch patch = {index, at, sizeof live, translate(diff, live)};
        if (!patch.pointer && !find_target(restored).bytes)
            list_byte_patches(diff, index, at, at + sizeof live);
        else if (patch.pointer != restored)
            buffer_append(&diff->patches, &patch, sizeof patch);
    }
    list_byte_patches(diff, index, at, pair.size);
}

struct span heap_diff_explore(struct heap_diff *diff) {
    size_t first_pair = heap_diff_count_pairs(diff) - 1;
    struct span span = {diff->patches.size / sizeof(struct patch)};
    pair_blocks_from(diff, first_pair);
    for (size_t index = first_pair; index < heap_diff_count_pairs(diff); index++)
        list_patches(diff, index);
    span.end = diff->patches.size / sizeof(struct patch);
    return span;
}

bool heap_diff_add_patch(struct heap_diff *diff, struct patch patch, struct span *span) {
    size_t count = diff->patches.size / sizeof patch;
    if (!buffer_append(&diff->patches, &patch, sizeof patch)) return false;
    *span = (struct span){count, count + 1};
    return true;
}

void heap_diff_free(struct heap_diff *diff) {
    buffer_free(&diff->pairs);
    buffer_free(&diff->patches);
}
