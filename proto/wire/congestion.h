// Decides how many bytes of a transfer may be on their way, so that inputs do not queue behind
// them.
#ifndef PROTO_WIRE_CONGESTION_H
#define PROTO_WIRE_CONGESTION_H

#include <stdbool.h>
#include <stdint.h>

enum { WINDOW_BYTES_MIN = 128, WINDOW_BYTES_MAX = 64 << 10 };

struct congestion {
    uint32_t window_bytes;
    uint32_t target_us; // The queue that the transfer may cause.
    bool found_limit;   // A queue has been seen, so the window grows with care.

    // Round trips: with no queue, the newest, their average, and their average deviation. All are 0
    // until one has been measured.
    uint32_t base_us, latest_us, smoothed_us, deviation_us;
    uint32_t queued_samples; // In a row, that showed a queue above the target.
    uint32_t loss_percent;   // Of recent segments.
};

// A download starts as fast as a good link can take it, since its player is waiting for it. An
// upload is in nobody's way until it delays an input past its deadline, so it starts slowly and
// queues little.
#define CONGESTION_FOR_DOWNLOADS ((struct congestion){WINDOW_BYTES_MAX, 60000, false})
#define CONGESTION_FOR_UPLOADS ((struct congestion){WINDOW_BYTES_MIN, 25000, true})

// A segment's round trip. `flight_bytes` were on their way when it left, its own among them.
void congestion_measure(struct congestion *congestion, uint32_t round_trip_us,
                        uint32_t flight_bytes);

void congestion_delivered(struct congestion *congestion, uint32_t bytes, uint32_t flight_bytes);
void congestion_lost(struct congestion *congestion);

// How long a segment may go unacknowledged before it counts as lost. That is less when a later one
// has been acknowledged, and so has `overtaken` it.
uint32_t congestion_timeout_us(const struct congestion *congestion, bool overtaken);

#endif
