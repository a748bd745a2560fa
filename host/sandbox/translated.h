// A game's wasm as wasm2c has translated it, behind names that every version of wasm2c can meet.
//
// This folder is not part of Volley's libraries. `volley build` compiles it into each module.
#ifndef HOST_SANDBOX_TRANSLATED_H
#define HOST_SANDBOX_TRANSLATED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// wasm2c's struct for an instance lies this far before the memory, so that one register reaches
// both.
enum { TRANSLATED_MEMORY_OFFSET = 65536 };

extern const char translated_manifest[];
extern const size_t translated_manifest_size;

// The first is called once, before any other. `host` comes back as `engine_serve`'s argument.
void translated_initialize(void);
void translated_open(void *instance, void *host);
void translated_close(void *instance);
void translated_enter(void *instance, uint32_t function);

// What the translated code calls.
void engine_serve(void *host, uint32_t import);
_Noreturn void engine_trap(void);

#endif
