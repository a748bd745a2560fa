// States that share their unchanged blocks.
#include "proto/sandbox/checkpoint.h"

#include "sim/hash/hash.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP_BLOCKS = 64 };

// A block, a group and a checkpoint each begin with this.
struct checkpoint_part {
    uint32_t references;
    bool is_hashed;
    union {
        uint64_t hash;
        struct checkpoint_part *next_spare;
    };
};

struct block {
    struct checkpoint_part part;
    uint8_t bytes[SANDBOX_BLOCK_BYTES];
};

struct group {
    struct checkpoint_part part;
    struct block *blocks[GROUP_BLOCKS];
};

struct volley_checkpoint {
    struct checkpoint_part part;
    struct checkpoint_pool *pool;
    uint32_t block_count;
    struct buffer groups; // Of `struct group *`.
};

static uint32_t group_count(const volley_checkpoint *checkpoint) {
    return checkpoint ? (uint32_t)(checkpoint->groups.size / sizeof(struct group *)) : 0;
}

static struct group **groups_of(const volley_checkpoint *checkpoint) {
    return (struct group **)(void *)checkpoint->groups.bytes;
}

static struct group *group_at(const volley_checkpoint *checkpoint, uint32_t index) {
    return index < group_count(checkpoint) ? groups_of(checkpoint)[index] : NULL;
}

static struct block *block_in(const struct group *group, uint32_t number) {
    return group ? group->blocks[number % GROUP_BLOCKS] : NULL;
}

// ---- The pool ----

static void *take_part(struct checkpoint_part **spares, size_t size) {
    struct checkpoint_part *part = *spares ? *spares : calloc(1, size);
    if (!part) return NULL;
    *spares = part->next_spare;
    *part = (struct checkpoint_part){.references = 1};
    return part;
}

// Returns whether that was the last reference.
static bool release_part(struct checkpoint_part **spares, struct checkpoint_part *part) {
    assert(part->references > 0);
    if (--part->references > 0) return false;
    part->next_spare = *spares;
    *spares = part;
    return true;
}

static void free_parts(struct checkpoint_part *part) {
    for (struct checkpoint_part *next; part; part = next) {
        next = part->next_spare;
        free(part);
    }
}

void checkpoint_pool_free(struct checkpoint_pool *pool) {
    for (struct checkpoint_part *part = pool->checkpoints; part; part = part->next_spare)
        buffer_free(&((volley_checkpoint *)part)->groups);
    free_parts(pool->checkpoints);
    free_parts(pool->groups);
    free_parts(pool->blocks);
    *pool = (struct checkpoint_pool){0};
}

// ---- References ----

volley_checkpoint *checkpoint_create(struct checkpoint_pool *pool) {
    volley_checkpoint *checkpoint = take_part(&pool->checkpoints, sizeof *checkpoint);
    if (!checkpoint) return NULL;
    checkpoint->pool = pool;
    checkpoint->block_count = 0;
    checkpoint->groups.size = 0;
    return checkpoint;
}

volley_checkpoint *checkpoint_retain(volley_checkpoint *checkpoint) {
    checkpoint->part.references++;
    return checkpoint;
}

static void release_group(struct checkpoint_pool *pool, struct group *group) {
    if (!group || !release_part(&pool->groups, &group->part)) return;
    for (int i = 0; i < GROUP_BLOCKS; i++)
        if (group->blocks[i]) release_part(&pool->blocks, &group->blocks[i]->part);
}

void checkpoint_release(volley_checkpoint *checkpoint) {
    if (!checkpoint || !release_part(&checkpoint->pool->checkpoints, &checkpoint->part)) return;
    for (uint32_t i = 0; i < group_count(checkpoint); i++)
        release_group(checkpoint->pool, groups_of(checkpoint)[i]);
}

// ---- Changing ----

// Each of these makes a part its holder's own, by copying it if it is shared.
static bool unshare_checkpoint(volley_checkpoint **held) {
    volley_checkpoint *shared = *held;
    if (shared->part.references == 1) return true;
    volley_checkpoint *copy = checkpoint_create(shared->pool);
    if (!copy || !buffer_assign(&copy->groups, shared->groups.bytes, shared->groups.size)) {
        checkpoint_release(copy);
        return false;
    }
    for (uint32_t i = 0; i < group_count(copy); i++)
        if (groups_of(copy)[i]) groups_of(copy)[i]->part.references++;
    copy->block_count = shared->block_count;
    checkpoint_release(shared);
    *held = copy;
    return true;
}

