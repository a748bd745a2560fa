// Converts between bytes of UTF-8 and the protocol's positions, which count lines from 0 and
// columns in UTF-16 units.
#ifndef CLIENTS_CLI_LSP_POSITION_H
#define CLIENTS_CLI_LSP_POSITION_H

#include "sim/lang/reader.h"

#include <cJSON.h>

// A text, and the place in it that was last asked about. So positions that are asked for in order
// cost one pass in all. Start from {text, size}.
struct locator {
    const char *text;
    size_t size;
    size_t offset;
    uint32_t line, character;
};

size_t utf16_length(const char *text, size_t size);

// A position past the end of its line, or of the text, is at that end. False if `position` is not
// one.
bool position_to_offset(const char *text, size_t size, const cJSON *position, size_t *offset);

// The bytes that the compiler means by a line, a column and a length, which count characters.
span position_of_error(const char *text, size_t size, const bs_error *error);

// Adds a Range to `object`.
void position_add_range(cJSON *object, const char *key, struct locator *locator, span bytes);

#endif
