// What the server counts and times.
#include "server/common/metrics.h"

enum {
    SMOOTHING_US = 1000000,
    SPAN_WEIGHT_MAX_US = 250000, // A process that its host paused in mid-pass is not busy.
};

const uint32_t HISTOGRAM_BOUNDS_US[HISTOGRAM_BOUNDS] = {
    10,    30,    100,    300,    1000,   2000,    4000,    8000,
    16000, 50000, 100000, 200000, 500000, 1000000, 2000000, 5000000};

void histogram_add(struct histogram *histogram, uint64_t duration_us) {
    size_t bucket = 0;
    while (bucket < HISTOGRAM_BOUNDS && duration_us > HISTOGRAM_BOUNDS_US[bucket]) bucket++;
    histogram->counts[bucket]++;
    histogram->sum_us += duration_us;
}

void share_update(double *share, uint64_t work_us, uint64_t span_us) {
    if (span_us == 0) return;
    double weight = span_us < SPAN_WEIGHT_MAX_US ? (double)span_us : SPAN_WEIGHT_MAX_US;
    *share += ((double)work_us / (double)span_us - *share) * weight / (SMOOTHING_US + weight);
}
