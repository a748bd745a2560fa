// The functions that the instrumenter adds, and the sequences that it puts into the game's own.
#include "clients/cli/sandbox/rewriting.h"

// A fill or a copy takes a unit of fuel for every two bytes, and is counted as this much longer.
enum { BULK_EXTRA_BYTES = 64, BULK_BYTES_PER_FUEL_SHIFT = 1 };

// ---- Sequences ----

void emit_set_cause(struct wire *out, enum sandbox_cause cause) {
    emit_i32(out, 0);
    emit_i32(out, cause);
    emit_access(out, OP_I32_STORE8, SANDBOX_CAUSE);
}

void emit_trap_if(struct wire *out, enum sandbox_cause cause) {
    emit_with(out, OP_IF, WASM_VOID);
    emit_set_cause(out, cause);
    emit_opcode(out, OP_UNREACHABLE);
    emit_opcode(out, OP_END);
}

static void emit_is_out_of_fuel(const struct rewriting *rewriting, struct wire *out) {
    emit_with(out, OP_GLOBAL_GET, global_index(rewriting, GLOBAL_FUEL));
    emit_const(out, WASM_I64, 0);
    emit_opcode(out, OP_I64_LT_S);
}

static void emit_shift_right(struct wire *out, uint32_t bits) {
    emit_i32(out, bits);
    emit_opcode(out, OP_I32_SHR_U);
}

void emit_mark(struct wire *out) {
    emit_shift_right(out, SANDBOX_BLOCK_SHIFT);
    emit_i32(out, 1);
    emit_access(out, OP_I32_STORE8, SANDBOX_DIRTY + 1);
}

// Loads from a fixed place below the game's memory.
static void emit_load_at(struct wire *out, uint8_t type, uint32_t offset) {
    emit_i32(out, 0);
    emit_access(out, load_opcode(type), offset);
}

static void emit_i32_locals(struct wire *out, uint32_t count) {
    emit_count(out, 1);
    emit_count(out, count);
    emit_byte(out, WASM_I32);
}

// ---- Imports ----

static void generate_host_stub(const struct rewriting *rewriting, uint32_t function,
                               struct wire *out) {
    const struct wasm_type *type = wasm_type_of(rewriting->module, function);
    for (uint32_t i = 0; i < type->parameters.size; i++) {
        emit_i32(out, 0);
        emit_with(out, OP_LOCAL_GET, i);
        emit_access(out, store_opcode(type->parameters.bytes[i]), SANDBOX_SLOTS + 8 * i);
    }
    emit_i32(out, 0);
    emit_with(out, OP_GLOBAL_GET, global_index(rewriting, GLOBAL_FUEL));
    emit_access(out, OP_I64_STORE, SANDBOX_FUEL);
    emit_i32(out, rewriting->facts[function].import);
    emit_with(out, OP_CALL, HOST_FUNCTION);

    // The runtime asks for a trap by taking all the fuel, and has set the cause.
    emit_load_at(out, WASM_I64, SANDBOX_FUEL);
    emit_with(out, OP_GLOBAL_SET, global_index(rewriting, GLOBAL_FUEL));
    emit_is_out_of_fuel(rewriting, out);
    emit_with(out, OP_IF, WASM_VOID);
    emit_opcode(out, OP_UNREACHABLE);
    emit_opcode(out, OP_END);
    if (type->result != WASM_VOID) emit_load_at(out, type->result, SANDBOX_SLOTS);
}

static void emit_set_unwinding(const struct rewriting *rewriting, struct wire *out,
                               bool unwinding) {
    emit_i32(out, unwinding);
    emit_with(out, OP_GLOBAL_SET, global_index(rewriting, GLOBAL_UNWINDING));
}

// The functions that are unwound do not give their stack back, so this does.
static void generate_invoke_stub(const struct rewriting *rewriting, uint32_t function,
                                 struct wire *out) {
    const struct wasm_module *module = rewriting->module;
    uint32_t count = (uint32_t)wasm_type_of(module, function)->parameters.size,
             stack_pointer = count;
    if (has_stack_pointer(module)) {
        emit_with(out, OP_GLOBAL_GET, 0);
        emit_with(out, OP_LOCAL_SET, stack_pointer);
    }
    for (uint32_t i = 1; i <= count; i++) emit_with(out, OP_LOCAL_GET, i % count);
    emit_set_cause(out, CAUSE_CALL);
    emit_with(out, OP_CALL_INDIRECT, module->type_count + ADDED_TYPE_COUNT + function);
    emit_set_unwinding(rewriting, out, false);
    if (!has_stack_pointer(module)) return;
    emit_with(out, OP_LOCAL_GET, stack_pointer);
    emit_with(out, OP_GLOBAL_SET, 0);
}

