// The loops over many actors, once for each level of SIMD.
#ifndef SIM_VM_KERNEL_H
#define SIM_VM_KERNEL_H

#include "sim/lang/code.h"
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

// Moves the rows from `start` to `end`. Lists those that are then outside `bounds` in `outside`, in
// order, and returns how many there are.
typedef uint32_t move_kernel(const table *t, uint32_t start, uint32_t end, box bounds,
                             uint32_t *outside);

// Writes their velocities, in order.
typedef void aim_kernel(const table *t, const aims *pending);

// Instructions for the lanes of a batch. A result may take the place of an operand. Each returns
// false, and leaves the results undefined, if any lane has a case that the interpreter must take.
typedef bool compute_kernel(operation which, value *results, const value *left, const value *right,
                            size_t count);
typedef bool compare_kernel(value *results, const value *lesser, const value *greater,
                            size_t count);
typedef bool wave_kernel(value *degrees, uint32_t ahead, size_t count); // As `trig_wave`.
typedef void fill_kernel(value *results, value each, size_t count);

typedef struct kernel {
    move_kernel *move;
    aim_kernel *aim;
    run_mover *shift;
    compute_kernel *compute;
    compare_kernel *compare;
    wave_kernel *wave;
    fill_kernel *fill;
} kernel;

extern const kernel kernel_scalar, kernel_sse2, kernel_avx2, kernel_avx512, kernel_neon,
    kernel_wasm;

move_kernel kernel_move_scalar;
void kernel_aim_one(const table *t, uint32_t row, float heading, float speed);

// NULL if this build or this CPU lacks the level.
const kernel *kernel_for(bs_simd level);

#endif
