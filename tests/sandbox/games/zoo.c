// The desync zoo as a sandboxed game, which lists no state. A sandbox has no environment, so the
// pack's first file names the bug.
#include "volley/state.h"

#include <sys/random.h>

#undef VOLLEY_STATE_FUNCTIONS
#define VOLLEY_STATE_FUNCTIONS(type, fields)
#define zoo_save NULL
#define zoo_restore NULL
#define zoo_describe NULL

// wasi-libc has only the portable one of these two calls.
#define getrandom(bytes, size, flags) getentropy(bytes, size)

#ifndef ZOO_BUILD
#define ZOO_BUILD "zoo 1.0 sandboxed"
#endif

#define volley_game native_zoo
#include "tests/desync/zoo.c"
#undef volley_game

static void *load(const volley_pack *pack, volley_error *error) {
    static char name[32];
    if (pack->file_count != 1) {
        volley_fail(error, "the pack must have one file, with the name of a bug in it");
        return NULL;
    }
    snprintf(name, sizeof name, "%.*s", (int)pack->files->size, (const char *)pack->files->bytes);
    bug = name;
    return name;
}

const volley_rules *volley_game(void) {
    static volley_rules rules;
    rules = *native_zoo();
    rules.load = load;
    return &rules;
}
