// Percentiles of any number of durations, in fixed memory.
#include "clients/cli/percentiles.h"

#include <assert.h>
#include <stddef.h>

static size_t bin_of(uint64_t duration_us) {
    size_t shift = 0;
    while ((duration_us >> shift) / PERCENTILE_STEPS > 1) shift++;
    return shift * PERCENTILE_STEPS + (size_t)(duration_us >> shift);
}

static uint64_t longest_in_bin(size_t bin) {
    const size_t shift = bin < PERCENTILE_STEPS ? 0 : bin / PERCENTILE_STEPS - 1;
    return ((uint64_t)(bin - shift * PERCENTILE_STEPS + 1) << shift) - 1;
}

void percentiles_add(struct percentiles *percentiles, uint64_t duration_us) {
    percentiles->bins[bin_of(duration_us)]++;
    percentiles->count++;
    if (percentiles->longest_us < duration_us) percentiles->longest_us = duration_us;
}

uint64_t percentiles_at(const struct percentiles *percentiles, double share) {
    assert(share >= 0 && share <= 1);
    const size_t last = bin_of(percentiles->longest_us);
    uint64_t below = 0;
    for (size_t bin = 0; bin < last; bin++) {
        below += percentiles->bins[bin];
        if ((double)below >= share * (double)percentiles->count) return longest_in_bin(bin);
    }
    return percentiles->longest_us;
}
