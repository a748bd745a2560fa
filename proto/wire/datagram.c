// The datagram that each side sends each tick.
#include "proto/wire/datagram.h"

#include "proto/wire/input_deltas.h"

#include <assert.h>
#include <string.h>

static_assert((int)DOWN_TICKS_MAX <= (int)DELTA_TICKS_MAX,
              "a datagram's ticks fit one run of deltas");

enum {
    HEADER_BYTES_MAX = 72,
    LISTED_COMMAND_BYTES_MAX = 10 + SHORT_COMMAND_BYTES,
    SHORT_RUNS_BYTES = 16, // Runs that are no longer than this are not worth trying to beat.
};

// The first byte. With STREAM_SEGMENT there, the bytes are no datagram.
enum {
    HAS_STREAM_ACK = 0x01,
    HAS_DELTAS = 0x08,

    // From a client.
    CONFIRMED_IS_ACK = 0x02,
    OLDER_INPUTS_OMITTED = 0x04,
    ALL_UP_FLAGS = 0x0F,

    // From the server.
    HAS_JOIN_NUMBER = 0x02,
    OWN_INPUTS_OMITTED = 0x04,
    HAS_COMMANDS = 0x10,
    WANTS_EVERY_REPEAT = 0x20,
    ALL_DOWN_FLAGS = 0x3F,
};

static uint32_t count_bytes(byte_mask mask) {
    uint32_t count = 0;
    for (; mask; mask &= mask - 1) count++;
    return count;
}

uint32_t datagram_ticks_max(uint32_t seats, byte_mask changed_bytes, uint32_t command_count) {
    const size_t room =
        VOLLEY_MESSAGE_MAX - HEADER_BYTES_MAX - (size_t)command_count * LISTED_COMMAND_BYTES_MAX;
    const size_t fit = room / tick_inputs_bytes_max(seats, count_bytes(changed_bytes));
    assert(command_count <= DOWN_COMMANDS_MAX && fit > 0);
    return fit < DOWN_TICKS_MAX ? (uint32_t)fit : DOWN_TICKS_MAX;
}

uint32_t datagram_down_tick_count(const struct datagram_down *datagram) {
    uint32_t ahead = 0;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
        ahead = later_tick(ahead, datagram->ahead_counts[seat]);
    return datagram->final_count + ahead;
}

// ---- Headers ----

static void wire_flags(struct wire *wire, uint8_t *flags, uint8_t all, struct stream_ack *ack) {
    if (wire->reading) *ack = (struct stream_ack){0};
    if (ack->newest > 0) *flags |= HAS_STREAM_ACK;
    wire_u8(wire, flags);
    wire_require(wire, *flags <= all);
    if (*flags & HAS_STREAM_ACK) wire_stream_ack(wire, ack);
}

