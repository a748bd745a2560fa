// The datagram that each side sends each tick.
//
// Each repeats the inputs that are not yet acknowledged, by tick number, so loss, duplicates and
// disorder need no handling. Sequence numbers serve only time sync and the count of losses.
//
// Of a wide input, a datagram has only its `changed_bytes`. In each of its ticks the other bytes
// are as in its *base*, an input that the receiver is known to have, and read as zero until the
// receiver fills them in. Inputs that do not fit one datagram go on in another.
#ifndef PROTO_WIRE_DATAGRAM_H
#define PROTO_WIRE_DATAGRAM_H

#include "proto/wire/message.h"
#include "proto/wire/stream.h"

enum {
    UP_INPUTS_MAX = 64,
    DOWN_TICKS_MAX = 192,
    DOWN_COMMANDS_MAX = VOLLEY_SEATS_MAX * COMMANDS_PER_TICK_MAX, // Any one tick's fit.
    HELD_NONE = 255,
};

// What both ends of a connection know from its welcome.
struct datagram_shape {
    struct input_shape inputs;
    seat_set own_seats; // The client's. A spectator has none.
};

// From a client to the server.
struct datagram_up {
    uint8_t sequence;
    uint32_t final_ack; // The client has the final inputs of every tick up to this one.
    struct report report;
    struct stream_ack stream_ack;
    bool older_inputs_omitted; // Another datagram has them: see session/redundancy.h.

    byte_mask
        changed_bytes; // The base is the newest input that the server has had on this connection.
    uint32_t first_input, input_count;
    struct tick_inputs inputs[UP_INPUTS_MAX]; // Of the client's own seats.
};

// From the server to a client.
struct datagram_down {
    uint8_t sequence;

    // The newest datagram from the client, how long ago it came (or HELD_NONE), and when that was
    // on the match's clock, counted from the time of `first_tick`.
    uint8_t echo, held_ms;
    int64_t arrival_ms;

    uint32_t inputs_ack; // The newest tick whose input the server has received.
    struct stream_ack stream_ack;
    uint32_t hash_chain;     // The low half, at the last of these ticks that has run.
    uint32_t join_number;    // The client must have this join before it runs these ticks.
    bool own_inputs_omitted; // The client's inputs are as it sent them, and are zero here.
    bool wants_every_repeat; // The client should leave no older inputs out.

    // Ticks that have run. Then, for each seat of another client, ticks that have not run and in
    // which that seat's input is final.
    uint32_t first_tick, final_count, ahead_counts[VOLLEY_SEATS_MAX];
    byte_mask changed_bytes; // The base is the last tick before `first_tick` that has run.
    uint32_t command_count;
    struct tick_inputs inputs[DOWN_TICKS_MAX];
    struct command
        commands[DOWN_COMMANDS_MAX]; // All that the server has for these ticks, in order.
};

// Of both kinds.
uint32_t datagram_down_tick_count(const struct datagram_down *datagram);

// How many ticks always fit in a datagram that has inputs of this many seats, and lists this many
// commands. It is at least one.
uint32_t datagram_ticks_max(uint32_t seats, byte_mask changed_bytes, uint32_t command_count);

void wire_datagram_up(struct wire *wire, struct datagram_shape shape, struct datagram_up *datagram);
void wire_datagram_down(struct wire *wire, struct datagram_shape shape,
                        struct datagram_down *datagram);

#endif
