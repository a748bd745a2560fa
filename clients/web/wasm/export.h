// Marks the functions that cross between a wasm module and JavaScript.
#ifndef CLIENTS_WEB_WASM_EXPORT_H
#define CLIENTS_WEB_WASM_EXPORT_H

// Both attributes mean something only to a compiler for wasm; the linters read this natively.
#ifdef __wasm__
#define WASM_EXPORT_AS(name) __attribute__((export_name(#name)))
#define WASM_IMPORT_FROM(module, name) __attribute__((import_module(#module), import_name(#name)))
#else
#define WASM_EXPORT_AS(name)
#define WASM_IMPORT_FROM(module, name)
#endif

#define WASM_IMPORT(name) WASM_IMPORT_FROM(host, name)

// Opens the definition of an exported function: `WASM_EXPORT(int, add, (int a, int b)) { ... }`.
#define WASM_EXPORT(result, name, parameters)    \
    WASM_EXPORT_AS(name) result name parameters; \
    result name parameters

#endif
