// Checks what a game imports and exports, and gathers its manifest.
#include "clients/cli/sandbox/rewriting.h"
#include "proto/sandbox/words.h"

#include <stdio.h>

enum { SIGNATURE_BYTES = WASM_PARAMETERS_MAX + 3 };

static bool has_signature(const struct wasm_type *type, const char *wanted) {
    char signature[SIGNATURE_BYTES];
    wasm_write_signature(signature, type);
    return strcmp(signature, wanted) == 0;
}

// ---- Imports ----

static bool is_file_function(const struct wasm_function *import, const struct wasm_type *type) {
    return wasm_bytes_are(import->module, SANDBOX_WASI) && type->result == WASM_I32 &&
           type->parameters.size <= SANDBOX_SLOT_COUNT &&
           (wasm_bytes_begin(import->field, "fd_") || wasm_bytes_begin(import->field, "path_"));
}

static bool classify(const struct wasm_function *import, const struct wasm_type *type,
                     struct function_facts *facts) {
    static const struct {
        enum sandbox_import import;
        const char *module, *name, *signature;
    } KNOWN[] = {
#define X(id, module, name, signature) {IMPORT_##id, module, name, signature},
        SANDBOX_IMPORTS(X)
#undef X
    };
    for (size_t i = 0; i < sizeof KNOWN / sizeof *KNOWN; i++) {
        if (!wasm_bytes_are(import->module, KNOWN[i].module) ||
            !wasm_bytes_are(import->field, KNOWN[i].name))
            continue;
        facts->import = KNOWN[i].import;
        return has_signature(type, KNOWN[i].signature);
    }
    if (wasm_bytes_are(import->module, "volley") && wasm_bytes_are(import->field, "unwind")) {
        *facts = (struct function_facts){STUB_UNWIND, .may_unwind = true};
        return has_signature(type, ":");
    }
    if (wasm_bytes_are(import->module, "env") && wasm_bytes_begin(import->field, "invoke_")) {
        facts->stub = STUB_INVOKE;
        return type->parameters.size > 0 && type->parameters.bytes[0] == WASM_I32;
    }
    facts->import = IMPORT_NO_FILE;
    return is_file_function(import, type);
}

bool interface_check_imports(struct rewriting *rewriting, volley_error *error) {
    const struct wasm_module *module = rewriting->module;
    char refused[sizeof error->message / 2] = "";
    for (uint32_t i = 0; i < module->import_count; i++) {
        const struct wasm_function *import = &module->functions[i];
        bool is_known = classify(import, wasm_type_of(module, i), &rewriting->facts[i]);
        rewriting->has_unwinding |= rewriting->facts[i].may_unwind;
        if (is_known) continue;

        char from[MANIFEST_NAME_BYTES], name[MANIFEST_NAME_BYTES];
        wasm_copy_name(from, import->module);
        wasm_copy_name(name, strcmp(from, "env") == 0 ? import->name : import->field);
        size_t length = strlen(refused);
        snprintf(refused + length, sizeof refused - length, "\n  %s (from \"%s\")", name, from);
    }
    if (!refused[0]) return true;
    return volley_fail(error,
                       "the game needs functions that it does not define, and that Volley "
                       "does not offer with these parameters:%s",
                       refused);
}

// ---- The manifest ----

static bool add_item(struct buffer *list, const struct manifest_item *item, volley_error *error) {
    return buffer_append(list, item, sizeof *item) || volley_fail(error, "out of memory");
}

static bool check_entry(const char *name, const struct wasm_type *type, volley_error *error) {
#define X(id, entry, signature) \
    if (strcmp(name, entry) == 0 && !has_signature(type, signature)) wanted = signature;
    const char *wanted = NULL;
    SANDBOX_ENTRIES(X)
#undef X
    char found[SIGNATURE_BYTES];
    wasm_write_signature(found, type);
    return !wanted || volley_fail(error, "the export %s has the signature (%s), and must have (%s)",
                                  name, found, wanted);
}

