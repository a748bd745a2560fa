// What the file of a program or a shared library says of itself. The format is the platform's.
#ifndef HOST_MODULES_OBJECT_FILE_H
#define HOST_MODULES_OBJECT_FILE_H

#include "proto/wire/buffer.h"
#include "volley/rules.h"

// Each string is plain text, and is empty if it is not known.
struct module_identity {
    char id[41];       // In hex: the linker's build id, or else a hash of the file.
    char compiler[48]; // "gcc 12.2.0", "clang 14.0.6".
};

// Of the loaded program or library in which the address `code` lies.
struct module_identity object_file_identify(uintptr_t code);

// Writes the absolute path of that program or library, in up to PATH_MAX bytes.
bool object_file_path(uintptr_t code, char *path);

// A variable in writable data. Where the file is stripped of names, a few bytes of that data.
struct static_variable {
    uint8_t *bytes;
    size_t size;
    size_t offset;   // From where the file is loaded, as `nm` prints it.
    char name[128];  // "" if it has none.
    char source[64]; // "rules.c", or "".
};

// Appends a `struct static_variable` for each of that program's or library's.
void object_file_statics(uintptr_t code, struct buffer *variables);

#endif
