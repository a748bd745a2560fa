// Puts the default rounding and subnormals in force, whatever a host has chosen, and gives its
// choice back. It costs three additions unless there is something to change.
#ifndef SIM_RULES_FLOAT_MODE_H
#define SIM_RULES_FLOAT_MODE_H

#include <fenv.h>
#include <float.h>
#include <stdbool.h>

_Static_assert(FLT_EVAL_METHOD == 0, "floats must be computed at their own precision");

typedef struct float_mode {
    bool changed;
    fenv_t saved;
} float_mode;

static inline void float_mode_enter(float_mode *mode) {
    volatile float one = 1, nudge = 0x1p-30F, least = FLT_TRUE_MIN;
    mode->changed = one + nudge != 1 || one - nudge != 1 || least + least == 0;
    if (!mode->changed) return;
    fegetenv(&mode->saved);
    fesetenv(FE_DFL_ENV);
}

static inline void float_mode_leave(const float_mode *mode) {
    if (mode->changed) fesetenv(&mode->saved);
}

#endif
