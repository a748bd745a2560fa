// Rewrites the body of one of the game's functions, an instruction at a time.
//
// Fuel only has to be the same on every peer, and roughly follow time. So instructions are counted
// here, and paid for in one subtraction once enough are owed. Where paths meet, the larger debt
// goes on. Only a loop, and a function that makes calls, looks at what is left.
#include "clients/cli/sandbox/operands.h"
#include "clients/cli/sandbox/rewriting.h"

#include <stdlib.h>

enum {
    OWED_FUEL_MAX = 48,
    LOOP_FUEL = 20, // For each turn, which also stands for what the last one left unpaid.
    CALL_FUEL = 30,
    DIVISION_FUEL = 20,

    // Stores whose offsets differ only in these bits share a mark.
    SHARED_OFFSET_MASK = SANDBOX_BLOCK_BYTES / 2 - 1,

    // What a frame may need of an engine's stack.
    FRAME_BYTES = 48,
    FRAME_BYTES_PER_LOCAL = 8,
    UNWIND_PASSES_MAX = 32,
};

// The locals that are added after the function's own.
enum scratch { SCRATCH_DEPTH, SCRATCH_ADDRESS, SCRATCH_VALUE }; // A value of each type, I32 first.

struct label {
    uint32_t opcode;
    uint32_t parting_position; // Of the first instruction from which its end can be jumped to.
    uint32_t owed_at_start, owed_at_end;
};

struct body {
    const struct rewriting *rewriting;
    const struct wasm_module *module;
    struct wire in, *out;
    uint8_t result;
    uint32_t local_count, *bases, next_base;
    struct operands operands;
    struct buffer labels; // The innermost last.
    uint32_t position, owed;
};

// ---- Facts ----

// Skips the declarations, and returns how many locals they make.
static uint32_t read_locals(struct wire *in) {
    uint32_t count = 0;
    for (uint32_t runs = wasm_read_count(in, WASM_LOCALS_MAX); runs > 0 && !in->failed; runs--) {
        count += wasm_read_count(in, WASM_LOCALS_MAX - count);
        wasm_read_value_type(in);
    }
    return count;
}

static bool may_unwind(const struct rewriting *rewriting, const struct instruction *instruction) {
    if (instruction->opcode == OP_CALL) return rewriting->facts[instruction->index].may_unwind;
    return instruction->opcode == OP_CALL_INDIRECT && rewriting->has_unwinding;
}

// Returns whether it has found something new.
static bool find_facts_of(struct rewriting *rewriting, uint32_t function) {
    const struct wasm_bytes *body = &rewriting->module->functions[function].body;
    struct function_facts *facts = &rewriting->facts[function];
    struct wire in = wire_reader(body->bytes, body->size);
    read_locals(&in);
    while (wire_has_more(&in) && !facts->may_unwind) {
        const struct instruction instruction = instruction_read(&in, rewriting->module);
        if (in.failed) break;
        facts->makes_calls |=
            instruction.opcode == OP_CALL || instruction.opcode == OP_CALL_INDIRECT;
        if (may_unwind(rewriting, &instruction)) return facts->may_unwind = true;
    }
    return false;
}

void function_find_facts(struct rewriting *rewriting) {
    const struct wasm_module *module = rewriting->module;
    bool has_news = true;
    for (int pass = 0; has_news && pass < UNWIND_PASSES_MAX; pass++) {
        has_news = false;
        for (uint32_t i = module->import_count; i < module->function_count; i++)
            has_news |= find_facts_of(rewriting, i);
    }
    for (uint32_t i = module->import_count; has_news && i < module->function_count; i++)
        rewriting->facts[i].may_unwind = true;
}

// ---- Control ----

static uint32_t label_count(const struct body *body) {
    return (uint32_t)(body->labels.size / sizeof(struct label));
}

static struct label *label_at(const struct body *body, uint32_t depth) {
    return (struct label *)(void *)body->labels.bytes + label_count(body) - 1 - depth;
}

