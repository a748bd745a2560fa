// How many of its unacknowledged inputs a client repeats in a datagram.
//
// Buttons cost next to nothing to repeat, but analog sticks cost bytes for every tick. So while the
// link loses no run of datagrams, each input goes in three datagrams in a row, and after that only
// in every third, until it is acknowledged. A run of two losses then delays nothing more than it
// must, and the first longer run is made good at most two datagrams later. After any run, and
// if its deadline is short, the server asks that every datagram repeat everything.
#ifndef PROTO_SESSION_REDUNDANCY_H
#define PROTO_SESSION_REDUNDANCY_H

#include "proto/wire/datagram.h"

enum { RECENT_DATAGRAMS = 3 };

// All zero has sent nothing.
struct redundancy {
    uint32_t last_ticks[RECENT_DATAGRAMS]; // A ring: the newest input of each recent datagram.
    uint32_t turn;
    bool wants_every_repeat;
};

// Call it once for each datagram, which has all unacknowledged inputs and takes `size` bytes so.
// Returns whether it has left some of them out.
bool redundancy_trim(struct redundancy *redundancy, struct datagram_up *datagram, size_t size);

#endif
