// Checks and mends untrusted text.
#include "proto/wire/text.h"

#include "sim/rules/utf8.h"

#include <stdio.h>
#include <string.h>

// The length of the printable character at `text`, or 0 if there is none.
static size_t printable_length(const char *text) {
    const uint8_t *bytes = (const uint8_t *)text;
    bool control = bytes[0] < ' ' || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
    return control ? 0 : utf8_character_length(text, SIZE_MAX);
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

void text_copy_plain(char *copy, size_t capacity, const char *text) {
    snprintf(copy, capacity, "%s", text ? text : "");
    text_mend(copy);
    for (char *at = copy; (at = strpbrk(at, "\n\t"));) *at = ' ';
}
