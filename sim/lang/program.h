// A VM's list of units, and the tables that link them.
//
// Text has two numbers. A symbol is its place in the units, the same on every peer; code and state
// use those. A name is its place in this VM's history, which never changes; the host sees those.
#ifndef SIM_LANG_PROGRAM_H
#define SIM_LANG_PROGRAM_H

#include "sim/lang/code.h"

enum {
    SYMBOLS_MAX = 32768,
    HOST_NAMES_MAX = 1024, // Kinds and inputs that the host has named.
    NAMES_MAX = 65535,
    UNITS_MAX = 65536,
    BUILTINS_MAX = 4096,
};

#define NOT_FOUND UINT32_MAX

typedef struct name_entry {
    char *text;
    uint32_t symbol; // Or NOT_FOUND.
    bool hosted;
} name_entry;

typedef struct symbol_entry {
    const definition *definition; // Or NULL.
    uint32_t name;
} symbol_entry;

typedef struct program {
    memory *memory;

    unit **units; // Those from `unit_count` up to `units_held` were set aside by a restore.
    uint32_t unit_count, units_held, unit_capacity;

    name_entry *names;
    uint16_t *buckets; // Open addressing: a name plus one.
    uint32_t name_count, name_capacity, bucket_count, hosted_count;

    symbol_entry *symbols;
    uint32_t symbol_count, symbol_capacity;
    uint32_t same_count; // Below this, a symbol and its name are the same number.

    const routine **routines;
    uint32_t routine_count, routine_capacity;

    uint32_t *globals, *functions; // Symbols, in order of first definition.
    uint32_t global_count, global_capacity, function_count, function_capacity;

    const bs_builtin **builtins;
    uint32_t builtin_count, builtin_capacity;
} program;

void program_free(program *p);
bool program_copy(program *to, const program *from);

// The look-ups return NOT_FOUND if there is no such thing, or no room for it.
uint32_t program_find_name(const program *p, const char *text, size_t size);
uint32_t program_find_symbol(const program *p, const char *text, size_t size);
uint32_t program_find_builtin(const program *p, const char *name);
uint32_t program_host_name(program *p, const char *text, size_t size);
uint32_t program_add_symbol(program *p, const char *text);

const definition *program_find_definition(const program *p, const char *text, size_t size);

static inline const char *program_symbol_text(const program *p, uint32_t symbol) {
    return p->names[p->symbols[symbol].name].text;
}

// The code of a lambda, or the newest code of a function; NULL for any other value.
static inline const routine *program_find_routine(const program *p, value function) {
    if (value_is(function, TAG_LAMBDA)) return p->routines[value_index(function)];
    if (!value_is(function, TAG_FUNCTION)) return NULL;
    const definition *defined = p->symbols[value_index(function)].definition;
    return defined ? defined->routine : NULL;
}

// The compiler adds to the tables as it goes. Adding returns false when out of memory.
bool program_add_routine(program *p, const routine *added);
bool program_define(program *p, const definition *defined);
bool program_add_builtins(program *p, const bs_builtin *table, size_t count);

// The slot that a global of this name has, or would get.
uint32_t program_global_slot(const program *p, uint32_t symbol);

// Makes room, so that `program_keep` cannot fail.
bool program_reserve_unit(program *p);

// Takes over the unit that was just compiled into the tables.
void program_keep(program *p, unit *compiled);

// Rebuilds the tables from the first `count` units held, with no new memory.
void program_relink(program *p, uint32_t count);

// Drops the newest names, which no host may have seen, and no linked unit may use.
void program_forget_names(program *p, uint32_t count);

void unit_release(unit *released);

#endif
