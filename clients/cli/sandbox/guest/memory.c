// Copies and fills with WebAssembly's bulk instructions, in place of the C library's loops.
//
// Only this file is compiled with them, since they make clang 14 crash on `errno`.
#include <stddef.h>

void *memcpy(void *to, const void *from, size_t size) {
    return __builtin_memcpy(to, from, size);
}

void *memmove(void *to, const void *from, size_t size) {
    return __builtin_memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size) {
    return __builtin_memset(to, byte, size);
}