static bool add_export(struct rewriting *rewriting, const struct wasm_export *export,
                       volley_error *error) {
    const struct wasm_type *type = wasm_type_of(rewriting->module, export->index);
    struct manifest_item item = {.address = export->index};
    wasm_copy_name(item.name, export->name);

    // C++ exports some of its library's functions, under names that no front end would ask for.
    if (wasm_bytes_begin(export->name, "_Z")) return true;
    if (!wasm_bytes_are(export->name, item.name) || type->parameters.size > SANDBOX_SLOT_COUNT)
        return volley_fail(
            error, "the export %s needs a plain name of under %d bytes, and at most %d parameters",
            item.name, MANIFEST_NAME_BYTES, SANDBOX_SLOT_COUNT);

    struct buffer *signatures = &rewriting->signatures;
    char *signature = (char *)signatures->bytes + signatures->size;
    wasm_write_signature(signature, type);
    item.bytes = (const uint8_t *)signature;
    signatures->size += item.size = strlen(signature);
    return check_entry(item.name, type, error) &&
           add_item(&rewriting->manifest.exports, &item, error);
}

static bool add_exports(struct rewriting *rewriting, volley_error *error) {
    const struct wasm_module *module = rewriting->module;
    if (!buffer_reserve(&rewriting->signatures, (size_t)module->export_count * SIGNATURE_BYTES))
        return volley_fail(error, "out of memory");
    for (uint32_t i = 0; i < module->export_count; i++) {
        const struct wasm_export *export = &module->exports[i];
        if (export->kind == WASM_KIND_FUNCTION && !add_export(rewriting, export, error))
            return false;
        if (export->kind == WASM_KIND_GLOBAL && wasm_bytes_are(export->name, "__heap_base"))
            rewriting->manifest.heap_start = (uint32_t)module->globals[export->index].bits;
    }
    static const char *const REQUIRED[] = {"volley_declare", "volley_create", "volley_step"};
    for (size_t i = 0; i < sizeof REQUIRED / sizeof *REQUIRED; i++)
        if (manifest_find_export(&rewriting->manifest, REQUIRED[i]) < 0)
            return volley_fail(error, "the wasm does not export %s", REQUIRED[i]);
    return true;
}

static bool add_segments(struct rewriting *rewriting, volley_error *error) {
    const struct wasm_module *module = rewriting->module;
    uint8_t *global = rewriting->header + HEADER_GLOBALS;
    store_u32(rewriting->header + HEADER_PAGES, module->memory_pages);
    for (uint32_t i = 0; i < module->global_count; i++) {
        if (!module->globals[i].is_mutable) continue;
        copy_little(global, &module->globals[i].bits, 1, sizeof(uint64_t));
        global += sizeof(uint64_t);
    }
    struct manifest_item item = {.bytes = rewriting->header,
                                 .size = (size_t)(global - rewriting->header)};
    bool good = add_item(&rewriting->manifest.segments, &item, error);
    for (uint32_t i = 0; good && i < module->segment_count; i++) {
        const struct wasm_segment *segment = &module->segments[i];
        item = (struct manifest_item){"", SANDBOX_BLOCK_BYTES + segment->address,
                                      segment->bytes.bytes, segment->bytes.size};
        good = add_item(&rewriting->manifest.segments, &item, error);
    }
    return good;
}

bool interface_make_manifest(struct rewriting *rewriting, const struct instrument_options *options,
                             volley_error *error) {
    const struct wasm_module *module = rewriting->module;
    struct manifest *manifest = &rewriting->manifest;
    manifest->memory_mb = options->memory_mb;
    manifest->fuel_millions = options->fuel_millions;
    uint64_t memory_bytes = (uint64_t)module->memory_pages * SANDBOX_PAGE_BYTES;
    if (memory_bytes >= manifest_state_bytes(manifest))
        return volley_fail(
            error,
            "the game's stack and static data take %u MB, which --memory-mb %u has no room for",
            (unsigned)(memory_bytes >> 20), options->memory_mb);

    for (uint32_t i = 0; i < module->function_count; i++) {
        struct manifest_item item = {0};
        wasm_copy_name(item.name, module->functions[i].name);
        if (!item.name[0]) snprintf(item.name, sizeof item.name, "function %u", i);
        if (!add_item(&manifest->functions, &item, error)) return false;
    }
    if (!add_exports(rewriting, error) || !add_segments(rewriting, error)) return false;
    if (has_stack_pointer(module) && module->globals[0].bits <= memory_bytes)
        manifest->stack_end = (uint32_t)module->globals[0].bits;
    if (manifest->heap_start > memory_bytes) manifest->heap_start = 0;
    return !options->link_map ||
           link_map_read(options->link_map, (size_t)memory_bytes, &manifest->variables) ||
           volley_fail(error, "out of memory");
}
