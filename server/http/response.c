// A request and its answer, apart from how they travel.
#include "server/http/response.h"

#include <stdlib.h>
#include <string.h>

#define NO_SUCH_FILE "there is no such file"

const char *request_query(const struct request *request, const char *name) {
    for (size_t i = 0; i < request->query_count; i++)
        if (strcmp(request->query[i].name, name) == 0) return request->query[i].value;
    return NULL;
}

bool request_check_query(const struct request *request, const char *const *known,
                         volley_error *error) {
    for (size_t i = 0; i < request->query_count; i++) {
        const char *name = request->query[i].name, *const *candidate = known;
        while (*candidate && strcmp(*candidate, name) != 0) candidate++;
        if (!*candidate) return volley_fail(error, "unknown parameter \"%.64s\"", name);
        if (request_query(request, name) != request->query[i].value)
            return volley_fail(error, "the parameter \"%s\" appears twice", name);
    }
    return !request->query_fault || volley_fail(error, "%s", request->query_fault);
}

struct response response_text(unsigned status, const char *type, const char *text) {
    return (struct response){status, type, strdup(text), strlen(text)};
}

struct response response_json(unsigned status, cJSON *tree) {
    char *text = cJSON_PrintUnformatted(tree);
    cJSON_Delete(tree);
    return (struct response){status, "application/json", text, text ? strlen(text) : 0};
}

struct response response_error(unsigned status, const char *message) {
    cJSON *tree = cJSON_CreateObject();
    json_add_text(tree, "error", message);
    return response_json(status, tree);
}

const char *response_type_of(const char *path) {
    static const char *const TYPES[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript"},
        {".mjs", "text/javascript"},
        {".css", "text/css"},
        {".wasm", "application/wasm"},
        {".json", "application/json"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
    };
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < sizeof TYPES / sizeof *TYPES; i++)
        if (strcmp(dot, TYPES[i][0]) == 0) return TYPES[i][1];
    return "application/octet-stream";
}

struct response response_file_or(const char *folder, const char *name, struct response if_missing) {
    if_missing.folder = folder;
    if_missing.file = folder ? strdup(name) : NULL;
    return if_missing;
}

struct response response_file(const char *folder, const char *name) {
    return response_file_or(folder, name, response_error(404, NO_SUCH_FILE));
}

struct response response_page(const char *name) {
    struct response response = response_error(404, NO_SUCH_FILE);
    response.file = strdup(name);
    return response;
}

void response_deliver(struct deferred_response *deferred) {
    if (deferred->receiver)
        deferred->deliver(deferred->receiver, deferred->response);
    else
        response_free(&deferred->response);
    free(deferred);
}

void response_free(struct response *response) {
    if (response->deferred) response->deferred->receiver = NULL;
    free(response->body);
    free(response->file);
    *response = (struct response){0};
}
