// What one tick of a match runs on: both seats' inputs, and the match's commands.
#ifndef PROTO_WIRE_TICK_INPUTS_H
#define PROTO_WIRE_TICK_INPUTS_H

#include "proto/wire/wire.h"
#include "volley/rules.h"

// A match ends at this tick, after 414 days, so no tick number ever wraps.
#define TICK_MAX 0x7fff0000U

// Between ticks and time, on a clock that starts at tick 0. A time gives the last tick begun.
static inline int64_t tick_to_us(int64_t tick) {
    return (tick * 1000000 + (tick > 0 ? VOLLEY_TICK_HZ - 1 : 0)) / VOLLEY_TICK_HZ;
}

static inline int64_t us_to_tick(int64_t us) {
    return (us * VOLLEY_TICK_HZ - (us < 0 ? 999999 : 0)) / 1000000;
}

// The low four bits of `commands` are the presence of each seat.
enum {
    COMMAND_PAUSED = 0x10, // The game takes no step.
    COMMAND_RELOAD = 0x20, // The pack's next revision is loaded first.
    COMMAND_REPLACED_INPUT =
        0x40, // Shifted left by the seat: its input came too late, and was replaced.
};

// Input bytes past the rules' `input_size` are zero.
struct tick_inputs {
    uint8_t input[VOLLEY_SEATS][VOLLEY_INPUT_MAX];
    uint8_t commands;
};

volley_presence inputs_presence(const struct tick_inputs *inputs, int seat);
void inputs_set_presence(struct tick_inputs *inputs, int seat, volley_presence presence);

// True if either would take a game to the same state.
bool inputs_same_effect(const struct tick_inputs *a, const struct tick_inputs *b);

// Leaves only the held buttons of an input.
void input_drop_presses(const volley_rules *rules, uint8_t *input);

// `count` ticks, as runs: each a byte that holds its length and which parts differ from the tick
// before it (all zero before the first), then those parts.
void wire_tick_inputs(struct wire *wire, size_t input_size, struct tick_inputs *inputs,
                      uint32_t count);

#endif
