// xxHash's header, compiled for any CPU. The static libxxhash has no choice of SIMD at run time.
#include "sim/hash/hash.h"

#include <xxhash.h>

uint64_t hash_seeded(const void *bytes, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, size, seed);
}

uint64_t hash_bytes(const void *bytes, size_t size) {
#if defined(__x86_64__) || defined(__i386__)
    if (__builtin_cpu_supports("avx512f")) return hash_avx512(bytes, size);
    if (__builtin_cpu_supports("avx2")) return hash_avx2(bytes, size);
#endif
    return hash_seeded(bytes, size, 0);
}

struct hash_stream {
    XXH3_state_t state;
};

uint64_t hash_parts(void (*write)(struct hash_stream *stream, const void *context),
                    const void *context) {
    struct hash_stream stream = {0};
    XXH3_64bits_reset(&stream.state);
    write(&stream, context);
    return XXH3_64bits_digest(&stream.state);
}

void hash_add_part(struct hash_stream *stream, const void *bytes, size_t size) {
    XXH3_64bits_update(&stream->state, bytes, size);
}
