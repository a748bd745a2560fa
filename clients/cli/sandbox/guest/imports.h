// The functions that Volley offers a sandboxed game. docs/sandbox.md describes them.
#ifndef CLIENTS_CLI_SANDBOX_GUEST_IMPORTS_H
#define CLIENTS_CLI_SANDBOX_GUEST_IMPORTS_H

#include "volley/rules.h"

#ifdef __wasm__
#define IMPORT(name) __attribute__((import_module("volley"), import_name(#name)))
#else
#define IMPORT(name)
#endif

IMPORT(argument) int32_t volley_host_argument(uint32_t index, void *buffer, size_t capacity);
IMPORT(reply) void volley_host_reply(const void *bytes, size_t size);
IMPORT(declare)
void volley_host_declare(const char *key, size_t key_size, const void *value, size_t value_size);
IMPORT(emit)
void volley_host_emit(uint32_t type, uint32_t id, int seat, float x, float y, float value);
IMPORT(warn) void volley_host_warn(const char *text, size_t size);
IMPORT(stat) void volley_host_stat(const char *name, size_t size, int seat, double value);
IMPORT(ask) int volley_host_ask(const char *name, size_t size);
IMPORT(unwind) void volley_host_unwind(void);

#endif
