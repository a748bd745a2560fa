// A checkpoint as bytes, for the wire and for replays.
#include "proto/sandbox/checkpoint.h"
#include "proto/sandbox/words.h"
#include "sim/hash/hash.h"

static size_t size_for(uint32_t count) {
    return SNAPSHOT_HEADER_BYTES + (size_t)count * (4 + SANDBOX_BLOCK_BYTES);
}

size_t saved_blocks_write(const volley_checkpoint *checkpoint, uint8_t *bytes, size_t capacity) {
    uint32_t count = checkpoint_block_count(checkpoint);
    if (size_for(count) > capacity) return size_for(count);
    store_u32(bytes, SNAPSHOT_FORMAT);
    store_u32(bytes + 4, count);
    uint8_t *numbers = bytes + SNAPSHOT_HEADER_BYTES, *blocks = numbers + 4 * (size_t)count;
    for (uint32_t i = 0, number = 0; i < count; i++, number++) {
        number = checkpoint_next_difference(checkpoint, NULL, number);
        store_u32(numbers + 4 * i, number);
        memcpy(blocks + (size_t)i * SANDBOX_BLOCK_BYTES, checkpoint_block(checkpoint, number),
               SANDBOX_BLOCK_BYTES);
    }
    return size_for(count);
}

uint32_t saved_blocks_number(const struct saved_blocks *view, uint32_t index) {
    return load_u32(view->numbers + 4 * index);
}

bool saved_blocks_read(struct saved_blocks *view, const uint8_t *bytes, size_t size,
                       uint32_t block_limit) {
    if (size < SNAPSHOT_HEADER_BYTES || load_u32(bytes) != SNAPSHOT_FORMAT) return false;
    uint32_t count = load_u32(bytes + 4);
    if (count > SNAPSHOT_BLOCKS_MAX || size != size_for(count)) return false;
    const uint8_t *numbers = bytes + SNAPSHOT_HEADER_BYTES;
    *view = (struct saved_blocks){count, numbers, numbers + 4 * (size_t)count};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t number = saved_blocks_number(view, i);
        if (number >= block_limit || (i > 0 && number <= saved_blocks_number(view, i - 1)))
            return false;
    }
    return true;
}

uint64_t saved_blocks_hash(const uint8_t *bytes, size_t size) {
    struct saved_blocks view;
    if (!saved_blocks_read(&view, bytes, size, UINT32_MAX)) return hash_bytes(bytes, size);
    uint64_t sum = 0;
    for (uint32_t i = 0; i < view.count; i++)
        sum += checkpoint_hash_block(saved_blocks_number(&view, i),
                                     view.blocks + (size_t)i * SANDBOX_BLOCK_BYTES);
    return sum;
}
