// What a client knows about its own desync. On the server all of it is untrusted.
#ifndef PROTO_WIRE_EVIDENCE_H
#define PROTO_WIRE_EVIDENCE_H

#include "proto/wire/tick_inputs.h"

enum {
    EVIDENCE_TICKS_MAX = 256,
    EVIDENCE_STATE_MAX = 4 << 20, // A larger state is left out.
    EVIDENCE_BYTES_MAX = EVIDENCE_STATE_MAX + (64 << 10),
};

struct evidence {
    uint32_t first_tick; // The first whose hash differs from the server's.

    // The client ran `first_tick` once more from the state before it. If that gave another hash
    // than the first time, its state was changed from outside the simulation.
    bool has_rerun;
    uint64_t rerun_hash;

    // The ticks around it, as the client confirmed them; entry i is tick `trace_tick + i`.
    uint32_t trace_tick, trace_count;
    struct tick_inputs inputs[EVIDENCE_TICKS_MAX];
    uint64_t hashes[EVIDENCE_TICKS_MAX];
    uint8_t rollback_ticks[EVIDENCE_TICKS_MAX]; // Of the rollback made when that tick was newest.

    // The client's state at `state_tick`: `first_tick` if it still had that, else the oldest that
    // it had.
    uint32_t state_tick;
    const uint8_t *state; // NULL if there is none.
    size_t state_size;
};

void wire_evidence(struct wire *wire, struct input_shape shape, struct evidence *evidence);

#endif
