// The vector loops, compiled once for each level, with that level's flags, as KERNEL.
#include "sim/vm/kernel.h"
#include "sim/vm/trig.h"

#include <float.h>
#include <string.h>

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

enum { BLOCK = 16, DOUBLES = LANES / 2, SHIFT_BLOCK = LANES < 8 ? LANES : 8 };

typedef float floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint32_t wholes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef float halves __attribute__((vector_size(2 * LANES), aligned(4), may_alias));
typedef double doubles __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint64_t bits64 __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

// What the compiler's vectors lack: a bit for each lane whose comparison held, and min and max.
#if defined(__SSE2__)
#include <immintrin.h>
#if LANES == 16
#define LANE_BITS(mask) _mm512_test_epi32_mask((__m512i)(mask), (__m512i)(mask))
#define PICK(which, a, b) _mm512_##which##_ps(a, b)
#elif LANES == 8
#define LANE_BITS(mask) _mm256_movemask_ps((__m256)(mask))
#define PICK(which, a, b) _mm256_##which##_ps(a, b)
#else
#define LANE_BITS(mask) _mm_movemask_ps((__m128)(mask))
#define PICK(which, a, b) _mm_##which##_ps(a, b)
#endif
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LANE_BITS(mask) vaddvq_u32((uint32x4_t)((mask) & (wholes){1, 2, 4, 8}))
#define PICK(which, a, b) v##which##q_f32(a, b)
#else
#include <wasm_simd128.h>
#define LANE_BITS(mask) wasm_i32x4_bitmask((v128_t)(mask))
#define PICK(which, a, b) (floats) wasm_f32x4_p##which((v128_t)(a), (v128_t)(b))
#endif

typedef struct boxes {
    floats min_x, min_y, max_x, max_y;
} boxes;

// Targets disagree on the least of a NaN and a number, but no position is ever NaN.
static inline boxes widen(boxes b, floats x, floats y) {
    return (boxes){PICK(min, b.min_x, x), PICK(min, b.min_y, y), PICK(max, b.max_x, x),
                   PICK(max, b.max_y, y)};
}

static inline uint32_t lanes_outside(boxes b, box bounds) {
    return (uint32_t)LANE_BITS((wholes)((b.min_x < bounds.min_x) | (b.max_x > bounds.max_x) |
                                        (b.min_y < bounds.min_y) | (b.max_y > bounds.max_y)));
}

static uint32_t move(const table *t, uint32_t start, uint32_t end, box bounds, uint32_t *outside) {
    float *xs = t->x, *ys = t->y;
    const float *vxs = t->vx, *vys = t->vy;

    // A store that straddles two cache lines costs double, and all these columns align together.
    uint32_t row = start + (uint32_t)(-(uintptr_t)(xs + start) % sizeof(floats) / sizeof(float));
    if (row > end) row = end;
    uint32_t count = kernel_move_scalar(t, start, row, bounds, outside);

    // Few rows leave, so one test serves a block of vectors.
    for (; row + BLOCK <= end; row += BLOCK) {
        floats *x = (floats *)(xs + row), *y = (floats *)(ys + row);
        const floats *vx = (const floats *)(vxs + row), *vy = (const floats *)(vys + row);
        boxes all;
        for (size_t i = 0; i < BLOCK / LANES; i++) {
            floats new_x = x[i] += vx[i], new_y = y[i] += vy[i];
            all = i == 0 ? (boxes){new_x, new_y, new_x, new_y} : widen(all, new_x, new_y);
        }
        if (!lanes_outside(all, bounds)) continue;
        uint32_t bits = 0;
        for (uint32_t i = 0; i < BLOCK / LANES; i++)
            bits |= lanes_outside((boxes){x[i], y[i], x[i], y[i]}, bounds) << i * LANES;
        for (; bits != 0; bits &= bits - 1) outside[count++] = row + (uint32_t)__builtin_ctz(bits);
    }
    return count + kernel_move_scalar(t, row, end, bounds, outside + count);
}

// An angle as whole quarter turns, and the sine and cosine of the rest.
typedef struct angles {
    bits64 quarters; // Only the two lowest bits mean anything.
    doubles sine, cosine;
} angles;

static inline angles reduce(doubles degrees) {
    doubles rounded = degrees * (1.0 / 90) + ROUNDER;
    doubles x = (degrees - (rounded - ROUNDER) * 90) * RADIANS_PER_DEGREE, a = x * x, b = a * a;
    return (angles){(bits64)rounded, TRIG_SINE(x, a, b), TRIG_COSINE(a, b)};
}

// The sine, `ahead` quarter turns further on.
static inline doubles sine_of(angles angle, uint32_t ahead) {
    bits64 quarters = angle.quarters + ahead;
    bits64 odd = -(quarters & 1), back = -(quarters >> 1 & 1);
    doubles picked = (doubles)(((bits64)angle.cosine & odd) | ((bits64)angle.sine & ~odd));
    return (doubles)((bits64)picked ^ back << 63) + 0;
}

