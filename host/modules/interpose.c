// Stand-ins for the C library's allocator. Every block still comes from the real
// allocator, so a block may be freed by code that the stand-ins never reach.
#include "host/modules/interpose.h"

#include "host/modules/interpose_results.h"
#include "host/modules/redirect.h"
#include "proto/timeline/hash_chain.h"

#include <alloca.h>
#include <assert.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIZE_STEP = 16,
    SIZE_CLASSES = 256, // Larger blocks are only moved, not put in order.
    BATCH = 32,
    QUARANTINE_BLOCKS = 128,
    QUARANTINED_BLOCK_BYTES_MAX = 64 << 10,
    STACK_CLEARED_BYTES = 8 << 10, // Before every step of every experiment, so it is kept small.
    STACK_POISONED_BYTES = 128 << 10,
    STACK_GAP_BYTES = 512 << 10, // Between an anchor and the frames that are fixed below it.
};

const bool interpose_available = true;

// Blocks of one size class that wait to be handed out, the last first.
struct batch {
    void *blocks[BATCH];
    size_t count;
};

struct interposer {
    struct conditions conditions;
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    void (*free)(void *block);

    pthread_mutex_t lock; // A game may have threads.
    uint64_t random;
    struct batch batches[SIZE_CLASSES];
    void *quarantine[QUARANTINE_BLOCKS]; // A ring of the blocks that were freed last.
    size_t oldest_quarantined;
    void *tracked; // A tsearch tree of `struct heap_block`.
};

// On the heap, so that it is not taken for a static of a game that is linked into this program.
static struct interposer *self;

// The tree's own nodes are not tracked.
static _Thread_local bool in_tree;

static bool varies(enum hidden_input input) {
    return self->conditions.varied & input;
}

static uint64_t draw(void) {
    return self->random = hash_chain_extend(self->random, 0);
}

// ---- Which blocks are live ----

// Blocks that overlap are equal, so a block of one byte finds the block around it.
static int compare_blocks(const void *left, const void *right) {
    const struct heap_block *a = left, *b = right;
    if ((uintptr_t)a->bytes + a->size <= (uintptr_t)b->bytes) return -1;
    return (uintptr_t)b->bytes + b->size <= (uintptr_t)a->bytes;
}

static struct heap_block *find_tracked(uintptr_t address) {
    struct heap_block **found =
        tfind(&(struct heap_block){(uint8_t *)address, 1}, &self->tracked, compare_blocks);
    return found ? *found : NULL;
}

// A size of 0 forgets the block.
static void *track(void *bytes, size_t size) {
    if (!bytes || !self->conditions.tracks_blocks || in_tree) return bytes;
    pthread_mutex_lock(&self->lock);
    in_tree = true;
    struct heap_block *block = find_tracked((uintptr_t)bytes);
    if (block) tdelete(block, &self->tracked, compare_blocks);
    self->free(block);
    block = size > 0 ? self->malloc(sizeof *block) : NULL;
    if (block) {
        *block = (struct heap_block){bytes, size};
        tsearch(block, &self->tracked, compare_blocks);
    }
    in_tree = false;
    pthread_mutex_unlock(&self->lock);
    return bytes;
}

struct heap_block interpose_find_block(uintptr_t address) {
    const struct heap_block *block = address < UINTPTR_MAX ? find_tracked(address) : NULL;
    return block ? *block : (struct heap_block){0};
}

// ---- The order of addresses ----

static bool goes_before(const void *block, const void *other) {
    if (self->conditions.order == BLOCKS_SHUFFLED) return draw() & 1;
    return ((uintptr_t)block < (uintptr_t)other) == (self->conditions.order == BLOCKS_DESCENDING);
}

// Sorted by insertion, since qsort may allocate.
static void refill(struct batch *batch, size_t size) {
    while (batch->count < BATCH) {
        void *block = self->calloc(1, size);
        if (!block) return;
        size_t place = batch->count++;
        for (; place > 0 && goes_before(block, batch->blocks[place - 1]); place--)
            batch->blocks[place] = batch->blocks[place - 1];
        batch->blocks[place] = block;
    }
}

static void *take_zeroed(size_t size) {
    if (!varies(INPUT_HEAP_ADDRESSES) || in_tree) return self->calloc(1, size);
    size_t size_class = size / SIZE_STEP;
    void *block = NULL;
    pthread_mutex_lock(&self->lock);
    if (size_class < SIZE_CLASSES) {
        struct batch *batch = &self->batches[size_class];
        if (batch->count == 0) refill(batch, (size_class + 1) * SIZE_STEP);
        if (batch->count > 0) block = batch->blocks[--batch->count];
    } else {
        void *pair[2] = {self->calloc(1, size), self->calloc(1, size)};
        bool second = pair[1] && goes_before(pair[0], pair[1]);
        block = pair[second];
        self->free(pair[!second]);
    }
    pthread_mutex_unlock(&self->lock);
    return block;
}

// ---- Freed blocks ----

