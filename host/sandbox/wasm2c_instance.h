// translated.h, and as much of wabt's runtime as a game uses. It is included after wasm2c's code.
#ifndef HOST_SANDBOX_WASM2C_INSTANCE_H
#define HOST_SANDBOX_WASM2C_INSTANCE_H

#include <stdarg.h>
#include <stdlib.h>

// Only wabt 1.0.32 has this macro. Later versions name everything differently.
#ifdef WASM_RT_USE_STACK_DEPTH_COUNT
#define w2c_game Z_game_instance_t
#define w2c_volley Z_volley_instance_t
#define w2c_volley_host Z_volleyZ_host
#define w2c_volley_memory Z_volleyZ_memory
#define w2c_game_enter Z_gameZ_enter
#define wasm2c_game_instantiate Z_game_instantiate
#define wasm2c_game_free Z_game_free

// Equal types get equal numbers. `func_types` is wasm2c's, and has a place for each type.
uint32_t wasm_rt_register_func_type(uint32_t parameter_count, uint32_t result_count, ...) {
    static char known[sizeof func_types / sizeof *func_types][80];
    static uint32_t known_count;
    char *signature = known[known_count];
    memset(signature, 0, sizeof *known);
    signature[0] = (char)result_count;
    va_list types;
    va_start(types, result_count);
    for (uint32_t i = 1; i <= parameter_count + result_count && i < sizeof *known; i++)
        signature[i] = (char)(1 + va_arg(types, int));
    va_end(types);
    uint32_t index = 0;
    while (memcmp(known[index], signature, sizeof *known) != 0) index++;
    known_count += index == known_count;
    return index + 1;
}

#else
static void Z_game_init_module(void) {
}
#endif

static struct translation_imports imports;

_Static_assert(sizeof(w2c_game) <= TRANSLATED_MEMORY_OFFSET, "the instance lies before its memory");

void wasm_rt_trap(wasm_rt_trap_t trap) {
    imports.trap();
    __builtin_unreachable();
}

// A table that memory is lacking for has no entries, and filling it in then traps.
void wasm_rt_allocate_funcref_table(wasm_rt_funcref_table_t *table, uint32_t size, uint32_t max) {
    table->data = calloc((size_t)size + 1, sizeof *table->data);
    table->size = table->max_size = table->data ? size : 0;
}

void wasm_rt_free_funcref_table(wasm_rt_funcref_table_t *table) {
    free(table->data);
}

// wasm2c_access.h has replaced every use of this.
wasm_rt_memory_t *w2c_volley_memory(struct w2c_volley *host) {
    static wasm_rt_memory_t unused;
    return &unused;
}

void w2c_volley_host(struct w2c_volley *host, u32 import) {
    imports.serve(host, import);
}

static void translated_initialize(const struct translation_imports *given) {
    imports = *given;
    Z_game_init_module();
}

static void translated_open(void *instance, void *host) {
    wasm2c_game_instantiate(instance, host);
}

static void translated_close(void *instance) {
    wasm2c_game_free(instance);
}

static void translated_enter(void *instance, uint32_t function) {
    w2c_game_enter(instance, function);
}

// `volley build` writes the wasm's manifest into this file, as a string.
static const char MANIFEST[] =
#include "manifest.inc"
    ;

const struct translation *volley_translation_1(void) {
    static const struct translation TRANSLATION = {
        MANIFEST,        sizeof MANIFEST - 1, translated_initialize,
        translated_open, translated_close,    translated_enter};
    return &TRANSLATION;
}

#endif
