// WebAssembly's instructions: those that the instrumenter names, and how one is read and written.
#ifndef CLIENTS_CLI_SANDBOX_OPCODES_H
#define CLIENTS_CLI_SANDBOX_OPCODES_H

#include "clients/cli/sandbox/wasm.h"

enum opcode {
    OP_UNREACHABLE = 0x00,
    OP_NOP = 0x01,
    OP_BLOCK = 0x02,
    OP_LOOP = 0x03,
    OP_IF = 0x04,
    OP_ELSE = 0x05,
    OP_END = 0x0B,
    OP_BR = 0x0C,
    OP_BR_IF = 0x0D,
    OP_BR_TABLE = 0x0E,
    OP_RETURN = 0x0F,
    OP_CALL = 0x10,
    OP_CALL_INDIRECT = 0x11,
    OP_DROP = 0x1A,
    OP_SELECT = 0x1B,
    OP_SELECT_TYPED = 0x1C,
    OP_LOCAL_GET = 0x20,
    OP_LOCAL_SET = 0x21,
    OP_LOCAL_TEE = 0x22,
    OP_GLOBAL_GET = 0x23,
    OP_GLOBAL_SET = 0x24,
    OP_I32_LOAD = 0x28, // Those of the other three types follow, as for stores and constants.
    OP_I64_LOAD = 0x29,
    OP_I32_LOAD16_U = 0x2F,
    OP_I32_STORE = 0x36,
    OP_I64_STORE = 0x37,
    OP_F32_STORE = 0x38,
    OP_F64_STORE = 0x39,
    OP_I32_STORE8 = 0x3A,
    OP_I64_STORE8 = 0x3C,
    OP_I64_STORE32 = 0x3E,
    OP_MEMORY_SIZE = 0x3F,
    OP_MEMORY_GROW = 0x40,
    OP_I32_CONST = 0x41,
    OP_I64_CONST = 0x42,
    OP_F32_CONST = 0x43,
    OP_F64_CONST = 0x44,
    OP_I32_EQZ = 0x45,
    OP_I32_LT_S = 0x48,
    OP_I32_GT_U = 0x4B,
    OP_I64_EQZ = 0x50,
    OP_I64_LT_S = 0x53,
    OP_I64_GT_U = 0x56,
    OP_F32_EQ = 0x5B,
    OP_F32_NE = 0x5C,
    OP_F64_EQ = 0x61,
    OP_F64_NE = 0x62,
    OP_I32_CLZ = 0x67,
    OP_I32_ADD = 0x6A,
    OP_I32_SUB = 0x6B,
    OP_I32_MUL = 0x6C,
    OP_I32_DIV_S = 0x6D,
    OP_I32_REM_U = 0x70,
    OP_I32_SHL = 0x74,
    OP_I32_SHR_U = 0x76,
    OP_I64_CLZ = 0x79,
    OP_I64_ADD = 0x7C,
    OP_I64_SUB = 0x7D,
    OP_I64_DIV_S = 0x7F,
    OP_I64_REM_U = 0x82,
    OP_F32_ABS = 0x8B,
    OP_F32_SQRT = 0x91,
    OP_F32_ADD = 0x92,
    OP_F32_DIV = 0x95,
    OP_F32_COPYSIGN = 0x98,
    OP_F64_ABS = 0x99,
    OP_F64_SQRT = 0x9F,
    OP_F64_ADD = 0xA0,
    OP_F64_DIV = 0xA3,
    OP_F64_COPYSIGN = 0xA6,
    OP_I32_WRAP_I64 = 0xA7,
    OP_I32_TRUNC_F32_S = 0xA8,
    OP_I32_TRUNC_F64_U = 0xAB,
    OP_I64_EXTEND_I32_U = 0xAD,
    OP_I64_TRUNC_F32_S = 0xAE,
    OP_I64_TRUNC_F64_U = 0xB1,
    OP_I32_REINTERPRET_F32 = 0xBC,
    OP_I64_REINTERPRET_F64 = 0xBD,
    OP_I64_EXTEND32_S = 0xC4,
    OP_PREFIX = 0xFC,
    OP_SIMD_PREFIX = 0xFD,

    // Those after OP_PREFIX.
    OP_TRUNC_SAT_FIRST = OP_PREFIX << 8,
    OP_TRUNC_SAT_LAST = OP_TRUNC_SAT_FIRST + 7,
    OP_MEMORY_COPY = OP_TRUNC_SAT_FIRST + 10,
    OP_MEMORY_FILL = OP_TRUNC_SAT_FIRST + 11,
};

struct instruction {
    uint32_t opcode;
    struct wasm_bytes bytes;  // All of it.
    uint32_t index;           // A label, function, type, local or global; or a memory offset.
    int64_t constant;         // An integer's.
    struct wasm_bytes labels; // Those of a `br_table`, with its default.
};

// Reads the next instruction, and checks every index but a local's and a label's. The wire fails on
// an instruction that sandboxed rules cannot have.
struct instruction instruction_read(struct wire *wire, const struct wasm_module *module);

// How many operands an instruction from OP_I32_EQZ on takes. Each gives one result.
int instruction_operand_count(uint32_t opcode);

// ---- Writing ----

void emit_byte(struct wire *out, uint8_t byte);
void emit_count(struct wire *out, uint32_t count);
void emit_bytes(struct wire *out, struct wasm_bytes bytes);
void emit_sized(struct wire *out, const void *bytes, size_t size);

// An instruction with no operand, one with an index or a block type, and a load or a store.
void emit_opcode(struct wire *out, enum opcode opcode);
void emit_with(struct wire *out, enum opcode opcode, uint32_t index);
void emit_access(struct wire *out, enum opcode opcode, uint32_t offset);

void emit_const(struct wire *out, uint8_t type, uint64_t bits);
void emit_i32(struct wire *out, uint32_t value);

// The load, and the store, of a whole value of a type.
static inline enum opcode load_opcode(uint8_t type) {
    return OP_I32_LOAD + WASM_I32 - type;
}

static inline enum opcode store_opcode(uint8_t type) {
    return OP_I32_STORE + WASM_I32 - type;
}

#endif
