// A hash of all the hashes so far.
#include "proto/timeline/hash_chain.h"

uint64_t hash_chain_extend(uint64_t chain, uint64_t next) {
    uint8_t bytes[2 * sizeof next];
    for (size_t i = 0; i < sizeof next; i++) {
        bytes[i] = (uint8_t)(chain >> 8 * i);
        bytes[sizeof next + i] = (uint8_t)(next >> 8 * i);
    }
    return hash_bytes(bytes, sizeof bytes);
}
