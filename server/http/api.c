// The public routes: health, metrics, open matches and the browser client's files.
#include "server/http/api.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static struct response response_text(unsigned status, const char *text) {
    return (struct response){status, "text/plain; charset=utf-8", strdup(text), strlen(text)};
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

static const char *type_of(const char *path) {
    static const char *const TYPES[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript"},
        {".css", "text/css"},
        {".wasm", "application/wasm"},
        {".json", "application/json"},
        {".svg", "image/svg+xml"},
    };
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < sizeof TYPES / sizeof *TYPES; i++)
        if (strcmp(dot, TYPES[i][0]) == 0) return TYPES[i][1];
    return "application/octet-stream";
}

// Links are followed before the check, so none leads out of the folder.
struct response response_file(const char *folder, const char *name) {
    char path[PATH_MAX], root[PATH_MAX];
    bool index = !name[0] || name[strlen(name) - 1] == '/';
    snprintf(path, sizeof path, "%s/%s%s", folder ? folder : "", name, index ? "index.html" : "");
    char *real = folder && realpath(folder, root) ? realpath(path, NULL) : NULL;
    struct stat status;
    if (real && strncmp(real, root, strlen(root)) == 0 && real[strlen(root)] == '/' &&
        stat(real, &status) == 0 && S_ISREG(status.st_mode))
        return (struct response){200, type_of(real), .file = real};
    free(real);
    return response_error(404, "there is no such file");
}

cJSON *room_summary(const struct room *room) {
    static const char *const PHASES[] = {"waiting", "running", "over", "over"};
    const struct match_status *status = match_status(room->match);
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddStringToObject(tree, "name", room->name);
    cJSON_AddStringToObject(tree, "phase", PHASES[status->phase]);
    cJSON_AddNumberToObject(tree, "tick", status->tick);
    cJSON_AddNumberToObject(tree, "players", status->seats[0].held + status->seats[1].held);
    cJSON_AddNumberToObject(tree, "spectators", status->spectators);
    return tree;
}

// A server with a key keeps the names of its matches to itself.
static struct response list_open_matches(const struct server *server) {
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddBoolToObject(tree, "open", !server->keyed);
    cJSON *list = cJSON_AddArrayToObject(tree, "matches");
    for (const struct room *room = server->keyed ? NULL : server->rooms; room; room = room->next)
        if (match_status(room->match)->phase < MATCH_OVER)
            cJSON_AddItemToArray(list, room_summary(room));
    return response_json(200, tree);
}

static struct response show_metrics(const struct server *server) {
    struct response response = {200, "text/plain; version=0.0.4; charset=utf-8"};
    FILE *out = open_memstream(&response.body, &response.size);
    if (!out) return response_error(500, "out of memory");
    metrics_write(server, out);
    fclose(out);
    return response;
}

struct response api_answer(struct server *server, const char *web_root,
                           const struct request *request) {
    static const char TO_TESTBED[] = "<meta http-equiv=refresh content='0; url=testbed/'>";
    const char *path = request->path;
    enum refusal refusal;
    if (strncmp(path, "/admin/", strlen("/admin/")) == 0)
        return admin_answer(server, request, path + strlen("/admin/"));
    if (strcmp(request->method, "GET") != 0) return response_error(405, "this takes only GET");
    if (strcmp(path, "/healthz") == 0) return response_text(200, "ok\n");
    if (strcmp(path, "/readyz") == 0)
        return rooms_have_space(server, &refusal) ? response_text(200, "ok\n")
                                                  : response_error(503, refusal_text(refusal));
    if (strcmp(path, "/metrics") == 0) return show_metrics(server);
    if (strcmp(path, "/matches") == 0) return list_open_matches(server);
    // By a relative address, which holds under a proxy's prefix too.
    if (strcmp(path, "/testbed") == 0)
        return (struct response){200, "text/html", strdup(TO_TESTBED), strlen(TO_TESTBED)};
    return response_file(web_root, path);
}
