// Takes the names of a game's variables from the map that wasm-ld writes.
//
// A line has an address, a file offset and a size, in hexadecimal, and then a name, which is
// indented by what it names. A symbol's is indented furthest, and a function has no address.
#include "clients/cli/sandbox/rewriting.h"

#include <stdlib.h>
#include <string.h>

enum { SYMBOL_INDENT = 17 };

static bool read_symbol(const char *line, struct manifest_item *item, size_t memory_bytes) {
    unsigned long numbers[3];
    for (int i = 0; i < 3; i++) {
        char *end;
        line += strspn(line, " ");
        if (!strchr("0123456789abcdef", *line)) return false;
        numbers[i] = strtoul(line, &end, 16);
        line = end;
    }
    if (strspn(line, " ") != SYMBOL_INDENT) return false;
    line += SYMBOL_INDENT;
    *item = (struct manifest_item){.address = (uint32_t)numbers[0], .size = numbers[2]};
    wasm_copy_name(item->name, (struct wasm_bytes){(const uint8_t *)line, strcspn(line, "\r\n")});

    // A name that begins with a dot is the compiler's, for a string or a table of constants.
    return item->size > 0 && item->name[0] != '.' && numbers[0] < memory_bytes &&
           numbers[2] <= memory_bytes - numbers[0];
}

bool link_map_read(const char *text, size_t memory_bytes, struct buffer *variables) {
    size_t end = 0;
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line == '\n') {
        struct manifest_item item;
        if (!read_symbol(line, &item, memory_bytes) || item.address < end) continue;
        if (!buffer_append(variables, &item, sizeof item)) return false;
        end = item.address + item.size;
    }
    return true;
}
