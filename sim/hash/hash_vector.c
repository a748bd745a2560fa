// xxHash's header, compiled once for each wider level of SIMD, with that level's flags, as HASH.
#include "sim/hash/hash.h"

#include <xxhash.h>

uint64_t HASH(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}
