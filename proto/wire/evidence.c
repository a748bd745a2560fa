// What a client knows about its own desync.
#include "proto/wire/evidence.h"

void wire_evidence(struct wire *wire, struct input_shape shape, struct evidence *evidence) {
    wire_count(wire, &evidence->first_tick, TICK_MAX);
    wire_bool(wire, &evidence->has_rerun);
    wire_u64(wire, &evidence->rerun_hash);
    wire_count(wire, &evidence->trace_tick, TICK_MAX);
    wire_count(wire, &evidence->trace_count, EVIDENCE_TICKS_MAX);
    wire_tick_inputs(wire, shape, evidence->inputs, evidence->trace_count);
    for (uint32_t i = 0; i < evidence->trace_count; i++) wire_u64(wire, &evidence->hashes[i]);
    wire_bytes(wire, evidence->rollback_ticks, evidence->trace_count);
    wire_count(wire, &evidence->state_tick, TICK_MAX);
    wire_span(wire, &evidence->state, &evidence->state_size, EVIDENCE_STATE_MAX);
}