void generate_stub(const struct rewriting *rewriting, uint32_t function, struct wire *out) {
    emit_i32_locals(out, 1);
    emit_set_cause(out, CAUSE_MEMORY); // The stub may have been called through a pointer.
    switch (rewriting->facts[function].stub) {
    case STUB_HOST: generate_host_stub(rewriting, function, out); break;
    case STUB_INVOKE: generate_invoke_stub(rewriting, function, out); break;
    case STUB_UNWIND: emit_set_unwinding(rewriting, out, true); break;
    }
    emit_opcode(out, OP_END);
}

// ---- The export ----

static void emit_move_globals(const struct wasm_module *module, struct wire *out, bool to_header) {
    for (uint32_t i = 0, offset = SANDBOX_STATE + HEADER_GLOBALS; i < module->global_count; i++) {
        const struct wasm_global *global = &module->globals[i];
        if (!global->is_mutable) continue;
        if (to_header) {
            emit_i32(out, 0);
            emit_with(out, OP_GLOBAL_GET, i);
            emit_access(out, store_opcode(global->type), offset);
        } else {
            emit_load_at(out, global->type, offset);
            emit_with(out, OP_GLOBAL_SET, i);
        }
        offset += 8;
    }
}

static void emit_call_with_slots(const struct wasm_module *module, uint32_t function,
                                 struct wire *out) {
    const struct wasm_type *type = wasm_type_of(module, function);
    if (type->result != WASM_VOID) emit_i32(out, 0);
    for (uint32_t i = 0; i < type->parameters.size; i++)
        emit_load_at(out, type->parameters.bytes[i], SANDBOX_SLOTS + 8 * i);
    emit_with(out, OP_CALL, new_function_index(function));
    if (type->result != WASM_VOID) emit_access(out, store_opcode(type->result), SANDBOX_SLOTS);
}

// enter(export)
static void generate_enter(const struct rewriting *rewriting, struct wire *out) {
    const struct buffer *exports = &rewriting->manifest.exports;
    uint32_t count = manifest_count(exports);
    emit_i32(out, 0);
    emit_i32(out, 1);
    emit_access(out, OP_I32_STORE8, SANDBOX_DIRTY); // The call may write to the header.
    emit_load_at(out, WASM_I64, SANDBOX_FUEL);
    emit_with(out, OP_GLOBAL_SET, global_index(rewriting, GLOBAL_FUEL));
    emit_set_unwinding(rewriting, out, false);
    emit_move_globals(rewriting->module, out, false);

    for (uint32_t i = 0; i <= count; i++) emit_with(out, OP_BLOCK, WASM_VOID);
    emit_with(out, OP_LOCAL_GET, 0);
    emit_with(out, OP_BR_TABLE, count);
    for (uint32_t i = 0; i <= count; i++) emit_count(out, i);
    for (uint32_t i = 0; i < count; i++) {
        emit_opcode(out, OP_END);
        emit_call_with_slots(rewriting->module, manifest_items(exports)[i].address, out);
        emit_with(out, OP_BR, count - 1 - i);
    }
    emit_opcode(out, OP_END);

    emit_with(out, OP_GLOBAL_GET, global_index(rewriting, GLOBAL_UNWINDING));
    emit_trap_if(out, CAUSE_LONGJMP);
    emit_move_globals(rewriting->module, out, true);
}

// ---- Memory ----

// Takes two locals, and pushes whether their sum is above the limit.
static void emit_sum_is_above(struct wire *out, uint32_t first, uint32_t second, uint64_t limit) {
    emit_with(out, OP_LOCAL_GET, first);
    emit_opcode(out, OP_I64_EXTEND_I32_U);
    emit_with(out, OP_LOCAL_GET, second);
    emit_opcode(out, OP_I64_EXTEND_I32_U);
    emit_opcode(out, OP_I64_ADD);
    emit_const(out, WASM_I64, limit);
    emit_opcode(out, OP_I64_GT_U);
}

