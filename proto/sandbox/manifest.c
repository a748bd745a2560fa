// Writes and reads the manifest of an instrumented wasm.
#include "proto/sandbox/manifest.h"

#include "proto/sandbox/layout.h"

#include <string.h>

enum { ITEMS_MAX = 1 << SANDBOX_FRAME_LENGTH_SHIFT };

typedef void wire_item(struct wire *wire, struct manifest_item *item, uint32_t state_bytes);

static void wire_function(struct wire *wire, struct manifest_item *item, uint32_t state_bytes) {
    (void)state_bytes;
    wire_name(wire, item->name, sizeof item->name);
}

static void wire_export(struct wire *wire, struct manifest_item *item, uint32_t state_bytes) {
    wire_function(wire, item, state_bytes);
    wire_count(wire, &item->address, ITEMS_MAX);
    wire_span(wire, &item->bytes, &item->size, SANDBOX_SLOT_COUNT + 2);
    const uint8_t *colon = item->size > 0 ? memchr(item->bytes, ':', item->size) : NULL;
    wire_require(wire, colon && colon - item->bytes <= SANDBOX_SLOT_COUNT);
}

static void wire_variable(struct wire *wire, struct manifest_item *item, uint32_t state_bytes) {
    uint32_t guest_bytes = state_bytes - SANDBOX_BLOCK_BYTES, size = (uint32_t)item->size;
    wire_name(wire, item->name, sizeof item->name);
    wire_count(wire, &item->address, guest_bytes);
    wire_count(wire, &size, guest_bytes - item->address);
    item->size = size;
}

static void wire_segment(struct wire *wire, struct manifest_item *item, uint32_t state_bytes) {
    wire_count(wire, &item->address, state_bytes);
    wire_span(wire, &item->bytes, &item->size, state_bytes - item->address);
}

static void wire_list(struct wire *wire, struct buffer *list, wire_item *wire_one,
                      uint32_t state_bytes) {
    uint32_t count = manifest_count(list);
    wire_count(wire, &count, ITEMS_MAX);
    for (uint32_t i = 0; i < count && !wire->failed; i++) {
        const struct manifest_item empty = {0};
        if (wire->reading && !wire_require(wire, buffer_append(list, &empty, sizeof empty))) return;
        wire_one(wire, &manifest_items(list)[i], state_bytes);
    }
}

void wire_manifest(struct wire *wire, struct manifest *manifest) {
    uint32_t format = MANIFEST_FORMAT;
    wire_count(wire, &format, MANIFEST_FORMAT);
    wire_u64(wire, &manifest->identity);
    wire_count(wire, &manifest->memory_mb, SANDBOX_MEMORY_MB_MAX);
    wire_count(wire, &manifest->fuel_millions, MANIFEST_FUEL_MILLIONS_MAX);
    if (!wire_require(wire, format == MANIFEST_FORMAT && manifest->memory_mb > 0)) return;

    uint32_t state_bytes = (uint32_t)manifest_state_bytes(manifest);
    wire_count(wire, &manifest->stack_end, state_bytes - SANDBOX_BLOCK_BYTES);
    wire_count(wire, &manifest->heap_start, state_bytes - SANDBOX_BLOCK_BYTES);
    wire_list(wire, &manifest->functions, wire_function, state_bytes);
    wire_list(wire, &manifest->exports, wire_export, state_bytes);
    wire_list(wire, &manifest->variables, wire_variable, state_bytes);
    wire_list(wire, &manifest->segments, wire_segment, state_bytes);
}

void manifest_free(struct manifest *manifest) {
    buffer_free(&manifest->functions);
    buffer_free(&manifest->exports);
    buffer_free(&manifest->variables);
    buffer_free(&manifest->segments);
}

int manifest_find_export(const struct manifest *manifest, const char *name) {
    for (uint32_t i = 0; i < manifest_count(&manifest->exports); i++)
        if (strcmp(manifest_items(&manifest->exports)[i].name, name) == 0) return (int)i;
    return -1;
}
