// What the C files behind the volley-web package share.
#ifndef CLIENTS_WEB_WASM_BRIDGE_H
#define CLIENTS_WEB_WASM_BRIDGE_H

#include "clients/web/wasm/export.h"
#include "volley/rules.h"

#define EXPORT(result, name, parameters) WASM_EXPORT(result, volley_web_##name, parameters)
#define IMPORT(name) WASM_IMPORT_FROM(volley, name)

// Why the last function that returned 0 did.
extern volley_error bridge_error;

#endif
