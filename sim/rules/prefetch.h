// Asks the processor for memory that will soon be read, so that several waits overlap.
#ifndef SIM_RULES_PREFETCH_H
#define SIM_RULES_PREFETCH_H

#include <stddef.h>

enum { CACHE_LINE_BYTES = 64 };

static inline void prefetch_bytes(const void *start, size_t size) {
    if (!start) return;
    for (size_t offset = 0; offset < size; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)start + offset);
}

// The members of a struct from `first`, and before `end`.
#define PREFETCH_MEMBERS(pointer, first, end) \
    prefetch_bytes(&(pointer)->first, (size_t)((char *)&(pointer)->end - (char *)&(pointer)->first))

#endif
