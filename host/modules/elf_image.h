// A shared library's file, read into memory, with the tables that the system's loader links it by.
#ifndef HOST_MODULES_ELF_IMAGE_H
#define HOST_MODULES_ELF_IMAGE_H

#include "volley/rules.h"

#include <link.h>

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Dyn) elf_entry;
typedef ElfW(Sym) elf_symbol;
typedef ElfW(Versym) elf_version;

#if UINTPTR_MAX > UINT32_MAX
#define ELF_SYMBOL_INDEX ELF64_R_SYM
#else
#define ELF_SYMBOL_INDEX ELF32_R_SYM
#endif

// Every pointer leads into `bytes`. All zero is empty.
struct elf_image {
    uint8_t *bytes;
    size_t size;
    elf_header *header;
    elf_segment *segments;
    elf_entry *entries; // The dynamic section, which ends in DT_NULL.
    const char *strings;
    size_t strings_size;
    const elf_symbol *symbols;
    const elf_version *versions; // One for each symbol, or NULL.
    size_t symbol_count;
};

// Refuses what the system's loader would crash on or explain badly: a file that is cut short, is
// for another processor, or is no library at all. Errors begin with the path.
bool elf_image_read(struct elf_image *image, const char *path, volley_error *error);
void elf_image_free(struct elf_image *image);

// The value of the dynamic section's first entry with this tag, or 0.
size_t elf_image_value(const struct elf_image *image, int64_t tag);

// The bytes that are loaded at `address`. NULL unless the file holds all `size` of them.
void *elf_image_at(const struct elf_image *image, size_t address, size_t size);

// The string at this offset of the dynamic string table, or "".
const char *elf_image_string(const struct elf_image *image, size_t offset);

static inline bool elf_symbol_is_export(const elf_symbol *symbol) {
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL;
}

static inline size_t elf_round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

#endif
