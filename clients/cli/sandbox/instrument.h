// Rewrites a game's WebAssembly so that it can be rolled back, and fails alike on every engine.
//
// - Each store marks its block in the dirty map.
// - Each function notes itself on a stack of frames, which bounds recursion and names a trap.
// - Loops and calls use up fuel.
// - A NaN is made canonical wherever its bits could be seen.
// - The memory's size and the globals move into the header, and so into the state.
// - All imports become one, and all exports become one.
#ifndef CLIENTS_CLI_SANDBOX_INSTRUMENT_H
#define CLIENTS_CLI_SANDBOX_INSTRUMENT_H

#include "proto/sandbox/manifest.h"

#define MANIFEST_SECTION "volley"

struct instrument_options {
    uint32_t memory_mb, fuel_millions;
    const char *link_map; // What wasm-ld's -Map wrote, for the names of variables; or NULL.
};

// Writes the instrumented module to `out`, which is empty.
bool instrument_wasm(const uint8_t *bytes, size_t size, const struct instrument_options *options,
                     struct buffer *out, volley_error *error);

// Gives the version of an instrumented module, or fails if its bytes no longer have that hash.
bool instrumented_version(struct buffer *wasm, uint32_t *version, volley_error *error);

#endif
