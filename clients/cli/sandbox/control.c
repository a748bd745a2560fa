// Rewrites blocks, branches and calls, which is where fuel is charged and a `longjmp` passes.
#include "clients/cli/sandbox/body.h"

struct label {
    uint32_t opcode;
    uint32_t first_branch_position; // Of the first instruction from which its end can be jumped to.
    uint32_t uncharged_at_start, uncharged_at_end;
    uint32_t height; // Of the operand stack at its start.
    bool has_result;
};

static uint32_t label_count(const struct body *body) {
    return (uint32_t)(body->labels.size / sizeof(struct label));
}

static struct label *label_at(const struct body *body, uint32_t depth) {
    return (struct label *)(void *)body->labels.bytes + label_count(body) - 1 - depth;
}

void body_open_label(struct body *body, uint32_t opcode, bool has_result) {
    const struct label label = {opcode,
                                opcode == OP_IF ? body->position : UINT32_MAX,
                                body->uncharged_fuel,
                                0,
                                body->operands.height,
                                has_result};
    wire_require(&body->in, buffer_append(&body->labels, &label, sizeof label));
}

static void charge_fuel_if_large(struct body *body) {
    if (body->uncharged_fuel < UNCHARGED_FUEL_MAX) return;
    fuel_emit_use(body, body->uncharged_fuel);
    body->uncharged_fuel = 0;
}

static void branch_to(struct body *body, uint32_t depth) {
    if (!wire_require(&body->in, depth < label_count(body))) return;
    struct label *label = label_at(body, depth);
    if (label->opcode == OP_LOOP) return;
    if (label->first_branch_position > body->position)
        label->first_branch_position = body->position;
    if (label->uncharged_at_end < body->uncharged_fuel)
        label->uncharged_at_end = body->uncharged_fuel;
}

static void close_label(struct body *body, uint32_t opcode) {
    struct label *label = label_at(body, 0);
    if (label->uncharged_at_end < body->uncharged_fuel)
        label->uncharged_at_end = body->uncharged_fuel;
    operands_merge(&body->operands, label->first_branch_position);
    body->operands.height = label->height;
    operands_apply(&body->operands, 0, opcode == OP_END && label->has_result);
    body->uncharged_fuel = opcode == OP_ELSE ? label->uncharged_at_start : label->uncharged_at_end;
    if (opcode == OP_END) body->labels.size -= sizeof *label;
}

// The body is wrapped in a block, so a return is a branch to that, and passes the epilogue.
void rewrite_control(struct body *body, const struct instruction *instruction) {
    uint32_t opcode = instruction->opcode;
    if (opcode != OP_BLOCK) charge_fuel_if_large(body);
    if (opcode == OP_UNREACHABLE) emit_set_cause(body->out, CAUSE_ABORT);
    if (opcode == OP_RETURN)
        emit_with(body->out, OP_BR, label_count(body) - 1);
    else
        emit_bytes(body->out, instruction->bytes);

    if (opcode == OP_IF || opcode == OP_BR_IF) operands_pop(&body->operands);
    body->operands.depth = 0;
    if (opcode == OP_BLOCK || opcode == OP_LOOP || opcode == OP_IF)
        body_open_label(body, opcode, instruction->bytes.bytes[1] != WASM_VOID);
    if (opcode == OP_ELSE || opcode == OP_END) close_label(body, opcode);
    if (opcode == OP_BR || opcode == OP_BR_IF) branch_to(body, instruction->index);
    struct wire labels = wire_reader(instruction->labels.bytes, instruction->labels.size);
    while (wire_has_more(&labels)) branch_to(body, wasm_read_count(&labels, UINT32_MAX));

    bool falls_through =
        opcode != OP_BR && opcode != OP_BR_TABLE && opcode != OP_RETURN && opcode != OP_UNREACHABLE;
    if (!falls_through || opcode == OP_LOOP) body->uncharged_fuel = 0;
    if (opcode != OP_LOOP) return;
    operands_merge(&body->operands, 0); // A later turn may have changed any local.
    fuel_emit_use(body, LOOP_FUEL);
    fuel_emit_check(body);
}

bool call_may_unwind(const struct rewriting *rewriting, const struct instruction *instruction) {
    if (instruction->opcode == OP_CALL) return rewriting->facts[instruction->index].may_unwind;
    return instruction->opcode == OP_CALL_INDIRECT && rewriting->has_unwinding;
}

void rewrite_call(struct body *body, const struct instruction *instruction) {
    bool is_direct = instruction->opcode == OP_CALL;
    const struct wasm_type *type = is_direct ? wasm_type_of(body->module, instruction->index)
                                             : &body->module->types[instruction->index];
    operands_apply(&body->operands, (uint32_t)type->parameters.size + !is_direct,
                   type->result != WASM_VOID);
    body->uncharged_fuel += CALL_FUEL;
    if (!is_direct) emit_set_cause(body->out, CAUSE_CALL);
    fuel_emit_call(body, instruction->opcode,
                   is_direct ? new_function_index(instruction->index) : instruction->index);
    if (!call_may_unwind(body->rewriting, instruction)) return;

    emit_with(body->out, OP_GLOBAL_GET, global_index(body->rewriting, GLOBAL_UNWINDING));
    emit_with(body->out, OP_IF, WASM_VOID);
    if (body->result != WASM_VOID) emit_const(body->out, body->result, 0);
    emit_with(body->out, OP_BR, label_count(body));
    emit_opcode(body->out, OP_END);
}
