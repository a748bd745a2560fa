// Actors as columns, in spawn order.
#ifndef SIM_VM_TABLE_H
#define SIM_VM_TABLE_H

#include "sim/lang/arena.h"

#include <string.h>
#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

// X(type, name). The columns that are the state, as a snapshot holds it.
#define STORED_COLUMNS(X) \
    X(uint32_t, id)       \
    X(float, x)           \
    X(float, y)           \
    X(float, vx)          \
    X(float, vy)          \
    X(float, heading)     \
    X(float, speed)       \
    X(uint32_t, age)      \
    X(uint64_t, tags)     \
    X(uint16_t, kind)     \
    X(uint16_t, delay)    \
    X(uint8_t, flags)

// The columns that say where the work is, so that memchr can skip the rows that have none.
#define DERIVED_COLUMNS(X)                                                              \
    X(uint32_t, motion)   /* An index into the world's motions, or 0. */                \
    X(uint32_t, record)   /* An index into the world's records, or 0. */                \
    X(uint8_t, wake_mark) /* `wake_mark_for` the next tick that a task is due, or 0. */ \
    X(uint8_t, status)

#define COLUMNS(X) STORED_COLUMNS(X) DERIVED_COLUMNS(X)

typedef enum row_status {
    ROW_PLAIN,   // The actor moves by its velocity, and that is all.
    ROW_STEERED, // The actor has a `motion`, as each with a delay does.
    ROW_DEAD     // The next compaction removes the row. No other status has this bit.
} row_status;

// The rows are a window that slides through one block. Shots mostly die oldest first, so closing
// the gaps towards the young end moves few rows.
typedef struct table {
#define X(type, name) type *name;
    COLUMNS(X)
#undef X
    uint32_t count, dead;
    uint32_t pending_age;      // Ticks that have yet to be added to each row's `age`.
    uint32_t offset, capacity; // Of the window in the block, and of the block, in rows.
    uint32_t recent_peak;      // The most rows that it has needed since `table_trim`.
    uint8_t *block;
} table;

static inline uint8_t wake_mark_for(uint64_t tick) {
    return (uint8_t)(tick | 0x80);
}

static inline uint32_t table_age(const table *t, uint32_t row) {
    return t->age[row] + t->pending_age;
}

// Makes room for `more` rows. Row numbers stay as they are; pointers into the columns do not.
bool table_reserve(table *t, memory *from, uint32_t more);

// Moves the rows to a smaller block if that would have done since the last call, and frees the
// block if there have been none.
void table_trim(table *t, memory *from);

// The first row from `start` whose byte in `column` is `wanted`, or `count`.
static inline uint32_t table_seek(const table *t, const uint8_t *column, uint32_t start,
                                  uint8_t wanted) {
    if (start >= t->count) return t->count;
    if (column[start] == wanted) return start;
#ifdef __wasm_simd128__ // The memchr of wasm's libc has no SIMD.
    for (; start + 64 <= t->count; start += 64) {
        v128_t equal[4];
        for (int i = 0; i < 4; i++)
            equal[i] =
                wasm_i8x16_eq(wasm_v128_load(column + start + 16 * i), wasm_u8x16_splat(wanted));
        if (!wasm_v128_any_true(equal[0] | equal[1] | equal[2] | equal[3])) continue;
        uint64_t bits = 0;
        for (int i = 0; i < 4; i++) bits |= (uint64_t)wasm_i8x16_bitmask(equal[i]) << 16 * i;
        return start + (uint32_t)__builtin_ctzll(bits);
    }
#endif
    const uint8_t *found = memchr(column + start, wanted, t->count - start);
    return found ? (uint32_t)(found - column) : t->count;
}

// The row of a living actor, or `count`. Ids must ascend.
uint32_t table_find(const table *t, uint32_t id);

// Rows to move. Where they go may overlap where they are.
typedef struct run {
    uint32_t from, to, count;
} run;

typedef void run_mover(const table *t, const run *runs, uint32_t count);

// Removes the dead rows, keeps the order of the others, and brings their ages up to date.
void table_compact(table *t, run_mover *move_runs);
void table_clear(table *t);
void table_free(table *t, memory *from);

#endif
