// A set of a match's seats.
#ifndef PROTO_WIRE_SEAT_SET_H
#define PROTO_WIRE_SEAT_SET_H

#include "volley/rules.h"

typedef uint8_t seat_set; // Bit n stands for seat n.

static inline seat_set seat_bit(int seat) {
    return (seat_set)(1U << seat);
}

static inline seat_set seats_below(uint32_t count) {
    return (seat_set)((1U << count) - 1);
}

// Any number may be asked about, also one that is no seat.
static inline bool seats_have(seat_set seats, int seat) {
    return seat >= 0 && seat < VOLLEY_SEATS_MAX && (seats & seat_bit(seat));
}

static inline uint32_t seats_count(seat_set seats) {
    uint32_t count = 0;
    for (; seats; seats &= seats - 1) count++;
    return count;
}

// Goes through the seats of a set, lowest first.
#define SEATS_EACH(seats, name)                                \
    for (int name = 0; (unsigned)(seats) >> name != 0; name++) \
        if (seats_have(seats, name))

#endif
