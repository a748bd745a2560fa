// A game's wasm as wasm2c has translated it, behind names that every version of wasm2c can meet.
//
// This folder is not part of Volley's libraries. `volley build` compiles it into each module.
//
// Data folders keep modules of the `lua` game, and later releases run their translations: see
// host/modules/stock.h. So all of this file is a stored format. To change it, add a second export,
// and go on reading this one.
#ifndef HOST_SANDBOX_TRANSLATED_H
#define HOST_SANDBOX_TRANSLATED_H

#include "volley/rules.h"

// wasm2c's struct for an instance lies this far before the memory, so that one register reaches
// both.
enum { TRANSLATED_MEMORY_OFFSET = 65536 };

// What the translated code calls. `trap` does not return.
struct translation_imports {
    void (*serve)(void *host, uint32_t import);
    void (*trap)(void);
};

struct translation {
    const char *manifest;
    size_t manifest_size;

    // The first is called once, before any other. `host` comes back as the argument of `serve`.
    void (*initialize)(const struct translation_imports *imports);
    void (*open)(void *instance, void *host);
    void (*close)(void *instance);
    void (*enter)(void *instance, uint32_t function);
};

VOLLEY_EXPORT const struct translation *volley_translation_1(void);

#endif
