// The loops over many actors, once for each level of SIMD.
#ifndef SIM_VM_KERNEL_H
#define SIM_VM_KERNEL_H

#include "sim/vm/table.h"

enum { AIMS_MAX = 64 };

typedef struct box {
    float min_x, min_y, max_x, max_y;
} box;

// Shots whose velocities are to be derived together.
typedef struct aims {
    float heading[AIMS_MAX], speed[AIMS_MAX];
    uint32_t row[AIMS_MAX], count;
} aims;

// Moves and ages the rows from `start` to `end`. Lists those that are then outside `bounds` in
// `outside`, in order, and returns how many there are.
typedef uint32_t move_kernel(const table *t, uint32_t start, uint32_t end, box bounds,
                             uint32_t *outside);

// Writes their velocities, in order.
typedef void aim_kernel(const table *t, const aims *pending);

typedef struct kernel {
    move_kernel *move;
    aim_kernel *aim;
    run_mover *shift;
} kernel;

extern const kernel kernel_scalar, kernel_sse2, kernel_avx2, kernel_avx512, kernel_neon,
    kernel_wasm;

move_kernel kernel_move_scalar;
void kernel_aim_one(const table *t, uint32_t row, float heading, float speed);

// NULL if this build or this CPU lacks the level.
const kernel *kernel_for(bs_simd level);

#endif
