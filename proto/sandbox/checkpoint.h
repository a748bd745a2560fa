// The states of one game, each as the blocks in which it differs from the image.
//
// A checkpoint is a tree of two levels: groups, and their blocks. A part that is as in the image is
// NULL. Checkpoints share their parts by reference count, and a shared part never changes. So a
// tick copies and hashes only the blocks that it wrote, and two checkpoints are compared by their
// pointers. Parts that are let go are kept for the next tick, which then allocates nothing.
#ifndef PROTO_SANDBOX_CHECKPOINT_H
#define PROTO_SANDBOX_CHECKPOINT_H

#include "proto/sandbox/layout.h"
#include "proto/wire/buffer.h"
#include "proto/wire/limits.h"
#include "volley/sandbox.h"

enum {
    SNAPSHOT_FORMAT = 1,
    SNAPSHOT_HEADER_BYTES = 8,
    SNAPSHOT_BLOCKS_MAX = (STATE_BYTES_MAX - SNAPSHOT_HEADER_BYTES) / (4 + SANDBOX_BLOCK_BYTES),
};

// The parts that no checkpoint uses. All zero is empty.
struct checkpoint_pool {
    struct checkpoint_part *blocks, *groups, *checkpoints;
};

// Every checkpoint of the pool must have been released.
void checkpoint_pool_free(struct checkpoint_pool *pool);

// A state that equals the image, or NULL when out of memory.
volley_checkpoint *checkpoint_create(struct checkpoint_pool *pool);
volley_checkpoint *checkpoint_retain(volley_checkpoint *checkpoint);
void checkpoint_release(volley_checkpoint *checkpoint);

// The block's bytes, or NULL if they are the image's.
const uint8_t *checkpoint_block(const volley_checkpoint *checkpoint, uint32_t number);
uint32_t checkpoint_block_count(const volley_checkpoint *checkpoint);

// Sets a block, to the image's if `bytes` is NULL. If the checkpoint is shared, the caller's
// reference moves to a copy. Returns false when out of memory.
bool checkpoint_set_block(volley_checkpoint **checkpoint, uint32_t number, const uint8_t *bytes);

// Returns the first block from `number` on that the two do not share, or UINT32_MAX. A NULL `other`
// stands for the image.
uint32_t checkpoint_next_difference(const volley_checkpoint *checkpoint,
                                    const volley_checkpoint *other, uint32_t number);

// A state's hash is the sum of `checkpoint_hash_block` over its blocks.
uint64_t checkpoint_hash(volley_checkpoint *checkpoint);
uint64_t checkpoint_hash_block(uint32_t number, const uint8_t *bytes);

// ---- saved_blocks.c ----

// A snapshot is its format and its count of blocks, the blocks' numbers in rising order, and then
// their bytes. Each number has 32 bits.
struct saved_blocks {
    uint32_t count;
    const uint8_t *numbers, *blocks;
};

// Works as the rules' `save` does.
size_t saved_blocks_write(const volley_checkpoint *checkpoint, uint8_t *bytes, size_t capacity);

// Returns false unless the bytes are a snapshot whose blocks all lie below `block_limit`.
bool saved_blocks_read(struct saved_blocks *view, const uint8_t *bytes, size_t size,
                       uint32_t block_limit);
uint32_t saved_blocks_number(const struct saved_blocks *view, uint32_t index);

// The hash of the checkpoint that the bytes were written from.
uint64_t saved_blocks_hash(const uint8_t *bytes, size_t size);

#endif
