// One pass over a state, field by field, that writes it, reads it back, or names its bytes.
#include "sim/vm/walker.h"

enum { NAMES_AT_ONCE = 256, PRINTED_BYTES = 120 };

void walk_section(walker *w, const char *name) {
    walk_row(w, NULL, 0);
    w->notes->section = name;
    w->notes->scalar = true;
}

void walk_set_prefix(walker *w, const char *format, ...) {
    line_buffer line = line_start(w->notes->prefix, sizeof w->notes->prefix);
    va_list arguments;
    va_start(arguments, format);
    line_add_list(&line, format, arguments);
    va_end(arguments);
}

void walk_note_refusal(walk_notes *notes, const char *name, const char *complaint) {
    line_buffer line = line_start(notes->message, sizeof notes->message);
    line_add(&line, "%s.%s %s", notes->section, name, complaint);
}

void walk_describe(walker *w, const char *name, bs_field_type type, size_t count,
                   const char *text) {
    const walk_notes *notes = w->notes;
    char full[sizeof notes->prefix + BS_MAX_NAME_BYTES + 16];
    line_buffer line = line_start(full, sizeof full);
    line_add(&line, "%s%s", notes->prefix, name);
    bs_field field = {notes->section, full,       type,       w->offset, count,
                      notes->scalar,  notes->ids, notes->row, text};
    notes->visit(notes->context, &field);
    w->offset += count * walk_width(type);
}

void walk_describe_value(walker *w, const char *name, value v) {
    char text[PRINTED_BYTES];
    line_buffer line = line_start(text, sizeof text);
    if (!value_is_number(v)) value_print(w->vm, &line, v);
    walk_describe(w, name, line.size ? BS_FIELD_U64 : BS_FIELD_F64, 1, line.size ? text : NULL);
}

// ---- Names ----

static uint16_t greatest(const uint16_t *names, size_t count) {
    uint16_t most = 0;
    for (size_t i = 0; i < count; i++) most = names[i] > most ? names[i] : most;
    return most;
}

static uint16_t stored_name(walker *w, uint16_t name) {
    const program *p = &w->vm->program;
    if (p->names[name].symbol != NOT_FOUND) return (uint16_t)p->names[name].symbol;
    uint32_t at = 0;
    while (at < w->notes->hosted_count && w->notes->hosted[at] != name) at++;
    if (at == w->notes->hosted_count) w->notes->hosted[w->notes->hosted_count++] = name;
    return (uint16_t)(p->symbol_count + at);
}

void walk_names(walker *w, const char *name, uint16_t *names, size_t count) {
    const program *p = &w->vm->program;
    if (!walk_is(w, WALK_WRITE)) walk_values(w, name, BS_FIELD_U16, names, count);
    for (size_t start = 0; start < count; start += NAMES_AT_ONCE) {
        size_t size = count - start < NAMES_AT_ONCE ? count - start : NAMES_AT_ONCE;
        uint16_t *block = names + start, stored[NAMES_AT_ONCE];
        bool same = greatest(block, size) < p->same_count;
        for (size_t i = 0; !same && i < size; i++) {
            if (!walk_is(w, WALK_READ)) {
                stored[i] = block[i] < p->same_count ? block[i] : stored_name(w, block[i]);
            } else if (block[i] >= p->symbol_count + w->notes->hosted_count) {
                walk_require(w, block[i] == p->symbol_count + w->notes->hosted_count++, name);
            }
        }
        if (walk_is(w, WALK_WRITE)) walk_values(w, name, BS_FIELD_U16, same ? block : stored, size);
    }
}

static void read_hosted_name(walker *w, uint32_t index, const char *text, size_t size) {
    program *p = &w->vm->program;
    bool good =
        bs_utf8_prefix(text, size) == size && program_find_symbol(p, text, size) == NOT_FOUND;
    uint32_t name = walk_require(w, good, "text") ? program_host_name(p, text, size) : NOT_FOUND;
    if (name == NOT_FOUND) walk_refuse(w, "text", "finds no room");
    w->notes->hosted[index] = (uint16_t)name;
    for (uint32_t i = 0; i < index; i++) walk_require(w, w->notes->hosted[i] != name, "text");
}

void walk_hosted_names(walker *w) {
    walk_section(w, "names");
    if (!walk_require(w, w->notes->hosted_count <= HOST_NAMES_MAX, "count")) return;
    for (uint32_t i = 0; i < w->notes->hosted_count && !w->failed; i++) {
        char text[BS_MAX_NAME_BYTES + 1] = "";
        if (!walk_is(w, WALK_READ)) strcpy(text, w->vm->program.names[w->notes->hosted[i]].text);
        uint8_t size = (uint8_t)strlen(text);
        walk_row(w, NULL, i);
        walk_u8(w, "size", &size, BS_MAX_NAME_BYTES);
        walk_row(w, NULL, 0);
        WALK_PREFIX(w, "%u-", i);
        walk_values(w, "text", BS_FIELD_U8, text, size);
        if (walk_is(w, WALK_READ)) read_hosted_name(w, i, text, size);
    }
}

void walk_translate_names(const walker *w, uint16_t *names, size_t count) {
    const program *p = &w->vm->program;
    for (size_t start = 0; start < count; start += NAMES_AT_ONCE) {
        const size_t size = count - start < NAMES_AT_ONCE ? count - start : NAMES_AT_ONCE;
        if (greatest(names + start, size) < p->same_count) continue;
        for (uint16_t *name = names + start; name < names + start + size; name++) {
            if (*name < p->same_count) continue;
            *name = *name < p->symbol_count ? (uint16_t)p->symbols[*name].name
                                            : w->notes->hosted[*name - p->symbol_count];
        }
    }
}
