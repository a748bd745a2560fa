// What the server counts and times. http/prometheus.c shows it.
#ifndef SERVER_COMMON_METRICS_H
#define SERVER_COMMON_METRICS_H

#include "proto/wire/hello.h"

enum { HISTOGRAM_BOUNDS = 16 };

extern const uint32_t HISTOGRAM_BOUNDS_US[HISTOGRAM_BOUNDS];

struct histogram {
    uint64_t counts[HISTOGRAM_BOUNDS + 1]; // The last is for what is past every bound.
    uint64_t sum_us;
};

struct metrics {
    struct histogram tick, lateness, round_trip;
    uint64_t refusals[REFUSAL_COUNT], results[VOLLEY_ABANDONED + 1];
    uint64_t taken, handed_over, fenced; // Matches that came from other servers, or went to them.
    uint64_t bytes_in, bytes_out, dropped_datagrams;
    double busy; // The share of its time that the loop works, lately.
};

void histogram_add(struct histogram *histogram, uint64_t duration_us);

// Moves a share of time, averaged over about a second, on by a span of which `work_us` was work.
void share_update(double *share, uint64_t work_us, uint64_t span_us);

#endif
