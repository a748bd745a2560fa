// A tick's inputs and commands, and their run-length layout.
#include "proto/wire/tick_inputs.h"

#include <string.h>

enum {
    PRESENCE_BITS = 2,
    PRESENCE_MASK = 3,

    RUN_MAX = 32,
    RUN_NEW_INPUT = 0x20, // Shifted left by the seat.
    RUN_NEW_COMMANDS = 0x80,
};

volley_presence inputs_presence(const struct tick_inputs *inputs, int seat) {
    return (volley_presence)(inputs->commands >> (PRESENCE_BITS * seat) & PRESENCE_MASK);
}

void inputs_set_presence(struct tick_inputs *inputs, int seat, volley_presence presence) {
    int shift = PRESENCE_BITS * seat;
    inputs->commands =
        (uint8_t)((inputs->commands & ~(PRESENCE_MASK << shift)) | presence << shift);
}

static bool same_input(const struct tick_inputs *a, const struct tick_inputs *b, int seat) {
    return memcmp(a->input[seat], b->input[seat], VOLLEY_INPUT_MAX) == 0;
}

bool inputs_same_effect(const struct tick_inputs *a, const struct tick_inputs *b) {
    if ((a->commands ^ b->commands) & (COMMAND_PAUSED | COMMAND_RELOAD)) return false;
    if (a->commands & COMMAND_PAUSED) return true;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        volley_presence presence = inputs_presence(a, seat);
        if (presence != inputs_presence(b, seat)) return false;
        if (presence == VOLLEY_SEAT_PLAYING && !same_input(a, b, seat)) return false;
    }
    return true;
}

void input_drop_presses(const volley_rules *rules, uint8_t *input) {
    for (size_t i = 0; i < VOLLEY_INPUT_MAX; i++) input[i] &= (uint8_t)~rules->press_mask[i];
}

static uint8_t run_header(const struct tick_inputs *last, const struct tick_inputs *inputs,
                          uint32_t count) {
    uint32_t length = 1;
    while (length < count && length < RUN_MAX && !memcmp(inputs, inputs + length, sizeof *inputs))
        length++;
    uint32_t header = length - 1;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        if (!same_input(last, inputs, seat)) header |= RUN_NEW_INPUT << seat;
    if (last->commands != inputs->commands) header |= RUN_NEW_COMMANDS;
    return (uint8_t)header;
}

void wire_tick_inputs(struct wire *wire, size_t input_size, struct tick_inputs *inputs,
                      uint32_t count) {
    struct tick_inputs run = {0};
    for (uint32_t at = 0; at < count;) {
        uint8_t header = 0;
        if (!wire->reading) {
            header = run_header(&run, inputs + at, count - at);
            run = inputs[at];
        }
        wire_u8(wire, &header);
        for (int seat = 0; seat < VOLLEY_SEATS; seat++)
            if (header & RUN_NEW_INPUT << seat) wire_bytes(wire, run.input[seat], input_size);
        if (header & RUN_NEW_COMMANDS) wire_u8(wire, &run.commands);

        uint32_t end = at + header % RUN_MAX + 1;
        for (int seat = 0; seat < VOLLEY_SEATS; seat++)
            wire_require(wire, inputs_presence(&run, seat) <= VOLLEY_SEAT_AWAY);
        if (!wire_require(wire, end <= count)) return;
        for (; at < end; at++) inputs[at] = run;
    }
}
