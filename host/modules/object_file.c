// What the file of a program or a shared library says of itself: ELF.
#include "host/modules/object_file.h"

#include "host/system/file.h"
#include "sim/hash/hash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ElfW(Ehdr) elf_header;
typedef ElfW(Phdr) elf_segment;
typedef ElfW(Shdr) elf_section;
typedef ElfW(Nhdr) elf_note;

// The linker puts this at the header of the file that this code is in.
extern const elf_header __ehdr_start; // NOLINT(bugprone-reserved-identifier)

// ---- A file ----

struct elf_file {
    const uint8_t *bytes;
    size_t size;
};

static bool map_file(struct elf_file *file, const char *path, volley_error *error) {
    struct stat status;
    *file = (struct elf_file){0};
    if (stat(path, &status) != 0) return file_fail(error, path);
    if (!S_ISREG(status.st_mode) || (size_t)status.st_size < sizeof(elf_header))
        return volley_fail(error, "%s: not a shared library", path);

    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return file_fail(error, path);
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) file_fail(error, path);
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

// ---- Before loading ----

static bool has_every_segment(const struct elf_file *file) {
    const elf_header *header = header_of(file);
    const elf_segment *all = bytes_at(file, header->e_phoff, header->e_phnum * sizeof *all);
    if (!all || header->e_phoff % _Alignof(elf_segment)) return false;
    for (size_t i = 0; i < header->e_phnum; i++)
        if (!bytes_at(file, all[i].p_offset, all[i].p_filesz)) return false;
    return true;
}

// NULL if the loader may have the file.
static const char *find_fault(const struct elf_file *file) {
    const elf_header *header = header_of(file), *own = &__ehdr_start;
    if (memcmp(file->bytes, "MZ", 2) == 0) return "built for Windows, not for this system";
    if (memcmp(file->bytes, ELFMAG, SELFMAG) != 0) return "not a shared library";
    if (header->e_ident[EI_CLASS] != own->e_ident[EI_CLASS] || header->e_machine != own->e_machine)
        return "built for another kind of processor";
    if (header->e_type != ET_DYN) return "not a shared library; link it with -shared";
    if (!has_every_segment(file)) return "the file is cut short";
    return NULL;
}

bool object_file_check(const char *path, volley_error *error) {
    struct elf_file file;
    if (!map_file(&file, path, error)) return false;
    const char *fault = find_fault(&file);
    unmap_file(&file);
    return !fault || volley_fail(error, "%s: %s", path, fault);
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

// ---- Identity ----

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

// From memory, so that it is right even if the file has since been replaced.
static void read_build_id(const struct loaded_object *object, const elf_segment *notes,
                          struct module_identity *identity) {
    const uint8_t *bytes = (const uint8_t *)(object->base + notes->p_vaddr);
    size_t alignment = notes->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(elf_note) <= notes->p_memsz;) {
        const elf_note *note = (const void *)(bytes + at);
        size_t value = round_up(at + sizeof *note + note->n_namesz, alignment);
        at = round_up(value + note->n_descsz, alignment);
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
    if (!object.path || !map_file(&file, object.path, NULL)) return identity;
    if (!identity.id[0])
        snprintf(identity.id, sizeof identity.id, "%016" PRIx64, hash_bytes(file.bytes, file.size));
    read_compiler(&file, &identity);
    unmap_file(&file);
    return identity;
}