static void wire_up_header(struct wire *wire, uint8_t flags, struct datagram_up *datagram) {
    datagram->older_inputs_omitted = flags & OLDER_INPUTS_OMITTED;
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

static void wire_down_header(struct wire *wire, uint8_t flags, struct datagram_shape shape,
                             struct datagram_down *datagram) {
    if (wire->reading) {
        memset(datagram->ahead_counts, 0, sizeof datagram->ahead_counts);
        datagram->hash_chain = datagram->join_number = datagram->command_count = 0;
    }
    datagram->own_inputs_omitted = flags & OWN_INPUTS_OMITTED;
    datagram->wants_every_repeat = flags & WANTS_EVERY_REPEAT;
    wire_u8(wire, &datagram->sequence);
    wire_u8(wire, &datagram->echo);
    wire_u8(wire, &datagram->held_ms);
    wire_signed(wire, &datagram->arrival_ms);
    wire_require(wire, datagram->arrival_ms > INT32_MIN && datagram->arrival_ms < INT32_MAX);
    wire_count(wire, &datagram->first_tick, TICK_MAX);
    wire_near(wire, &datagram->inputs_ack, datagram->first_tick, TICK_MAX);
    wire_count(wire, &datagram->final_count, DOWN_TICKS_MAX);
    const seat_set others =
        shape.own_seats ? seats_below(shape.inputs.seats) & ~shape.own_seats : 0;
    SEATS_EACH(others, seat) {
        wire_count(wire, &datagram->ahead_counts[seat], DOWN_TICKS_MAX - datagram->final_count);
    }
    if (datagram->final_count > 0) wire_u32(wire, &datagram->hash_chain);
    if (flags & HAS_JOIN_NUMBER) wire_count(wire, &datagram->join_number, UINT32_MAX);
    if (flags & HAS_COMMANDS) wire_count(wire, &datagram->command_count, DOWN_COMMANDS_MAX);
    for (uint32_t i = 0; i < datagram->command_count; i++)
        wire_listed_command(wire, datagram->first_tick, &datagram->commands[i]);
}

// ---- Inputs ----

// A datagram's inputs as they are laid out: with the changed bytes of each input side by side.
struct input_block {
    struct input_shape shape;
    struct tick_inputs *inputs;
    uint32_t count;
    seat_set as_deltas;
};

// For a writer. `room` takes the copy that a wide input needs.
static struct input_block gather_changed_bytes(struct input_block whole, byte_mask changed,
                                               struct tick_inputs *room) {
    if (whole.shape.input_size <= NARROW_INPUT_BYTES) return whole;
    for (uint32_t at = 0; at < whole.count; at++) {
        room[at] = (struct tick_inputs){.flags = whole.inputs[at].flags};
        for (uint32_t seat = 0; seat < whole.shape.seats; seat++)
            for (uint32_t from = 0, to = 0; from < whole.shape.input_size; from++)
                if (changed >> from & 1)
                    room[at].input[seat][to++] = whole.inputs[at].input[seat][from];
    }
    return (struct input_block){{whole.shape.seats, count_bytes(changed)}, room, whole.count};
}

// For a reader, in place.
static void scatter_changed_bytes(const struct input_block *block, byte_mask changed) {
    for (uint32_t at = 0; at < block->count; at++)
        for (uint32_t seat = 0; seat < block->shape.seats; seat++) {
            uint8_t *input = block->inputs[at].input[seat];
            for (uint32_t from = block->shape.input_size, to = VOLLEY_INPUT_MAX; to-- > 0;)
                input[to] = changed >> to & 1 ? input[--from] : 0;
        }
}

// Runs, in which the seats that go as deltas are all zero, and then each such seat. A client's
// deltas are of all its seats, and need no runs before them.
static void wire_block(struct wire *wire, const struct input_block *block, bool has_runs) {
    struct tick_inputs rest[DOWN_TICKS_MAX];
    const bool needs_copy = block->as_deltas && has_runs && !wire->reading;
    for (uint32_t at = 0; needs_copy && at < block->count; at++) {
        rest[at] = block->inputs[at];
        SEATS_EACH(block->as_deltas, seat) memset(rest[at].input[seat], 0, VOLLEY_INPUT_MAX);
    }
    if (has_runs)
        wire_tick_inputs(wire, block->shape, needs_copy ? rest : block->inputs, block->count);
    else if (wire->reading)
        memset(block->inputs, 0, block->count * sizeof *block->inputs);
    SEATS_EACH(block->as_deltas, seat) {
        if (!wire->failed)
            wire_input_deltas(wire, block->shape.input_size, seat, block->inputs, block->count);
    }
}

static size_t measure_block(const struct input_block *block, bool has_runs) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_block(&wire, block, has_runs);
    return wire_done(&wire) ? wire.at : SIZE_MAX;
}

