// One seat's inputs over some ticks, as differences: short for analog sticks, which never hold
// still.
#ifndef PROTO_WIRE_INPUT_DELTAS_H
#define PROTO_WIRE_INPUT_DELTAS_H

#include "proto/wire/tick_inputs.h"

enum { DELTA_TICKS_MAX = 192 };

// Writes or reads `inputs[0 .. count).input[seat]`.
void wire_input_deltas(struct wire *wire, size_t input_size, int seat, struct tick_inputs *inputs,
                       uint32_t count);

#endif
