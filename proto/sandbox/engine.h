// What the sandbox needs of whatever runs its WebAssembly: wasm2c's code in a module, or a browser.
//
// An instrumented wasm imports `volley.memory` and `volley.host`, and exports `enter`. An engine
// knows nothing else about it. Offsets count from the start of that memory; layout.h names them.
#ifndef PROTO_SANDBOX_ENGINE_H
#define PROTO_SANDBOX_ENGINE_H

#include "volley/rules.h"

struct sandbox_machine;

// The bytes that a new instance has at SANDBOX_STATE. Instances may share them.
struct sandbox_image {
    uint8_t *bytes;
    size_t size;
    intptr_t handle, process; // The engine's own.
};

struct sandbox_engine {
    // Sets `bytes` to `size` zeros. The caller fills them in before it opens an instance on them.
    bool (*image_open)(struct sandbox_image *image);
    void (*image_close)(struct sandbox_image *image);

    // A new instance, or NULL. Its memory has `memory_size` bytes, a whole number of pages, and is
    // zero but for the image, which may be NULL. Its import `host` calls `sandbox_serve(machine)`.
    void *(*open)(size_t memory_size, const struct sandbox_image *image,
                  struct sandbox_machine *machine);
    void (*close)(void *instance);

    // Calls the export `enter`. Returns false if that traps, for whatever reason.
    bool (*enter)(void *instance, uint32_t function);

    // The caller keeps these within the memory. A view is valid until the next call of the engine.
    const uint8_t *(*view)(void *instance, size_t offset, size_t size);
    void (*write)(void *instance, size_t offset, const void *bytes, size_t size);
};

// Answers the import `host`.
void sandbox_serve(struct sandbox_machine *machine, uint32_t import);

// Makes the rules of the game whose wasm has this custom section "volley", or returns NULL. The
// engine and the bytes must last. The functions of `volley_rules` take no context, so a module or a
// wasm instance holds one game, and calls this once.
const volley_rules *sandbox_open(const struct sandbox_engine *engine, const uint8_t *manifest,
                                 size_t size, volley_error *error);

// Frees what `sandbox_open` made. No game or content may be left.
void sandbox_close(void);

#endif
