// Keeps a client's ticks just far enough ahead of the server's that its inputs arrive in time.
#include "proto/session/time_sync.h"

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

uint8_t time_sync_stamp(struct time_sync *clock, uint64_t now_us) {
    clock->sent_us[++clock->sequence] = now_us;
    return clock->sequence;
}

static void count_losses(struct time_sync *clock, uint8_t sequence) {
    int gap = clock->heard ? (int8_t)(sequence - clock->heard_sequence) : 1;
    clock->heard = true;
    if (gap > 0 || gap < -32) clock->heard_sequence = sequence;
    if (gap < 0 && clock->loss >= 0.01F) clock->loss -= 0.01F; // It was only late.
    for (; gap > 0; gap--) clock->loss += ((float)(gap > 1) - clock->loss) * 0.01F;
}

void time_sync_receive(struct time_sync *clock, const struct datagram_down *d, uint64_t now_us) {
    count_losses(clock, d->sequence);
    uint64_t sent_us = clock->sent_us[d->echo];
    if (d->held_ms == HELD_NONE || sent_us == 0) return;
    clock->sent_us[d->echo] = 0;

    int64_t lead_us = tick_to_us(d->first_tick) + d->arrival_ms * 1000 - (int64_t)sent_us;
    int64_t round_trip_us = (int64_t)(now_us - sent_us) - d->held_ms * 1000;
    if (round_trip_us < 0) round_trip_us = 0;
    if (!clock->measured) {
        clock->measured = true;
        clock->lead_us = lead_us;
        clock->round_trip_us = round_trip_us;
    }
    // One datagram that sat in a queue, or in a suspended process, must not throw the clock.
    int64_t surprise_us = lead_us - clock->lead_us,
            longer_us = round_trip_us - clock->round_trip_us;
    int64_t doubt_us =
        magnitude(surprise_us) < SMALL_ERROR_US ? magnitude(surprise_us) : SMALL_ERROR_US;
    if (magnitude(surprise_us) > JUMP_ERROR_US)
        surprise_us = surprise_us < 0 ? -JUMP_ERROR_US : JUMP_ERROR_US;
    clock->lead_us += surprise_us / SMOOTHING;
    clock->jitter_us += (doubt_us - clock->jitter_us) / SMOOTHING;
    clock->round_trip_us += (longer_us < JUMP_ERROR_US ? longer_us : JUMP_ERROR_US) / SMOOTHING;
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
    clock->origin_us += step_us > most_us ? most_us : step_us < -most_us ? -most_us : step_us;
}
