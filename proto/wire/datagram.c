// The one datagram that each side sends each tick.
#include "proto/wire/datagram.h"

enum { HEADER_BYTES_MAX = 32 };

uint32_t datagram_ticks_max(size_t input_size) {
    size_t fit = (VOLLEY_MESSAGE_MAX - HEADER_BYTES_MAX) / (2 + VOLLEY_SEATS * input_size);
    return fit < DOWN_TICKS_MAX ? (uint32_t)fit : DOWN_TICKS_MAX;
}

void wire_datagram_up(struct wire *wire, size_t input_size, struct datagram_up *d) {
    wire_u8(wire, &d->sequence);
    wire_u8(wire, &d->report.epoch);
    wire_count(wire, &d->final_ack, TICK_MAX);
    wire_near(wire, &d->report.tick, d->final_ack, TICK_MAX);
    wire_u32(wire, &d->report.hash_chain);
    wire_near(wire, &d->first_input, d->final_ack, TICK_MAX);
    wire_count(wire, &d->input_count, UP_INPUTS_MAX);
    wire_tick_inputs(wire, input_size, d->inputs, d->input_count);
}

void wire_datagram_down(struct wire *wire, size_t input_size, struct datagram_down *d) {
    wire_u8(wire, &d->sequence);
    wire_u8(wire, &d->echo);
    wire_u8(wire, &d->held_ms);
    wire_signed(wire, &d->arrival_ms);
    wire_count(wire, &d->first_tick, TICK_MAX);
    wire_near(wire, &d->inputs_ack, d->first_tick, TICK_MAX);
    wire_count(wire, &d->final_count, DOWN_TICKS_MAX);
    wire_count(wire, &d->ahead_count, DOWN_TICKS_MAX - d->final_count);
    wire_tick_inputs(wire, input_size, d->inputs, d->final_count + d->ahead_count);
    wire_require(wire, d->arrival_ms > INT32_MIN && d->arrival_ms < INT32_MAX);
}
