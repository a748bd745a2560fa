// The loop over every actor, once for each level of SIMD.
#ifndef BS_KERNEL_H
#define BS_KERNEL_H

#include "table.h"

typedef struct box {
    float min_x, min_y, max_x, max_y;
} box;

// Moves and ages the rows from `start` to `end`. Lists those that are then outside `bounds` in
// `outside`, in order, and returns how many there are.
typedef uint32_t kernel(const table *t, uint32_t start, uint32_t end, box bounds,
                        uint32_t *outside);

kernel kernel_scalar, kernel_sse2, kernel_avx2, kernel_avx512, kernel_neon, kernel_wasm;

// NULL if this build or this CPU lacks the level.
kernel *kernel_for(bs_simd level);

#endif
