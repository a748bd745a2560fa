// One pass over a state, field by field, that writes it, reads it back, or names its bytes.
#include "sim/vm/walker.h"

#include "sim/rules/byte_order.h"

enum { NAMES_AT_ONCE = 256, PRINTED_BYTES = 120 };

static const uint8_t WIDTH[] = {
    [BS_FIELD_U8] = 1,  [BS_FIELD_U16] = 2, [BS_FIELD_U32] = 4, [BS_FIELD_U64] = 8,
    [BS_FIELD_I32] = 4, [BS_FIELD_I64] = 8, [BS_FIELD_F32] = 4, [BS_FIELD_F64] = 8,
};

void walk_section(walker *w, const char *name) {
    walk_row(w, NULL, 0);
    w->section = name;
    w->scalar = true;
}

void walk_set_prefix(walker *w, const char *format, ...) {
    line_buffer line = line_start(w->prefix, sizeof w->prefix);
    va_list arguments;
    va_start(arguments, format);
    line_add_list(&line, format, arguments);
    va_end(arguments);
}

void walk_refuse(walker *w, const char *name, const char *complaint) {
    if (w->failed) return;
    line_buffer line = line_start(w->message, sizeof w->message);
    line_add(&line, "%s.%s %s", w->section, name, complaint);
    w->failed = true;
    w->offset = w->size = 0;
}

static void describe(walker *w, const char *name, bs_field_type type, size_t count,
                     const char *text) {
    char full[sizeof w->prefix + BS_MAX_NAME_BYTES + 16];
    line_buffer line = line_start(full, sizeof full);
    line_add(&line, "%s%s", w->prefix, name);
    bs_field field = {w->section, full, type, w->offset, count, w->scalar, w->ids, w->row, text};
    w->visit(w->context, &field);
    w->offset += count * WIDTH[type];
}

void walk_values(walker *w, const char *name, bs_field_type type, void *values, size_t count) {
    size_t size = count * WIDTH[type];
    if (count == 0) return;
    if (walk_is(w, WALK_DESCRIBE)) {
        describe(w, name, type, count, NULL);
        return;
    }
    bool fits = w->offset + size <= w->size;
    if (walk_is(w, WALK_WRITE)) {
        if (fits) copy_little(w->bytes + w->offset, values, count, WIDTH[type]);
    } else if (fits) {
        copy_little(values, w->bytes + w->offset, count, WIDTH[type]);
    } else {
        walk_refuse(w, name, "is cut short");
        memset(values, 0, size);
        return;
    }
    w->offset += size;
}

void walk_count(walker *w, const char *name, uint32_t *count, uint32_t max, size_t item_bytes) {
    walk_u32(w, name, count, max);
    if (walk_is(w, WALK_READ) &&
        !walk_require(w, *count <= (w->size - w->offset) / item_bytes, name))
        *count = 0;
}

void walk_floats(walker *w, const char *name, float *values, size_t count, float min, float max) {
    walk_values(w, name, BS_FIELD_F32, values, count);
    if (!walk_is(w, WALK_READ)) return;
    int within = 1;
    for (size_t i = 0; i < count; i++) within &= (values[i] >= min) & (values[i] <= max);
    walk_require(w, within, name);
}

// ---- Values ----

static bool is_possible(walker *w, value v) {
    const program *p = &w->vm->program;
    uint32_t index = value_index(v);
    if (value_is_number(v)) return value_is_finite(v);
    if (v != value_make((value_tag)(v >> 48), index)) return false;
    switch (v >> 48) {
    case TAG_ATOM: return v <= VALUE_UNSET;
    case TAG_LAMBDA: return index < p->routine_count;
    case TAG_OBJECT: w->objects_seen += index == w->objects_seen; return index < w->objects_seen;
    default: return index < p->symbol_count;
    }
}

void walk_value(walker *w, const char *name, value *v) {
    value stored = *v;
    if (!walk_is(w, WALK_READ) && value_is(stored, TAG_OBJECT))
        stored = value_make(TAG_OBJECT, numbering_visit(w->numbering, value_index(stored)));
    if (walk_is(w, WALK_DESCRIBE)) {
        char text[PRINTED_BYTES];
        line_buffer line = line_start(text, sizeof text);
        if (!value_is_number(stored)) value_print(w->vm, &line, *v);
        describe(w, name, line.size ? BS_FIELD_U64 : BS_FIELD_F64, 1, line.size ? text : NULL);
        return;
    }
    walk_one(w, name, BS_FIELD_U64, &stored, sizeof stored);
    if (walk_is(w, WALK_READ))
        *v = walk_require(w, is_possible(w, stored), name) ? stored : VALUE_NIL;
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
    while (at < w->hosted_count && w->hosted[at] != name) at++;
    if (at == w->hosted_count) w->hosted[w->hosted_count++] = name;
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
            } else if (block[i] >= p->symbol_count + w->hosted_count) {
                walk_require(w, block[i] == p->symbol_count + w->hosted_count++, name);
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
    w->hosted[index] = (uint16_t)name;
    for (uint32_t i = 0; i < index; i++) walk_require(w, w->hosted[i] != name, "text");
}

void walk_hosted_names(walker *w) {
    walk_section(w, "names");
    if (!walk_require(w, w->hosted_count <= HOST_NAMES_MAX, "count")) return;
    for (uint32_t i = 0; i < w->hosted_count && !w->failed; i++) {
        char text[BS_MAX_NAME_BYTES + 1] = "";
        if (!walk_is(w, WALK_READ)) strcpy(text, w->vm->program.names[w->hosted[i]].text);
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
    if (greatest(names, count) < p->same_count) return;
    for (size_t i = 0; i < count; i++) {
        if (names[i] < p->same_count) continue;
        names[i] = names[i] < p->symbol_count ? (uint16_t)p->symbols[names[i]].name
                                              : w->hosted[names[i] - p->symbol_count];
    }
}