static bool unshare_group(struct checkpoint_pool *pool, struct group **held) {
    if (*held && (*held)->part.references == 1) return true;
    struct group *copy = take_part(&pool->groups, sizeof *copy);
    if (!copy) return false;
    for (uint32_t i = 0; i < GROUP_BLOCKS; i++) {
        copy->blocks[i] = block_in(*held, i);
        if (copy->blocks[i]) copy->blocks[i]->part.references++;
    }
    release_group(pool, *held);
    *held = copy;
    return true;
}

bool checkpoint_set_block(volley_checkpoint **checkpoint, uint32_t number, const uint8_t *bytes) {
    if (!unshare_checkpoint(checkpoint)) return false;
    volley_checkpoint *own = *checkpoint;
    const struct group *const none = NULL;
    while (group_count(own) <= number / GROUP_BLOCKS)
        if (!buffer_append(&own->groups, &none, sizeof none)) return false;
    struct group **group = &groups_of(own)[number / GROUP_BLOCKS];
    if (!unshare_group(own->pool, group)) return false;

    // A block that nobody shares goes to the pool and comes straight back.
    struct block **block = &(*group)->blocks[number % GROUP_BLOCKS];
    own->part.is_hashed = (*group)->part.is_hashed = false;
    if (*block) {
        release_part(&own->pool->blocks, &(*block)->part);
        own->block_count--;
    }
    *block = bytes ? take_part(&own->pool->blocks, sizeof **block) : NULL;
    if (!*block) return !bytes;
    memcpy((*block)->bytes, bytes, SANDBOX_BLOCK_BYTES);
    own->block_count++;
    return true;
}

// ---- Reading ----

const uint8_t *checkpoint_block(const volley_checkpoint *checkpoint, uint32_t number) {
    const struct block *block = block_in(group_at(checkpoint, number / GROUP_BLOCKS), number);
    return block ? block->bytes : NULL;
}

uint32_t checkpoint_block_count(const volley_checkpoint *checkpoint) {
    return checkpoint->block_count;
}

uint32_t checkpoint_next_difference(const volley_checkpoint *checkpoint,
                                    const volley_checkpoint *other, uint32_t number) {
    for (uint32_t index = number / GROUP_BLOCKS;
         index < group_count(checkpoint) || index < group_count(other); index++) {
        const struct group *first = group_at(checkpoint, index), *second = group_at(other, index);
        uint32_t end = (index + 1) * GROUP_BLOCKS;
        for (; first != second && number < end; number++)
            if (block_in(first, number) != block_in(second, number)) return number;
        number = end;
    }
    return UINT32_MAX;
}

uint64_t checkpoint_hash_block(uint32_t number, const uint8_t *bytes) {
    // The multiplier is odd, so no bit of the block's hash is lost, and it differs with the number.
    return hash_bytes(bytes, SANDBOX_BLOCK_BYTES) *
           ((2 * (uint64_t)number + 1) * 0x9E3779B97F4A7C15);
}

static uint64_t hash_group(struct group *group, uint32_t first_number) {
    if (group->part.is_hashed) return group->part.hash;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < GROUP_BLOCKS; i++) {
        struct block *block = group->blocks[i];
        if (!block) continue;
        if (!block->part.is_hashed)
            block->part.hash = checkpoint_hash_block(first_number + i, block->bytes);
        block->part.is_hashed = true;
        sum += block->part.hash;
    }
    group->part.is_hashed = true;
    return group->part.hash = sum;
}

uint64_t checkpoint_hash(volley_checkpoint *checkpoint) {
    if (checkpoint->part.is_hashed) return checkpoint->part.hash;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < group_count(checkpoint); i++)
        if (groups_of(checkpoint)[i]) sum += hash_group(groups_of(checkpoint)[i], i * GROUP_BLOCKS);
    checkpoint->part.is_hashed = true;
    return checkpoint->part.hash = sum;
}
