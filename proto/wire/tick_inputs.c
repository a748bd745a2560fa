// A tick's inputs and flags, and their run-length layout.
#include "proto/wire/tick_inputs.h"

#include <string.h>

enum { RUN_NEW_FLAGS = 0x80, MASK_BYTES_MAX = 5 };

void inputs_set_presence(struct tick_inputs *inputs, int seat, volley_presence presence) {
    const int shift = 8 * (seat / 2) + 2 * (seat % 2);
    inputs->flags = (uint16_t)((inputs->flags & ~(3 << shift)) | presence << shift);
}

bool inputs_have_player(const struct tick_inputs *inputs) {
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
        if (inputs_presence(inputs, seat) == VOLLEY_SEAT_PLAYING) return true;
    return false;
}

static bool same_input(const struct tick_inputs *a, const struct tick_inputs *b, uint32_t seat) {
    return memcmp(a->input[seat], b->input[seat], VOLLEY_INPUT_MAX) == 0;
}

bool inputs_same_effect(const struct tick_inputs *a, const struct tick_inputs *b) {
    if ((a->flags ^ b->flags) & (TICK_PAUSED | TICK_RELOAD)) return false;
    if (a->flags & TICK_PAUSED) return true;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        volley_presence presence = inputs_presence(a, seat);
        if (presence != inputs_presence(b, seat)) return false;
        if (presence == VOLLEY_SEAT_PLAYING && !same_input(a, b, (uint32_t)seat)) return false;
    }
    return true;
}

// ---- One input ----

void input_drop_presses(const volley_rules *rules, uint8_t *input) {
    for (size_t i = 0; i < rules->input_size; i++) input[i] &= (uint8_t)~rules->press_mask[i];
}

bool input_has_presses(const volley_rules *rules, const uint8_t *input) {
    for (size_t i = 0; i < rules->input_size; i++)
        if (input[i] & rules->press_mask[i]) return true;
    return false;
}

byte_mask input_whole_mask(size_t input_size) {
    return (byte_mask)((UINT64_C(1) << input_size) - 1);
}

byte_mask input_differences(const uint8_t *first, const uint8_t *second, size_t input_size) {
    byte_mask mask = 0;
    for (size_t i = 0; i < input_size; i++) mask |= (byte_mask)(first[i] != second[i]) << i;
    return mask;
}

void input_fill_unchanged(uint8_t *input, const uint8_t *base, byte_mask changed,
                          size_t input_size) {
    for (size_t i = 0; i < input_size; i++)
        if (!(changed >> i & 1)) input[i] = base[i];
}

// ---- In memory ----

// Most inputs have a byte or two, for which a loop is quicker than a call of `memcpy`.
void inputs_pack(struct input_shape shape, const struct tick_inputs *inputs, uint8_t *bytes) {
    memcpy(bytes, &inputs->flags, sizeof inputs->flags);
    bytes += sizeof inputs->flags;
    for (uint32_t i = 0; i < shape.input_size; i++)
        for (uint32_t seat = 0; seat < shape.seats; seat++) *bytes++ = inputs->input[seat][i];
}

void inputs_unpack(struct input_shape shape, const uint8_t *bytes, struct tick_inputs *inputs) {
    static const struct tick_inputs NONE;
    *inputs = NONE;
    memcpy(&inputs->flags, bytes, sizeof inputs->flags);
    bytes += sizeof inputs->flags;
    for (uint32_t i = 0; i < shape.input_size; i++)
        for (uint32_t seat = 0; seat < shape.seats; seat++) inputs->input[seat][i] = *bytes++;
}

// ---- Runs ----

// A run's first byte has a bit for each seat, and at least two. The bits below them hold its
// length.
static uint32_t longest_run(struct input_shape shape) {
    return RUN_NEW_FLAGS >> (shape.seats > 2 ? shape.seats : 2);
}

static uint32_t find_changes(struct input_shape shape, const struct tick_inputs *last,
                             const struct tick_inputs *next) {
    uint32_t changes = last->flags != next->flags ? RUN_NEW_FLAGS : 0;
    for (uint32_t seat = 0; seat < shape.seats; seat++)
        if (!same_input(last, next, seat)) changes |= longest_run(shape) << seat;
    return changes;
}

static uint8_t run_header(struct input_shape shape, const struct tick_inputs *last,
                          const struct tick_inputs *inputs, uint32_t count) {
    uint32_t length = 1;
    while (length < count && length < longest_run(shape) &&
           !find_changes(shape, inputs, inputs + length))
        length++;
    return (uint8_t)((length - 1) | find_changes(shape, last, inputs));
}

// `input` holds the last run's. A writer makes it `next`.
static void wire_new_input(struct wire *wire, size_t input_size, uint8_t *input,
                           const uint8_t *next) {
    byte_mask changed = input_whole_mask(input_size);
    if (input_size > NARROW_INPUT_BYTES) {
        if (!wire->reading) changed = input_differences(input, next, input_size);
        wire_count(wire, &changed, input_whole_mask(input_size));
    }
    if (!wire->reading) memcpy(input, next, VOLLEY_INPUT_MAX);
    if (changed == input_whole_mask(input_size)) {
        wire_bytes(wire, input, input_size);
        return;
    }
    for (size_t i = 0; i < input_size; i++)
        if (changed >> i & 1) wire_u8(wire, &input[i]);
}

static void wire_flags(struct wire *wire, uint32_t seats, struct tick_inputs *inputs) {
    uint8_t bytes[] = {(uint8_t)inputs->flags, (uint8_t)(inputs->flags >> 8)};
    wire_bytes(wire, bytes, seats > 2 ? 2 : 1);
    inputs->flags = (uint16_t)(bytes[0] | bytes[1] << 8);
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        const volley_presence most = (uint32_t)seat < seats ? VOLLEY_SEAT_AWAY : VOLLEY_SEAT_EMPTY;
        wire_require(wire, inputs_presence(inputs, seat) <= most);
    }
}

void wire_tick_inputs(struct wire *wire, struct input_shape shape, struct tick_inputs *inputs,
                      uint32_t count) {
    static const struct tick_inputs NONE;
    struct tick_inputs run = NONE;
    for (uint32_t at = 0; at < count;) {
        uint8_t header = wire->reading ? 0 : run_header(shape, &run, inputs + at, count - at);
        wire_u8(wire, &header);
        for (uint32_t seat = 0; seat < shape.seats; seat++)
            if (header & longest_run(shape) << seat)
                wire_new_input(wire, shape.input_size, run.input[seat], inputs[at].input[seat]);
        if (!wire->reading) run.flags = inputs[at].flags;
        if (header & RUN_NEW_FLAGS) wire_flags(wire, shape.seats, &run);

        const uint32_t end = at + header % longest_run(shape) + 1;
        if (!wire_require(wire, end <= count)) return;
        for (; wire->reading && at < end; at++) inputs[at] = run;
        at = end;
    }
}

size_t tick_inputs_bytes_max(uint32_t changing_seats, size_t input_size) {
    const size_t mask_bytes = input_size > NARROW_INPUT_BYTES ? MASK_BYTES_MAX : 0;
    return 1 + sizeof(uint16_t) + changing_seats * (mask_bytes + input_size);
}