// The lanes past `count` hold older headings, which do no harm.
static void aim(const table *t, const aims *pending) {
    float vx[AIMS_MAX], vy[AIMS_MAX];
    for (uint32_t i = 0; i < pending->count; i += DOUBLES) {
        doubles degrees = __builtin_convertvector(*(const halves *)(pending->heading + i), doubles);
        doubles speed = __builtin_convertvector(*(const halves *)(pending->speed + i), doubles);
        angles heading = reduce(degrees);
        *(halves *)(vx + i) = __builtin_convertvector(sine_of(heading, 1) * speed, halves);
        *(halves *)(vy + i) = __builtin_convertvector(sine_of(heading, 0) * speed, halves);
    }
    for (uint32_t i = 0; i < pending->count; i++) {
        t->vx[pending->row[i]] = vx[i];
        t->vy[pending->row[i]] = vy[i];
    }
}

// ROWS rows of one column, as a value that can be held in registers.
#define ROWS_OF(type) type __attribute__((vector_size(ROWS * sizeof(type)), aligned(1), may_alias))
#define DECLARE_ROWS(type, name) typedef ROWS_OF(type) name##_rows;
#define HOLD_LAST(type, name) name##_rows last_##name = *(name##_rows *)(t.name + r.from + last);
#define STORE_LAST(type, name) *(name##_rows *)(t.name + r.to + last) = last_##name;
#define SHIFT_ROWS(type, name)                                     \
    {                                                              \
        name##_rows held = *(name##_rows *)(t.name + r.from + at); \
        *(name##_rows *)(t.name + r.to + at) = held;               \
    }

// Moves a run of at least `rows` in blocks of that many, from the end that cannot be overwritten.
// The last block overlaps the one before it, and so is read first.
#define SHIFT_RUN(rows)                                              \
    {                                                                \
        enum { ROWS = (rows) };                                      \
        COLUMNS(DECLARE_ROWS)                                        \
        size_t last = up ? 0 : r.count - ROWS;                       \
        COLUMNS(HOLD_LAST)                                           \
        for (size_t done = 0; done + ROWS < r.count; done += ROWS) { \
            size_t at = up ? r.count - ROWS - done : done;           \
            COLUMNS(SHIFT_ROWS)                                      \
        }                                                            \
        COLUMNS(STORE_LAST)                                          \
    }

// Runs are short, so one loop for all columns beats a memmove for each.
static void shift(const table *columns, const run *runs, uint32_t count) {
    const table t = *columns;
    for (uint32_t i = 0; i < count; i++) {
        run r = runs[i];
        bool up = r.to > r.from;
        if (r.count >= SHIFT_BLOCK) {
            SHIFT_RUN(SHIFT_BLOCK)
        } else {
            SHIFT_RUN(1)
        }
    }
}

// ---- The lanes of a batch. The scalar loops take those after the last whole vector. ----

#define AT(column, index) (*(doubles *)((column) + (index)))

// All ones in each lane that is NaN, as all but numbers are, or is not within `limit` of zero.
static inline bits64 beyond(doubles numbers, double limit) {
    return ~(bits64)((doubles)((bits64)numbers & INT64_MAX) <= limit);
}

static inline bool any(bits64 mask) {
    return LANE_BITS((wholes)mask) != 0;
}

static bool compute(operation which, value *results, const value *left, const value *right,
                    size_t count) {
    bits64 unusual = {0};
    size_t i = 0;
    for (; i + DOUBLES <= count; i += DOUBLES) {
        doubles result = AT(left, i);
        switch (which) {
        case OPERATION_ADD: result += AT(right, i); break;
        case OPERATION_SUBTRACT: result -= AT(right, i); break;
        case OPERATION_MULTIPLY: result *= AT(right, i); break;
        case OPERATION_DIVIDE: result /= AT(right, i); break;
        }
        unusual |= beyond(result, DBL_MAX);
        AT(results, i) = result;
    }
    if (any(unusual)) return false;
    return i == count || kernel_scalar.compute(which, results + i, left + i, right + i, count - i);
}

static bool compare(value *results, const value *lesser, const value *greater, size_t count) {
    bits64 unusual = {0};
    size_t i = 0;
    for (; i + DOUBLES <= count; i += DOUBLES) {
        unusual |= beyond(AT(lesser, i), DBL_MAX) | beyond(AT(greater, i), DBL_MAX);
        AT(results, i) = (doubles)(VALUE_FALSE - (bits64)(AT(lesser, i) < AT(greater, i)));
    }
    if (any(unusual)) return false;
    return i == count || kernel_scalar.compare(results + i, lesser + i, greater + i, count - i);
}

static bool wave(value *degrees, uint32_t ahead, size_t count) {
    bits64 unusual = {0};
    size_t i = 0;
    for (; i + DOUBLES <= count; i += DOUBLES) {
        unusual |= beyond(AT(degrees, i), HUGE_DEGREES - 1);
        AT(degrees, i) = sine_of(reduce(AT(degrees, i)), ahead);
    }
    if (any(unusual)) return false;
    return i == count || kernel_scalar.wave(degrees + i, ahead, count - i);
}

static void fill(value *results, value each, size_t count) {
    for (size_t i = 0; i < count; i++) results[i] = each;
}

const kernel KERNEL = {move, aim, shift, compute, compare, wave, fill};