// grow(pages). Few games survive a `malloc` that fails, so the limit traps where it is met.
static void generate_grow(uint32_t guest_bytes, struct wire *out) {
    enum { ADDED, OLD };
    emit_load_at(out, WASM_I32, SANDBOX_STATE + HEADER_PAGES);
    emit_with(out, OP_LOCAL_SET, OLD);
    emit_sum_is_above(out, OLD, ADDED, guest_bytes / SANDBOX_PAGE_BYTES);
    emit_trap_if(out, CAUSE_GROWTH);
    emit_i32(out, 0);
    emit_with(out, OP_LOCAL_GET, OLD);
    emit_with(out, OP_LOCAL_GET, ADDED);
    emit_opcode(out, OP_I32_ADD);
    emit_access(out, OP_I32_STORE, SANDBOX_STATE + HEADER_PAGES);
    emit_with(out, OP_LOCAL_GET, OLD);
}

static void emit_local_plus(struct wire *out, uint32_t local, uint32_t addend) {
    emit_with(out, OP_LOCAL_GET, local);
    emit_i32(out, addend);
    emit_opcode(out, OP_I32_ADD);
}

// fill(to, byte, size) and copy(to, from, size)
static void generate_bulk(const struct rewriting *rewriting, enum opcode opcode,
                          uint32_t guest_bytes, struct wire *out) {
    enum { TO, FROM, SIZE };
    for (uint32_t local = TO; local <= (opcode == OP_MEMORY_COPY ? FROM : TO); local++) {
        emit_sum_is_above(out, local, SIZE, guest_bytes);
        emit_trap_if(out, CAUSE_MEMORY);
    }
    emit_with(out, OP_GLOBAL_GET, global_index(rewriting, GLOBAL_FUEL));
    emit_local_plus(out, SIZE, BULK_EXTRA_BYTES);
    emit_shift_right(out, BULK_BYTES_PER_FUEL_SHIFT);
    emit_opcode(out, OP_I64_EXTEND_I32_U);
    emit_opcode(out, OP_I64_SUB);
    emit_with(out, OP_GLOBAL_SET, global_index(rewriting, GLOBAL_FUEL));
    emit_is_out_of_fuel(rewriting, out);
    emit_trap_if(out, CAUSE_FUEL);

    // One mark is enough for as many bytes as a block has.
    emit_with(out, OP_LOCAL_GET, TO);
    emit_mark(out);
    emit_with(out, OP_LOCAL_GET, SIZE);
    emit_i32(out, SANDBOX_BLOCK_BYTES);
    emit_opcode(out, OP_I32_GT_U);
    emit_with(out, OP_IF, WASM_VOID);
    emit_with(out, OP_LOCAL_GET, TO);
    emit_shift_right(out, SANDBOX_BLOCK_SHIFT);
    emit_i32(out, SANDBOX_DIRTY + 2);
    emit_opcode(out, OP_I32_ADD);
    emit_i32(out, 1);
    emit_with(out, OP_LOCAL_GET, SIZE);
    emit_shift_right(out, SANDBOX_BLOCK_SHIFT);
    emit_opcode(out, OP_MEMORY_FILL);
    emit_opcode(out, OP_END);

    emit_local_plus(out, TO, SANDBOX_GUEST);
    emit_local_plus(out, FROM, opcode == OP_MEMORY_COPY ? SANDBOX_GUEST : 0);
    emit_with(out, OP_LOCAL_GET, SIZE);
    emit_opcode(out, opcode);
}

void generate_helper(const struct rewriting *rewriting, enum helper helper, struct wire *out) {
    uint32_t guest_bytes =
        (uint32_t)manifest_state_bytes(&rewriting->manifest) - SANDBOX_BLOCK_BYTES;
    emit_i32_locals(out, 1);
    if (helper == HELPER_ENTER) generate_enter(rewriting, out);
    if (helper == HELPER_GROW) generate_grow(guest_bytes, out);
    if (helper == HELPER_FILL) generate_bulk(rewriting, OP_MEMORY_FILL, guest_bytes, out);
    if (helper == HELPER_COPY) generate_bulk(rewriting, OP_MEMORY_COPY, guest_bytes, out);
    emit_opcode(out, OP_END);
}