static void open_label(struct body *body, uint32_t opcode) {
    const struct label label = {opcode, opcode == OP_IF ? body->position : UINT32_MAX, body->owed};
    wire_require(&body->in, buffer_append(&body->labels, &label, sizeof label));
}

static void pay_if_due(struct body *body) {
    if (body->owed < OWED_FUEL_MAX) return;
    emit_use_fuel(body->rewriting, body->out, body->owed);
    body->owed = 0;
}

static void branch_to(struct body *body, uint32_t depth) {
    if (!wire_require(&body->in, depth < label_count(body))) return;
    struct label *label = label_at(body, depth);
    if (label->opcode == OP_LOOP) return;
    if (label->parting_position > body->position) label->parting_position = body->position;
    if (label->owed_at_end < body->owed) label->owed_at_end = body->owed;
}

static void close_label(struct body *body, uint32_t opcode) {
    struct label *label = label_at(body, 0);
    if (label->owed_at_end < body->owed) label->owed_at_end = body->owed;
    operands_merge(&body->operands, label->parting_position);
    body->owed = opcode == OP_ELSE ? label->owed_at_start : label->owed_at_end;
    if (opcode == OP_END) body->labels.size -= sizeof *label;
}

// The body is wrapped in a block, so a return is a branch to that, and passes the epilogue.
static void rewrite_control(struct body *body, const struct instruction *instruction) {
    uint32_t opcode = instruction->opcode;
    if (opcode != OP_BLOCK) pay_if_due(body);
    if (opcode == OP_UNREACHABLE) emit_set_cause(body->out, CAUSE_ABORT);
    if (opcode == OP_RETURN)
        emit_with(body->out, OP_BR, label_count(body) - 1);
    else
        emit_bytes(body->out, instruction->bytes);

    body->operands.depth = 0;
    if (opcode == OP_BLOCK || opcode == OP_LOOP || opcode == OP_IF) open_label(body, opcode);
    if (opcode == OP_ELSE || opcode == OP_END) close_label(body, opcode);
    if (opcode == OP_BR || opcode == OP_BR_IF) branch_to(body, instruction->index);
    struct wire labels = wire_reader(instruction->labels.bytes, instruction->labels.size);
    while (wire_has_more(&labels)) branch_to(body, wasm_read_count(&labels, UINT32_MAX));

    bool falls_through =
        opcode != OP_BR && opcode != OP_BR_TABLE && opcode != OP_RETURN && opcode != OP_UNREACHABLE;
    if (!falls_through || opcode == OP_LOOP) body->owed = 0;
    if (opcode != OP_LOOP) return;
    operands_merge(&body->operands, 0); // A later turn may have changed any local.
    emit_use_fuel(body->rewriting, body->out, LOOP_FUEL);
    emit_check_fuel(body->rewriting, body->out);
}

static void rewrite_call(struct body *body, const struct instruction *instruction) {
    bool is_direct = instruction->opcode == OP_CALL;
    const struct wasm_type *type = is_direct ? wasm_type_of(body->module, instruction->index)
                                             : &body->module->types[instruction->index];
    operands_apply(&body->operands, (uint32_t)type->parameters.size + !is_direct,
                   type->result != WASM_VOID);
    body->owed += CALL_FUEL;
    if (!is_direct) emit_set_cause(body->out, CAUSE_CALL);
    emit_with(body->out, instruction->opcode,
              is_direct ? new_function_index(instruction->index) : instruction->index);
    if (!may_unwind(body->rewriting, instruction)) return;

    emit_with(body->out, OP_GLOBAL_GET, global_index(body->rewriting, GLOBAL_UNWINDING));
    emit_with(body->out, OP_IF, WASM_VOID);
    if (body->result != WASM_VOID) emit_const(body->out, body->result, 0);
    emit_with(body->out, OP_BR, label_count(body));
    emit_opcode(body->out, OP_END);
}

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

