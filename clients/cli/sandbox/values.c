// Rewrites the instructions that compute and move values: stores are marked, and NaNs made
// canonical.
#include "clients/cli/sandbox/body.h"

// Stores whose offsets differ only in these bits share a mark.
enum { SHARED_OFFSET_MASK = SANDBOX_BLOCK_BYTES / 2 - 1 };

// ---- Values ----

static uint32_t scratch_value(const struct body *body, uint8_t type) {
    return body->local_count + SCRATCH_VALUE + WASM_I32 - type;
}

static void emit_canonical_nan(struct wire *out, uint8_t type) {
    emit_const(out, type, type == WASM_F32 ? 0x7FC00000 : 0x7FF8000000000000);
}

// Processors disagree on the bits of a NaN that they compute. Those show only in a store, in a
// reinterpretation and in a copied sign, so arithmetic needs no check.
static void canonicalize_top(struct body *body, uint8_t type) {
    uint32_t value = scratch_value(body, type);
    emit_with(body->out, OP_LOCAL_TEE, value);
    emit_canonical_nan(body->out, type);
    emit_with(body->out, OP_LOCAL_GET, value);
    emit_with(body->out, OP_LOCAL_GET, value);
    emit_opcode(body->out, type == WASM_F32 ? OP_F32_EQ : OP_F64_EQ);
    emit_opcode(body->out, OP_SELECT);
}

static struct sum value_of_local(const struct body *body, uint32_t index) {
    const struct sum own = {body->bases[index]},
                     assigned =
                         operands_find(&body->operands, (struct expression){OP_LOCAL_GET, own});
    return assigned.base == BASE_UNKNOWN ? own : assigned;
}

// A compiler often computes an address again for each field. Equal expressions get equal bases
// here, so that those stores share a mark.
static struct sum value_of(struct body *body, struct expression expression) {
    const struct sum first = expression.first, last = expression.last;
    const uint32_t opcode = expression.opcode;
    if (opcode == OP_I32_ADD && last.base == BASE_ZERO)
        return (struct sum){first.base, first.addend + last.addend};
    if ((opcode != OP_I32_ADD && opcode != OP_I32_MUL && opcode != OP_I32_SHL) ||
        first.base == BASE_UNKNOWN || last.base == BASE_UNKNOWN)
        return (struct sum){BASE_UNKNOWN};
    struct sum value = operands_find(&body->operands, expression);
    if (value.base != BASE_UNKNOWN) return value;
    value = (struct sum){body->next_base++};
    operands_note(&body->operands, expression, value, body->position);
    return value;
}

static void rewrite_variable(struct body *body, const struct instruction *instruction) {
    uint32_t opcode = instruction->opcode, index = instruction->index;
    bool is_local = opcode <= OP_LOCAL_TEE,
         is_get = opcode == OP_LOCAL_GET || opcode == OP_GLOBAL_GET;
    if (!wire_require(&body->in, !is_local || index < body->local_count)) return;
    struct operand value = is_get ? (struct operand){0} : operands_pop(&body->operands);
    if (is_local && !is_get) {
        body->bases[index] = body->next_base++;
        operands_note(&body->operands, (struct expression){OP_LOCAL_GET, {body->bases[index]}},
                      value.sum, body->position);
    }
    if (is_local) value.sum = value_of_local(body, index);
    if (is_get || opcode == OP_LOCAL_TEE) operands_push(&body->operands, value);
    emit_bytes(body->out, instruction->bytes);
    if (opcode != OP_GLOBAL_SET || index != 0 || !has_stack_pointer(body->module) ||
        !value.is_difference)
        return;

    // The stack lies at the bottom of the memory, so its pointer goes below zero when it is full.
    emit_with(body->out, OP_GLOBAL_GET, 0);
    emit_i32(body->out, 0);
    emit_opcode(body->out, OP_I32_LT_S);
    emit_trap_if(body->out, CAUSE_STACK);
}

// Why the instruction may trap, or CAUSE_MEMORY if it cannot.
static enum sandbox_cause cause_of(uint32_t opcode, struct sum last) {
    bool is_safe_divisor = last.base == BASE_ZERO && last.addend != 0 && last.addend != UINT32_MAX;
    if (is_between(opcode, OP_I32_DIV_S, OP_I32_REM_U) ||
        is_between(opcode, OP_I64_DIV_S, OP_I64_REM_U))
        return is_safe_divisor ? CAUSE_MEMORY : CAUSE_DIVISION;
    if (is_between(opcode, OP_I32_TRUNC_F32_S, OP_I32_TRUNC_F64_U) ||
        is_between(opcode, OP_I64_TRUNC_F32_S, OP_I64_TRUNC_F64_U))
        return CAUSE_CONVERSION;
    return CAUSE_MEMORY;
}

