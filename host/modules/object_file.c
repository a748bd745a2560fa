// What the file of a program or a shared library says of itself: ELF.
#include "host/modules/object_file.h"

#include "host/modules/elf_rename.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ElfW(Nhdr) elf_note;

enum { UNNAMED_PIECES_MAX = 4096 }; // For each section.

// ---- A file ----

struct elf_file {
    const uint8_t *bytes;
    size_t size;
};

static bool map_file(struct elf_file *file, const char *path) {
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    void *bytes = MAP_FAILED;
    if (fstat(descriptor, &status) == 0 && (size_t)status.st_size >= sizeof(elf_header))
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED) return false;
    *file = (struct elf_file){bytes, (size_t)status.st_size};
    return true;
}

static void unmap_file(const struct elf_file *file) {
    if (file->bytes) munmap((void *)file->bytes, file->size);
}

static const elf_header *header_of(const struct elf_file *file) {
    return (const void *)file->bytes;
}

// NULL unless the file holds all `size` bytes.
static const void *bytes_at(const struct elf_file *file, uint64_t offset, uint64_t size) {
    if (offset > file->size || size > file->size - offset) return NULL;
    return file->bytes + offset;
}

// NULL past the last section, and for one whose bytes are not in the file.
static const elf_section *section_at(const struct elf_file *file, size_t index) {
    const elf_header *header = header_of(file);
    const elf_section *all = bytes_at(file, header->e_shoff, header->e_shnum * sizeof *all);
    if (!all || index >= header->e_shnum || header->e_shoff % _Alignof(elf_section)) return NULL;
    return bytes_at(file, all[index].sh_offset, all[index].sh_size) ? &all[index] : NULL;
}

// From a section of strings. "" if there is none at `offset`.
static const char *string_at(const struct elf_file *file, const elf_section *strings,
                             size_t offset) {
    if (!strings || offset >= strings->sh_size) return "";
    const char *text = (const char *)file->bytes + strings->sh_offset + offset;
    return memchr(text, '\0', strings->sh_size - offset) ? text : "";
}

static const elf_section *find_section(const struct elf_file *file, const char *name) {
    const elf_section *names = section_at(file, header_of(file)->e_shstrndx);
    for (size_t i = 0; i < header_of(file)->e_shnum; i++) {
        const elf_section *section = section_at(file, i);
        if (section && strcmp(string_at(file, names, section->sh_name), name) == 0) return section;
    }
    return NULL;
}

// ---- Once loaded ----

struct loaded_object {
    uintptr_t address; // What is looked for.
    const char *path;  // NULL until it is found.
    uintptr_t base;
    const elf_segment *segments;
    size_t segment_count;
};

static int take_if_holder(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct loaded_object *object = context;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const elf_segment *segment = &info->dlpi_phdr[i];
        uintptr_t offset = object->address - (info->dlpi_addr + segment->p_vaddr);
        if (segment->p_type != PT_LOAD || offset >= segment->p_memsz) continue;
        object->path = info->dlpi_name[0] ? info->dlpi_name : "/proc/self/exe";
        object->base = info->dlpi_addr;
        object->segments = info->dlpi_phdr;
        object->segment_count = info->dlpi_phnum;
        return 1;
    }
    return 0;
}

static struct loaded_object find_loaded(uintptr_t address) {
    struct loaded_object object = {.address = address};
    dl_iterate_phdr(take_if_holder, &object);
    return object;
}

static bool map_loaded(struct elf_file *file, const struct loaded_object *object) {
    return object->path && map_file(file, object->path);
}

bool object_file_path(uintptr_t code, char *path) {
    const struct loaded_object object = find_loaded(code);
    return object.path && realpath(object.path, path);
}

// ---- Identity ----

// From memory, so that it is right even if the file has since been replaced.
static void read_build_id(const struct loaded_object *object, const elf_segment *notes,
                          struct module_identity *identity) {
    const uint8_t *bytes = (const uint8_t *)(object->base + notes->p_vaddr);
    size_t alignment = notes->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(elf_note) <= notes->p_memsz;) {
        const elf_note *note = (const void *)(bytes + at);
        size_t value = elf_round_up(at + sizeof *note + note->n_namesz, alignment);
        at = elf_round_up(value + note->n_descsz, alignment);
        if (at > notes->p_memsz || note->n_type != NT_GNU_BUILD_ID) continue;
        if (note->n_namesz != 4 || memcmp(note + 1, "GNU", 4) != 0) continue;
        for (size_t i = 0; i < note->n_descsz && 2 * i + 2 < sizeof identity->id; i++)
            snprintf(identity->id + 2 * i, 3, "%02x", bytes[value + i]);
    }
}

// Each compiler that had a part signs the section .comment. The C library's start-up code brings
// in gcc's line whatever built the rest, and it comes first, so clang's or a later one is taken.
static void read_compiler(const struct elf_file *file, struct module_identity *identity) {
    const elf_section *comments = find_section(file, ".comment");
    for (size_t at = 0; comments && at < comments->sh_size;) {
        const char *line = string_at(file, comments, at);
        at += strlen(line) + 1;
        char version[24];
        const char *clang = strstr(line, "clang version ");
        if (clang && sscanf(clang, "clang version %23[0-9.]", version) == 1) {
            snprintf(identity->compiler, sizeof identity->compiler, "clang %s", version);
            return;
        }
        if (sscanf(line, "GCC: (%*[^)]) %23[0-9.]", version) == 1)
            snprintf(identity->compiler, sizeof identity->compiler, "gcc %s", version);
    }
}

