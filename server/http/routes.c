// Finds the route that a request is for, checks who asks and what they sent, and has it answered.
#include "server/http/handlers.h"

#include "host/system/file.h"
#include "volley/script.h"

#include <string.h>
#include <strings.h>

#define ADMIN_PREFIX "/admin/"
#define MATCH_NAME_PREFIX "/admin/matches/"
#define BEARER "Bearer "

enum { SAVE_BODY_MAX = 24 << 20 }; // The largest save fits, in base64 with line breaks.

// A path matches up to its first parameter, and the handler reads the rest.
static const struct route {
    const char *method, *path;
    handler *answer;
    const char *parameters[3]; // That its query may have.
    const char *keys[12];      // That its body may have.
} ROUTES[] = {
    {"GET", "/healthz", show_health},
    {"GET", "/readyz", show_readiness},
    {"GET", "/metrics", show_metrics},
    {"GET", "/matches", list_open_matches, {"game"}},
    {"GET", "/openapi.json", show_openapi},
    {"GET", "/testbed", send_to_testbed},
    {"GET", "/admin/matches", list_matches},
    {"POST", "/admin/matches", create_match,
     .keys = {"name", "game", "version", "pack", "seed", "settings", "wait", "seats", "min_players",
              "save"}},
    {"GET", "/admin/matches/{name}", show_match, {"name"}},
    {"DELETE", "/admin/matches/{name}", end_match, {"name"}},
    {"POST", "/admin/tokens", mint_token,
     .keys = {"match", "instance", "seat", "player", "expires", "data", "private", "guests"}},
    {"GET", "/admin/results", list_results, {"after", "limit"}},
    {"GET", "/admin/replays", list_replays, {"after", "limit"}},
    {"GET", "/admin/replays/{file}", fetch_replay},
    {"GET", "/admin/saves/{instance}", fetch_save},
    {"GET", "/admin/bundles", list_bundles, {"after", "limit"}},
    {"GET", "/admin/bundles/{name}/{file}", fetch_from_bundle},
};

static bool is_admin_path(const char *path) {
    return strncmp(path, ADMIN_PREFIX, strlen(ADMIN_PREFIX)) == 0;
}

// What follows the route's fixed part, or NULL if the path is not the route's.
static const char *match_path(const struct route *route, const char *path) {
    size_t fixed = strcspn(route->path, "{");
    if (strncmp(path, route->path, fixed) != 0) return NULL;
    return route->path[fixed] || !path[fixed] ? path + fixed : NULL;
}

// Many clients cannot send `.` or `..` in a path, however it is encoded. They leave the match's
// name out, and give it in the query.
static const char *find_parameter(const struct request *request, const char *rest) {
    const char *name = request_query(request, "name");
    return name && strcmp(request->path, MATCH_NAME_PREFIX) == 0 ? name : rest;
}

static unsigned scopes_of(const char *path) {
    if (strcmp(path, "/healthz") == 0 || strcmp(path, "/readyz") == 0) return SCOPE_HEALTH;
    if (strcmp(path, "/openapi.json") == 0) return SCOPE_PLAYERS | SCOPE_OPERATORS;
    return is_admin_path(path) || strcmp(path, "/metrics") == 0 ? SCOPE_OPERATORS : SCOPE_PLAYERS;
}

static bool read_body(const struct route *route, struct call *call, volley_error *error) {
    if (!route->keys[0]) return true;
    if (call->request->body.size == 0) return volley_fail(error, "the body must be a JSON object");
    call->body =
        json_parse_input((const char *)call->request->body.bytes, call->request->body.size, error);
    if (!call->body) return false;
    if (!cJSON_IsObject(call->body)) return volley_fail(error, "the body must be a JSON object");
    for (const cJSON *item = call->body->child; item; item = item->next) {
        const char *const *key = route->keys;
        while (*key && strcmp(*key, item->string) != 0) key++;
        if (!*key) return volley_fail(error, "unknown key \"%.64s\"", item->string);
    }
    return true;
}

