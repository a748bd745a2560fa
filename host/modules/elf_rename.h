// Writes a copy of a shared library in which symbols, and the libraries that it needs, have other
// names.
#ifndef HOST_MODULES_ELF_RENAME_H
#define HOST_MODULES_ELF_RENAME_H

#include "host/modules/elf_image.h"

#include <stdio.h>

struct elf_renaming {
    void *context;

    // Whether a symbol gets the suffix. An export keeps its old name too, for `dlsym`.
    bool (*renames_symbol)(void *context, const char *name);
    const char *suffix;

    // The new name of a needed library, or NULL to leave it alone, and what is imported from it.
    const char *(*rename_library)(void *context, const char *name);
    const char *own_name;
    const char *search_path; // Replaces the library's RPATH or RUNPATH.
};

// Leaves the image fit only to be freed. On failure `errno` says why.
bool elf_rename(struct elf_image *image, const struct elf_renaming *renaming, FILE *copy);

// The hash of a file's bytes; or if `elf_rename` wrote the file, of its original's.
uint64_t elf_original_hash(const uint8_t *bytes, size_t size);

#endif
