// Reads the sections of a WebAssembly module.
#include "clients/cli/sandbox/wasm.h"

#include "clients/cli/sandbox/opcodes.h"
#include "proto/wire/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct reader {
    struct wire wire; // Of one section.
    struct wasm_module *module;
    const char *unsupported; // What the wire failed on, if that was not damage.
};

// ---- Values ----

uint8_t wasm_read_byte(struct wire *wire) {
    uint8_t byte = 0;
    wire_u8(wire, &byte);
    return byte;
}

uint32_t wasm_read_count(struct wire *wire, uint32_t max) {
    uint32_t count = 0;
    wire_count(wire, &count, max);
    return count;
}

uint32_t wasm_read_index(struct wire *wire, uint32_t limit) {
    return wire_require(wire, limit > 0) ? wasm_read_count(wire, limit - 1) : 0;
}

int64_t wasm_read_signed(struct wire *wire) {
    uint64_t bits = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = wasm_read_byte(wire);
        bits |= (uint64_t)(byte & 0x7F) << shift;
        if (byte & 0x80) continue;
        if (byte & 0x40 && shift + 7 < 64) bits |= UINT64_MAX << (shift + 7);
        return (int64_t)bits;
    }
    wire_require(wire, false);
    return 0;
}

uint8_t wasm_read_value_type(struct wire *wire) {
    uint8_t type = wasm_read_byte(wire);
    return wire_require(wire, type >= WASM_F64 && type <= WASM_I32) ? type : WASM_I32;
}

static struct wasm_bytes read_bytes(struct wire *wire) {
    struct wasm_bytes read = {0};
    wire_span(wire, &read.bytes, &read.size, WASM_BYTES_MAX);
    return read.bytes ? read : (struct wasm_bytes){(const uint8_t *)"", 0};
}

bool wasm_bytes_begin(struct wasm_bytes bytes, const char *text) {
    return bytes.size >= strlen(text) && memcmp(bytes.bytes, text, strlen(text)) == 0;
}

bool wasm_bytes_are(struct wasm_bytes bytes, const char *text) {
    return bytes.size == strlen(text) && wasm_bytes_begin(bytes, text);
}

void wasm_copy_name(char copy[MANIFEST_NAME_BYTES], struct wasm_bytes name) {
    char whole[2 * MANIFEST_NAME_BYTES];
    snprintf(whole, sizeof whole, "%.*s", (int)name.size,
             name.size ? (const char *)name.bytes : "");
    text_copy_plain(copy, MANIFEST_NAME_BYTES, whole);
}

void wasm_write_signature(char text[WASM_PARAMETERS_MAX + 3], const struct wasm_type *type) {
    static const char LETTERS[] = "FfIi";
    for (size_t i = 0; i < type->parameters.size; i++)
        *text++ = LETTERS[type->parameters.bytes[i] - WASM_F64];
    *text++ = ':';
    if (type->result != WASM_VOID) *text++ = LETTERS[type->result - WASM_F64];
    *text = '\0';
}

// ---- Sections ----

static bool require_supported(struct reader *reader, bool condition, const char *what) {
    if (!condition && !reader->wire.failed) reader->unsupported = what;
    return wire_require(&reader->wire, condition);
}

// Reads a count, and makes room for that many more items. Each takes at least a byte to write.
static uint32_t read_list(struct wire *wire, void *list, uint32_t held, size_t item_size,
                          uint32_t max) {
    uint32_t count = wasm_read_count(wire, max - held);
    if (!wire_require(wire, count <= wire->size - wire->at)) return 0;
    void *old, *items = calloc((size_t)held + count + 1, item_size);
    wire_require(wire, items != NULL);
    if (!items) return 0;
    memcpy(&old, list, sizeof old);
    if (held > 0) memcpy(items, old, held * item_size);
    free(old);
    memcpy(list, &items, sizeof items);
    return count;
}

static uint64_t read_constant(struct reader *reader, uint8_t type) {
    struct wire *wire = &reader->wire;
    uint64_t bits = 0;
    uint32_t low_bits = 0;
    require_supported(reader, wasm_read_byte(wire) == OP_I32_CONST + WASM_I32 - type,
                      "a computed constant");
    if (type == WASM_I32) low_bits = (uint32_t)wasm_read_signed(wire);
    if (type == WASM_I64) bits = (uint64_t)wasm_read_signed(wire);
    if (type == WASM_F32) wire_u32(wire, &low_bits);
    if (type == WASM_F64) wire_u64(wire, &bits);
    require_supported(reader, wasm_read_byte(wire) == OP_END, "a computed constant");
    return bits | low_bits;
}

static uint32_t read_limits(struct reader *reader, uint32_t max) {
    uint8_t has_maximum = wasm_read_byte(&reader->wire);
    require_supported(reader, has_maximum <= 1, "shared or 64-bit memory");
    uint32_t minimum = wasm_read_count(&reader->wire, max);
    if (has_maximum) wasm_read_count(&reader->wire, UINT32_MAX);
    return minimum;
}