// The real allocator writes addresses into a block that it takes back, and soon hands it out again.
// A game that reads a freed block would then seem to depend on addresses. So the block is kept
// from the allocator for a while. Returns the block that is to be freed in its place, or NULL.
static void *quarantine(void *block) {
    if (!block || in_tree || malloc_usable_size(block) > QUARANTINED_BLOCK_BYTES_MAX) return block;
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < QUARANTINE_BLOCKS; i++) {
        if (self->quarantine[i] != block) continue;
        fputs("A heap block was freed twice.\n", stderr);
        abort();
    }
    void *oldest = self->quarantine[self->oldest_quarantined];
    self->quarantine[self->oldest_quarantined] = block;
    self->oldest_quarantined = (self->oldest_quarantined + 1) % QUARANTINE_BLOCKS;
    pthread_mutex_unlock(&self->lock);
    return oldest;
}

// ---- The allocator ----

// A block's slack is filled too, since `realloc` may hand it out.
static void fill_from(uint8_t *block, size_t start, enum hidden_input contents) {
    size_t end = block ? malloc_usable_size(block) : 0;
    if (start < end)
        memset(block + start, varies(contents) ? self->conditions.fill : 0, end - start);
}

static void *replace_malloc(size_t size) {
    void *block = take_zeroed(size);
    if (varies(INPUT_FRESH_HEAP)) fill_from(block, 0, INPUT_FRESH_HEAP);
    return track(block, size);
}

static void *replace_calloc(size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) return NULL;
    return track(take_zeroed(total), total);
}

static void *replace_aligned_alloc(size_t alignment, size_t size) {
    void *block = self->aligned_alloc(alignment, size);
    fill_from(block, 0, INPUT_FRESH_HEAP);
    return track(block, size);
}

static void *replace_realloc(void *old, size_t size) {
    if (!old) return replace_malloc(size);
    size_t kept = malloc_usable_size(old);
    void *block = self->realloc(track(old, 0), size);
    fill_from(block, kept, INPUT_FRESH_HEAP);
    return track(block, size);
}

static void replace_free(void *block) {
    if (varies(INPUT_FREED_HEAP)) fill_from(block, 0, INPUT_FREED_HEAP);
    self->free(quarantine(track(block, 0)));
}

// ---- The stack ----

// A sanitizer would move these arrays off the stack, or leave gaps around them.
#define STACK_FILLER __attribute__((noinline, no_sanitize_address, no_stack_protector)) static void

STACK_FILLER clear_stack(void) {
    uint8_t below[STACK_CLEARED_BYTES];
    memset(below, 0, sizeof below);
    __asm__ volatile("" : : "r"(below) : "memory");
}

STACK_FILLER poison_stack(void) {
    uint8_t below[STACK_POISONED_BYTES];
    memset(below, self->conditions.fill, sizeof below);
    __asm__ volatile("" : : "r"(below) : "memory");
}

void interpose_prepare(uint32_t tick) {
    interpose_results_prepare(tick);
    if (varies(INPUT_FRESH_STACK))
        poison_stack();
    else
        clear_stack();
}

__attribute__((no_sanitize_address)) void
interpose_on_fixed_stack(uintptr_t anchor, void (*function)(void *context), void *context) {
    uintptr_t wanted = anchor - STACK_GAP_BYTES, here = (uintptr_t)__builtin_frame_address(0);
    if (varies(INPUT_STACK_ADDRESS)) wanted -= 16 * (1 + self->conditions.seed % 1024);
    assert(here > wanted);
    void *gap = alloca(here - wanted);
    function(context);
    __asm__ volatile("" : : "r"(gap) : "memory");
}

// ---- Starting ----

static void set_conditions(const struct conditions *conditions) {
    self->conditions = *conditions;
    self->random = conditions->seed;
    interpose_results_start(conditions);
}

void interpose_start(const struct conditions *conditions) {
    if (self) {
        assert(conditions->tracks_blocks == self->conditions.tracks_blocks);
        set_conditions(conditions);
        return;
    }
    self = calloc(1, sizeof *self);
    if (!self) abort();
    set_conditions(conditions);
    pthread_mutex_init(&self->lock, NULL);
    mallopt(M_PERTURB, 0); // With MALLOC_PERTURB_ set, glibc would overwrite some freed blocks.

    self->malloc = dlsym(RTLD_DEFAULT, "malloc");
    self->calloc = dlsym(RTLD_DEFAULT, "calloc");
    self->realloc = dlsym(RTLD_DEFAULT, "realloc");
    self->aligned_alloc = dlsym(RTLD_DEFAULT, "aligned_alloc");
    self->free = dlsym(RTLD_DEFAULT, "free");
    static const struct redirection ROWS[] = {
        REDIRECTION(free),    REDIRECTION(malloc),        REDIRECTION(calloc),
        REDIRECTION(realloc), REDIRECTION(aligned_alloc),
    };
    redirect_calls(ROWS, sizeof ROWS / sizeof *ROWS);
}
