// The one datagram that each side sends each tick.
//
// Each repeats all that is not yet acknowledged, by tick number, so loss, duplicates and disorder
// need no handling. Sequence numbers serve only the clock and the count of losses.
#ifndef PROTO_WIRE_DATAGRAM_H
#define PROTO_WIRE_DATAGRAM_H

#include "proto/wire/message.h"

enum { UP_INPUTS_MAX = 64, DOWN_TICKS_MAX = 192, HELD_NONE = 255 };

struct datagram_up {
    uint8_t sequence;
    uint32_t final_ack; // The client has every final frame up to this tick.
    struct report report;
    uint32_t first_input, input_count;
    struct tick_inputs inputs[UP_INPUTS_MAX]; // As seat 0's.
};

struct datagram_down {
    uint8_t sequence;

    // The newest datagram from the client, how long ago it came (or HELD_NONE), and when that was
    // on the match's clock, counted from the time of `first_tick`.
    uint8_t echo, held_ms;
    int64_t arrival_ms;

    uint32_t inputs_ack; // The newest tick whose input the server has heard.

    // Frames that have run. Then frames that have not, in which only the partner's input is final.
    uint32_t first_tick, final_count, ahead_count;
    struct tick_inputs inputs[DOWN_TICKS_MAX];
};

// How many frames always fit in a message.
uint32_t datagram_ticks_max(size_t input_size);

void wire_datagram_up(struct wire *wire, size_t input_size, struct datagram_up *datagram);
void wire_datagram_down(struct wire *wire, size_t input_size, struct datagram_down *datagram);

#endif