static void read_types(struct reader *reader, struct wasm_module *module, struct wire *wire) {
    module->type_count =
        read_list(wire, &module->types, 0, sizeof *module->types, WASM_FUNCTIONS_MAX);
    for (uint32_t i = 0; i < module->type_count && !wire->failed; i++) {
        struct wasm_type *type = &module->types[i];
        require_supported(reader, wasm_read_byte(wire) == WASM_FUNCTION_TYPE,
                          "garbage-collected types");
        type->parameters = read_bytes(wire);
        require_supported(reader, type->parameters.size <= WASM_PARAMETERS_MAX,
                          "over 64 parameters");
        struct wire parameters = wire_reader(type->parameters.bytes, type->parameters.size);
        while (wire_has_more(&parameters)) wasm_read_value_type(&parameters);
        require_supported(reader, !parameters.failed, "SIMD or reference types");
        uint32_t results = wasm_read_count(wire, UINT32_MAX);
        require_supported(reader, results <= 1, "several results from one function");
        type->result = results ? wasm_read_value_type(wire) : WASM_VOID;
    }
}

static void read_functions(struct reader *reader, bool are_imports) {
    struct wasm_module *module = reader->module;
    struct wire *wire = &reader->wire;
    uint32_t count = read_list(wire, &module->functions, module->function_count,
                               sizeof *module->functions, WASM_FUNCTIONS_MAX);
    for (; count > 0 && !wire->failed; count--) {
        struct wasm_function *function = &module->functions[module->function_count++];
        if (are_imports) {
            function->module = read_bytes(wire);
            function->name = function->field = read_bytes(wire);
            require_supported(reader, wasm_read_byte(wire) == WASM_KIND_FUNCTION,
                              "an imported memory, table or global");
            module->import_count++;
        }
        function->type = wasm_read_index(wire, module->type_count);
    }
}

static void read_table(struct reader *reader, struct wasm_module *module, struct wire *wire) {
    require_supported(
        reader, wasm_read_count(wire, UINT32_MAX) == 1 && wasm_read_byte(wire) == WASM_FUNCREF,
        "a second table");
    module->table_size = read_limits(reader, WASM_TABLE_MAX);
    module->table = calloc(module->table_size + 1, sizeof *module->table);
    wire_require(wire, module->table != NULL);
}

static void read_globals(struct reader *reader, struct wasm_module *module, struct wire *wire) {
    module->global_count =
        read_list(wire, &module->globals, 0, sizeof *module->globals, WASM_GLOBALS_MAX);
    for (uint32_t i = 0, mutable_count = 0; i < module->global_count && !wire->failed; i++) {
        struct wasm_global *global = &module->globals[i];
        global->type = wasm_read_value_type(wire);
        wire_bool(wire, &global->is_mutable);
        global->bits = read_constant(reader, global->type);
        mutable_count += global->is_mutable;
        require_supported(reader, mutable_count <= HEADER_GLOBAL_COUNT, "over 64 mutable globals");
        require_supported(reader, !global->is_mutable || global->type >= WASM_I64,
                          "a mutable float global");
    }
}

static void read_exports(struct wasm_module *module, struct wire *wire) {
    module->export_count =
        read_list(wire, &module->exports, 0, sizeof *module->exports, WASM_FUNCTIONS_MAX);
    for (uint32_t i = 0; i < module->export_count && !wire->failed; i++) {
        struct wasm_export *export = &module->exports[i];
        const uint32_t limits[] = {module->function_count, 1, 1, module->global_count};
        export->name = read_bytes(wire);
        export->kind = (uint8_t)wasm_read_count(wire, WASM_KIND_GLOBAL);
        export->index = wasm_read_index(wire, limits[export->kind]);
    }
}

static void read_elements(struct reader *reader, struct wasm_module *module, struct wire *wire) {
    for (uint32_t left = wasm_read_count(wire, WASM_TABLE_MAX); left > 0 && !wire->failed; left--) {
        require_supported(reader, wasm_read_count(wire, UINT32_MAX) == 0,
                          "a passive table segment");
        uint64_t first = read_constant(reader, WASM_I32),
                 count = wasm_read_count(wire, WASM_TABLE_MAX);
        wire_require(wire, first + count <= module->table_size);
        for (uint32_t i = 0; i < count && !wire->failed; i++)
            module->table[first + i] = wasm_read_index(wire, module->function_count) + 1;
    }
}

static void read_code(struct wasm_module *module, struct wire *wire) {
    wire_require(wire, wasm_read_count(wire, UINT32_MAX) ==
                           module->function_count - module->import_count);
    for (uint32_t i = module->import_count; i < module->function_count && !wire->failed; i++)
        module->functions[i].body = read_bytes(wire);
}

static void read_data(struct reader *reader, struct wasm_module *module, struct wire *wire) {
    module->segment_count =
        read_list(wire, &module->segments, 0, sizeof *module->segments, WASM_FUNCTIONS_MAX);
    for (uint32_t i = 0; i < module->segment_count && !wire->failed; i++) {
        struct wasm_segment *segment = &module->segments[i];
        require_supported(reader, wasm_read_count(wire, UINT32_MAX) == 0,
                          "threads or a passive data segment");
        segment->address = (uint32_t)read_constant(reader, WASM_I32);
        segment->bytes = read_bytes(wire);
        wire_require(wire, (uint64_t)segment->address + segment->bytes.size <=
                               (uint64_t)module->memory_pages * SANDBOX_PAGE_BYTES);
    }
}

