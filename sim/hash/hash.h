// XXH3, 64 bits: the hash of states, sources and packs.
#ifndef SIM_HASH_HASH_H
#define SIM_HASH_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t size);
uint64_t hash_seeded(const void *bytes, size_t size, uint64_t seed);

// Gives the hash that `hash_bytes` would of all the parts, joined. `write` adds them in order.
struct hash_stream;
uint64_t hash_parts(void (*write)(struct hash_stream *stream, const void *context),
                    const void *context);
void hash_add_part(struct hash_stream *stream, const void *bytes, size_t size);

// The same as `hash_bytes`, which chooses between them.
uint64_t hash_avx2(const void *bytes, size_t size);
uint64_t hash_avx512(const void *bytes, size_t size);

#endif
