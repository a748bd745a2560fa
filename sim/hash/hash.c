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
