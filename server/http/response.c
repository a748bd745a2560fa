// A request and its answer, apart from how they travel.
#include "server/http/response.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *request_query(const struct request *request, const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < QUERY_PARTS_MAX; i++) {
        const char *part = request->query[i];
        if (strncmp(part, name, length) != 0) continue;
        if (part[length] == '=') return part + length + 1;
        if (part[length] == '\0') return "";
    }
    return NULL;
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

// Links are followed before the check, so none leads out of the folder.
static bool find_file(const char *folder, const char *name, char real[PATH_MAX]) {
    char path[PATH_MAX], root[PATH_MAX];
    struct stat status;
    bool is_index = !name[0] || name[strlen(name) - 1] == '/';
    snprintf(path, sizeof path, "%s/%s%s", folder, name, is_index ? "index.html" : "");
    if (!realpath(folder, root) || !realpath(path, real)) return false;
    if (strncmp(real, root, strlen(root)) != 0 || real[strlen(root)] != '/') return false;
    return stat(real, &status) == 0 && S_ISREG(status.st_mode);
}

struct response response_file(const char *folder, const char *name) {
    char real[PATH_MAX];
    if (!folder || !find_file(folder, name, real))
        return response_error(404, "there is no such file");
    return (struct response){200, response_type_of(real), .file = strdup(real)};
}

void response_deliver(struct deferred_response *deferred) {
    if (deferred->receiver)
        deferred->deliver(deferred->receiver, deferred->response);
    else
        response_free(&deferred->response);
    free(deferred);
}

static void deliver(struct work *work) {
    response_deliver((struct deferred_response *)work);
}

struct response response_defer(struct work_queue *queue, struct deferred_response *deferred,
                               void (*run)(struct work *work)) {
    if (!deferred) return response_error(500, "out of memory");
    deferred->work = (struct work){run, deliver};
    if (work_queue_submit(queue, &deferred->work)) return (struct response){.deferred = deferred};
    response_free(&deferred->response);
    free(deferred);
    return response_error(503, "the server is shutting down");
}

void response_free(struct response *response) {
    if (response->deferred) response->deferred->receiver = NULL;
    free(response->body);
    free(response->file);
    *response = (struct response){0};
}
