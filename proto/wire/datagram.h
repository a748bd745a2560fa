// The one datagram that each side sends each tick.
//
// Each repeats the inputs that are not yet acknowledged, by tick number, so loss, duplicates and
// disorder need no handling. Sequence numbers serve only time sync and the count of losses.
#ifndef PROTO_WIRE_DATAGRAM_H
#define PROTO_WIRE_DATAGRAM_H

#include "proto/wire/message.h"
#include "proto/wire/stream.h"

enum { UP_INPUTS_MAX = 64, DOWN_TICKS_MAX = 192, HELD_NONE = 255 };

// From a client to the server.
struct datagram_up {
    uint8_t sequence;
    uint32_t final_ack; // The client has the final inputs of every tick up to this one.
    struct report report;
    uint32_t first_input, input_count;
    struct tick_inputs inputs[UP_INPUTS_MAX]; // As seat 0's.

    struct stream_ack stream_ack;
    bool older_inputs_omitted; // A later datagram repeats them: see session/redundancy.h.
};

// From the server to a client.
struct datagram_down {
    uint8_t sequence;

    // The newest datagram from the client, how long ago it came (or HELD_NONE), and when that was
    // on the match's clock, counted from the time of `first_tick`.
    uint8_t echo, held_ms;
    int64_t arrival_ms;

    uint32_t inputs_ack; // The newest tick whose input the server has received.

    // Ticks that have run. Then ticks that have not, in which only the partner's input is final.
    uint32_t first_tick, final_count, ahead_count;
    struct tick_inputs inputs[DOWN_TICKS_MAX];

    struct stream_ack stream_ack;
    uint32_t hash_chain;     // The low half, at the last of these ticks that has run.
    uint32_t join_number;    // The client must have this join before it runs these ticks.
    bool own_inputs_omitted; // The client's inputs are as it sent them, and are zero here.
    bool wants_every_repeat; // The client should leave no older inputs out.
};

// How many ticks always fit in a datagram.
uint32_t datagram_ticks_max(size_t input_size);

void wire_datagram_up(struct wire *wire, size_t input_size, struct datagram_up *datagram);
void wire_datagram_down(struct wire *wire, size_t input_size, struct datagram_down *datagram);

#endif
