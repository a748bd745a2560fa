// Percentiles of any number of durations, in fixed memory.
//
// Each doubling of a duration has the same number of bins, so a percentile is right to a part in
// PERCENTILE_STEPS, whether it is microseconds or hours.
#ifndef CLIENTS_CLI_PERCENTILES_H
#define CLIENTS_CLI_PERCENTILES_H

#include <stdint.h>

enum { PERCENTILE_STEPS = 256, PERCENTILE_BINS = 64 * PERCENTILE_STEPS };

// All zero is empty.
struct percentiles {
    uint64_t bins[PERCENTILE_BINS], count, longest_us;
};

void percentiles_add(struct percentiles *percentiles, uint64_t duration_us);

// The duration that this share of them, from 0 to 1, did not exceed. It errs upwards. 0 if empty.
uint64_t percentiles_at(const struct percentiles *percentiles, double share);

#endif
