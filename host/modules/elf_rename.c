// Renames a library's symbols without moving any of its code or data.
//
// The new tables go into one more segment at the end of the file, and the dynamic section is
// pointed at them. Each symbol keeps its index and each old string its offset, so the relocations
// and the version records stay valid.
#include "host/modules/elf_rename.h"

#include "proto/wire/buffer.h"
#include "sim/hash/hash.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { VERSION_INDEX_MASK = 0x7FFF };

// The last bytes of a copy.
struct trailer {
    char magic[8];
    uint64_t original_hash;
};
static const char TRAILER_MAGIC[8] = "VOLLEYcp";

// In the order in which the new segment holds them, so that each is aligned.
enum table { SEGMENTS, SYMBOLS, HASH, VERSIONS, STRINGS, TABLE_COUNT };

struct rewrite {
    struct elf_image *image;
    const struct elf_renaming *renaming;
    struct buffer tables[TABLE_COUNT];
    size_t offset, address; // Of the new segment.
    bool out_of_memory;

    // A bit for each version's index, set if it belongs to a library that is left alone.
    uint8_t kept_versions[(VERSION_INDEX_MASK + 1) / 8];
};

static void append(struct rewrite *rewrite, enum table table, const void *bytes, size_t size) {
    if (!buffer_append(&rewrite->tables[table], bytes, size)) rewrite->out_of_memory = true;
}

// Returns the new string's offset.
static uint32_t add_string(struct rewrite *rewrite, const char *text, const char *suffix) {
    size_t offset = rewrite->tables[STRINGS].size;
    append(rewrite, STRINGS, text, strlen(text));
    append(rewrite, STRINGS, suffix, strlen(suffix) + 1);
    return (uint32_t)offset;
}

// How many bytes of the new segment come before a table.
static size_t table_start(const struct rewrite *rewrite, enum table table) {
    size_t start = 0;
    for (enum table each = SEGMENTS; each < table; each++) start += rewrite->tables[each].size;
    return start;
}

// ---- Libraries ----

// Returns the offset of the library's new name, which is `name` if it has none.
static uint32_t rename_library(struct rewrite *rewrite, uint32_t name) {
    const struct elf_renaming *renaming = rewrite->renaming;
    const char *renamed =
        renaming->rename_library(renaming->context, elf_image_string(rewrite->image, name));
    return renamed ? add_string(rewrite, renamed, "") : name;
}

static void rename_in_entries(struct rewrite *rewrite) {
    for (elf_entry *entry = rewrite->image->entries; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_NEEDED)
            entry->d_un.d_val = rename_library(rewrite, (uint32_t)entry->d_un.d_val);
        if (entry->d_tag == DT_SONAME)
            entry->d_un.d_val = add_string(rewrite, rewrite->renaming->own_name, "");
        if (entry->d_tag == DT_RPATH || entry->d_tag == DT_RUNPATH)
            entry->d_un.d_val = add_string(rewrite, rewrite->renaming->search_path, "");
    }
}

static void keep_versions(struct rewrite *rewrite, size_t address) {
    const ElfW(Vernaux) * version;
    while ((version = elf_image_at(rewrite->image, address, sizeof *version))) {
        unsigned index = version->vna_other & VERSION_INDEX_MASK;
        rewrite->kept_versions[index / 8] |= (uint8_t)(1U << index % 8);
        address = version->vna_next ? address + version->vna_next : 0;
    }
}

static void rename_in_versions(struct rewrite *rewrite) {
    size_t address = elf_image_value(rewrite->image, DT_VERNEED);
    for (ElfW(Verneed) * need; (need = elf_image_at(rewrite->image, address, sizeof *need));) {
        uint32_t renamed = rename_library(rewrite, need->vn_file);
        if (renamed == need->vn_file) keep_versions(rewrite, address + need->vn_aux);
        need->vn_file = renamed;
        address = need->vn_next ? address + need->vn_next : 0;
    }
}

// ---- Symbols ----

