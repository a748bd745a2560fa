// Keeps a client's ticks just far enough ahead of the server's that its inputs arrive in time.
//
// The two clocks are never compared directly. Each datagram from the server echoes one of ours, and
// says when that arrived on the match's clock. So one sample is
//
//     lead = match time of arrival - our time of sending
//
// which holds the clocks' offset and the delay of the way up together. An input for tick T that
// leaves at our time t arrives at match time t + lead, and is wanted by match time T. So tick 0
// should lie at
//
//     origin = -lead - 2 * jitter - margin
//
// on our clock, and tick T is due at origin + T / 60 s. An input delay, or a spectator's buffer,
// moves that later by `behind_us`. The way down plays no part: a slow one only deepens rollbacks.
//
// Two things always hold. A sample is used once, since its time of sending is then forgotten, and
// it moves an average by a bounded step, which leaves the jitter and the round trip at zero or
// above.
//
// And unless the origin is out by more than JUMP_ERROR_US, it moves by at most HURRY_PERCENT of the
// time that passes. So ticks come faster or slower, and none is skipped or run twice.
#include "proto/session/time_sync.h"

#include <assert.h>

enum {
    SMOOTHING = 12,     // Samples.
    MARGIN_US = 2000,   // Besides twice the jitter.
    SETTLE_US = 250000, // An error shrinks by about two thirds in this time.
    SMALL_ERROR_US = 33000,
    JUMP_ERROR_US = 500000,
    NUDGE_PERCENT = 3, // The most that the tick rate changes for a small error,
    HURRY_PERCENT = 25 // and for a larger one.
};

static int64_t magnitude(int64_t number) {
    return number < 0 ? -number : number;
}

// The nearest to `number` that is no further from zero than `most`.
static int64_t clamp(int64_t number, int64_t most) {
    assert(most >= 0);
    if (number > most) return most;
    return number < -most ? -most : number;
}

uint8_t time_sync_stamp(struct time_sync *clock, uint64_t now_us) {
    clock->sent_us[++clock->sequence] = now_us;
    return clock->sequence;
}

static void count_losses(struct time_sync *clock, uint8_t sequence) {
    int gap = clock->has_received ? (int8_t)(sequence - clock->newest_sequence) : 1;
    clock->has_received = true;
    if (gap > 0 || gap < -32) clock->newest_sequence = sequence;
    if (gap < 0 && clock->loss >= 0.01F) clock->loss -= 0.01F; // That datagram was only late.
    for (; gap > 0; gap--) clock->loss += ((float)(gap > 1) - clock->loss) * 0.01F;
}

void time_sync_receive(struct time_sync *clock, const struct datagram_down *datagram,
                       uint64_t now_us) {
    count_losses(clock, datagram->sequence);
    uint64_t sent_us = clock->sent_us[datagram->echo];
    if (datagram->held_ms == HELD_NONE || sent_us == 0) return;
    clock->sent_us[datagram->echo] = 0;

    int64_t lead_us =
        tick_to_us(datagram->first_tick) + datagram->arrival_ms * 1000 - (int64_t)sent_us;
    int64_t round_trip_us = (int64_t)(now_us - sent_us) - datagram->held_ms * 1000;
    if (round_trip_us < 0) round_trip_us = 0;
    if (!clock->measured) {
        clock->measured = true;
        clock->lead_us = lead_us;
        clock->round_trip_us = round_trip_us;
    }
    // One datagram that sat in a queue, or in a suspended process, must not throw the clock.
    int64_t surprise_us = lead_us - clock->lead_us;
    clock->lead_us += clamp(surprise_us, JUMP_ERROR_US) / SMOOTHING;
    clock->jitter_us +=
        (magnitude(clamp(surprise_us, SMALL_ERROR_US)) - clock->jitter_us) / SMOOTHING;
    clock->round_trip_us += clamp(round_trip_us - clock->round_trip_us, JUMP_ERROR_US) / SMOOTHING;
    assert(clock->jitter_us >= 0 && clock->round_trip_us >= 0);
}

void time_sync_steer(struct time_sync *clock, int64_t behind_us, uint64_t now_us) {
    if (!clock->measured) return;
    int64_t wanted_us = behind_us - clock->lead_us - 2 * clock->jitter_us - MARGIN_US;
    int64_t error_us = wanted_us - clock->origin_us,
            elapsed_us = (int64_t)(now_us - clock->steered_us);
    clock->steered_us = now_us;
    if (!clock->running || magnitude(error_us) > JUMP_ERROR_US) {
        clock->running = true;
        clock->origin_us = wanted_us;
        return;
    }
    int64_t step_us = elapsed_us < SETTLE_US ? error_us * elapsed_us / SETTLE_US : error_us;
    int64_t most_us =
        elapsed_us * (magnitude(error_us) < SMALL_ERROR_US ? NUDGE_PERCENT : HURRY_PERCENT) / 100;
    clock->origin_us += clamp(step_us, magnitude(most_us));
}
