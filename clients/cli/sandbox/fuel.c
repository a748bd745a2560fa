// Writes the instructions that count a function's fuel.
//
// The fuel is a global. A function that has a loop works on a copy in a local, which an engine can
// keep in a register, and brings the global up to date for its callees and its caller.
#include "clients/cli/sandbox/body.h"

static uint32_t fuel_global(const struct body *body) {
    return global_index(body->rewriting, GLOBAL_FUEL);
}

static uint32_t fuel_local(const struct body *body) {
    return body->local_count + SCRATCH_FUEL;
}

static void emit_get(const struct body *body) {
    if (body->facts->has_loop)
        emit_with(body->out, OP_LOCAL_GET, fuel_local(body));
    else
        emit_with(body->out, OP_GLOBAL_GET, fuel_global(body));
}

void fuel_emit_use(const struct body *body, uint32_t amount) {
    emit_get(body);
    emit_const(body->out, WASM_I64, amount);
    emit_opcode(body->out, OP_I64_SUB);
    if (body->facts->has_loop)
        emit_with(body->out, OP_LOCAL_SET, fuel_local(body));
    else
        emit_with(body->out, OP_GLOBAL_SET, fuel_global(body));
}

void fuel_emit_check(const struct body *body) {
    emit_get(body);
    emit_const(body->out, WASM_I64, 0);
    emit_opcode(body->out, OP_I64_LT_S);
    emit_trap_if(body->out, CAUSE_FUEL);
}

void fuel_emit_load(const struct body *body) {
    if (!body->facts->has_loop) return;
    emit_with(body->out, OP_GLOBAL_GET, fuel_global(body));
    emit_with(body->out, OP_LOCAL_SET, fuel_local(body));
}

void fuel_emit_store(const struct body *body) {
    if (!body->facts->has_loop) return;
    emit_with(body->out, OP_LOCAL_GET, fuel_local(body));
    emit_with(body->out, OP_GLOBAL_SET, fuel_global(body));
}

void fuel_emit_call(const struct body *body, enum opcode opcode, uint32_t index) {
    fuel_emit_store(body);
    emit_with(body->out, opcode, index);
    fuel_emit_load(body);
}
