// Writes the instrumented module, section by section.
#include "clients/cli/sandbox/rewriting.h"
#include "sim/hash/hash.h"

#include <stdlib.h>
#include <string.h>

typedef void section_writer(const struct rewriting *rewriting, struct wire *out);

static void emit_text(struct wire *out, const char *text) {
    emit_sized(out, text, strlen(text));
}

static void emit_type(struct wire *out, struct wasm_type type) {
    emit_byte(out, WASM_FUNCTION_TYPE);
    emit_sized(out, type.parameters.bytes, type.parameters.size);
    emit_sized(out, &type.result, type.result != WASM_VOID);
}

static void emit_fixed_limits(struct wire *out, uint32_t size) {
    emit_byte(out, 1);
    emit_count(out, size);
    emit_count(out, size);
}

// ---- Sections ----

static void write_types(const struct rewriting *rewriting, struct wire *out) {
    static const uint8_t INTEGERS[] = {WASM_I32, WASM_I32, WASM_I32};
    static const struct wasm_type ADDED[ADDED_TYPE_COUNT] = {
        [TYPE_TAKES_I32] = {{INTEGERS, 1}, WASM_VOID},
        [TYPE_GROW] = {{INTEGERS, 1}, WASM_I32},
        [TYPE_BULK] = {{INTEGERS, 3}, WASM_VOID},
    };
    const struct wasm_module *module = rewriting->module;
    emit_count(out, module->type_count + ADDED_TYPE_COUNT + module->import_count);
    for (uint32_t i = 0; i < module->type_count; i++) emit_type(out, module->types[i]);
    for (uint32_t i = 0; i < ADDED_TYPE_COUNT; i++) emit_type(out, ADDED[i]);
    for (uint32_t i = 0; i < module->import_count; i++) {
        struct wasm_type callee = *wasm_type_of(module, i);
        if (rewriting->facts[i].stub == STUB_INVOKE)
            callee.parameters =
                (struct wasm_bytes){callee.parameters.bytes + 1, callee.parameters.size - 1};
        emit_type(out, callee);
    }
}

static void write_imports(const struct rewriting *rewriting, struct wire *out) {
    emit_count(out, 2);
    emit_text(out, "volley");
    emit_text(out, "host");
    emit_byte(out, WASM_KIND_FUNCTION);
    emit_count(out, rewriting->module->type_count + TYPE_TAKES_I32);
    emit_text(out, "volley");
    emit_text(out, "memory");
    emit_byte(out, WASM_KIND_MEMORY);
    emit_fixed_limits(out, (uint32_t)((SANDBOX_STATE + manifest_state_bytes(&rewriting->manifest)) /
                                      SANDBOX_PAGE_BYTES));
}

static void write_functions(const struct rewriting *rewriting, struct wire *out) {
    static const enum added_type TYPES[HELPER_COUNT] = {TYPE_TAKES_I32, TYPE_GROW, TYPE_BULK,
                                                        TYPE_BULK};
    const struct wasm_module *module = rewriting->module;
    emit_count(out, module->function_count + HELPER_COUNT);
    for (uint32_t i = 0; i < module->function_count; i++)
        emit_count(out, module->functions[i].type);
    for (uint32_t i = 0; i < HELPER_COUNT; i++) emit_count(out, module->type_count + TYPES[i]);
}

static void write_table(const struct rewriting *rewriting, struct wire *out) {
    emit_count(out, 1);
    emit_byte(out, WASM_FUNCREF);
    emit_fixed_limits(out, rewriting->module->table_size);
}

static void emit_global(struct wire *out, struct wasm_global global) {
    emit_byte(out, global.type);
    emit_byte(out, global.is_mutable);
    emit_const(out, global.type, global.bits);
    emit_opcode(out, OP_END);
}

static void write_globals(const struct rewriting *rewriting, struct wire *out) {
    const struct wasm_module *module = rewriting->module;
    emit_count(out, global_index(rewriting, GLOBAL_UNWINDING) + 1);
    for (uint32_t i = 0; i < module->global_count; i++) emit_global(out, module->globals[i]);
    emit_global(out, (struct wasm_global){WASM_I64, true});
    emit_global(out, (struct wasm_global){WASM_I32, true});
}

static void write_exports(const struct rewriting *rewriting, struct wire *out) {
    emit_count(out, 1);
    emit_text(out, "enter");
    emit_byte(out, WASM_KIND_FUNCTION);
    emit_count(out, helper_index(rewriting, HELPER_ENTER));
}

// A run of filled entries is one segment. The table ends with an empty entry beyond its size.
static void write_elements(const struct rewriting *rewriting, struct wire *out) {
    const uint32_t *table = rewriting->module->table;
    uint32_t size = rewriting->module->table_size, run_count = 0;
    for (uint32_t i = 0; i < size; i++) run_count += table[i] && !table[i + 1];
    emit_count(out, run_count);
    for (uint32_t first = 0, end; first < size; first = end + 1) {
        for (end = first; table[end];) end++;
        if (end == first) continue;
        emit_count(out, 0);
        emit_i32(out, first);
        emit_opcode(out, OP_END);
        emit_count(out, end - first);
        for (uint32_t i = first; i < end; i++) emit_count(out, new_function_index(table[i] - 1));
    }
}

