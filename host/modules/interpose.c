// Stand-ins for the C library's allocator and clocks. Every block still comes from the real
// allocator, so a block may be freed by code that the stand-ins never reach.
#include "host/modules/interpose.h"

#include "host/modules/redirect.h"
#include "proto/timeline/hash_chain.h"
#include "proto/wire/tick_inputs.h"

#include <assert.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

enum {
    SIZE_STEP = 16,
    SIZE_CLASSES = 256, // Larger blocks are only moved, not put in order.
    BATCH = 32,
    STACK_CLEARED_BYTES = 8 << 10, // Before every step of every experiment, so it is kept small.
    STACK_POISONED_BYTES = 128 << 10,
};

const bool interpose_available = true;

enum clock_function { TIME, CLOCK, CLOCK_GETTIME, TIMESPEC_GET, GETTIMEOFDAY, CLOCK_FUNCTIONS };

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
    void *tracked; // A tsearch tree of `struct heap_block`.

    _Atomic uint64_t now_ns;
    _Atomic unsigned clocks_read; // A bit for each `enum clock_function`.
};

// On the heap, so that it is not taken for a static of a game that is linked into this program.
static struct interposer *self;

// The tree's own nodes are not tracked.
static _Thread_local bool in_tree;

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
    if (self->conditions.order == BLOCKS_AS_THEY_COME || in_tree) return self->calloc(1, size);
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

// ---- The allocator ----

// A block's slack is filled too, since `realloc` may hand it out.
static void fill_from(uint8_t *block, size_t start) {
    size_t end = block ? malloc_usable_size(block) : 0;
    if (start < end) memset(block + start, self->conditions.fill, end - start);
}

static void *replace_malloc(size_t size) {
    void *block = take_zeroed(size);
    if (self->conditions.fill) fill_from(block, 0);
    return track(block, size);
}

static void *replace_calloc(size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) return NULL;
    return track(take_zeroed(total), total);
}

static void *replace_aligned_alloc(size_t alignment, size_t size) {
    void *block = self->aligned_alloc(alignment, size);
    fill_from(block, 0);
    return track(block, size);
}

static void *replace_realloc(void *old, size_t size) {
    if (!old) return replace_malloc(size);
    size_t kept = malloc_usable_size(old);
    void *block = self->realloc(track(old, 0), size);
    fill_from(block, kept);
    return track(block, size);
}

static void replace_free(void *block) {
    if (self->conditions.fill) fill_from(block, 0);
    self->free(track(block, 0));
}

// ---- The clocks ----

// A clock moves with every reading, so that a loop which waits for it ends.
static struct timespec read_clock(enum clock_function function) {
    uint64_t leap_ns = 1000;
    if (self->conditions.erratic_clock) {
        uint64_t chance = hash_chain_extend(self->conditions.seed, self->now_ns);
        leap_ns += chance >> (30 + chance % 24); // From microseconds to seconds.
    }
    self->now_ns += leap_ns;
    uint64_t now_ns = self->now_ns;
    self->clocks_read |= 1U << function;
    return (struct timespec){(time_t)(now_ns / 1000000000), (long)(now_ns % 1000000000)};
}

static time_t replace_time(time_t *seconds) {
    time_t now = read_clock(TIME).tv_sec;
    if (seconds) *seconds = now;
    return now;
}

static clock_t replace_clock(void) {
    struct timespec now = read_clock(CLOCK);
    return (clock_t)((uint64_t)now.tv_sec * CLOCKS_PER_SEC + (uint64_t)now.tv_nsec / 1000);
}

static int replace_clock_gettime(clockid_t clock, struct timespec *now) {
    (void)clock;
    *now = read_clock(CLOCK_GETTIME);
    return 0;
}

static int replace_timespec_get(struct timespec *now, int base) {
    *now = read_clock(TIMESPEC_GET);
    return base;
}

static int replace_gettimeofday(struct timeval *now, void *zone) {
    (void)zone;
    struct timespec exact = read_clock(GETTIMEOFDAY);
    if (now) *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
    return 0;
}

void interpose_list_clocks(char *text, size_t capacity) {
    static const char *const NAMES[] = {"time", "clock", "clock_gettime", "timespec_get",
                                        "gettimeofday"};
    text[0] = '\0';
    for (int function = 0; function < CLOCK_FUNCTIONS; function++) {
        size_t length = strlen(text);
        if (self->clocks_read >> function & 1)
            snprintf(text + length, capacity - length, "%s`%s`", length ? " or " : "",
                     NAMES[function]);
    }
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
    if (!self->conditions.erratic_clock) self->now_ns = (uint64_t)tick_to_us(tick) * 1000;
    if (self->conditions.fill)
        poison_stack();
    else
        clear_stack();
}

// ---- Starting ----

#define REPLACE(name) redirect_calls(#name, (uintptr_t)replace_##name)

static void set_conditions(const struct conditions *conditions) {
    self->conditions = *conditions;
    self->random = conditions->seed;
    if (conditions->erratic_clock) self->now_ns += draw() >> 12; // Up to some weeks.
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

    self->malloc = dlsym(RTLD_DEFAULT, "malloc");
    self->calloc = dlsym(RTLD_DEFAULT, "calloc");
    self->realloc = dlsym(RTLD_DEFAULT, "realloc");
    self->aligned_alloc = dlsym(RTLD_DEFAULT, "aligned_alloc");
    self->free = dlsym(RTLD_DEFAULT, "free");
    REPLACE(free);
    REPLACE(malloc);
    REPLACE(calloc);
    REPLACE(realloc);
    REPLACE(aligned_alloc);
    REPLACE(time);
    REPLACE(clock);
    REPLACE(clock_gettime);
    REPLACE(timespec_get);
    REPLACE(gettimeofday);
}
