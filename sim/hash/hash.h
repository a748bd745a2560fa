// XXH3, 64 bits: the hash of states, sources and packs.
#ifndef SIM_HASH_HASH_H
#define SIM_HASH_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t size);
uint64_t hash_seeded(const void *bytes, size_t size, uint64_t seed);

// The same as `hash_bytes`, which chooses between them.
uint64_t hash_avx2(const void *bytes, size_t size);
uint64_t hash_avx512(const void *bytes, size_t size);

#endif
