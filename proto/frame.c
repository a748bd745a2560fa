// Frames, and their run-length layout.
#include "proto/frame.h"

#include <string.h>

enum {
    PRESENCE_BITS = 2,
    PRESENCE_MASK = 3,

    RUN_MAX = 32,
    RUN_NEW_INPUT = 0x20, // Shifted left by the seat.
    RUN_NEW_COMMANDS = 0x80,
};

volley_presence frame_presence(const struct frame *frame, int seat) {
    return (volley_presence)(frame->commands >> (PRESENCE_BITS * seat) & PRESENCE_MASK);
}

void frame_set_presence(struct frame *frame, int seat, volley_presence presence) {
    int shift = PRESENCE_BITS * seat;
    frame->commands = (uint8_t)((frame->commands & ~(PRESENCE_MASK << shift)) | presence << shift);
}

static bool same_input(const struct frame *a, const struct frame *b, int seat) {
    return memcmp(a->input[seat], b->input[seat], VOLLEY_INPUT_MAX) == 0;
}

bool frame_same_effect(const struct frame *a, const struct frame *b) {
    if ((a->commands ^ b->commands) & (FRAME_PAUSED | FRAME_RELOAD)) return false;
    if (a->commands & FRAME_PAUSED) return true;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        volley_presence presence = frame_presence(a, seat);
        if (presence != frame_presence(b, seat)) return false;
        if (presence == VOLLEY_SEAT_PLAYING && !same_input(a, b, seat)) return false;
    }
    return true;
}

void input_drop_presses(const volley_rules *rules, uint8_t *input) {
    for (size_t i = 0; i < VOLLEY_INPUT_MAX; i++) input[i] &= (uint8_t)~rules->press_mask[i];
}

static uint8_t run_header(const struct frame *last, const struct frame *frames, uint32_t count) {
    uint32_t length = 1;
    while (length < count && length < RUN_MAX && !memcmp(frames, frames + length, sizeof *frames))
        length++;
    uint32_t header = length - 1;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        if (!same_input(last, frames, seat)) header |= RUN_NEW_INPUT << seat;
    if (last->commands != frames->commands) header |= RUN_NEW_COMMANDS;
    return (uint8_t)header;
}

void wire_frames(struct wire *wire, size_t input_size, struct frame *frames, uint32_t count) {
    struct frame frame = {0};
    for (uint32_t at = 0; at < count;) {
        uint8_t header = 0;
        if (!wire->reading) {
            header = run_header(&frame, frames + at, count - at);
            frame = frames[at];
        }
        wire_u8(wire, &header);
        for (int seat = 0; seat < VOLLEY_SEATS; seat++)
            if (header & RUN_NEW_INPUT << seat) wire_bytes(wire, frame.input[seat], input_size);
        if (header & RUN_NEW_COMMANDS) wire_u8(wire, &frame.commands);

        uint32_t end = at + header % RUN_MAX + 1;
        for (int seat = 0; seat < VOLLEY_SEATS; seat++)
            wire_require(wire, frame_presence(&frame, seat) <= VOLLEY_SEAT_AWAY);
        if (!wire_require(wire, end <= count)) return;
        for (; at < end; at++) frames[at] = frame;
    }
}
