// Rewrites one of the game's functions, and gives it a frame.
#include "clients/cli/sandbox/body.h"

#include <assert.h>
#include <stdlib.h>

enum {
    // What a frame may need of an engine's stack.
    FRAME_BYTES = 48,
    FRAME_BYTES_PER_VALUE = 8,
    FRAME_VALUES_MAX = 8000, // Its locals, and the most operands that it holds at once.

    UNWIND_PASSES_MAX = 32, // After so many, every function is taken to unwind.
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

// Returns whether it has found something new.
static bool find_facts_of(struct rewriting *rewriting, uint32_t function) {
    const struct wasm_bytes *body = &rewriting->module->functions[function].body;
    struct function_facts *facts = &rewriting->facts[function];
    struct wire in = wire_reader(body->bytes, body->size);
    if (facts->may_unwind) return false;
    read_locals(&in);
    while (wire_has_more(&in)) {
        const struct instruction instruction = instruction_read(&in, rewriting->module);
        if (in.failed) break;
        facts->makes_calls |=
            instruction.opcode == OP_CALL || instruction.opcode == OP_CALL_INDIRECT;
        facts->has_loop |= instruction.opcode == OP_LOOP;
        facts->may_unwind |= call_may_unwind(rewriting, &instruction);
    }
    return facts->may_unwind;
}

void function_find_facts(struct rewriting *rewriting) {
    const struct wasm_module *module = rewriting->module;
    bool changed = true;
    for (int pass = 0; changed && pass < UNWIND_PASSES_MAX; pass++) {
        changed = false;
        for (uint32_t i = module->import_count; i < module->function_count; i++)
            changed |= find_facts_of(rewriting, i);
    }
    for (uint32_t i = module->import_count; changed && i < module->function_count; i++)
        rewriting->facts[i].may_unwind = true;
}

// ---- A body ----

static void rewrite_instruction(struct body *body, const struct instruction *instruction) {
    uint32_t opcode = instruction->opcode;
    body->position++;
    body->uncharged_fuel +=
        opcode != OP_BLOCK && opcode != OP_END; // A `switch` opens a block for each case.
    if (opcode <= OP_RETURN)
        rewrite_control(body, instruction);
    else if (opcode <= OP_CALL_INDIRECT)
        rewrite_call(body, instruction);
    else
        rewrite_value(body, instruction);
}

static void rewrite_locals(struct body *body, const struct wasm_type *type) {
    struct wire runs = body->in;
    emit_count(body->out, wasm_read_count(&runs, WASM_LOCALS_MAX) + 5);
    body->local_count = (uint32_t)type->parameters.size + read_locals(&body->in);
    if (body->in.failed) return;
    emit_bytes(body->out, (struct wasm_bytes){runs.source + runs.at, body->in.at - runs.at});
    emit_count(body->out, 1);
    emit_byte(body->out, WASM_I64);
    for (uint8_t added = WASM_I32; added >= WASM_F64; added--) {
        emit_count(body->out, added == WASM_I32 ? SCRATCH_VALUE - SCRATCH_FUEL : 1);
        emit_byte(body->out, added);
    }
}

static void emit_prologue(struct body *body, uint32_t function, uint32_t frame_values) {
    struct wire *out = body->out;
    uint32_t depth = body->local_count + SCRATCH_DEPTH;
    uint32_t length = (FRAME_BYTES + FRAME_BYTES_PER_VALUE * frame_values + 63) / 64 * 4;
    assert(length <= SANDBOX_FRAME_LENGTH_MAX);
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
    fuel_emit_load(body);
    if (body->facts->makes_calls) {
        emit_with(out, OP_LOCAL_GET, depth);
        emit_i32(out, SANDBOX_DEPTH_MAX);
        emit_opcode(out, OP_I32_GT_U);
        emit_trap_if(out, CAUSE_STACK);
        fuel_emit_use(body, CALL_FUEL);
        fuel_emit_check(body);
    }
    emit_with(out, OP_BLOCK, body->result);
    body_open_label(body, OP_BLOCK, body->result != WASM_VOID);
}

static void emit_epilogue(const struct body *body) {
    fuel_emit_store(body);
    emit_i32(body->out, 0);
    emit_with(body->out, OP_LOCAL_GET, body->local_count + SCRATCH_DEPTH);
    emit_access(body->out, OP_I32_STORE, SANDBOX_DEPTH);
    emit_opcode(body->out, OP_END);
}

// `frame_values` gives the size of the frame to write, and receives the size that the body needs.
static bool rewrite_body(const struct rewriting *rewriting, uint32_t function, struct wire *out,
                         uint32_t *frame_values, volley_error *error) {
    const struct wasm_function *source = &rewriting->module->functions[function];
    const struct wasm_type *type = wasm_type_of(rewriting->module, function);
    struct body body = {
        rewriting, rewriting->module,           wire_reader(source->body.bytes, source->body.size),
        out,       &rewriting->facts[function], type->result};
    rewrite_locals(&body, type);
    body.bases = calloc(body.local_count + 1, sizeof *body.bases);
    if (!body.bases) return volley_fail(error, "out of memory");
    for (body.next_base = BASE_FIRST; body.next_base < BASE_FIRST + body.local_count;
         body.next_base++)
        body.bases[body.next_base - BASE_FIRST] = body.next_base;

    emit_prologue(&body, function, *frame_values);
    struct instruction instruction = {0};
    while (body.labels.size > 0 && !body.in.failed) {
        instruction = instruction_read(&body.in, body.module);
        if (!body.in.failed) rewrite_instruction(&body, &instruction);
    }
    emit_epilogue(&body);
    free(body.bases);
    buffer_free(&body.labels);
    *frame_values = body.local_count + body.operands.greatest_height;
    if (wire_done(&body.in) && *frame_values <= FRAME_VALUES_MAX) return true;

    const char *name = manifest_items(&rewriting->manifest.functions)[function].name;
    if (wire_done(&body.in))
        return volley_fail(error, "the function %s has over %d locals and operands", name,
                           FRAME_VALUES_MAX);
    if (instruction.opcode == OP_SIMD_PREFIX)
        return volley_fail(error, "the function %s uses SIMD, which sandboxed rules cannot", name);
    return volley_fail(
        error,
        "the function %s is damaged, or has an instruction (0x%X) that sandboxed rules cannot have",
        name, instruction.opcode);
}

// The prologue comes first and needs the frame's size, so a first pass only measures that.
bool function_rewrite(const struct rewriting *rewriting, uint32_t function, struct wire *out,
                      volley_error *error) {
    uint32_t frame_values = 0;
    struct wire nowhere = wire_writer(NULL, 0);
    return rewrite_body(rewriting, function, &nowhere, &frame_values, error) &&
           rewrite_body(rewriting, function, out, &frame_values, error);
}