static void rewrite_variable(struct body *body, const struct instruction *instruction) {
    uint32_t opcode = instruction->opcode, index = instruction->index;
    bool is_local = opcode <= OP_LOCAL_TEE,
         is_get = opcode == OP_LOCAL_GET || opcode == OP_GLOBAL_GET;
    if (!wire_require(&body->in, !is_local || index < body->local_count)) return;
    struct operand value = is_get ? (struct operand){0} : operands_pop(&body->operands);
    if (is_local && !is_get) body->bases[index] = body->next_base++;
    if (is_get || opcode == OP_LOCAL_TEE)
        operands_push(&body->operands,
                      (struct operand){is_local ? body->bases[index] : BASE_UNKNOWN, 0,
                                       value.has_exact_bits, value.is_difference});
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

static bool is_between(uint32_t opcode, enum opcode first, enum opcode last) {
    return opcode >= first && opcode <= last;
}

// Why the instruction may trap, or CAUSE_MEMORY if it cannot.
static enum sandbox_cause cause_of(uint32_t opcode, struct operand last) {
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
    struct operand result = {.is_difference = opcode == OP_I32_SUB};
    if (opcode == OP_I32_ADD && last.base == BASE_ZERO)
        result = (struct operand){first.base, first.addend + last.addend};
    operands_push(&body->operands, result);

    if (!last.has_exact_bits && (opcode == OP_I32_REINTERPRET_F32 || opcode == OP_F32_COPYSIGN))
        canonicalize_top(body, WASM_F32);
    if (!last.has_exact_bits && (opcode == OP_I64_REINTERPRET_F64 || opcode == OP_F64_COPYSIGN))
        canonicalize_top(body, WASM_F64);

    enum sandbox_cause cause = cause_of(opcode, last);
    if (cause != CAUSE_MEMORY) emit_set_cause(body->out, cause);
    emit_bytes(body->out, instruction->bytes);
    if (cause == CAUSE_MEMORY) return;
    emit_set_cause(body->out, CAUSE_MEMORY);
    body->owed += DIVISION_FUEL;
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
    struct operand value = operands_pop(&body->operands), address = operands_pop(&body->operands);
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

    if (operands_is_marked(&body->operands,
                           (struct operand){address.base, address.addend + offset}))
        return;
    operands_add_mark(&body->operands,
                      (struct operand){address.base, address.addend + marked_offset},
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
        emit_with(body->out, OP_CALL, helper_index(body->rewriting, HELPER_GROW));
    } else if (opcode == OP_MEMORY_FILL || opcode == OP_MEMORY_COPY) {
        operands_apply(operands, 3, false);
        emit_with(
            body->out, OP_CALL,
            helper_index(body->rewriting, opcode == OP_MEMORY_FILL ? HELPER_FILL : HELPER_COPY));
    } else if (is_between(opcode, OP_I32_CONST, OP_F64_CONST)) {
        operands_push(operands, (struct operand){BASE_ZERO, (uint32_t)instruction->constant, true});
        emit_bytes(body->out, instruction->bytes);
    } else {
        operands_apply(operands, opcode == OP_DROP ? 1 : 3, opcode != OP_DROP);
        emit_opcode(body->out, opcode == OP_DROP ? OP_DROP : OP_SELECT);
    }
}

// ---- A body ----

static void rewrite_instruction(struct body *body, const struct instruction *instruction) {
    uint32_t opcode = instruction->opcode;
    body->position++;
    body->owed++;
    if (opcode <= OP_RETURN) {
        rewrite_control(body, instruction);
    } else if (opcode <= OP_CALL_INDIRECT) {
        rewrite_call(body, instruction);
    } else if (is_between(opcode, OP_LOCAL_GET, OP_GLOBAL_SET)) {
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

static void rewrite_locals(struct body *body, const struct wasm_type *type) {
    struct wire runs = body->in;
    emit_count(body->out, wasm_read_count(&runs, WASM_LOCALS_MAX) + 4);
    body->local_count = (uint32_t)type->parameters.size + read_locals(&body->in);
    if (body->in.failed) return;
    emit_bytes(body->out, (struct wasm_bytes){runs.source + runs.at, body->in.at - runs.at});
    for (uint8_t added = WASM_I32; added >= WASM_F64; added--) {
        emit_count(body->out, added == WASM_I32 ? SCRATCH_VALUE + 1 : 1);
        emit_byte(body->out, added);
    }
}

static void emit_prologue(struct body *body, uint32_t function) {
    struct wire *out = body->out;
    uint32_t depth = body->local_count + SCRATCH_DEPTH;
    uint32_t length = (FRAME_BYTES + FRAME_BYTES_PER_LOCAL * body->local_count + 63) / 64 * 4;
    if (length > SANDBOX_FRAME_LENGTH_MAX) length = SANDBOX_FRAME_LENGTH_MAX;
    emit_i32(out, 0);
    emit_access(out, OP_I32_LOAD16_U, SANDBOX_DEPTH);
    emit_with(out, OP_LOCAL_TEE, depth);
    emit_i32(out, length << SANDBOX_FRAME_LENGTH_SHIFT | function);
    emit_access(out, OP_I32_STORE, SANDBOX_FRAMES);
    emit_i32(out, 0);
    emit_with(out, OP_LOCAL_GET, depth);
    emit_i32(out, length);
    emit_opcode(out, OP_I32_ADD);
    emit_access(out, OP_I32_STORE, SANDBOX_DEPTH);
    if (body->rewriting->facts[function].makes_calls) {
        emit_with(out, OP_LOCAL_GET, depth);
        emit_i32(out, SANDBOX_DEPTH_MAX);
        emit_opcode(out, OP_I32_GT_U);
        emit_trap_if(out, CAUSE_STACK);
        emit_use_fuel(body->rewriting, out, CALL_FUEL);
        emit_check_fuel(body->rewriting, out);
    }
    emit_with(out, OP_BLOCK, body->result);
    open_label(body, OP_BLOCK);
}

static void emit_epilogue(const struct body *body) {
    emit_i32(body->out, 0);
    emit_with(body->out, OP_LOCAL_GET, body->local_count + SCRATCH_DEPTH);
    emit_access(body->out, OP_I32_STORE, SANDBOX_DEPTH);
    emit_opcode(body->out, OP_END);
}

bool function_rewrite(const struct rewriting *rewriting, uint32_t function, struct wire *out,
                      volley_error *error) {
    const struct wasm_function *source = &rewriting->module->functions[function];
    const struct wasm_type *type = wasm_type_of(rewriting->module, function);
    struct body body = {rewriting, rewriting->module,
                        wire_reader(source->body.bytes, source->body.size), out, type->result};
    rewrite_locals(&body, type);
    body.bases = calloc(body.local_count + 1, sizeof *body.bases);
    if (!body.bases) return volley_fail(error, "out of memory");
    for (body.next_base = BASE_FIRST; body.next_base < BASE_FIRST + body.local_count;
         body.next_base++)
        body.bases[body.next_base - BASE_FIRST] = body.next_base;

    emit_prologue(&body, function);
    struct instruction instruction = {0};
    while (label_count(&body) > 0 && !body.in.failed) {
        instruction = instruction_read(&body.in, body.module);
        if (!body.in.failed) rewrite_instruction(&body, &instruction);
    }
    emit_epilogue(&body);
    free(body.bases);
    buffer_free(&body.labels);
    if (wire_done(&body.in)) return true;

    const char *name = manifest_items(&rewriting->manifest.functions)[function].name;
    if (instruction.opcode == OP_SIMD_PREFIX || instruction.opcode == 0)
        return volley_fail(
            error, "the function %s is damaged, or uses SIMD, which sandboxed rules cannot", name);
    return volley_fail(
        error,
        "the function %s is damaged, or has an instruction (0x%X) that sandboxed rules cannot have",
        name, instruction.opcode);
}
