// A VM's list of units, and the tables that link them.
#include "sim/lang/program.h"
#include "sim/hash/hash.h"

#include <assert.h>

#define RESERVE(p, array, capacity, needed) \
    bs_memory_reserve((p)->memory, &(p)->array, &(p)->capacity, needed, sizeof *(p)->array)
#define RELEASE(p, array, capacity) \
    bs_memory_free((p)->memory, (void *)(p)->array, (p)->capacity * sizeof *(p)->array)

// ---- Names ----

static uint16_t *find_bucket(const program *p, const char *text, size_t size) {
    for (uint32_t at = (uint32_t)hash_bytes(text, size);; at++) {
        uint16_t *bucket = &p->buckets[at & (p->bucket_count - 1)];
        if (*bucket == 0) return bucket;
        const char *known = p->names[*bucket - 1].text;
        if (strncmp(known, text, size) == 0 && known[size] == '\0') return bucket;
    }
}

static void fill_buckets(program *p) {
    memset(p->buckets, 0, p->bucket_count * sizeof *p->buckets);
    for (uint32_t i = 0; i < p->name_count; i++)
        *find_bucket(p, p->names[i].text, strlen(p->names[i].text)) = (uint16_t)(i + 1);
}

uint32_t program_find_name(const program *p, const char *text, size_t size) {
    return p->name_count ? *find_bucket(p, text, size) - 1U : NOT_FOUND;
}

static uint32_t intern(program *p, const char *text, size_t size) {
    uint32_t name = program_find_name(p, text, size), buckets = p->bucket_count;
    if (name != NOT_FOUND) return name;

    name = p->name_count;
    if (name == NAMES_MAX) return NOT_FOUND;
    if (!RESERVE(p, names, name_capacity, name + 1)) return NOT_FOUND;
    if (!RESERVE(p, buckets, bucket_count, 2 * (name + 1))) return NOT_FOUND;
    if (p->bucket_count != buckets) fill_buckets(p);

    char *copy = bs_memory_resize(p->memory, NULL, 0, size + 1);
    if (!copy) return NOT_FOUND;
    memcpy(copy, text, size);
    copy[size] = '\0';
    *find_bucket(p, text, size) = (uint16_t)(name + 1);
    p->names[p->name_count++] = (name_entry){.text = copy, .symbol = NOT_FOUND};
    return name;
}

uint32_t program_host_name(program *p, const char *text, size_t size) {
    uint32_t name = program_find_name(p, text, size);
    if (name != NOT_FOUND && (p->names[name].hosted || p->names[name].symbol != NOT_FOUND))
        return name;
    if (p->hosted_count == HOST_NAMES_MAX) return NOT_FOUND;

    name = intern(p, text, size);
    if (name == NOT_FOUND) return name;
    p->names[name].hosted = true;
    p->hosted_count++;
    return name;
}

void program_forget_names(program *p, uint32_t count) {
    if (p->name_count == count) return;
    while (p->name_count > count) {
        name_entry *last = &p->names[--p->name_count];
        p->hosted_count -= last->hosted;
        bs_memory_free(p->memory, last->text, strlen(last->text) + 1);
    }
    fill_buckets(p);
}

// ---- Symbols and what they stand for ----

uint32_t program_find_symbol(const program *p, const char *text, size_t size) {
    uint32_t name = program_find_name(p, text, size);
    return name == NOT_FOUND ? name : p->names[name].symbol;
}

const definition *program_find_definition(const program *p, const char *text, size_t size) {
    uint32_t symbol = program_find_symbol(p, text, size);
    return symbol == NOT_FOUND ? NULL : p->symbols[symbol].definition;
}

uint32_t program_add_symbol(program *p, const char *text) {
    uint32_t symbol = p->symbol_count, name = intern(p, text, strlen(text));
    if (name == NOT_FOUND || !RESERVE(p, symbols, symbol_capacity, symbol + 1)) return NOT_FOUND;
    p->names[name].symbol = symbol;
    p->symbols[p->symbol_count++] = (symbol_entry){.name = name};
    if (name == symbol && p->same_count == symbol) p->same_count++;
    return symbol;
}

bool program_add_routine(program *p, const routine *added) {
    if (!RESERVE(p, routines, routine_capacity, p->routine_count + 1)) return false;
    p->routines[p->routine_count++] = added;
    return true;
}

static bool is_global(const definition *defined) {
    return defined && (defined->kind == DEFINED_CONSTANT || defined->kind == DEFINED_VARIABLE);
}

uint32_t program_global_slot(const program *p, uint32_t symbol) {
    const definition *old = p->symbols[symbol].definition;
    return is_global(old) ? old->slot : p->global_count;
}