static bool is_renamed(const struct rewrite *rewrite, size_t index) {
    const struct elf_image *image = rewrite->image;
    unsigned version = image->versions ? image->versions[index] & VERSION_INDEX_MASK : 0;
    if (rewrite->kept_versions[version / 8] >> version % 8 & 1) return false;
    const char *name = elf_image_string(image, image->symbols[index].st_name);
    return rewrite->renaming->renames_symbol(rewrite->renaming->context, name);
}

static void copy_symbol(struct rewrite *rewrite, size_t index, bool renames) {
    const struct elf_image *image = rewrite->image;
    elf_symbol symbol = image->symbols[index];
    const char *name = elf_image_string(image, symbol.st_name);
    if (renames) symbol.st_name = add_string(rewrite, name, rewrite->renaming->suffix);
    append(rewrite, SYMBOLS, &symbol, sizeof symbol);
    if (image->versions) append(rewrite, VERSIONS, &image->versions[index], sizeof(elf_version));
}

// The old names of exports come after all the symbols, where no relocation refers to them.
static void copy_symbols(struct rewrite *rewrite) {
    const struct elf_image *image = rewrite->image;
    for (size_t i = 0; i < image->symbol_count; i++)
        copy_symbol(rewrite, i, is_renamed(rewrite, i));
    for (size_t i = 0; i < image->symbol_count; i++)
        if (elf_symbol_is_export(&image->symbols[i]) && is_renamed(rewrite, i))
            copy_symbol(rewrite, i, false);
}

// The System V ABI defines this function.
static uint32_t hash_name(const char *name) {
    uint32_t hash = 0;
    for (; *name; name++) {
        hash = (hash << 4) + (uint8_t)*name;
        hash = (hash ^ (hash >> 24 & 0xF0)) & 0x0FFFFFFF;
    }
    return hash;
}

// The table has System V's format, because GNU's would need the symbols in another order.
static void hash_symbols(struct rewrite *rewrite) {
    const elf_symbol *symbols = (const void *)rewrite->tables[SYMBOLS].bytes;
    const struct buffer *strings = &rewrite->tables[STRINGS];
    const Elf_Symndx count = (Elf_Symndx)(rewrite->tables[SYMBOLS].size / sizeof *symbols);
    append(rewrite, HASH, (Elf_Symndx[]){count, count}, 2 * sizeof count);
    for (size_t i = 0; i < 2 * (size_t)count; i++)
        append(rewrite, HASH, &(Elf_Symndx){STN_UNDEF}, sizeof count);
    if (rewrite->out_of_memory) return;

    Elf_Symndx *buckets = (Elf_Symndx *)(void *)rewrite->tables[HASH].bytes + 2;
    Elf_Symndx *chains = buckets + count;
    for (Elf_Symndx i = 1; i < count; i++) {
        if (!elf_symbol_is_export(&symbols[i]) || symbols[i].st_name >= strings->size) continue;
        size_t bucket = hash_name((const char *)strings->bytes + symbols[i].st_name) % count;
        chains[i] = buckets[bucket];
        buckets[bucket] = i;
    }
}

// ---- The new segment ----

// The list of segments has no room to grow where it is, so it moves into the new one.
static void add_segment(struct rewrite *rewrite) {
    const struct elf_image *image = rewrite->image;
    size_t count = image->header->e_phnum, list_size = (count + 1) * sizeof(elf_segment), end = 0;
    for (const elf_segment *each = image->segments; each < image->segments + count; each++)
        if (each->p_type == PT_LOAD) end = each->p_vaddr + each->p_memsz;

    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    elf_segment added = {.p_type = PT_LOAD, .p_flags = PF_R, .p_align = page_size};
    added.p_offset = rewrite->offset = elf_round_up(image->size, page_size);
    added.p_vaddr = added.p_paddr = rewrite->address = elf_round_up(end, page_size);
    added.p_filesz = added.p_memsz = list_size + table_start(rewrite, TABLE_COUNT);

    elf_segment list = added;
    list.p_type = PT_PHDR;
    list.p_filesz = list.p_memsz = list_size;
    for (const elf_segment *each = image->segments; each < image->segments + count; each++)
        append(rewrite, SEGMENTS, each->p_type == PT_PHDR ? &list : each, sizeof *each);
    append(rewrite, SEGMENTS, &added, sizeof added);
    image->header->e_phoff = rewrite->offset;
    image->header->e_phnum++;
}

