// Redirects calls between ELF objects. Each such call goes through a slot that the loader fills,
// and the caller's relocations say which slot belongs to which name.
#include "host/modules/redirect.h"

#include "host/modules/elf_image.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct redirections {
    const struct redirection *rows;
    size_t count;
};

// An object's dynamic section, by tag.
struct dynamic_section {
    uintptr_t base, values[DT_NUM];
};

static struct dynamic_section read_dynamic_section(const struct dl_phdr_info *object) {
    struct dynamic_section section = {object->dlpi_addr};
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type != PT_DYNAMIC) continue;
        const ElfW(Dyn) *entry = (const void *)(section.base + object->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag > 0 && entry->d_tag < DT_NUM)
                section.values[entry->d_tag] = entry->d_un.d_val;
    }
    return section;
}

// Some loaders add the base to these addresses, and some do not.
static const char *table_at(const struct dynamic_section *section, int tag) {
    uintptr_t address = section->values[tag];
    return (const char *)(address < section->base ? section->base + address : address);
}

static void overwrite(uintptr_t *slot, uintptr_t value) {
    uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    void *page = (void *)((uintptr_t)slot / page_size * page_size);
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE) == 0) *slot = value;
}

// Nearly all names differ from a row's in their first letter, which saves the call to `strcmp`.
static const struct redirection *find_row(const struct redirections *wanted, const char *name) {
    for (const struct redirection *row = wanted->rows; row < wanted->rows + wanted->count; row++)
        if (row->name[0] == name[0] && strcmp(row->name, name) == 0) return row;
    return NULL;
}

static void redirect_table(const struct dynamic_section *section, int tag, int size_tag,
                           bool has_addends, const struct redirections *wanted) {
    const ElfW(Sym) *symbols = (const void *)table_at(section, DT_SYMTAB);
    const char *names = table_at(section, DT_STRTAB), *relocations = table_at(section, tag);
    size_t stride = has_addends ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    for (size_t at = 0, size = section->values[size_tag]; at < size; at += stride) {
        const ElfW(Rel) *relocation = (const void *)(relocations + at);
        size_t symbol = ELF_SYMBOL_INDEX(relocation->r_info);
        if (symbol == STN_UNDEF) continue;
        const struct redirection *row = find_row(wanted, names + symbols[symbol].st_name);
        if (!row) continue;

        // A slot for calls may not be bound yet. Any other must hold the function's plain address.
        uintptr_t *slot = (uintptr_t *)(section->base + relocation->r_offset);
        if (tag == DT_JMPREL || *slot == (uintptr_t)dlsym(RTLD_DEFAULT, row->name))
            overwrite(slot, (uintptr_t)row->replacement);
    }
}

static int redirect_object(struct dl_phdr_info *object, size_t size, void *wanted) {
    (void)size;
    struct dynamic_section section = read_dynamic_section(object);
    redirect_table(&section, DT_JMPREL, DT_PLTRELSZ, section.values[DT_PLTREL] == DT_RELA, wanted);
    redirect_table(&section, DT_RELA, DT_RELASZ, true, wanted);
    redirect_table(&section, DT_REL, DT_RELSZ, false, wanted);
    return 0;
}

void redirect_calls(const struct redirection *rows, size_t count) {
    dl_iterate_phdr(redirect_object, &(struct redirections){rows, count});
}