static void unlist_function(program *p, uint32_t symbol) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < p->function_count; i++)
        if (p->functions[i] != symbol) p->functions[kept++] = p->functions[i];
    p->function_count = kept;
}

bool program_define(program *p, const definition *defined) {
    const definition **entry = &p->symbols[defined->symbol].definition;
    bool was_function = *entry && (*entry)->kind == DEFINED_FUNCTION;
    if (is_global(defined) && defined->slot == p->global_count) {
        if (!RESERVE(p, globals, global_capacity, p->global_count + 1)) return false;
        p->globals[p->global_count++] = defined->symbol;
    }
    if (defined->kind != DEFINED_FUNCTION) {
        if (was_function) unlist_function(p, defined->symbol);
    } else if (!was_function) {
        if (!RESERVE(p, functions, function_capacity, p->function_count + 1)) return false;
        p->functions[p->function_count++] = defined->symbol;
    }
    *entry = defined;
    return true;
}

// The newest row of a name wins, so a host's builtin survives a later release that takes its name.
uint32_t program_find_builtin(const program *p, const char *name) {
    for (uint32_t i = p->builtin_count; i-- > 0;)
        if (p->builtins[i]->name[0] == name[0] && strcmp(p->builtins[i]->name, name) == 0) return i;
    return NOT_FOUND;
}

bool program_add_builtins(program *p, const bs_builtin *table, size_t count) {
    if (count > BUILTINS_MAX - p->builtin_count) return false;
    if (!RESERVE(p, builtins, builtin_capacity, p->builtin_count + count)) return false;
    for (size_t i = 0; i < count; i++) p->builtins[p->builtin_count++] = &table[i];
    return true;
}

// ---- Units ----

void unit_release(unit *released) {
    if (--released->references > 0) return;
    arena holder = released->arena;
    bs_arena_free(&holder);
}

static bool link_unit(program *p, const unit *linked) {
    for (uint32_t i = 0; i < linked->symbol_count; i++)
        if (program_add_symbol(p, linked->symbols[i]) == NOT_FOUND) return false;
    for (uint32_t i = 0; i < linked->routine_count; i++)
        if (!program_add_routine(p, linked->routines[i])) return false;
    for (uint32_t i = 0; i < linked->definition_count; i++)
        if (!program_define(p, linked->definitions[i])) return false;
    p->unit_count++;
    return true;
}

void program_relink(program *p, uint32_t count) {
    for (uint32_t i = 0; i < p->name_count; i++) p->names[i].symbol = NOT_FOUND;
    p->symbol_count = p->same_count = p->routine_count = 0;
    p->global_count = p->function_count = p->unit_count = 0;
    while (p->unit_count < count) {
        bool linked = link_unit(p, p->units[p->unit_count]);
        assert(linked && "the tables have held this unit before");
        (void)linked;
    }
}

bool program_reserve_unit(program *p) {
    return RESERVE(p, units, unit_capacity, p->unit_count + 1);
}

void program_keep(program *p, unit *compiled) {
    uint32_t at = p->unit_count++;
    if (at < p->units_held && p->units[at]->hash == compiled->hash) {
        unit_release(p->units[at]); // The same load again: those set aside after it still fit.
    } else {
        while (p->units_held > at) unit_release(p->units[--p->units_held]);
        p->units_held++;
    }
    p->units[at] = compiled;
}

bool program_copy(program *to, const program *from) {
    for (uint32_t i = 0; i < from->name_count; i++) {
        if (intern(to, from->names[i].text, strlen(from->names[i].text)) == NOT_FOUND) return false;
        to->names[i].hosted = from->names[i].hosted;
    }
    to->hosted_count = from->hosted_count;
    for (uint32_t i = 0; i < from->builtin_count; i++)
        if (!program_add_builtins(to, from->builtins[i], 1)) return false;

    if (!RESERVE(to, units, unit_capacity, from->units_held)) return false;
    while (to->units_held < from->units_held) {
        unit *shared = from->units[to->units_held];
        shared->references++;
        to->units[to->units_held++] = shared;
        if (!link_unit(to, shared)) return false;
    }
    if (to->unit_count != from->unit_count) program_relink(to, from->unit_count);
    return true;
}

void program_free(program *p) {
    while (p->units_held > 0) unit_release(p->units[--p->units_held]);
    program_forget_names(p, 0);
    RELEASE(p, units, unit_capacity);
    RELEASE(p, names, name_capacity);
    RELEASE(p, buckets, bucket_count);
    RELEASE(p, symbols, symbol_capacity);
    RELEASE(p, routines, routine_capacity);
    RELEASE(p, globals, global_capacity);
    RELEASE(p, functions, function_capacity);
    RELEASE(p, builtins, builtin_capacity);
}
