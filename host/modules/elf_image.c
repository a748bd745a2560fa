// Reads a shared library's file, and finds its tables. Like the system's loader, this goes by the
// segments alone, since a library may be stripped of its section headers.
#include "host/modules/elf_image.h"

#include "host/system/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { FILE_BYTES_MAX = 1 << 30 };

// The linker puts this at the header of the file that this code is in.
extern const elf_header __ehdr_start; // NOLINT(bugprone-reserved-identifier)

static void *bytes_at(const struct elf_image *image, size_t offset, size_t size) {
    return offset <= image->size && size <= image->size - offset ? image->bytes + offset : NULL;
}

void *elf_image_at(const struct elf_image *image, size_t address, size_t size) {
    for (size_t i = 0; address && i < image->header->e_phnum; i++) {
        const elf_segment *segment = &image->segments[i];
        size_t offset = address - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || offset >= segment->p_filesz) continue;
        if (size <= segment->p_filesz - offset) return image->bytes + segment->p_offset + offset;
    }
    return NULL;
}

size_t elf_image_value(const struct elf_image *image, int64_t tag) {
    for (const elf_entry *entry = image->entries; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag) return entry->d_un.d_val;
    return 0;
}

const char *elf_image_string(const struct elf_image *image, size_t offset) {
    return offset < image->strings_size ? image->strings + offset : "";
}

// ---- Counting symbols ----
//
// No entry gives the size of the symbol table. The loader reaches a symbol through a hash table or
// through a relocation, so the highest index in those is the last that matters.

static size_t count_gnu_hashed(const struct elf_image *image) {
    size_t address = elf_image_value(image, DT_GNU_HASH);
    const struct {
        uint32_t bucket_count, first_symbol, bloom_words, bloom_shift;
    } *table = elf_image_at(image, address, sizeof *table);
    if (!table) return 0;

    address += sizeof *table + table->bloom_words * sizeof(ElfW(Addr));
    const uint32_t *buckets = elf_image_at(image, address, table->bucket_count * sizeof *buckets);
    size_t last = 0;
    for (size_t i = 0; buckets && i < table->bucket_count; i++)
        if (buckets[i] > last) last = buckets[i];
    if (last == 0) return 0;

    // The hash of a chain's last symbol is odd.
    size_t hashes = address + ((size_t)table->bucket_count - table->first_symbol) * sizeof *buckets;
    for (;; last++) {
        const uint32_t *hash = elf_image_at(image, hashes + last * sizeof *hash, sizeof *hash);
        if (!hash || *hash & 1) return last + 1;
    }
}

static size_t count_relocated(const struct elf_image *image, int tag, int size_tag, int format) {
    size_t size = elf_image_value(image, size_tag), count = 0;
    size_t stride = format == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    const uint8_t *table = elf_image_at(image, elf_image_value(image, tag), size);
    for (size_t at = 0; table && at + stride <= size; at += stride) {
        size_t index = ELF_SYMBOL_INDEX(((const ElfW(Rel) *)(const void *)(table + at))->r_info);
        if (index >= count) count = index + 1;
    }
    return count;
}

static size_t count_symbols(const struct elf_image *image) {
    const Elf_Symndx *hash = elf_image_at(image, elf_image_value(image, DT_HASH), 2 * sizeof *hash);
    const size_t counts[] = {
        hash ? hash[1] : count_gnu_hashed(image),
        count_relocated(image, DT_JMPREL, DT_PLTRELSZ, (int)elf_image_value(image, DT_PLTREL)),
        count_relocated(image, DT_RELA, DT_RELASZ, DT_RELA),
        count_relocated(image, DT_REL, DT_RELSZ, DT_REL),
    };
    size_t highest = 1;
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        if (counts[i] > highest) highest = counts[i];
    return highest;
}

// ---- Reading ----

static bool find_segments(struct elf_image *image) {
    const elf_header *header = image->header;
    image->segments = bytes_at(image, header->e_phoff, header->e_phnum * sizeof(elf_segment));
    if (!image->segments || header->e_phoff % _Alignof(elf_segment)) return false;
    for (size_t i = 0; i < header->e_phnum; i++) {
        const elf_segment *segment = &image->segments[i];
        if (!bytes_at(image, segment->p_offset, segment->p_filesz)) return false;
    }
    return true;
}

static elf_entry *find_entries(const struct elf_image *image) {
    for (size_t i = 0; i < image->header->e_phnum; i++) {
        const elf_segment *segment = &image->segments[i];
        if (segment->p_type != PT_DYNAMIC || segment->p_offset % _Alignof(elf_entry)) continue;
        elf_entry *entries = (void *)(image->bytes + segment->p_offset);
        for (size_t k = 0; k < segment->p_filesz / sizeof *entries; k++)
            if (entries[k].d_tag == DT_NULL) return entries;
    }
    return NULL;
}

static bool find_tables(struct elf_image *image) {
    image->entries = find_entries(image);
    if (!image->entries) return false;
    size_t size = image->strings_size = elf_image_value(image, DT_STRSZ);
    size_t count = image->symbol_count = count_symbols(image);
    size_t versions = elf_image_value(image, DT_VERSYM);
    image->strings = elf_image_at(image, elf_image_value(image, DT_STRTAB), size);
    image->symbols =
        elf_image_at(image, elf_image_value(image, DT_SYMTAB), count * sizeof(elf_symbol));
    image->versions = elf_image_at(image, versions, count * sizeof(elf_version));
    if (!image->strings || size == 0 || image->strings[size - 1] != '\0') return false;
    return image->symbols && (image->versions || !versions);
}

// NULL if the loader may have the file.
static const char *find_fault(struct elf_image *image) {
    const elf_header *header = image->header = bytes_at(image, 0, sizeof *header);
    const elf_header *own = &__ehdr_start;
    if (!header) return "not a shared library";
    if (memcmp(image->bytes, "MZ", 2) == 0) return "built for Windows, not for this system";
    if (memcmp(image->bytes, ELFMAG, SELFMAG) != 0) return "not a shared library";
    if (header->e_ident[EI_CLASS] != own->e_ident[EI_CLASS] || header->e_machine != own->e_machine)
        return "built for another kind of processor";
    if (header->e_type != ET_DYN) return "not a shared library; link it with -shared";
    if (!find_segments(image)) return "the file is cut short";
    return find_tables(image) ? NULL : "its table of symbols is damaged";
}

bool elf_image_read(struct elf_image *image, const char *path, volley_error *error) {
    struct stat status;
    *image = (struct elf_image){0};
    if (stat(path, &status) != 0) return file_fail(error, path);
    if (!S_ISREG(status.st_mode)) return volley_fail(error, "%s: not a shared library", path);
    image->bytes = file_read(path, FILE_BYTES_MAX, &image->size, error);
    if (!image->bytes) return false;

    const char *fault = find_fault(image);
    if (fault) elf_image_free(image);
    return !fault || volley_fail(error, "%s: %s", path, fault);
}

void elf_image_free(struct elf_image *image) {
    free(image->bytes);
    *image = (struct elf_image){0};
}
