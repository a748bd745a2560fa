// The hashes that peers compare.
#ifndef PROTO_HASH_H
#define PROTO_HASH_H

#include <stddef.h>
#include <stdint.h>

// XXH3, 64 bits.
uint64_t hash_bytes(const void *bytes, size_t size);

// A running hash that has taken in `next`, and so differs for ever once any link has.
uint64_t hash_chain(uint64_t running, uint64_t next);

#endif
