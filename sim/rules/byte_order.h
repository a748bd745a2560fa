// Stored numbers are little-endian, on every machine.
#ifndef SIM_RULES_BYTE_ORDER_H
#define SIM_RULES_BYTE_ORDER_H

#include <stdint.h>
#include <string.h>

// Copies between this machine's byte order and little-endian, in either direction.
static inline void copy_little(void *to, const void *from, size_t count, size_t width) {
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) {
        memcpy(to, from, count * width);
        return;
    }
    for (size_t at = 0; at < count * width; at += width)
        for (size_t i = 0; i < width; i++)
            ((uint8_t *)to)[at + i] = ((const uint8_t *)from)[at + width - 1 - i];
}

#endif
