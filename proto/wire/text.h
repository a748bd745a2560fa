// Keeps text that came from a peer or a file fit for a log, a terminal and a page.
#ifndef PROTO_WIRE_TEXT_H
#define PROTO_WIRE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

// True for valid UTF-8 with no control character.
bool text_is_plain(const char *text);

// Overwrites with '?' each byte that is not plain, but for line feeds and tabs.
void text_mend(char *text);

// Copies as much of `text` as fits, made plain and one line. NULL gives "".
void text_copy_plain(char *copy, size_t capacity, const char *text);

#endif
