// A module's engine, which runs translated code, and its `volley_game`.
#include "host/sandbox/system.h"
#include "host/sandbox/translated.h"
#include "proto/sandbox/layout.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
// The C library's longjmp unwinds each frame, which it cannot do from where a fault has led.
#define SET_JUMP(buffer) __builtin_setjmp((void **)(buffer))
#define LONG_JUMP(buffer) __builtin_longjmp((void **)(buffer), 1)
#else
#define SET_JUMP(buffer) _setjmp(buffer)
#define LONG_JUMP(buffer) _longjmp(buffer, 1)
#endif

// An access adds a 32-bit offset to a 32-bit address.
static const size_t RESERVED_BYTES =
    TRANSLATED_MEMORY_OFFSET + ((size_t)2 << 32) + SANDBOX_PAGE_BYTES;

struct instance {
    uint8_t *start; // Of the reserved bytes, and so of wasm2c's struct.
    struct sandbox_machine *machine;
    jmp_buf on_trap;
};

// A signal handler reads this, on any thread, so reading it must not allocate.
static _Thread_local __attribute__((tls_model("initial-exec"))) struct instance *running;

static const struct translation *translation;

static uint8_t *memory_of(const struct instance *instance) {
    return instance->start + TRANSLATED_MEMORY_OFFSET;
}

// ---- Running ----

bool engine_owns(const void *address) {
    return running && (uintptr_t)address - (uintptr_t)running->start < RESERVED_BYTES;
}

void engine_trap(void) {
    LONG_JUMP(running->on_trap);
}

static void serve(void *host, uint32_t import) {
    sandbox_serve(((struct instance *)host)->machine, import);
}

static void instantiate(struct instance *instance, uint32_t unused) {
    (void)unused;
    translation->open(instance->start, instance);
}

static void call_export(struct instance *instance, uint32_t function) {
    translation->enter(instance->start, function);
}

// Returns false if the work traps.
static bool run(struct instance *instance, void (*work)(struct instance *, uint32_t),
                uint32_t argument) {
    struct instance *outer = running;
    running = instance;
    if (SET_JUMP(instance->on_trap)) {
        running = outer;
        return false;
    }
    work(instance, argument);
    running = outer;
    return true;
}

// ---- The engine ----

static void close_instance(void *opened) {
    struct instance *instance = opened;
    if (instance->start) {
        translation->close(instance->start);
        system_release(instance->start, RESERVED_BYTES);
    }
    free(instance);
}

static void *open_instance(size_t memory_size, const struct sandbox_image *image,
                           struct sandbox_machine *machine) {
    struct instance *instance = calloc(1, sizeof *instance);
    if (!instance) return NULL;
    instance->machine = machine;
    instance->start = system_reserve(RESERVED_BYTES, TRANSLATED_MEMORY_OFFSET + memory_size);
    if (instance->start && run(instance, instantiate, 0) &&
        (!image || system_image_place(image, memory_of(instance) + SANDBOX_STATE)))
        return instance;
    close_instance(instance);
    return NULL;
}

static bool enter(void *instance, uint32_t function) {
    return run(instance, call_export, function);
}

static const uint8_t *view(void *instance, size_t offset, size_t size) {
    (void)size;
    return memory_of(instance) + offset;
}

static void write_bytes(void *instance, size_t offset, const void *bytes, size_t size) {
    memcpy(memory_of(instance) + offset, bytes, size);
}

static const struct sandbox_engine ENGINE = {
    system_image_open, system_image_close, open_instance, close_instance, enter, view, write_bytes,
};

// ---- The module ----

static const volley_rules *rules;

static void open_rules(void) {
    volley_error error = {"faults cannot be caught"};
    if (!translation) translation = volley_translation_1();
    translation->initialize(&(struct translation_imports){serve, engine_trap});
    if (system_catch_faults())
        rules = sandbox_open(&ENGINE, (const uint8_t *)translation->manifest,
                             translation->manifest_size, &error);
    if (!rules) fprintf(stderr, "volley_game: %s\n", error.message);
}

const volley_rules *volley_game(void) {
    system_once(open_rules);
    return rules;
}

// In place of the first `volley_game`: runs another module's translation, and not this one's.
VOLLEY_EXPORT const volley_rules *volley_game_of_translation(const struct translation *other);

const volley_rules *volley_game_of_translation(const struct translation *other) {
    translation = other;
    return volley_game();
}
