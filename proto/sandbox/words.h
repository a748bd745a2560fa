// Little-endian numbers at any alignment, as WebAssembly and snapshots hold them.
#ifndef PROTO_SANDBOX_WORDS_H
#define PROTO_SANDBOX_WORDS_H

#include "sim/rules/byte_order.h"

static inline uint32_t load_u32(const uint8_t *bytes) {
    uint32_t value;
    copy_little(&value, bytes, 1, sizeof value);
    return value;
}

static inline uint64_t load_u64(const uint8_t *bytes) {
    uint64_t value;
    copy_little(&value, bytes, 1, sizeof value);
    return value;
}

static inline void store_u32(uint8_t *bytes, uint32_t value) {
    copy_little(bytes, &value, 1, sizeof value);
}

static inline float float_from_bits(uint64_t bits) {
    return (union {
               uint32_t bits;
               float value;
           }){(uint32_t)bits}
        .value;
}

static inline double double_from_bits(uint64_t bits) {
    return (union {
               uint64_t bits;
               double value;
           }){bits}
        .value;
}

#endif
