// The admin API, for a studio's backend: matches, tokens, results, replays and bundles.
#include "server/http/api.h"

#include <sodium.h>
#include <string.h>
#include <time.h>

enum { CREATED_WAIT_MS = 120000, TOKEN_LIFE_S = 600 };

struct call {
    struct server *server;
    const char *rest; // Of the path, after the route's own part.
    cJSON *body;
};

static struct response list_matches(const struct call *call) {
    cJSON *list = cJSON_CreateArray();
    for (const struct room *room = call->server->rooms; room; room = room->next)
        cJSON_AddItemToArray(list, room_summary(room));
    return response_json(200, list);
}

static struct response create_match(const struct call *call) {
    char name[VOLLEY_NAME_MAX + 1];
    volley_error error;
    if (!json_get_name(call->body, "name", name, &error)) return response_error(400, error.message);
    const struct room *room = room_find(call->server, name);
    if (room && match_status(room->match)->phase < MATCH_OVER)
        return response_error(409, "that match exists");
    enum refusal refusal;
    room = room_open(call->server, name, CREATED_WAIT_MS, &refusal);
    return room ? response_json(201, room_summary(room))
                : response_error(503, refusal_text(refusal));
}

static struct response show_match(const struct call *call) {
    const struct room *room = room_find(call->server, call->rest);
    if (!room) return response_error(404, refusal_text(REFUSAL_NO_MATCH));
    const struct match_status *status = match_status(room->match);
    cJSON *tree = room_summary(room), *seats = cJSON_AddArrayToObject(tree, "seats");
    json_add_hash(tree, "hash", status->hash);
    json_add_result(tree, &status->result);
    cJSON_AddBoolToObject(tree, "paused", status->inputs.commands & COMMAND_PAUSED);
    for (const struct match_seat_status *seat = status->seats; seat < status->seats + VOLLEY_SEATS;
         seat++) {
        cJSON *entry = seat->held ? cJSON_CreateObject() : cJSON_CreateNull();
        cJSON_AddItemToArray(seats, entry);
        if (!seat->held) continue;
        cJSON_AddStringToObject(entry, "player", seat->player);
        cJSON_AddBoolToObject(entry, "connected", seat->connected);
        cJSON_AddNumberToObject(entry, "round_trip_ms", seat->round_trip_us / 1000.0);
        cJSON_AddNumberToObject(entry, "replaced_inputs", seat->replaced_inputs);
        cJSON_AddNumberToObject(entry, "desyncs", seat->desyncs);
        cJSON_AddNumberToObject(entry, "resyncs", seat->resyncs);
    }
    return response_json(200, tree);
}

static struct response end_match(const struct call *call) {
    const struct room *room = room_find(call->server, call->rest);
    if (room) match_end(room->match, "ended through the admin API", call->server->now_us);
    return show_match(call);
}

static struct response mint_token(const struct call *call) {
    if (!call->server->keyed) return response_error(409, "the server has no key");
    if (!cJSON_GetObjectItemCaseSensitive(call->body, "expires"))
        cJSON_AddNumberToObject(call->body, "expires", (double)(time(NULL) + TOKEN_LIFE_S));
    struct claims claims;
    volley_error error;
    char token[VOLLEY_TOKEN_MAX + 1];
    if (!claims_read(call->body, &claims, &error) ||
        (claims.expires_unix_s < time(NULL) &&
         !volley_fail(&error, "\"expires\" is in the past; it counts seconds since 1970")) ||
        !token_mint(call->server->key, &claims, token, &error))
        return response_error(400, error.message);
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddStringToObject(tree, "token", token);
    cJSON_AddNumberToObject(tree, "expires", claims.expires_unix_s);
    return response_json(201, tree);
}

static struct response list_results(const struct call *call) {
    return response_json(200, cJSON_Duplicate(call->server->results, true));
}

