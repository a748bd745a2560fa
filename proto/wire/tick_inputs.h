// What one tick of a match runs on: each seat's input and presence, and the match's own flags.
#ifndef PROTO_WIRE_TICK_INPUTS_H
#define PROTO_WIRE_TICK_INPUTS_H

#include "proto/wire/seat_set.h"
#include "proto/wire/wire.h"

// A match ends at this tick, after 414 days, so no tick number ever wraps.
#define TICK_MAX 0x7fff0000U

// Between ticks and time, on a clock that starts at tick 0. A time gives the last tick begun.
static inline int64_t tick_to_us(int64_t tick) {
    return (tick * 1000000 + (tick > 0 ? VOLLEY_TICK_HZ - 1 : 0)) / VOLLEY_TICK_HZ;
}

static inline int64_t us_to_tick(int64_t us) {
    return (us * VOLLEY_TICK_HZ - (us < 0 ? 999999 : 0)) / 1000000;
}

static inline uint32_t earlier_tick(uint32_t first, uint32_t second) {
    return first < second ? first : second;
}

static inline uint32_t later_tick(uint32_t first, uint32_t second) {
    return first > second ? first : second;
}

// These bits are stored. The low byte is for seats 0 and 1, and the high byte for seats 2 and 3.
// Each has its seats' presence in its low four bits, and in its high two whether their inputs came
// too late and were replaced.
enum {
    TICK_PAUSED = 0x10, // The game takes no step.
    TICK_RELOAD = 0x20, // The pack's next revision is loaded first.
    TICK_REPLACED_INPUTS = 0xC0C0,
};

// The seats that the match lacks, and bytes past the rules' `input_size`, are zero.
struct tick_inputs {
    uint8_t input[VOLLEY_SEATS_MAX][VOLLEY_INPUT_MAX];
    uint16_t flags;
};

// How much of that a match uses.
struct input_shape {
    uint32_t seats, input_size;
};

// A wider input is sent and stored as the bytes that have changed, and a mask of them.
enum { NARROW_INPUT_BYTES = 8 };
typedef uint32_t byte_mask; // Bit n stands for an input's byte n.

static inline volley_presence inputs_presence(const struct tick_inputs *inputs, int seat) {
    return (volley_presence)(inputs->flags >> (8 * (seat / 2) + 2 * (seat % 2)) & 3);
}

void inputs_set_presence(struct tick_inputs *inputs, int seat, volley_presence presence);
bool inputs_have_player(const struct tick_inputs *inputs);

static inline uint16_t replaced_input_flag(int seat) {
    return (uint16_t)(0x40 << (8 * (seat / 2) + seat % 2));
}

// True if either would take a game to the same state.
bool inputs_same_effect(const struct tick_inputs *a, const struct tick_inputs *b);

// Leaves only the held buttons of an input.
void input_drop_presses(const volley_rules *rules, uint8_t *input);
bool input_has_presses(const volley_rules *rules, const uint8_t *input);

byte_mask input_whole_mask(size_t input_size);
byte_mask input_differences(const uint8_t *first, const uint8_t *second, size_t input_size);

// Gives an input those bytes of `base` that are not in `changed`.
void input_fill_unchanged(uint8_t *input, const uint8_t *base, byte_mask changed,
                          size_t input_size);

// A tick's inputs in no more bytes than its match uses, for keeping many in memory.
static inline size_t inputs_packed_size(struct input_shape shape) {
    return sizeof(uint16_t) + (size_t)shape.seats * shape.input_size;
}

void inputs_pack(struct input_shape shape, const struct tick_inputs *inputs, uint8_t *bytes);
void inputs_unpack(struct input_shape shape, const uint8_t *bytes, struct tick_inputs *inputs);

// `count` ticks, as runs: each a byte that holds its length and which parts differ from the tick
// before it (all zero before the first), then those parts.
void wire_tick_inputs(struct wire *wire, struct input_shape shape, struct tick_inputs *inputs,
                      uint32_t count);

// The most that one tick takes there, if only `changing_seats` have inputs.
size_t tick_inputs_bytes_max(uint32_t changing_seats, size_t input_size);

#endif