// A debugger finds the strings by their section's header.
static void move_string_section(const struct rewrite *rewrite) {
    const struct elf_image *image = rewrite->image;
    size_t address = elf_image_value(image, DT_STRTAB), start = image->header->e_shoff;
    if (start > image->size || start % _Alignof(elf_section)) return;
    elf_section *sections = (void *)(image->bytes + start);
    size_t room = (image->size - start) / sizeof *sections;
    for (size_t i = 0; i < image->header->e_shnum && i < room; i++) {
        if (sections[i].sh_type != SHT_STRTAB || sections[i].sh_addr != address) continue;
        sections[i].sh_addr = rewrite->address + table_start(rewrite, STRINGS);
        sections[i].sh_offset = rewrite->offset + table_start(rewrite, STRINGS);
        sections[i].sh_size = rewrite->tables[STRINGS].size;
    }
}

static void point_entries_at_tables(const struct rewrite *rewrite) {
    static const int64_t TAGS[TABLE_COUNT] = {
        [SYMBOLS] = DT_SYMTAB, [HASH] = DT_HASH, [VERSIONS] = DT_VERSYM, [STRINGS] = DT_STRTAB};
    for (elf_entry *entry = rewrite->image->entries; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_GNU_HASH) entry->d_tag = DT_HASH;
        if (entry->d_tag == DT_STRSZ) entry->d_un.d_val = rewrite->tables[STRINGS].size;
        for (enum table table = SYMBOLS; table < TABLE_COUNT; table++)
            if (entry->d_tag == TAGS[table])
                entry->d_un.d_ptr = rewrite->address + table_start(rewrite, table);
    }
}

// ---- The copy ----

static bool write_copy(const struct rewrite *rewrite, uint64_t original_hash, FILE *copy) {
    struct trailer trailer = {.original_hash = original_hash};
    memcpy(trailer.magic, TRAILER_MAGIC, sizeof trailer.magic);
    fwrite(rewrite->image->bytes, 1, rewrite->image->size, copy);
    if (fseek(copy, (long)rewrite->offset, SEEK_SET) != 0) return false;
    for (const struct buffer *each = rewrite->tables; each < rewrite->tables + TABLE_COUNT; each++)
        if (each->size > 0) fwrite(each->bytes, 1, each->size, copy);
    fwrite(&trailer, sizeof trailer, 1, copy);
    return fflush(copy) == 0 && !ferror(copy);
}

bool elf_rename(struct elf_image *image, const struct elf_renaming *renaming, FILE *copy) {
    uint64_t original_hash = elf_original_hash(image->bytes, image->size);
    struct rewrite rewrite = {image, renaming};
    append(&rewrite, STRINGS, image->strings, image->strings_size);
    rename_in_entries(&rewrite);
    rename_in_versions(&rewrite);
    copy_symbols(&rewrite);
    hash_symbols(&rewrite);
    add_segment(&rewrite);
    move_string_section(&rewrite);
    point_entries_at_tables(&rewrite);

    bool written = !rewrite.out_of_memory && write_copy(&rewrite, original_hash, copy);
    if (rewrite.out_of_memory) errno = ENOMEM;
    for (enum table table = SEGMENTS; table < TABLE_COUNT; table++)
        buffer_free(&rewrite.tables[table]);
    return written;
}

uint64_t elf_original_hash(const uint8_t *bytes, size_t size) {
    struct trailer trailer = {0};
    if (size >= sizeof trailer) memcpy(&trailer, bytes + size - sizeof trailer, sizeof trailer);
    bool is_copy = memcmp(trailer.magic, TRAILER_MAGIC, sizeof trailer.magic) == 0;
    return is_copy ? trailer.original_hash : hash_bytes(bytes, size);
}