static void add_replay(void *list, const char *name) {
    char file[STORE_NAME_BYTES + sizeof REPLAY_SUFFIX];
    snprintf(file, sizeof file, "%s" REPLAY_SUFFIX, name);
    cJSON_AddItemToArray(list, cJSON_CreateString(file));
}

static void add_bundle(void *list, const char *name) {
    cJSON_AddItemToArray(list, cJSON_CreateString(name));
}

static struct response list_replays(const struct call *call) {
    cJSON *list = cJSON_CreateArray();
    store_list(&call->server->store, "match-", REPLAY_SUFFIX, add_replay, list);
    return response_json(200, list);
}

static struct response list_bundles(const struct call *call) {
    cJSON *list = cJSON_CreateArray();
    store_list(&call->server->store, "desync-", "", add_bundle, list);
    return response_json(200, list);
}

// The folder also holds tickets, which nobody may fetch.
static struct response fetch_replay(const struct call *call) {
    const char *dot = strrchr(call->rest, '.');
    bool replay = dot && strcmp(dot, REPLAY_SUFFIX) == 0;
    return response_file(replay ? call->server->store.folder : NULL, call->rest);
}

static struct response fetch_from_bundle(const struct call *call) {
    bool bundle =
        strncmp(call->rest, "desync-", strlen("desync-")) == 0 && !strstr(call->rest, "..");
    return response_file(bundle ? call->server->store.folder : NULL, call->rest);
}

// A path that ends in '/' takes whatever follows it.
static const struct route {
    const char *method, *path;
    struct response (*answer)(const struct call *call);
    const char *keys[5]; // That its body may have.
} ROUTES[] = {
    {"GET", "matches", list_matches},
    {"POST", "matches", create_match, {"name"}},
    {"GET", "matches/", show_match},
    {"DELETE", "matches/", end_match},
    {"POST", "tokens", mint_token, {"match", "seat", "player", "expires"}},
    {"GET", "results", list_results},
    {"GET", "replays", list_replays},
    {"GET", "replays/", fetch_replay},
    {"GET", "bundles", list_bundles},
    {"GET", "bundles/", fetch_from_bundle},
};

static bool read_body(const struct route *route, const struct request *request, cJSON **body,
                      volley_error *error) {
    *body = json_parse(request->body, request->body_size, error);
    if (!*body) return false;
    if (!cJSON_IsObject(*body)) return volley_fail(error, "the body must be a JSON object");
    for (const cJSON *item = (*body)->child; item; item = item->next) {
        const char *const *key = route->keys;
        while (*key && strcmp(*key, item->string) != 0) key++;
        if (!*key) return volley_fail(error, "unknown key \"%.64s\"", item->string);
    }
    return true;
}

static bool is_bearer(const struct server *server, const struct request *request) {
    char expected[sizeof request->authorization] = "", given[sizeof expected] = "";
    snprintf(expected, sizeof expected, "Bearer %s", server->admin_secret);
    strcpy(given, request->authorization);
    return sodium_memcmp(expected, given, sizeof expected) == 0;
}

struct response admin_answer(struct server *server, const struct request *request,
                             const char *path) {
    if (!server->admin_secret[0]) return response_error(404, "the admin API is off");
    if (!is_bearer(server, request))
        return response_error(401, "this needs the admin secret as a bearer token");

    unsigned status = 404;
    for (const struct route *route = ROUTES; route < ROUTES + sizeof ROUTES / sizeof *ROUTES;
         route++) {
        size_t size = strlen(route->path);
        if (strncmp(path, route->path, size) != 0 || (route->path[size - 1] != '/' && path[size]))
            continue;
        status = 405;
        if (strcmp(route->method, request->method) != 0) continue;

        volley_error error;
        struct call call = {server, path + size};
        struct response response = !route->keys[0] || read_body(route, request, &call.body, &error)
                                       ? route->answer(&call)
                                       : response_error(400, error.message);
        cJSON_Delete(call.body);
        return response;
    }
    return response_error(status, status == 404 ? "there is no such route"
                                                : "that route takes another method");
}
