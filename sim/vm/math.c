// Functions that give the same bits everywhere. From libm they use only what is exact.
#include "bs.h"
#include "sim/vm/trig.h"

#define LN_2 0.6931471805599453

enum { SERIES_TERMS = 22, WHOLE_POWER_MAX = 64, EXPONENT_MAX = 2000 };

// From 8 on, the powers of two repeat modulo 360, with a period of 12.
double trig_unwind(double degrees) {
    if (!isfinite(degrees)) return 0;
    if (fabs(degrees) < 0x1p62)
        return (double)((int64_t)degrees % 360) + (degrees - trunc(degrees));
    int exponent;
    int64_t digits = (int64_t)(frexp(degrees, &exponent) * 0x1p53);
    return (double)(digits % 360 * (8 << (exponent - 53 - 3) % 12) % 360);
}

double bs_sin(double degrees) {
    return trig_wave(degrees, 0);
}

double bs_cos(double degrees) {
    return trig_wave(degrees, 1);
}

// x + x * square / 3 + x * square^2 / 5 + ...: atanh, or with a negative `square`, atan.
static double odd_series(double x, double square) {
    static const double INVERSE[SERIES_TERMS] = {
        1.0,      1.0 / 3,  1.0 / 5,  1.0 / 7,  1.0 / 9,  1.0 / 11, 1.0 / 13, 1.0 / 15,
        1.0 / 17, 1.0 / 19, 1.0 / 21, 1.0 / 23, 1.0 / 25, 1.0 / 27, 1.0 / 29, 1.0 / 31,
        1.0 / 33, 1.0 / 35, 1.0 / 37, 1.0 / 39, 1.0 / 41, 1.0 / 43};
    double sum = 0;
    for (int i = SERIES_TERMS - 1; i >= 0; i--) sum = INVERSE[i] + square * sum;
    return x * sum;
}

double bs_atan2(double y, double x) {
    double run = fabs(x), rise = fabs(y);
    if (run == 0 && rise == 0) return 0;
    double slope = rise < run ? rise / run : run / rise, degrees = 0;
    if (slope > 0.4142135623730950) {
        slope = (slope - 1) / (slope + 1);
        degrees = 45;
    }
    degrees += odd_series(slope, -slope * slope) * (1 / RADIANS_PER_DEGREE);
    if (rise > run) degrees = 90 - degrees;
    if (x < 0) degrees = 180 - degrees;
    return y < 0 && degrees < 180 ? 0 - degrees : degrees;
}

static double whole_power(double base, uint32_t exponent) {
    double power = 1;
    for (; exponent > 0; exponent /= 2) {
        if (exponent & 1) power *= base;
        base *= base;
    }
    return power;
}

static double log_2(double x) {
    int exponent;
    double fraction = frexp(x, &exponent);
    if (fraction < 0.7071067811865476) {
        fraction *= 2;
        exponent--;
    }
    double ratio = (fraction - 1) / (fraction + 1);
    return exponent + odd_series(ratio, ratio * ratio) * (2 / LN_2);
}

static double exp_2(double x) {
    if (!(fabs(x) < EXPONENT_MAX)) return x < 0 ? 0 : INFINITY;
    double whole = x + ROUNDER - ROUNDER, rest = (x - whole) * LN_2, sum = 1;
    for (int i = 15; i > 0; i--) sum = 1 + sum * rest / i;
    int half = (int)whole / 2;
    return sum * ldexp(1, half) * ldexp(1, (int)whole - half);
}

double bs_pow(double base, double exponent) {
    bool whole = floor(exponent) == exponent;
    if (whole && fabs(exponent) <= WHOLE_POWER_MAX) {
        double power = whole_power(base, (uint32_t)fabs(exponent));
        return exponent < 0 ? 1 / power : power;
    }
    if (base == 0) return exponent > 0 ? 0 : INFINITY;
    if (base < 0 && !whole) return NAN;
    if (exponent == 0.5) return sqrt(base);
    double power = exp_2(exponent * log_2(fabs(base)));
    return base < 0 && floor(exponent / 2) != exponent / 2 ? -power : power;
}
