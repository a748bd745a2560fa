// Checks UTF-8: no overlong form, no surrogate, nothing past U+10FFFF.
#ifndef SIM_RULES_UTF8_H
#define SIM_RULES_UTF8_H

#include <stddef.h>
#include <stdint.h>

// The length of the character that starts `text`, or 0 if it is not well formed. It reads no
// further than a NUL.
static inline size_t utf8_character_length(const char *text, size_t size) {
    static const uint32_t SMALLEST[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0x80) return 1;
    size_t length = 2U + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4 || length > size) return 0;

    uint32_t code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    return code < SMALLEST[length] || code > 0x10FFFF || code >> 11 == 0xD800 >> 11 ? 0 : length;
}

// How many bytes at the start of `text` are whole, well-formed characters.
static inline size_t utf8_valid_length(const char *text, size_t size) {
    size_t valid = 0;
    for (size_t length = 1; valid < size && length > 0; valid += length)
        length = utf8_character_length(text + valid, size - valid);
    return valid;
}

#endif
