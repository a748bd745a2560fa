// The custom section "volley" of an instrumented wasm: all that the runtime knows of a game's code.
#ifndef PROTO_SANDBOX_MANIFEST_H
#define PROTO_SANDBOX_MANIFEST_H

#include "proto/wire/wire.h"
#include "volley/rules.h"

enum { MANIFEST_FORMAT = 1, MANIFEST_NAME_BYTES = 128, MANIFEST_FUEL_MILLIONS_MAX = 1000 };

// One row of a list. Each list says which of these it uses.
struct manifest_item {
    char name[MANIFEST_NAME_BYTES];
    uint32_t address;
    const uint8_t *bytes;
    size_t size;
};

struct manifest {
    uint64_t identity;      // The hash of the wasm as it would be with a zero here.
    uint32_t memory_mb;     // From SANDBOX_STATE to the end of the memory.
    uint32_t fuel_millions; // For one call.

    // The game's addresses: its stack ends at the first and its heap begins at the second. Each is
    // 0 if it is not known.
    uint32_t stack_end, heap_start;

    // Each is an array of `struct manifest_item`.
    struct buffer functions; // The name, by the function's index in the game's own wasm.
    struct buffer exports;   // The name, the function as `address`, and the signature as `bytes`.
    struct buffer variables; // The name, address and size, in the order of their addresses.
    struct buffer segments;  // The bytes that a new instance has at SANDBOX_STATE + address.
};

// A reader points into its source, and checks every address against the size of the memory.
void wire_manifest(struct wire *wire, struct manifest *manifest);
void manifest_free(struct manifest *manifest);

static inline uint32_t manifest_count(const struct buffer *list) {
    return (uint32_t)(list->size / sizeof(struct manifest_item));
}

static inline struct manifest_item *manifest_items(const struct buffer *list) {
    return (struct manifest_item *)(void *)list->bytes;
}

// The size of the header and the game's memory together.
static inline size_t manifest_state_bytes(const struct manifest *manifest) {
    return (size_t)manifest->memory_mb << 20;
}

// The game's `version`. Peers, replays and fleets compare that, so two builds never meet.
static inline uint32_t manifest_version(const struct manifest *manifest) {
    return (uint32_t)(manifest->identity % INT32_MAX) + 1;
}

// Returns the export's number for `enter`, or -1.
int manifest_find_export(const struct manifest *manifest, const char *name);

#endif
