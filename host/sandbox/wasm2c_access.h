// Replaces how wasm2c's code reaches memory. It is included after wasm2c's own definitions.
//
// No access checks its bounds: all that a 32-bit address and offset can reach is reserved, and a
// fault there is a trap. Each is volatile, so that the compiler drops none and moves none past a
// frame's note of its function, and every peer traps at the same place.
#ifndef HOST_SANDBOX_WASM2C_ACCESS_H
#define HOST_SANDBOX_WASM2C_ACCESS_H

#include "host/sandbox/translated.h"

_Static_assert(sizeof(void *) == 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "a sandboxed module needs a 64-bit, little-endian processor");

#define CELL(type)                               \
    struct __attribute__((packed)) cell_##type { \
        type value;                              \
    }
CELL(u8);
CELL(s8);
CELL(u16);
CELL(s16);
CELL(u32);
CELL(s32);
CELL(u64);
CELL(f32);
CELL(f64);

#define ADDRESS(offset) ((u8 *)instance + TRANSLATED_MEMORY_OFFSET + (offset))
#define AT(type, offset) (((volatile struct cell_##type *)ADDRESS(offset))->value)

#define i32_load(memory, offset) AT(u32, offset)
#define i64_load(memory, offset) AT(u64, offset)
#define f32_load(memory, offset) AT(f32, offset)
#define f64_load(memory, offset) AT(f64, offset)
#define i32_load8_s(memory, offset) AT(s8, offset)
#define i32_load8_u(memory, offset) AT(u8, offset)
#define i32_load16_s(memory, offset) AT(s16, offset)
#define i32_load16_u(memory, offset) AT(u16, offset)
#define i64_load8_s(memory, offset) AT(s8, offset)
#define i64_load8_u(memory, offset) AT(u8, offset)
#define i64_load16_s(memory, offset) AT(s16, offset)
#define i64_load16_u(memory, offset) AT(u16, offset)
#define i64_load32_s(memory, offset) AT(s32, offset)
#define i64_load32_u(memory, offset) AT(u32, offset)
#define i32_store(memory, offset, value) AT(u32, offset) = (value)
#define i64_store(memory, offset, value) AT(u64, offset) = (value)
#define f32_store(memory, offset, value) AT(f32, offset) = (value)
#define f64_store(memory, offset, value) AT(f64, offset) = (value)
#define i32_store8(memory, offset, value) AT(u8, offset) = (value)
#define i32_store16(memory, offset, value) AT(u16, offset) = (value)
#define i64_store8(memory, offset, value) AT(u8, offset) = (value)
#define i64_store16(memory, offset, value) AT(u16, offset) = (value)
#define i64_store32(memory, offset, value) AT(u32, offset) = (value)

#define memory_fill(memory, to, byte, size) memset(ADDRESS(to), (int)(byte), size)
#define memory_copy(memory, other, to, from, size) memmove(ADDRESS(to), ADDRESS(from), size)

// The instrumented wasm counts its own depth.
#undef FUNC_PROLOGUE
#undef FUNC_EPILOGUE
#define FUNC_PROLOGUE
#define FUNC_EPILOGUE

// wasm2c's versions of these take care over the bits of a NaN, which the game never gets to see.
#define wasm_fabs __builtin_fabs
#define wasm_fabsf __builtin_fabsf
#define wasm_sqrt __builtin_sqrt
#define wasm_sqrtf __builtin_sqrtf

#endif
