// Keeps a client's ticks just far enough ahead of the server's that its inputs arrive in time.
#ifndef PROTO_SESSION_TIME_SYNC_H
#define PROTO_SESSION_TIME_SYNC_H

#include "proto/wire/datagram.h"

// All zero has received nothing.
struct time_sync {
    bool measured, running;
    uint64_t sent_us[UINT8_MAX + 1]; // By sequence number; 0 once it has been echoed.
    uint8_t sequence, newest_sequence;
    bool has_received;

    // The match's time at which a datagram arrives, less our time at which it left.
    int64_t lead_us, jitter_us, round_trip_us;
    float loss;

    int64_t origin_us; // Our time of tick 0.
    uint64_t steered_us;
};

// Returns the sequence number for a datagram that leaves now.
uint8_t time_sync_stamp(struct time_sync *clock, uint64_t now_us);
void time_sync_receive(struct time_sync *clock, const struct datagram_down *datagram,
                       uint64_t now_us);

// Nudges the tick rate. Ticks run `behind_us` later than inputs for them would have to leave.
void time_sync_steer(struct time_sync *clock, int64_t behind_us, uint64_t now_us);

#endif
