// Checks and mends untrusted text.
#include "proto/text.h"

#include <stddef.h>
#include <stdint.h>

// The length of the printable character at `text`, or 0 if there is none.
static size_t printable_length(const char *text) {
    static const uint32_t least[] = {0, 0x20, 0xa0, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0x80) return bytes[0] >= least[1] && bytes[0] != 0x7f;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8) return 0;

    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

bool text_is_plain(const char *text) {
    for (size_t length; (length = printable_length(text)) > 0;) text += length;
    return *text == '\0';
}

void text_mend(char *text) {
    while (*text) {
        size_t length = printable_length(text);
        if (length == 0 && *text != '\n' && *text != '\t') *text = '?';
        text += length ? length : 1;
    }
}
