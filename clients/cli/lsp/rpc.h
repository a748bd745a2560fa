// JSON-RPC on standard input and output, framed as the Language Server Protocol frames it.
#ifndef CLIENTS_CLI_LSP_RPC_H
#define CLIENTS_CLI_LSP_RPC_H

#include "volley/rules.h"

#include <cJSON.h>

enum { RPC_MESSAGE_BYTES_MAX = 32 << 20 };

enum rpc_code {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INVALID_PARAMS = -32602,
    RPC_NOT_INITIALIZED = -32002,
    RPC_REQUEST_FAILED = -32803,
};

enum rpc_outcome {
    RPC_RECEIVED,   // The message is the caller's to delete.
    RPC_UNREADABLE, // One message is lost, and the next can be read.
    RPC_BROKEN,     // Nothing more can be read.
    RPC_ENDED
};

enum rpc_outcome rpc_receive(cJSON **message, volley_error *error);

// These take over `result` and `params`. A NULL `result` or `id` is sent as null.
void rpc_reply(const cJSON *id, cJSON *result);
void rpc_refuse(const cJSON *id, enum rpc_code code, const char *why);
void rpc_notify(const char *method, cJSON *params);

// What is at a path such as "textDocument.uri", or NULL.
const cJSON *rpc_find(const cJSON *object, const char *path);

static inline bool rpc_has(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key) != NULL;
}

// Appends an empty object to an array, and returns the object.
cJSON *rpc_append_object(cJSON *array);

#endif