// Probes and pages put what they like into a query, and nothing there can change their answer.
static bool check_query(const struct route *route, const struct call *call, volley_error *error) {
    if (!is_admin_path(route->path) && !route->parameters[0]) return true;
    if (!request_check_query(call->request, route->parameters, error)) return false;
    const char *name = request_query(call->request, "name");
    return !name || name == call->rest || volley_fail(error, "\"name\" is in the path already");
}

static struct response call_route(const struct route *route, struct call call) {
    volley_error error;
    struct response response = check_query(route, &call, &error) && read_body(route, &call, &error)
                                   ? route->answer(&call)
                                   : response_error(400, error.message);
    cJSON_Delete(call.body);
    return response;
}

static bool is_bearer(const struct api *api, const struct request *request) {
    if (strncasecmp(request->authorization, BEARER, strlen(BEARER)) != 0) return false;
    const char *token = request->authorization + strlen(BEARER);
    return api->admits(api->secrets, token + strspn(token, " "));
}

static void allow_method(struct response *response, const char *method) {
    const size_t length = strlen(response->allowed);
    snprintf(response->allowed + length, sizeof response->allowed - length, "%s%s%s",
             length > 0 ? ", " : "", method, strcmp(method, "GET") == 0 ? ", HEAD" : "");
}

static struct response refuse_method(const char *path) {
    struct response response = response_error(405, "that route takes another method");
    for (size_t i = 0; i < sizeof ROUTES / sizeof *ROUTES; i++)
        if (match_path(&ROUTES[i], path)) allow_method(&response, ROUTES[i].method);
    if (!response.allowed[0]) allow_method(&response, "GET");
    return response;
}

static struct response refuse_scope(const struct request *request) {
    if (request->scopes == SCOPE_HEALTH) return response_error(400, "this port takes HTTPS");
    return response_error(404, "that is served on another port");
}

// Only a backend that has shown the secret may make the server hold a save.
size_t api_limit_body(void *context, const struct request *request) {
    const struct api *api = context;
    const bool may_have_save =
        strcmp(request->path, "/admin/matches") == 0 && api->admits && is_bearer(api, request);
    return may_have_save ? SAVE_BODY_MAX : REQUEST_BODY_MAX;
}

// The stock page is that of the game which the server plays by default.
static bool is_lua_page(const struct api *api, const char *path) {
    if (strcmp(path, "/") != 0 || api->web->options->root) return false;
    return strcmp(catalog_default_game(api->table->catalog)->rules->name, VOLLEY_SCRIPT_GAME) == 0;
}

// A match that began before an upgrade goes on in its own version of the `lua` game. A page that
// names such a match in the query gets that version's wasm.
static struct response answer_with_file(const struct api *api, const struct request *request) {
    if (is_lua_page(api, request->path)) return response_page("/lua.html");
    const char *name = strcmp(file_base_name(request->path), "lua.wasm") == 0
                           ? request_query(request, "match")
                           : NULL;
    const struct match_entry *entry = name ? matches_find_name(api->table, name) : NULL;
    if (!entry || !entry->game || !entry->game->is_kept || lifecycle_is_over(&entry->lifecycle))
        return response_page(request->path);
    return response_file(api->table->store->folder->path, entry->game->kept_wasm);
}

struct response api_answer(void *context, const struct request *request) {
    struct api *api = context;
    const bool is_admin = is_admin_path(request->path);
    if (!(request->scopes & scopes_of(request->path))) return refuse_scope(request);
    if (is_admin && !api->admits) return response_error(404, "the admin API is off");
    if (is_admin && !is_bearer(api, request))
        return response_error(401, "this needs the admin secret as a bearer token");

    bool path_is_known = false;
    for (size_t i = 0; i < sizeof ROUTES / sizeof *ROUTES; i++) {
        const char *rest = match_path(&ROUTES[i], request->path);
        path_is_known |= rest != NULL;
        if (rest && strcmp(ROUTES[i].method, request->method) == 0)
            return call_route(&ROUTES[i],
                              (struct call){api, request, find_parameter(request, rest)});
    }
    if (is_admin && !path_is_known) return response_error(404, "there is no such route");
    if (path_is_known || strcmp(request->method, "GET") != 0) return refuse_method(request->path);
    return answer_with_file(api, request);
}
