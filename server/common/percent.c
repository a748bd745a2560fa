// Decodes the %XX of an address.
#include "server/common/percent.h"

#include <sodium.h>

bool percent_decode(char *text, enum plus_meaning plus) {
    char *out = text;
    for (const char *at = text; *at; at++) {
        uint8_t byte = *at == '+' && plus == PLUS_IS_SPACE ? ' ' : (uint8_t)*at;
        if (*at == '%') {
            if (!at[1] || sodium_hex2bin(&byte, 1, at + 1, 2, NULL, NULL, NULL) != 0) return false;
            at += 2;
        }
        if (byte == '\0') return false;
        *out++ = (char)byte;
    }
    *out = '\0';
    return true;
}