// Those that change on most ticks, and for which deltas may therefore be shorter than runs.
static seat_set find_changing_seats(const struct input_block *block) {
    seat_set changing = 0;
    if (block->count * (1 + block->shape.input_size) <= SHORT_RUNS_BYTES) return 0;
    for (int seat = 0; seat < (int)block->shape.seats; seat++) {
        uint32_t changes = 0;
        for (uint32_t at = 1; at < block->count; at++)
            changes += memcmp(block->inputs[at].input[seat], block->inputs[at - 1].input[seat],
                              VOLLEY_INPUT_MAX) != 0;
        if (2 * changes >= block->count &&
            changes * (1 + block->shape.input_size) > SHORT_RUNS_BYTES)
            changing |= seat_bit(seat);
    }
    return changing;
}

// Has these seats go as deltas, if that is shorter.
static void try_deltas(struct input_block *block, seat_set seats, bool has_runs) {
    if (seats == 0) return;
    const size_t as_runs = measure_block(block, true);
    block->as_deltas = seats;
    if (measure_block(block, has_runs) >= as_runs) block->as_deltas = 0;
}

static void wire_inputs(struct wire *wire, struct input_shape whole, byte_mask *changed,
                        struct input_block *block, bool has_runs) {
    const bool is_wide = whole.input_size > NARROW_INPUT_BYTES;
    if (is_wide)
        wire_count(wire, changed, input_whole_mask(whole.input_size));
    else
        *changed = input_whole_mask(whole.input_size);
    if (is_wide) block->shape.input_size = count_bytes(*changed);
    wire_block(wire, block, has_runs);
    if (is_wide && wire->reading && !wire->failed) scatter_changed_bytes(block, *changed);
}

// ---- Whole datagrams ----

void wire_datagram_up(struct wire *wire, struct datagram_shape shape,
                      struct datagram_up *datagram) {
    struct tick_inputs room[UP_INPUTS_MAX];
    struct input_block block = {shape.inputs, datagram->inputs};
    uint8_t flags = 0;
    if (!wire->reading) {
        block.count = datagram->input_count;
        block = gather_changed_bytes(block, datagram->changed_bytes, room);
        try_deltas(&block, find_changing_seats(&block) ? shape.own_seats : 0, false);
        if (block.as_deltas) flags |= HAS_DELTAS;
        if (datagram->older_inputs_omitted) flags |= OLDER_INPUTS_OMITTED;
        if (datagram->report.tick == datagram->final_ack) flags |= CONFIRMED_IS_ACK;
    }
    wire_flags(wire, &flags, ALL_UP_FLAGS, &datagram->stream_ack);
    wire_up_header(wire, flags, datagram);
    block.count = datagram->input_count;
    block.as_deltas = flags & HAS_DELTAS ? shape.own_seats : 0;
    wire_inputs(wire, shape.inputs, &datagram->changed_bytes, &block, !(flags & HAS_DELTAS));
}

void wire_datagram_down(struct wire *wire, struct datagram_shape shape,
                        struct datagram_down *datagram) {
    struct tick_inputs room[DOWN_TICKS_MAX];
    struct input_block block = {shape.inputs, datagram->inputs};
    uint8_t flags = 0;
    if (!wire->reading) {
        block.count = datagram_down_tick_count(datagram);
        block = gather_changed_bytes(block, datagram->changed_bytes, room);
        try_deltas(&block, find_changing_seats(&block), true);
        if (block.as_deltas) flags |= HAS_DELTAS;
        if (datagram->join_number > 0) flags |= HAS_JOIN_NUMBER;
        if (datagram->own_inputs_omitted) flags |= OWN_INPUTS_OMITTED;
        if (datagram->command_count > 0) flags |= HAS_COMMANDS;
        if (datagram->wants_every_repeat) flags |= WANTS_EVERY_REPEAT;
    }
    wire_flags(wire, &flags, ALL_DOWN_FLAGS, &datagram->stream_ack);
    wire_down_header(wire, flags, shape, datagram);
    if (flags & HAS_DELTAS) wire_u8(wire, &block.as_deltas);
    if (!wire_require(wire, block.as_deltas <= seats_below(shape.inputs.seats))) return;
    block.count = datagram_down_tick_count(datagram);
    wire_inputs(wire, shape.inputs, &datagram->changed_bytes, &block, true);
}
