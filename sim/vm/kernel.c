// The scalar loops that every vector one must match, and the choice between them.
#include "sim/vm/kernel.h"
#include "sim/vm/trig.h"

uint32_t kernel_move_scalar(const table *t, uint32_t start, uint32_t end, box bounds,
                            uint32_t *outside) {
    uint32_t count = 0;
    for (uint32_t row = start; row < end; row++) {
        float x = t->x[row] += t->vx[row], y = t->y[row] += t->vy[row];
        if (x < bounds.min_x || x > bounds.max_x || y < bounds.min_y || y > bounds.max_y)
            outside[count++] = row;
    }
    return count;
}

void kernel_aim_one(const table *t, uint32_t row, float heading, float speed) {
    double x, y;
    trig_direction(heading, &x, &y);
    t->vx[row] = (float)(x * speed);
    t->vy[row] = (float)(y * speed);
}

static void aim_scalar(const table *t, const aims *pending) {
    for (uint32_t i = 0; i < pending->count; i++)
        kernel_aim_one(t, pending->row[i], pending->heading[i], pending->speed[i]);
}

static void shift_scalar(const table *t, const run *runs, uint32_t count) {
#define X(type, name)                                \
    for (const run *r = runs; r < runs + count; r++) \
        memmove(t->name + r->to, t->name + r->from, r->count * sizeof(type));
    COLUMNS(X)
#undef X
}

static double operate(operation which, double left, double right) {
    switch (which) {
    case OPERATION_ADD: return left + right;
    case OPERATION_SUBTRACT: return left - right;
    case OPERATION_MULTIPLY: return left * right;
    default: return left / right;
    }
}

static bool compute_scalar(operation which, value *results, const value *left, const value *right,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        results[i] = value_of_number(operate(which, value_number(left[i]), value_number(right[i])));
        if (!value_is_finite(results[i])) return false;
    }
    return true;
}

static bool compare_scalar(value *results, const value *lesser, const value *greater,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!value_is_number(lesser[i]) || !value_is_number(greater[i])) return false;
        results[i] = value_of_bool(value_number(lesser[i]) < value_number(greater[i]));
    }
    return true;
}

static bool wave_scalar(value *degrees, uint32_t ahead, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!value_is_number(degrees[i])) return false;
        degrees[i] = value_of_number(trig_wave(value_number(degrees[i]), ahead));
    }
    return true;
}

static void fill_scalar(value *results, value each, size_t count) {
    for (size_t i = 0; i < count; i++) results[i] = each;
}

const kernel kernel_scalar = {kernel_move_scalar, aim_scalar,  shift_scalar, compute_scalar,
                              compare_scalar,     wave_scalar, fill_scalar};

const kernel *kernel_for(bs_simd level) {
    switch (level) {
    case BS_SIMD_SCALAR: return &kernel_scalar;
#if defined(__x86_64__) || defined(__i386__)
    case BS_SIMD_SSE2: return &kernel_sse2;
    case BS_SIMD_AVX2: return __builtin_cpu_supports("avx2") ? &kernel_avx2 : NULL;
    case BS_SIMD_AVX512: return __builtin_cpu_supports("avx512f") ? &kernel_avx512 : NULL;
#elif defined(__aarch64__)
    case BS_SIMD_NEON: return &kernel_neon;
#elif defined(__wasm_simd128__)
    case BS_SIMD_WASM: return &kernel_wasm;
#endif
    default: return NULL;
    }
}

const char *bs_simd_name(bs_simd level) {
    static const char *const NAMES[] = {"scalar", "sse2", "avx2", "avx512", "neon", "wasm"};
    return (unsigned)level < BS_SIMD_COUNT ? NAMES[level] : NULL;
}