static void rewrite_arithmetic(struct body *body, const struct instruction *instruction) {
    uint32_t opcode = instruction->opcode;
    struct operand last = operands_pop(&body->operands), first = {0};
    if (instruction_operand_count(opcode) == 2) first = operands_pop(&body->operands);
    const struct sum result = value_of(body, (struct expression){opcode, first.sum, last.sum});
    operands_push(&body->operands, (struct operand){result, .is_difference = opcode == OP_I32_SUB});

    if (!last.has_exact_bits && (opcode == OP_I32_REINTERPRET_F32 || opcode == OP_F32_COPYSIGN))
        canonicalize_top(body, WASM_F32);
    if (!last.has_exact_bits && (opcode == OP_I64_REINTERPRET_F64 || opcode == OP_F64_COPYSIGN))
        canonicalize_top(body, WASM_F64);

    if (opcode == OP_F32_SQRT || opcode == OP_F32_DIV || opcode == OP_F64_SQRT ||
        opcode == OP_F64_DIV)
        body->uncharged_fuel += DIVISION_FUEL;

    enum sandbox_cause cause = cause_of(opcode, last.sum);
    if (cause != CAUSE_MEMORY) emit_set_cause(body->out, cause);
    emit_bytes(body->out, instruction->bytes);
    if (cause == CAUSE_MEMORY) return;
    emit_set_cause(body->out, CAUSE_MEMORY);
    body->uncharged_fuel += DIVISION_FUEL;
}

// ---- Memory ----

// An offset that no longer fits was out of bounds, and stays so.
static uint32_t moved_offset(uint32_t offset) {
    return offset > UINT32_MAX - SANDBOX_GUEST ? UINT32_MAX : offset + SANDBOX_GUEST;
}

static uint8_t stored_type(uint32_t opcode) {
    if (opcode <= OP_F64_STORE) return (uint8_t)(WASM_I32 + OP_I32_STORE - opcode);
    return opcode < OP_I64_STORE8 ? WASM_I32 : WASM_I64;
}

// The store comes first. If it does not trap, its address is in bounds, and so is the mark's.
static void rewrite_store(struct body *body, const struct instruction *instruction) {
    struct wire *out = body->out;
    uint8_t type = stored_type(instruction->opcode);
    uint32_t offset = instruction->index, marked_offset = offset & ~(uint32_t)SHARED_OFFSET_MASK;
    uint32_t address_local = body->local_count + SCRATCH_ADDRESS,
             value_local = scratch_value(body, type);
    struct operand value = operands_pop(&body->operands);
    const struct sum address = operands_pop(&body->operands).sum;
    emit_with(out, OP_LOCAL_SET, value_local);
    emit_with(out, OP_LOCAL_TEE, address_local);
    emit_with(out, OP_LOCAL_GET, value_local);
    emit_access(out, instruction->opcode, moved_offset(offset));

    if (type <= WASM_F32 && !value.has_exact_bits) {
        emit_with(out, OP_LOCAL_GET, value_local);
        emit_with(out, OP_LOCAL_GET, value_local);
        emit_opcode(out, type == WASM_F32 ? OP_F32_NE : OP_F64_NE);
        emit_with(out, OP_IF, WASM_VOID);
        emit_with(out, OP_LOCAL_GET, address_local);
        emit_canonical_nan(out, type);
        emit_access(out, instruction->opcode, moved_offset(offset));
        emit_opcode(out, OP_END);
    }

    if (operands_is_marked(&body->operands, (struct sum){address.base, address.addend + offset}))
        return;
    operands_add_mark(&body->operands, (struct sum){address.base, address.addend + marked_offset},
                      body->position);
    emit_with(out, OP_LOCAL_GET, address_local);
    if (marked_offset > 0) {
        emit_i32(out, marked_offset);
        emit_opcode(out, OP_I32_ADD);
    }
    emit_mark(out);
}

static void rewrite_other(struct body *body, const struct instruction *instruction) {
    struct operands *operands = &body->operands;
    uint32_t opcode = instruction->opcode;
    if (opcode == OP_MEMORY_SIZE) {
        operands_apply(operands, 0, true);
        emit_i32(body->out, 0);
        emit_access(body->out, OP_I32_LOAD, SANDBOX_STATE + HEADER_PAGES);
    } else if (opcode == OP_MEMORY_GROW) {
        operands_apply(operands, 1, true);
        fuel_emit_call(body, OP_CALL, helper_index(body->rewriting, HELPER_GROW));
    } else if (opcode == OP_MEMORY_FILL || opcode == OP_MEMORY_COPY) {
        operands_apply(operands, 3, false);
        fuel_emit_call(
            body, OP_CALL,
            helper_index(body->rewriting, opcode == OP_MEMORY_FILL ? HELPER_FILL : HELPER_COPY));
    } else if (is_between(opcode, OP_I32_CONST, OP_F64_CONST)) {
        operands_push(operands,
                      (struct operand){{BASE_ZERO, (uint32_t)instruction->constant}, true});
        emit_bytes(body->out, instruction->bytes);
    } else {
        operands_apply(operands, opcode == OP_DROP ? 1 : 3, opcode != OP_DROP);
        emit_opcode(body->out, opcode == OP_DROP ? OP_DROP : OP_SELECT);
    }
}

void rewrite_value(struct body *body, const struct instruction *instruction) {
    uint32_t opcode = instruction->opcode;
    if (is_between(opcode, OP_LOCAL_GET, OP_GLOBAL_SET)) {
        rewrite_variable(body, instruction);
    } else if (is_between(opcode, OP_I32_LOAD, OP_I32_STORE - 1)) {
        operands_pop(&body->operands);
        operands_push(&body->operands, (struct operand){.has_exact_bits = true});
        emit_access(body->out, opcode, moved_offset(instruction->index));
    } else if (is_between(opcode, OP_I32_STORE, OP_I64_STORE32)) {
        rewrite_store(body, instruction);
    } else if (instruction_operand_count(opcode) > 0) {
        rewrite_arithmetic(body, instruction);
    } else {
        rewrite_other(body, instruction);
    }
}