static void write_manifest(const struct rewriting *rewriting, struct wire *out) {
    struct manifest manifest = rewriting->manifest;
    emit_text(out, MANIFEST_SECTION);
    wire_manifest(out, &manifest);
}

static void append_section(struct wire *out, enum wasm_section id, struct wire *content) {
    wire_require(out, wire_done(content));
    emit_byte(out, id);
    emit_sized(out, content->buffer->bytes, content->buffer->size);
    buffer_free(content->buffer);
}

static void write_section(const struct rewriting *rewriting, struct wire *out, enum wasm_section id,
                          section_writer *write) {
    struct wire content = wire_appender(&(struct buffer){0});
    write(rewriting, &content);
    append_section(out, id, &content);
}

static bool write_code(const struct rewriting *rewriting, struct wire *out, volley_error *error) {
    const struct wasm_module *module = rewriting->module;
    struct wire content = wire_appender(&(struct buffer){0});
    struct buffer bytes = {0};
    bool good = true;
    emit_count(&content, module->function_count + HELPER_COUNT);
    for (uint32_t i = 0; good && i < module->function_count + HELPER_COUNT; i++) {
        bytes.size = 0;
        struct wire body = wire_appender(&bytes);
        if (i < module->import_count)
            generate_stub(rewriting, i, &body);
        else if (i < module->function_count)
            good = function_rewrite(rewriting, i, &body, error);
        else
            generate_helper(rewriting, i - module->function_count, &body);
        wire_require(&content, wire_done(&body));
        emit_sized(&content, bytes.bytes, bytes.size);
    }
    buffer_free(&bytes);
    append_section(out, SECTION_CODE, &content);
    return good;
}

// ---- A module ----

static bool write_module(struct rewriting *rewriting, struct buffer *bytes, volley_error *error) {
    struct wire out = wire_appender(bytes);
    emit_bytes(&out,
               (struct wasm_bytes){(const uint8_t *)WASM_SIGNATURE, sizeof WASM_SIGNATURE - 1});
    write_section(rewriting, &out, SECTION_TYPE, write_types);
    write_section(rewriting, &out, SECTION_IMPORT, write_imports);
    write_section(rewriting, &out, SECTION_FUNCTION, write_functions);
    write_section(rewriting, &out, SECTION_TABLE, write_table);
    write_section(rewriting, &out, SECTION_GLOBAL, write_globals);
    write_section(rewriting, &out, SECTION_EXPORT, write_exports);
    write_section(rewriting, &out, SECTION_ELEMENT, write_elements);
    if (!write_code(rewriting, &out, error)) return false;

    size_t code_end = bytes->size;
    write_section(rewriting, &out, SECTION_CUSTOM, write_manifest);
    if (!wire_done(&out)) return volley_fail(error, "out of memory");
    rewriting->manifest.identity = hash_bytes(bytes->bytes, bytes->size);
    bytes->size = code_end;
    write_section(rewriting, &out, SECTION_CUSTOM, write_manifest);
    return wire_done(&out) || volley_fail(error, "out of memory");
}

bool instrument_wasm(const uint8_t *bytes, size_t size, const struct instrument_options *options,
                     struct buffer *out, volley_error *error) {
    struct wasm_module module;
    struct rewriting rewriting = {.module = &module};
    bool good = wasm_read(&module, bytes, size, error);
    rewriting.facts = calloc(module.function_count + 1, sizeof *rewriting.facts);
    if (good && !rewriting.facts) good = volley_fail(error, "out of memory");
    good = good && interface_check_imports(&rewriting, error) &&
           interface_make_manifest(&rewriting, options, error);
    if (good) function_find_facts(&rewriting);
    good = good && write_module(&rewriting, out, error);
    free(rewriting.facts);
    manifest_free(&rewriting.manifest);
    buffer_free(&rewriting.signatures);
    wasm_free(&module);
    return good;
}

bool instrumented_version(struct buffer *wasm, uint32_t *version, volley_error *error) {
    struct wasm_bytes section = {0};
    struct manifest manifest = {0};
    wasm_find_custom(wasm->bytes, wasm->size, MANIFEST_SECTION, &section);
    struct wire wire = wire_reader(section.bytes, section.size);
    wire_manifest(&wire, &manifest);
    manifest_free(&manifest);
    if (!wire_done(&wire))
        return volley_fail(error, "the wasm is damaged, or a newer Volley made it");

    // The identity follows the one byte of the format.
    uint8_t *identity = wasm->bytes + (section.bytes - wasm->bytes) + 1,
            kept[sizeof manifest.identity];
    memcpy(kept, identity, sizeof kept);
    memset(identity, 0, sizeof kept);
    bool is_intact = hash_bytes(wasm->bytes, wasm->size) == manifest.identity;
    memcpy(identity, kept, sizeof kept);
    *version = manifest_version(&manifest);
    return is_intact ||
           volley_fail(error, "the wasm has been changed since `volley build` made it");
}
