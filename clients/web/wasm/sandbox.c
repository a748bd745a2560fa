// Runs a sandboxed game in a browser. With bridge.c, this is the package's own sandbox.wasm.
//
// The sandbox itself is proto/sandbox, as in a native module, so both give the same hashes. Its
// engine is engine.js, which keeps each instance of the game's wasm in a memory of its own. This
// code cannot address those memories, and so copies bytes in and out.
#include "volley/sandbox.h"

#include "clients/web/wasm/bridge.h"
#include "proto/sandbox/engine.h"
#include "proto/sandbox/layout.h"
#include "proto/sandbox/script_call.h"
#include "proto/wire/buffer.h"

#include <stdlib.h>

#define ENGINE(name) WASM_IMPORT_FROM(engine, name)

// JavaScript knows an instance by its machine.
ENGINE(open) bool js_open(struct sandbox_machine *machine, size_t memory_size);
ENGINE(close) void js_close(void *machine);
ENGINE(enter) bool js_enter(void *machine, uint32_t function);
ENGINE(read) void js_read(void *machine, size_t offset, void *bytes, size_t size);
ENGINE(write) void js_write(void *machine, size_t offset, const void *bytes, size_t size);

static const volley_rules *rules;

const volley_rules *volley_game(void) {
    return rules;
}

// ---- The engine ----

static bool open_image(struct sandbox_image *image) {
    image->bytes = calloc(image->size, 1);
    return image->bytes;
}

static void close_image(struct sandbox_image *image) {
    free(image->bytes);
}

static void *open_instance(size_t memory_size, const struct sandbox_image *image,
                           struct sandbox_machine *machine) {
    if (!js_open(machine, memory_size)) return NULL;
    if (image) js_write(machine, SANDBOX_STATE, image->bytes, image->size);
    return machine;
}

static const uint8_t *view(void *instance, size_t offset, size_t size) {
    static struct buffer copy;
    if (!buffer_reserve(&copy, size)) abort();
    js_read(instance, offset, copy.bytes, size);
    return copy.bytes;
}

// The manifest is never freed.
EXPORT(bool, open_sandbox, (const uint8_t *manifest, size_t size)) {
    static const struct sandbox_engine ENGINE = {open_image, close_image, open_instance, js_close,
                                                 js_enter,   view,        js_write};
    rules = sandbox_open(&ENGINE, manifest, size, &bridge_error);
    return rules;
}

EXPORT(void, handle_import, (struct sandbox_machine * machine, uint32_t import)) {
    sandbox_serve(machine, import);
}

// ---- For a front end ----

EXPORT(uint32_t, sandbox_address, (void *game)) {
    return volley_sandbox_address(rules, game);
}

// The result follows the arguments in `values`.
EXPORT(bool, sandbox_call, (void *game, const char *name, volley_value *values, size_t count)) {
    return volley_sandbox_call(rules, game, name, values, count, &values[count], &bridge_error);
}

EXPORT(bool, sandbox_read, (void *game, uint32_t address, void *bytes, size_t size)) {
    return volley_sandbox_read(rules, game, address, bytes, size, &bridge_error);
}

EXPORT(bool, sandbox_write, (void *game, uint32_t address, const void *bytes, size_t size)) {
    return volley_sandbox_write(rules, game, address, bytes, size, &bridge_error);
}

// Returns the address of a `script_answer`, or NULL.
EXPORT(const struct script_answer *, script_ask,
       (void *game, const char *export_name, const char *name, const void *bytes, size_t size)) {
    static struct script_answer answer;
    const struct script_request request = {export_name, name, bytes, size};
    return script_ask(rules, game, &request, &answer, &bridge_error) ? &answer : NULL;
}
