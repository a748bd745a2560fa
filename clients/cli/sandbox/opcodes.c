// Reads and writes single instructions.
#include "clients/cli/sandbox/opcodes.h"

static void read_block_type(struct wire *wire, const struct wasm_module *module) {
    // A value type, and no type at all, read as small negative numbers.
    int64_t type = wasm_read_signed(wire);
    bool is_value_type = type >= WASM_F64 - 0x80 && type <= WASM_I32 - 0x80;
    bool is_index = type >= 0 && type < module->type_count;
    wire_require(wire, is_index || is_value_type || type == WASM_VOID - 0x80);
}

static struct wasm_bytes read_labels(struct wire *wire) {
    uint32_t count = wasm_read_count(wire, WASM_BYTES_MAX);
    size_t start = wire->at;
    for (uint32_t i = 0; i <= count && !wire->failed; i++) wasm_read_count(wire, UINT32_MAX);
    return (struct wasm_bytes){wire->source + start, wire->at - start};
}

static void read_operands(struct wire *wire, const struct wasm_module *module,
                          struct instruction *read) {
    uint8_t float_bytes[sizeof(double)];
    switch (read->opcode) {
    case OP_BLOCK:
    case OP_LOOP:
    case OP_IF: read_block_type(wire, module); break;
    case OP_BR:
    case OP_BR_IF:
    case OP_LOCAL_GET:
    case OP_LOCAL_SET:
    case OP_LOCAL_TEE: read->index = wasm_read_count(wire, UINT32_MAX); break;
    case OP_BR_TABLE: read->labels = read_labels(wire); break;
    case OP_CALL: read->index = wasm_read_index(wire, module->function_count); break;
    case OP_CALL_INDIRECT:
        read->index = wasm_read_index(wire, module->type_count);
        wasm_read_count(wire, 0);
        break;
    case OP_SELECT_TYPED:
        wire_require(wire, wasm_read_count(wire, 1) == 1);
        wasm_read_value_type(wire);
        break;
    case OP_GLOBAL_GET:
    case OP_GLOBAL_SET: read->index = wasm_read_index(wire, module->global_count); break;
    case OP_MEMORY_COPY:
        wasm_read_count(wire, 0); // It names two memories.
        // fall through
    case OP_MEMORY_FILL:
    case OP_MEMORY_SIZE:
    case OP_MEMORY_GROW: wasm_read_count(wire, 0); break;
    case OP_I32_CONST:
    case OP_I64_CONST: read->constant = wasm_read_signed(wire); break;
    case OP_F32_CONST: wire_bytes(wire, float_bytes, sizeof(float)); break;
    case OP_F64_CONST: wire_bytes(wire, float_bytes, sizeof(double)); break;
    case OP_UNREACHABLE:
    case OP_NOP:
    case OP_ELSE:
    case OP_END:
    case OP_RETURN:
    case OP_DROP:
    case OP_SELECT: break;
    default: wire_require(wire, instruction_operand_count(read->opcode) > 0);
    }
}

struct instruction instruction_read(struct wire *wire, const struct wasm_module *module) {
    size_t start = wire->at;
    struct instruction read = {.opcode = wasm_read_byte(wire)};
    if (read.opcode == OP_PREFIX)
        read.opcode = OP_TRUNC_SAT_FIRST + wasm_read_count(wire, UINT8_MAX);
    if (read.opcode >= OP_I32_LOAD && read.opcode <= OP_I64_STORE32) {
        wasm_read_count(wire, 3); // The alignment.
        read.index = wasm_read_count(wire, UINT32_MAX);
    } else {
        read_operands(wire, module, &read);
    }
    read.bytes = (struct wasm_bytes){wire->source + start, wire->at - start};
    return read;
}

int instruction_operand_count(uint32_t opcode) {
    // Each row is the first opcode of a run.
    static const struct {
        uint32_t first;
        int count;
    } RUNS[] = {
        {OP_I32_EQZ, 1},         {OP_I32_EQZ + 1, 2},
        {OP_I64_EQZ, 1},         {OP_I64_EQZ + 1, 2},
        {OP_I32_CLZ, 1},         {OP_I32_ADD, 2},
        {OP_I64_CLZ, 1},         {OP_I64_ADD, 2},
        {OP_F32_ABS, 1},         {OP_F32_ADD, 2},
        {OP_F64_ABS, 1},         {OP_F64_ADD, 2},
        {OP_I32_WRAP_I64, 1},    {OP_I64_EXTEND32_S + 1, 0},
        {OP_TRUNC_SAT_FIRST, 1}, {OP_TRUNC_SAT_LAST + 1, 0},
    };
    int count = 0;
    for (size_t i = 0; i < sizeof RUNS / sizeof *RUNS && RUNS[i].first <= opcode; i++)
        count = RUNS[i].count;
    return count;
}

// ---- Writing ----

void emit_byte(struct wire *out, uint8_t byte) {
    wire_u8(out, &byte);
}

void emit_count(struct wire *out, uint32_t count) {
    wire_count(out, &count, UINT32_MAX);
}

void emit_bytes(struct wire *out, struct wasm_bytes bytes) {
    wire_bytes(out, (void *)bytes.bytes, bytes.size);
}

void emit_sized(struct wire *out, const void *bytes, size_t size) {
    emit_count(out, (uint32_t)size);
    emit_bytes(out, (struct wasm_bytes){bytes, size});
}

void emit_opcode(struct wire *out, enum opcode opcode) {
    if (opcode > UINT8_MAX) emit_byte(out, OP_PREFIX);
    emit_byte(out, (uint8_t)opcode);
    if (opcode == OP_MEMORY_COPY) emit_byte(out, 0);
    if (opcode == OP_MEMORY_COPY || opcode == OP_MEMORY_FILL) emit_byte(out, 0);
}

void emit_with(struct wire *out, enum opcode opcode, uint32_t index) {
    emit_opcode(out, opcode);
    emit_count(out, index);
    if (opcode == OP_CALL_INDIRECT) emit_byte(out, 0);
}

void emit_access(struct wire *out, enum opcode opcode, uint32_t offset) {
    emit_with(out, opcode, 0); // The alignment is only a hint, and no engine takes it.
    emit_count(out, offset);
}

static void emit_signed(struct wire *out, int64_t value) {
    for (; value < -64 || value > 63; value = (value - (value & 0x7F)) / 128)
        emit_byte(out, (uint8_t)(value & 0x7F) | 0x80);
    emit_byte(out, (uint8_t)(value & 0x7F));
}

void emit_const(struct wire *out, uint8_t type, uint64_t bits) {
    uint32_t low_bits = (uint32_t)bits;
    emit_opcode(out, OP_I32_CONST + WASM_I32 - type);
    if (type == WASM_I32) emit_signed(out, (int32_t)low_bits);
    if (type == WASM_I64) emit_signed(out, (int64_t)bits);
    if (type == WASM_F32) wire_u32(out, &low_bits);
    if (type == WASM_F64) wire_u64(out, &bits);
}

void emit_i32(struct wire *out, uint32_t value) {
    emit_const(out, WASM_I32, value);
}