static void read_section(struct reader *reader, uint8_t id) {
    struct wasm_module *module = reader->module;
    struct wire *wire = &reader->wire;
    switch (id) {
    case SECTION_TYPE: read_types(reader, module, wire); break;
    case SECTION_IMPORT: read_functions(reader, true); break;
    case SECTION_FUNCTION: read_functions(reader, false); break;
    case SECTION_TABLE: read_table(reader, module, wire); break;
    case SECTION_MEMORY:
        module->has_memory =
            require_supported(reader, wasm_read_count(wire, UINT32_MAX) == 1, "a second memory");
        module->memory_pages = read_limits(reader, 1 << 16);
        break;
    case SECTION_GLOBAL: read_globals(reader, module, wire); break;
    case SECTION_EXPORT: read_exports(module, wire); break;
    case SECTION_START: require_supported(reader, false, "a start function"); break;
    case SECTION_ELEMENT: read_elements(reader, module, wire); break;
    case SECTION_CODE: read_code(module, wire); break;
    case SECTION_DATA: read_data(reader, module, wire); break;
    case SECTION_DATA_COUNT: wasm_read_count(wire, UINT32_MAX); break;
    default: require_supported(reader, false, "exceptions");
    }
}

// ---- A module ----

static struct wire open_sections(const uint8_t *bytes, size_t size) {
    struct wire wire = wire_reader(bytes, size);
    uint8_t signature[sizeof WASM_SIGNATURE - 1];
    wire_bytes(&wire, signature, sizeof signature);
    wire_require(&wire, memcmp(signature, WASM_SIGNATURE, sizeof signature) == 0);
    return wire;
}

// Reads a section, or a subsection of the names, and returns its id.
static uint8_t next_section(struct wire *wire, struct wire *section) {
    uint8_t id = wasm_read_byte(wire);
    struct wasm_bytes content = read_bytes(wire);
    *section = wire_reader(content.bytes, content.size);
    return id;
}

bool wasm_find_custom(const uint8_t *bytes, size_t size, const char *name,
                      struct wasm_bytes *found) {
    for (struct wire wire = open_sections(bytes, size), section; wire_has_more(&wire);) {
        if (next_section(&wire, &section) != SECTION_CUSTOM) continue;
        if (!wasm_bytes_are(read_bytes(&section), name)) continue;
        *found = (struct wasm_bytes){section.source + section.at, section.size - section.at};
        return true;
    }
    return false;
}

// A function that the names leave out is called as it is exported.
static void read_names(struct wasm_module *module, const uint8_t *bytes, size_t size) {
    enum { FUNCTION_NAMES = 1 };
    for (const struct wasm_export *export = module->exports;
         export && export < module->exports + module->export_count; export ++)
        if (export->kind == WASM_KIND_FUNCTION)
            module->functions[export->index].name = export->name;
    struct wasm_bytes names;
    if (!wasm_find_custom(bytes, size, "name", &names)) return;
    for (struct wire wire = wire_reader(names.bytes, names.size), list; wire_has_more(&wire);) {
        if (next_section(&wire, &list) != FUNCTION_NAMES) continue;
        wasm_read_count(&list, UINT32_MAX);
        while (wire_has_more(&list)) {
            uint32_t index = wasm_read_index(&list, module->function_count);
            struct wasm_bytes name = read_bytes(&list);
            if (!list.failed) module->functions[index].name = name;
        }
    }
}

bool wasm_read(struct wasm_module *module, const uint8_t *bytes, size_t size, volley_error *error) {
    *module = (struct wasm_module){0};
    struct reader reader = {.module = module};
    struct wire wire = open_sections(bytes, size);
    if (wire.failed) return volley_fail(error, "this is not a WebAssembly module");
    for (uint8_t last = SECTION_CUSTOM; wire_has_more(&wire);) {
        uint8_t id = next_section(&wire, &reader.wire);
        if (id == SECTION_CUSTOM) continue;
        if (wire_require(&wire, id > last || id == SECTION_DATA_COUNT)) read_section(&reader, id);
        if (reader.unsupported)
            return volley_fail(error, "the wasm has %s, which sandboxed rules cannot have",
                               reader.unsupported);
        if (!wire_done(&reader.wire))
            return volley_fail(error, "the wasm's section %u is damaged", id);
        if (id != SECTION_DATA_COUNT) last = id;
    }
    if (wire.failed) return volley_fail(error, "the wasm is cut short or damaged");
    read_names(module, bytes, size);
    return module->has_memory || volley_fail(error, "the wasm has no memory");
}

void wasm_free(struct wasm_module *module) {
    free(module->types);
    free(module->functions);
    free(module->globals);
    free(module->exports);
    free(module->segments);
    free(module->table);
    *module = (struct wasm_module){0};
}
