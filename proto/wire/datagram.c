// The one datagram that each side sends each tick.
#include "proto/wire/datagram.h"

#include "proto/wire/input_deltas.h"

#include <assert.h>
#include <string.h>

static_assert((int)DOWN_TICKS_MAX <= (int)DELTA_TICKS_MAX,
              "a datagram's ticks fit one run of deltas");

enum {
    HEADER_BYTES_MAX = 64,
    SHORT_RUNS_BYTES = 16, // Runs that are no longer than this are not worth trying to beat.
};

// The first byte. With STREAM_SEGMENT there, the bytes are no datagram.
enum {
    HAS_STREAM_ACK = 0x01,
    SEAT_AS_DELTAS = 0x08, // Shifted left by the seat.

    // From a client.
    CONFIRMED_IS_ACK = 0x02,
    OLDER_INPUTS_OMITTED = 0x04,
    ALL_UP_FLAGS = 0x0F,

    // From the server.
    HAS_JOIN_NUMBER = 0x02,
    OWN_INPUTS_OMITTED = 0x04,
    WANTS_EVERY_REPEAT = 0x20,
    ALL_DOWN_FLAGS = 0x3F,
};

uint32_t datagram_ticks_max(size_t input_size) {
    size_t fit = (VOLLEY_MESSAGE_MAX - HEADER_BYTES_MAX) / (2 + VOLLEY_SEATS * input_size);
    return fit < DOWN_TICKS_MAX ? (uint32_t)fit : DOWN_TICKS_MAX;
}

// ---- Headers ----

static void wire_up_header(struct wire *wire, uint8_t flags, struct datagram_up *datagram) {
    wire_u8(wire, &datagram->sequence);
    wire_u8(wire, &datagram->report.epoch);
    wire_count(wire, &datagram->final_ack, TICK_MAX);
    if (flags & CONFIRMED_IS_ACK)
        datagram->report.tick = datagram->final_ack;
    else
        wire_near(wire, &datagram->report.tick, datagram->final_ack, TICK_MAX);
    wire_u32(wire, &datagram->report.hash_chain);
    wire_near(wire, &datagram->first_input, datagram->final_ack, TICK_MAX);
    wire_count(wire, &datagram->input_count, UP_INPUTS_MAX);
}

static void wire_down_header(struct wire *wire, struct datagram_down *datagram) {
    wire_u8(wire, &datagram->sequence);
    wire_u8(wire, &datagram->echo);
    wire_u8(wire, &datagram->held_ms);
    wire_signed(wire, &datagram->arrival_ms);
    wire_count(wire, &datagram->first_tick, TICK_MAX);
    wire_near(wire, &datagram->inputs_ack, datagram->first_tick, TICK_MAX);
    wire_count(wire, &datagram->final_count, DOWN_TICKS_MAX);
    wire_count(wire, &datagram->ahead_count, DOWN_TICKS_MAX - datagram->final_count);
    wire_require(wire, datagram->arrival_ms > INT32_MIN && datagram->arrival_ms < INT32_MAX);
}

// ---- Inputs ----

// How one direction lays out its inputs, for the seats that `flags` has as deltas.
typedef void inputs_layout(struct wire *wire, uint8_t flags, size_t input_size,
                           struct tick_inputs *inputs, uint32_t count);

// Runs, or else seat 0 as deltas.
static void wire_inputs_up(struct wire *wire, uint8_t flags, size_t input_size,
                           struct tick_inputs *inputs, uint32_t count) {
    if (!(flags & SEAT_AS_DELTAS)) {
        wire_tick_inputs(wire, input_size, inputs, count);
        return;
    }
    if (wire->reading) memset(inputs, 0, count * sizeof *inputs);
    wire_input_deltas(wire, input_size, 0, inputs, count);
}

// Runs, in which a seat that `flags` names is all zero, and then each such seat as deltas.
static void wire_inputs_down(struct wire *wire, uint8_t flags, size_t input_size,
                             struct tick_inputs *inputs, uint32_t count) {
    struct tick_inputs rest[DOWN_TICKS_MAX];
    for (uint32_t at = 0; !wire->reading && at < count; at++) {
        rest[at] = inputs[at];
        for (int seat = 0; seat < VOLLEY_SEATS; seat++)
            if (flags & SEAT_AS_DELTAS << seat) memset(rest[at].input[seat], 0, VOLLEY_INPUT_MAX);
    }
    wire_tick_inputs(wire, input_size, wire->reading ? inputs : rest, count);
    for (int seat = 0; seat < VOLLEY_SEATS && !wire->failed; seat++)
        if (flags & SEAT_AS_DELTAS << seat)
            wire_input_deltas(wire, input_size, seat, inputs, count);
}

