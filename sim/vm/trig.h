// Sine and cosine in degrees, from additions and multiplications alone.
#ifndef SIM_VM_TRIG_H
#define SIM_VM_TRIG_H

#include <math.h>
#include <stdint.h>

#define RADIANS_PER_DEGREE 0.017453292519943295

// Adding this and taking it away again rounds to a whole number.
#define ROUNDER 0x1.8p52

// An angle this large is unwound before its quarter turns are counted in 32 bits.
#define HUGE_DEGREES 1e9

// What fmod(degrees, 360) gives for a huge angle, in a time that does not grow with it.
double trig_unwind(double degrees);

// Splits an angle into quarter turns, and the radians that are left. Only the last step rounds.
static inline double trig_reduce(double degrees, uint32_t *quarters) {
    if (!(fabs(degrees) < HUGE_DEGREES)) degrees = trig_unwind(degrees);
    double turns = degrees * (1.0 / 90) + ROUNDER - ROUNDER;
    *quarters = (uint32_t)(int32_t)turns;
    return (degrees - turns * 90) * RADIANS_PER_DEGREE;
}

// Taylor's series, for an eighth of a turn either way, grouped so that few steps wait on others.
// `a` is x squared, and `b` is a squared. Macros serve vectors as well as numbers.
#define TRIG_SINE(x, a, b)                                                            \
    (x + x * a *                                                                      \
             ((-1.0 / 6 + a * (1.0 / 120)) + b * (-1.0 / 5040 + a * (1.0 / 362880)) + \
              b * b * ((-1.0 / 39916800 + a * (1.0 / 6227020800)) + b * (-1.0 / 1307674368000))))
#define TRIG_COSINE(a, b)                                                          \
    (1 + a * ((-1.0 / 2 + a * (1.0 / 24)) + b * (-1.0 / 720 + a * (1.0 / 40320)) + \
              b * b *                                                              \
                  ((-1.0 / 3628800 + a * (1.0 / 479001600)) +                      \
                   b * (-1.0 / 87178291200 + a * (1.0 / 20922789888000)))))

// The sine, `ahead` quarter turns further on, and never -0.
static inline double trig_wave(double degrees, uint32_t ahead) {
    uint32_t quarters;
    double x = trig_reduce(degrees, &quarters), a = x * x, b = a * a;
    quarters += ahead;
    double wave = quarters & 1 ? TRIG_COSINE(a, b) : TRIG_SINE(x, a, b);
    return quarters & 2 ? 0 - wave : wave + 0;
}

// Without branches: the quadrants of a ring's shots, or of a swarm's, are hard to predict.
static inline void trig_direction(double degrees, double *x, double *y) {
    uint32_t quarters;
    double angle = trig_reduce(degrees, &quarters), a = angle * angle, b = a * a;
    double sine = TRIG_SINE(angle, a, b), cosine = TRIG_COSINE(a, b);
    const double wave[4] = {sine + 0, cosine, 0 - sine, -cosine};
    *y = wave[quarters & 3];
    *x = wave[(quarters + 1) & 3];
}

// The same angle in [0, 360), as a column holds it.
static inline float trig_heading(double degrees) {
    if (!(degrees >= 0 && degrees < 360)) {
        if (!(fabs(degrees) < HUGE_DEGREES)) degrees = trig_unwind(degrees);
        degrees -= 360.0 * (int32_t)(degrees * (1.0 / 360));
        if (degrees < 0) degrees += 360;
    }
    float heading = (float)(degrees + 0);
    return heading < 360 ? heading : 0;
}

#endif
