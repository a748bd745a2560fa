// Actors as columns, in spawn order.
#include "sim/vm/table.h"

#include "sim/rules/byte_order.h"
#include "sim/rules/prefetch.h"

#include <assert.h>

// Columns start a cache line apart modulo the page size, so that they do not evict each other.
enum { ROWS_MIN = 64, ROWS_MAX = 1 << 24, STAGGER_BYTES = CACHE_LINE_BYTES, GAPS_AT_ONCE = 256 };

static size_t block_size(uint32_t capacity) {
    size_t size = 0;
#define X(type, name) size += capacity * sizeof(type) + STAGGER_BYTES;
    COLUMNS(X)
#undef X
    return size;
}

// Points the columns at the first cache line of `block`, and brings the rows along. The last
// column's stagger leaves room for that.
static void move_to_block(table *t, uint8_t *block, uint32_t capacity) {
    uint8_t *at = block + -(uintptr_t)block % CACHE_LINE_BYTES;
#define X(type, name)                                                \
    if (t->count > 0) memmove(at, t->name, t->count * sizeof(type)); \
    t->name = (type *)(void *)at;                                    \
    at += capacity * sizeof(type) + STAGGER_BYTES;
    COLUMNS(X)
#undef X
    t->block = block;
    t->capacity = capacity;
    t->offset = 0;
}

static uint32_t capacity_for(uint32_t needed) {
    return (needed + needed / 3 + ROWS_MIN) / ROWS_MIN * ROWS_MIN;
}

static bool move_to_new_block(table *t, memory *from, uint32_t capacity) {
    uint8_t *old = t->block, *block = bs_memory_resize(from, NULL, 0, block_size(capacity));
    if (!block) return false;
    size_t old_size = block_size(t->capacity);
    move_to_block(t, block, capacity);
    bs_memory_free(from, old, old_size);
    return true;
}

bool table_reserve(table *t, memory *from, uint32_t more) {
    assert(t->offset + t->count <= t->capacity && "the window lies inside the block");
    if (more > ROWS_MAX - t->count) return false;
    uint32_t needed = t->count + more;
    if (t->recent_peak < needed) t->recent_peak = needed;
    if (needed <= t->capacity - t->offset) return true;

    // With a fifth of the block to spare, sliding back costs at most four moves for each new row.
    if (needed + needed / 4 > t->capacity) return move_to_new_block(t, from, capacity_for(needed));
    move_to_block(t, t->block, t->capacity);
    return true;
}

// Without memory for the smaller block, it keeps the one that it has.
void table_trim(table *t, memory *from) {
    assert(t->count <= t->recent_peak);
    const uint32_t capacity = capacity_for(t->recent_peak);
    if (t->recent_peak == 0)
        table_free(t, from);
    else if (capacity + capacity / 4 <= t->capacity)
        move_to_new_block(t, from, capacity);
    t->recent_peak = t->count;
}

uint32_t table_find(const table *t, uint32_t id) {
    uint32_t low = 0, high = t->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (t->id[middle] < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < t->count && t->id[low] == id && t->status[low] != ROW_DEAD ? low : t->count;
}

// ---- Compaction ----

// The longest run of survivors, which will stay where it is.
static run find_anchor(const table *t) {
    run longest = {0};
    for (uint32_t start = 0; start + longest.count < t->count;) {
        uint32_t end = table_seek(t, t->status, start, ROW_DEAD);
        if (end - start > longest.count) longest = (run){start, start, end - start};
        start = end + 1;
    }
    return longest;
}

// Moves the survivors after `start` down, and returns where they end.
static uint32_t close_after(table *t, uint32_t start, run_mover *move_runs) {
    uint32_t kept = start;
    while (start < t->count) {
        run runs[GAPS_AT_ONCE];
        uint32_t count = 0;
        while (start < t->count && count < GAPS_AT_ONCE) {
            uint32_t end = table_seek(t, t->status, start, ROW_DEAD);
            if (end > start) runs[count++] = (run){start, kept, end - start};
            kept += end - start;
            start = end + 1;
        }
        move_runs(t, runs, count);
    }
    return kept;
}

// The first row of the run of survivors that ends at `end`, sought eight rows at a time.
static uint32_t after_last_dead(const table *t, uint32_t end) {
    for (uint64_t eight; end >= 8; end -= 8) {
        copy_little(&eight, t->status + end - 8, 1, sizeof eight);
        eight &= 0x0101010101010101U * ROW_DEAD;
        if (eight) return end - (uint32_t)__builtin_clzll(eight) / 8;
    }
    while (end > 0 && t->status[end - 1] != ROW_DEAD) end--;
    return end;
}

// Moves the survivors before `end` up, and returns where they start.
static uint32_t close_before(table *t, uint32_t end, run_mover *move_runs) {
    uint32_t kept = end;
    while (end > 0) {
        run runs[GAPS_AT_ONCE];
        uint32_t count = 0;
        while (end > 0 && count < GAPS_AT_ONCE) {
            uint32_t start = after_last_dead(t, end);
            kept -= end - start;
            if (end > start) runs[count++] = (run){start, kept, end - start};
            end = start > 0 ? start - 1 : 0;
        }
        move_runs(t, runs, count);
    }
    return kept;
}

static void add_pending_age(table *t) {
    uint32_t *ages = t->age;
    const uint32_t ticks = t->pending_age, count = t->count;
    for (uint32_t row = 0; row < count; row++) ages[row] += ticks;
    t->pending_age = 0;
}

void table_compact(table *t, run_mover *move_runs) {
    if (t->pending_age > 0) add_pending_age(t);
    if (t->dead == 0) return;
    run anchor = find_anchor(t);
    uint32_t end = close_after(t, anchor.from + anchor.count, move_runs);
    uint32_t start = close_before(t, anchor.from, move_runs);
#define X(type, name) t->name += start;
    COLUMNS(X)
#undef X
    assert(end - start == t->count - t->dead && "`dead` counts the dead rows");
    t->offset += start;
    t->count = end - start;
    t->dead = 0;
}

void table_clear(table *t) {
    t->count = t->dead = t->pending_age = 0;
    if (t->block) move_to_block(t, t->block, t->capacity);
}

void table_free(table *t, memory *from) {
    bs_memory_free(from, t->block, block_size(t->capacity));
    *t = (table){0};
}
