// Checks UTF-8: no overlong form, no surrogate, nothing past U+10FFFF.
#include "os/utf8.h"

#include <stdint.h>

static size_t character_length(const uint8_t *bytes, size_t size) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (bytes[0] < 0x80) return 1;
    size_t length = 2 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || length > size) return 0;
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    if (code < smallest[length] || code > 0x10FFFF || code >> 11 == 0xD800 >> 11) return 0;
    return length;
}

size_t utf8_valid_length(const char *text, size_t size) {
    size_t valid = 0;
    while (valid < size) {
        size_t length = character_length((const uint8_t *)text + valid, size - valid);
        if (length == 0) break;
        valid += length;
    }
    return valid;
}