static size_t measure_inputs(inputs_layout *layout, uint8_t flags, size_t input_size,
                             struct tick_inputs *inputs, uint32_t count) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    layout(&wire, flags, input_size, inputs, count);
    return wire_done(&wire) ? wire.at : SIZE_MAX;
}

// Sends as deltas each seat that changes on most ticks, if that is shorter than runs.
static uint8_t choose_deltas(inputs_layout *layout, size_t input_size, struct tick_inputs *inputs,
                             uint32_t count) {
    uint8_t flags = 0;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        uint32_t changes = 0;
        for (uint32_t at = 1; at < count; at++)
            changes +=
                memcmp(inputs[at].input[seat], inputs[at - 1].input[seat], VOLLEY_INPUT_MAX) != 0;
        if (2 * changes >= count && changes * (1 + input_size) > SHORT_RUNS_BYTES)
            flags |= SEAT_AS_DELTAS << seat;
    }
    if (flags == 0) return 0;
    size_t as_runs = measure_inputs(layout, 0, input_size, inputs, count);
    return measure_inputs(layout, flags, input_size, inputs, count) < as_runs ? flags : 0;
}

// ---- Whole datagrams ----

static void wire_flags(struct wire *wire, uint8_t *flags, uint8_t all, struct stream_ack *ack) {
    if (!wire->reading && ack->newest > 0) *flags |= HAS_STREAM_ACK;
    wire_u8(wire, flags);
    wire_require(wire, *flags <= all);
    if (*flags & HAS_STREAM_ACK) wire_stream_ack(wire, ack);
}

void wire_datagram_up(struct wire *wire, size_t input_size, struct datagram_up *datagram) {
    if (wire->reading) datagram->stream_ack = (struct stream_ack){0};
    uint8_t flags = 0;
    if (!wire->reading) {
        flags = choose_deltas(wire_inputs_up, input_size, datagram->inputs, datagram->input_count);
        if (datagram->older_inputs_omitted) flags |= OLDER_INPUTS_OMITTED;
        if (datagram->report.tick == datagram->final_ack) flags |= CONFIRMED_IS_ACK;
    }
    wire_flags(wire, &flags, ALL_UP_FLAGS, &datagram->stream_ack);
    datagram->older_inputs_omitted = flags & OLDER_INPUTS_OMITTED;
    wire_up_header(wire, flags, datagram);
    wire_inputs_up(wire, flags, input_size, datagram->inputs, datagram->input_count);
}

void wire_datagram_down(struct wire *wire, size_t input_size, struct datagram_down *datagram) {
    if (wire->reading) {
        datagram->stream_ack = (struct stream_ack){0};
        datagram->hash_chain = datagram->join_number = 0;
    }
    uint8_t flags = 0;
    if (!wire->reading) {
        flags = choose_deltas(wire_inputs_down, input_size, datagram->inputs,
                              datagram->final_count + datagram->ahead_count);
        if (datagram->join_number > 0) flags |= HAS_JOIN_NUMBER;
        if (datagram->own_inputs_omitted) flags |= OWN_INPUTS_OMITTED;
        if (datagram->wants_every_repeat) flags |= WANTS_EVERY_REPEAT;
    }
    wire_flags(wire, &flags, ALL_DOWN_FLAGS, &datagram->stream_ack);
    datagram->own_inputs_omitted = flags & OWN_INPUTS_OMITTED;
    datagram->wants_every_repeat = flags & WANTS_EVERY_REPEAT;
    wire_down_header(wire, datagram);
    if (datagram->final_count > 0) wire_u32(wire, &datagram->hash_chain);
    if (flags & HAS_JOIN_NUMBER) wire_count(wire, &datagram->join_number, UINT32_MAX);
    wire_inputs_down(wire, flags, input_size, datagram->inputs,
                     datagram->final_count + datagram->ahead_count);
}