struct module_identity object_file_identify(uintptr_t code) {
    struct module_identity identity = {0};
    struct loaded_object object = find_loaded(code);
    for (size_t i = 0; i < object.segment_count; i++)
        if (object.segments[i].p_type == PT_NOTE)
            read_build_id(&object, &object.segments[i], &identity);

    struct elf_file file;
    if (!map_loaded(&file, &object)) return identity;
    if (!identity.id[0])
        snprintf(identity.id, sizeof identity.id, "%016" PRIx64,
                 elf_original_hash(file.bytes, file.size));
    read_compiler(&file, &identity);
    unmap_file(&file);
    return identity;
}

// ---- Symbols ----

struct symbol_table {
    const elf_symbol *symbols;
    size_t count;
    const elf_section *names;
};

static struct symbol_table find_symbols(const struct elf_file *file, const char *section_name) {
    const elf_section *section = find_section(file, section_name);
    if (!section || section->sh_offset % _Alignof(elf_symbol)) return (struct symbol_table){0};
    return (struct symbol_table){(const void *)(file->bytes + section->sh_offset),
                                 section->sh_size / sizeof(elf_symbol),
                                 section_at(file, section->sh_link)};
}

// The header of .data or .bss. The latter has no bytes in the file, so `section_at` may refuse it.
static const elf_section *data_section_at(const struct elf_file *file, size_t index) {
    const elf_section *all = section_at(file, 0);
    if (!all || index >= header_of(file)->e_shnum) return NULL;
    const char *name =
        string_at(file, section_at(file, header_of(file)->e_shstrndx), all[index].sh_name);
    return strcmp(name, ".data") == 0 || strcmp(name, ".bss") == 0 ? &all[index] : NULL;
}

static struct static_variable variable_at(const struct loaded_object *object, size_t offset,
                                          size_t size) {
    return (struct static_variable){(uint8_t *)(object->base + offset), size, offset};
}

typedef char *demangler(const char *name, char *buffer, size_t *size, int *status);

// A file that has C++ names has the C++ library too.
static demangler *find_demangler(const struct loaded_object *object) {
    void *library = dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD);
    demangler *found = (demangler *)dlsym(library ? library : RTLD_DEFAULT, "__cxa_demangle");
    if (library) dlclose(library);
    return found;
}

static void name_variable(struct static_variable *variable, const char *symbol,
                          demangler *demangle) {
    bool is_mangled = demangle && strncmp(symbol, "_Z", 2) == 0;
    char *readable = is_mangled ? demangle(symbol, NULL, NULL, NULL) : NULL;
    snprintf(variable->name, sizeof variable->name, "%s", readable ? readable : symbol);
    free(readable);

    // gcc calls a function's static "counter.0".
    char *suffix = strrchr(variable->name, '.');
    if (suffix && !suffix[1 + strspn(suffix + 1, "0123456789")]) *suffix = '\0';
}

// A file's local symbols follow the symbol that names the file.
static void list_named(const struct elf_file *file, const struct loaded_object *object,
                       struct symbol_table table, struct buffer *variables) {
    demangler *demangle = find_demangler(object);
    const char *source = "";
    for (const elf_symbol *symbol = table.symbols; table.count-- > 0; symbol++) {
        const char *name = string_at(file, table.names, symbol->st_name);
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FILE) source = name;
        if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_size == 0) continue;
        if (!data_section_at(file, symbol->st_shndx)) continue;

        struct static_variable variable = variable_at(object, symbol->st_value, symbol->st_size);
        name_variable(&variable, name, demangle);
        if (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL)
            snprintf(variable.source, sizeof variable.source, "%s", source);
        buffer_append(variables, &variable, sizeof variable);
    }
}

static void list_unnamed(const struct elf_file *file, const struct loaded_object *object,
                         struct buffer *variables) {
    for (size_t index = 0; index < header_of(file)->e_shnum; index++) {
        const elf_section *section = data_section_at(file, index);
        if (!section) continue;
        size_t piece = elf_round_up(section->sh_size / UNNAMED_PIECES_MAX + 1, sizeof(uint32_t));
        for (size_t at = 0; at < section->sh_size; at += piece) {
            size_t size = section->sh_size - at < piece ? section->sh_size - at : piece;
            struct static_variable variable = variable_at(object, section->sh_addr + at, size);
            buffer_append(variables, &variable, sizeof variable);
        }
    }
}

void object_file_statics(uintptr_t code, struct buffer *variables) {
    struct loaded_object object = find_loaded(code);
    struct elf_file file;
    if (!map_loaded(&file, &object)) return;
    struct symbol_table table = find_symbols(&file, ".symtab");
    if (table.count > 0)
        list_named(&file, &object, table, variables);
    else
        list_unnamed(&file, &object, variables);
    unmap_file(&file);
}
