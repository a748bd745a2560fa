// The vector loop. It is compiled once for each level, with that level's flags, as KERNEL.
#include "kernel.h"

#include <string.h>

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

typedef float floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint32_t wholes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));

// One bit for each lane whose comparison held.
#if defined(__SSE2__)
#include <immintrin.h>
#if LANES == 16
#define LANE_BITS(mask) _mm512_test_epi32_mask((__m512i)(mask), (__m512i)(mask))
#elif LANES == 8
#define LANE_BITS(mask) _mm256_movemask_ps((__m256)(mask))
#else
#define LANE_BITS(mask) _mm_movemask_ps((__m128)(mask))
#endif
#elif defined(__aarch64__)
#include <arm_neon.h>
#define LANE_BITS(mask) vaddvq_u32((uint32x4_t)((mask) & (wholes){1, 2, 4, 8}))
#else
#include <wasm_simd128.h>
#define LANE_BITS(mask) wasm_i32x4_bitmask((v128_t)(mask))
#endif

uint32_t KERNEL(const table *t, uint32_t start, uint32_t end, box bounds, uint32_t *outside) {
    float *xs = t->x, *ys = t->y;
    const float *vxs = t->vx, *vys = t->vy;
    uint32_t *ages = t->age;

    // A store that straddles two cache lines costs double, and all these columns align together.
    uint32_t row = start + (uint32_t)(-(uintptr_t)(xs + start) % sizeof(floats) / sizeof(float));
    if (row > end) row = end;
    uint32_t count = kernel_scalar(t, start, row, bounds, outside);

    for (; row + LANES <= end; row += LANES) {
        floats x = *(floats *)(xs + row) += *(const floats *)(vxs + row);
        floats y = *(floats *)(ys + row) += *(const floats *)(vys + row);
        *(wholes *)(ages + row) += 1;
        wholes out = (wholes)((x < bounds.min_x) | (x > bounds.max_x) | (y < bounds.min_y) |
                              (y > bounds.max_y));
        for (uint32_t bits = (uint32_t)LANE_BITS(out); bits != 0; bits &= bits - 1)
            outside[count++] = row + (uint32_t)__builtin_ctz(bits);
    }
    return count + kernel_scalar(t, row, end, bounds, outside + count);
}
