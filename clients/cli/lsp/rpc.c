// JSON-RPC on standard input and output, framed as the Language Server Protocol frames it.
#include "clients/cli/lsp/rpc.h"

#include "proto/wire/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { HEADER_BYTES_MAX = 256 };

// ---- Receiving ----

static enum rpc_outcome read_header(size_t *size, volley_error *error) {
    static const char LENGTH[] = "Content-Length:";
    char line[HEADER_BYTES_MAX];
    *size = 0;
    while (fgets(line, sizeof line, stdin)) {
        if (line[0] == '\r' || line[0] == '\n') {
            if (*size > 0) return RPC_RECEIVED;
            volley_fail(error, "a message has no Content-Length; only an editor should start this");
            return RPC_BROKEN;
        }
        if (strncasecmp(line, LENGTH, strlen(LENGTH)) == 0)
            *size = strtoul(line + strlen(LENGTH), NULL, 10);
    }
    return RPC_ENDED;
}

static enum rpc_outcome skip_body(size_t size, volley_error *error) {
    char skipped[BUFSIZ];
    for (size_t count; size > 0; size -= count) {
        count = fread(skipped, 1, size < sizeof skipped ? size : sizeof skipped, stdin);
        if (count == 0) return RPC_ENDED;
    }
    volley_fail(error, "a message has more than %d bytes", RPC_MESSAGE_BYTES_MAX);
    return RPC_UNREADABLE;
}

enum rpc_outcome rpc_receive(cJSON **message, volley_error *error) {
    size_t size;
    enum rpc_outcome outcome = read_header(&size, error);
    if (outcome != RPC_RECEIVED) return outcome;
    if (size > RPC_MESSAGE_BYTES_MAX) return skip_body(size, error);
    char *body = malloc(size);
    if (!body) {
        volley_fail(error, "out of memory");
        return RPC_BROKEN;
    }
    outcome = RPC_ENDED;
    if (fread(body, 1, size, stdin) == size) {
        *message = json_parse(body, size, error);
        outcome = *message ? RPC_RECEIVED : RPC_UNREADABLE;
    }
    free(body);
    return outcome;
}

// ---- Sending ----

static void send_message(cJSON *message) {
    cJSON_AddStringToObject(message, "jsonrpc", "2.0");
    char *body = cJSON_PrintUnformatted(message);
    if (body) printf("Content-Length: %lu\r\n\r\n%s", (unsigned long)strlen(body), body);
    fflush(stdout);
    cJSON_free(body);
    cJSON_Delete(message);
}

static cJSON *start_response(const cJSON *id) {
    cJSON *response = cJSON_CreateObject();
    cJSON_AddItemToObject(response, "id", id ? cJSON_Duplicate(id, true) : cJSON_CreateNull());
    return response;
}

void rpc_reply(const cJSON *id, cJSON *result) {
    cJSON *response = start_response(id);
    cJSON_AddItemToObject(response, "result", result ? result : cJSON_CreateNull());
    send_message(response);
}

void rpc_refuse(const cJSON *id, enum rpc_code code, const char *why) {
    cJSON *response = start_response(id);
    cJSON *error = cJSON_AddObjectToObject(response, "error");
    cJSON_AddNumberToObject(error, "code", code);
    json_add_text(error, "message", why);
    send_message(response);
}

void rpc_notify(const char *method, cJSON *params) {
    cJSON *notification = cJSON_CreateObject();
    cJSON_AddStringToObject(notification, "method", method);
    cJSON_AddItemToObject(notification, "params", params);
    send_message(notification);
}

// ---- Trees ----

const cJSON *rpc_find(const cJSON *object, const char *path) {
    while (object && *path) {
        char key[64];
        size_t size = strcspn(path, ".");
        snprintf(key, sizeof key, "%.*s", (int)size, path);
        object = cJSON_GetObjectItemCaseSensitive(object, key);
        path += size + (path[size] == '.');
    }
    return object;
}

cJSON *rpc_append_object(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    if (cJSON_AddItemToArray(array, object)) return object;
    cJSON_Delete(object);
    return NULL;
}
