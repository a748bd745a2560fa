// Decides how many bytes of a transfer may be on their way.
//
// The signal is delay, as in TCP Vegas and LEDBAT: the time by which a round trip exceeds the
// lowest one seen is the queue at the bottleneck, in which the player's inputs wait too. The window
// grows while that queue is well under its target, and above the target it is cut to what would
// just meet it. Loss alone says little, since a radio loses packets at any rate of sending; only
// when most segments are lost does the window shrink for it.
#include "proto/wire/congestion.h"

#include <assert.h>

enum {
    QUEUED_SAMPLES_TO_CUT = 2, // One slow round trip may be jitter.
    QUEUED_SAMPLES_TO_REBASE = 6,
    HEAVY_LOSS_PERCENT = 60,
    FIRST_TIMEOUT_US = 600000,
    ACK_DELAY_US = 40000, // An acknowledgement waits for a datagram, and one of those may be lost.
};

static void set_window(struct congestion *congestion, uint64_t bytes) {
    if (bytes < WINDOW_BYTES_MIN) bytes = WINDOW_BYTES_MIN;
    if (bytes > WINDOW_BYTES_MAX) bytes = WINDOW_BYTES_MAX;
    congestion->window_bytes = (uint32_t)bytes;
}

static void smooth(struct congestion *congestion, uint32_t round_trip_us) {
    if (congestion->base_us == 0) congestion->base_us = congestion->smoothed_us = round_trip_us;
    if (congestion->base_us > round_trip_us) congestion->base_us = round_trip_us;
    uint32_t smoothed_us = congestion->smoothed_us;
    uint32_t off_us =
        round_trip_us > smoothed_us ? round_trip_us - smoothed_us : smoothed_us - round_trip_us;
    congestion->deviation_us = congestion->deviation_us - congestion->deviation_us / 4 + off_us / 4;
    congestion->smoothed_us = smoothed_us - smoothed_us / 4 + round_trip_us / 4;
    congestion->latest_us = round_trip_us;
}

void congestion_measure(struct congestion *congestion, uint32_t round_trip_us,
                        uint32_t flight_bytes) {
    assert(round_trip_us > 0);
    smooth(congestion, round_trip_us);
    uint32_t allowed_us = congestion->base_us + congestion->target_us;
    congestion->queued_samples = round_trip_us > allowed_us ? congestion->queued_samples + 1 : 0;
    if (congestion->queued_samples < QUEUED_SAMPLES_TO_CUT) return;

    congestion->found_limit = true;
    uint64_t fitting_bytes = (uint64_t)flight_bytes * allowed_us / round_trip_us;
    if (fitting_bytes < congestion->window_bytes) set_window(congestion, fitting_bytes);

    // A delay that the smallest window does not cure is not this transfer's: the path is longer
    // now.
    if (flight_bytes <= WINDOW_BYTES_MIN &&
        congestion->queued_samples >= QUEUED_SAMPLES_TO_REBASE) {
        congestion->base_us = round_trip_us - congestion->target_us;
        congestion->queued_samples = 0;
    }
}

void congestion_delivered(struct congestion *congestion, uint32_t bytes, uint32_t flight_bytes) {
    congestion->loss_percent -= (congestion->loss_percent + 7) / 8;
    bool window_was_used = 2 * flight_bytes >= congestion->window_bytes;
    if (window_was_used &&
        congestion->latest_us < congestion->base_us + congestion->target_us * 3 / 4)
        set_window(congestion,
                   congestion->window_bytes + bytes / (congestion->found_limit ? 3 : 1));
}

void congestion_lost(struct congestion *congestion) {
    congestion->loss_percent += (100 - congestion->loss_percent) / 8;
    if (congestion->loss_percent > HEAVY_LOSS_PERCENT)
        set_window(congestion, congestion->window_bytes - congestion->window_bytes / 4);
}

uint32_t congestion_timeout_us(const struct congestion *congestion, bool overtaken) {
    if (congestion->base_us == 0) return FIRST_TIMEOUT_US;
    uint32_t expected_us = congestion->latest_us > congestion->smoothed_us
                               ? congestion->latest_us
                               : congestion->smoothed_us;
    if (overtaken) return expected_us + 2 * congestion->deviation_us + ACK_DELAY_US / 2;

    // This counts from the last acknowledgement, by when even a long queue has drained.
    uint32_t timeout_us =
        expected_us + expected_us / 4 + 4 * congestion->deviation_us + ACK_DELAY_US;
    uint32_t most_us = congestion->base_us + FIRST_TIMEOUT_US;
    return timeout_us < most_us ? timeout_us : most_us;
}
