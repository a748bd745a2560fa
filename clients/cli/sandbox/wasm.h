// A WebAssembly module, read as far as the instrumenter needs. The bytes are untrusted.
//
// The reader checks sizes and indexes, so that the game's code cannot name what the instrumenter
// adds. It does not check the types of operands: wasm2c and browsers do that on the result.
#ifndef CLIENTS_CLI_SANDBOX_WASM_H
#define CLIENTS_CLI_SANDBOX_WASM_H

#include "proto/sandbox/layout.h"
#include "proto/sandbox/manifest.h"

enum {
    WASM_BYTES_MAX = 256 << 20,
    WASM_FUNCTIONS_MAX = 500000,
    WASM_LOCALS_MAX = 40000,
    WASM_PARAMETERS_MAX = 64,
    WASM_GLOBALS_MAX = 1000,
    WASM_TABLE_MAX = 1000000,
};

enum wasm_value_type { WASM_F64 = 0x7C, WASM_F32, WASM_I64, WASM_I32 };
enum { WASM_VOID = 0x40, WASM_FUNCTION_TYPE = 0x60, WASM_FUNCREF = 0x70 };
enum wasm_kind { WASM_KIND_FUNCTION, WASM_KIND_TABLE, WASM_KIND_MEMORY, WASM_KIND_GLOBAL };

enum wasm_section {
    SECTION_CUSTOM,
    SECTION_TYPE,
    SECTION_IMPORT,
    SECTION_FUNCTION,
    SECTION_TABLE,
    SECTION_MEMORY,
    SECTION_GLOBAL,
    SECTION_EXPORT,
    SECTION_START,
    SECTION_ELEMENT,
    SECTION_CODE,
    SECTION_DATA,
    SECTION_DATA_COUNT,
};

#define WASM_SIGNATURE "\0asm\1\0\0\0"

struct wasm_bytes {
    const uint8_t *bytes;
    size_t size;
};

struct wasm_type {
    struct wasm_bytes parameters;
    uint8_t result; // WASM_VOID if there is none.
};

struct wasm_function {
    uint32_t type;
    struct wasm_bytes name;
    struct wasm_bytes module, field; // Of an import.
    struct wasm_bytes body;          // Of any other.
};

struct wasm_global {
    uint8_t type;
    bool is_mutable;
    uint64_t bits; // Its first value.
};

struct wasm_export {
    struct wasm_bytes name;
    uint8_t kind;
    uint32_t index;
};

struct wasm_segment {
    uint32_t address;
    struct wasm_bytes bytes;
};

// Imported functions come first. Everything points into the bytes that were read.
struct wasm_module {
    struct wasm_type *types;
    struct wasm_function *functions;
    struct wasm_global *globals;
    struct wasm_export *exports;
    struct wasm_segment *segments;
    uint32_t *table; // A function's index plus one, or 0.
    uint32_t type_count, function_count, import_count, global_count, export_count, segment_count;
    uint32_t table_size, memory_pages;
    bool has_memory;
};

// Finds a custom section. Returns false if there is none, or if the bytes are no module.
bool wasm_find_custom(const uint8_t *bytes, size_t size, const char *name,
                      struct wasm_bytes *found);

// Free the module after a failure too.
bool wasm_read(struct wasm_module *module, const uint8_t *bytes, size_t size, volley_error *error);
void wasm_free(struct wasm_module *module);

// Each fails the wire, and returns 0, for a bad value. An index is below `limit`.
uint8_t wasm_read_byte(struct wire *wire);
uint32_t wasm_read_count(struct wire *wire, uint32_t max);
uint32_t wasm_read_index(struct wire *wire, uint32_t limit);
int64_t wasm_read_signed(struct wire *wire);
uint8_t wasm_read_value_type(struct wire *wire);

bool wasm_bytes_are(struct wasm_bytes bytes, const char *text);
bool wasm_bytes_begin(struct wasm_bytes bytes, const char *text);

// Copies as much of a name as fits, made plain.
void wasm_copy_name(char copy[MANIFEST_NAME_BYTES], struct wasm_bytes name);

// Writes a type in the notation of layout.h.
void wasm_write_signature(char text[WASM_PARAMETERS_MAX + 3], const struct wasm_type *type);

static inline const struct wasm_type *wasm_type_of(const struct wasm_module *module,
                                                   uint32_t function) {
    return &module->types[module->functions[function].type];
}

#endif
