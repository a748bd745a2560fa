// A player's command, and the pace at which a seat's commands may run.
#ifndef PROTO_WIRE_COMMAND_H
#define PROTO_WIRE_COMMAND_H

#include "proto/wire/tick_inputs.h"

#define COMMAND_NUMBER_MAX 0x7fffffffU

enum {
    // From the server, a command of up to this size is repeated in datagrams, so that a loss does
    // not delay it. A longer one goes by the stream, and datagrams only list it.
    SHORT_COMMAND_BYTES = 16,
    COMMANDS_PER_TICK_MAX = 8, // Of one seat.

    // A client keeps no more than this cost on its way to the timeline, and a server takes twice as
    // much, since a seat's last connection may have left some.
    COMMAND_WINDOW_TICKS = 256,
};

struct command {
    uint32_t seat;
    uint32_t number; // Rises with each command of the seat, from 1.
    uint32_t tick;   // It runs just before this tick's step. From a client, this is only a request.
    const uint8_t *bytes;
    size_t size;
};

void wire_command(struct wire *wire, struct command *command);

// As a datagram lists it. A reader gets NULL for the bytes of a command that is not short.
void wire_listed_command(struct wire *wire, uint32_t base_tick, struct command *command);

// A token bucket that counts in ticks, so that a client can foresee what the server will do. All
// zero has its whole burst to spend.
struct command_pace {
    uint32_t clear_tick; // The bucket is full again at this tick.
    uint32_t last_tick, last_tick_count;
};

// How many ticks the bucket needs to make up for a command.
uint32_t command_cost_ticks(size_t size);

// The first tick at which the bucket has room for a command of this size.
uint32_t command_pace_first_tick(const struct command_pace *pace, size_t size);

// Takes a command, and returns its tick: the first from `earliest_tick` on that the pace allows.
uint32_t command_pace_take(struct command_pace *pace, uint32_t earliest_tick, size_t size);

#endif
