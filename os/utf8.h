// Checks UTF-8.
#ifndef OS_UTF8_H
#define OS_UTF8_H

#include <stddef.h>

// How many bytes at the start of `text` are whole, well-formed characters.
size_t utf8_valid_length(const char *text, size_t size);

#endif
