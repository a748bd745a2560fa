// The admin routes by which a studio's backend sets matches up, lets players in, and looks on.
#include "server/http/handlers.h"

#include "proto/wire/token.h"
#include "server/matches/capacity.h"
#include "server/matches/describe.h"
#include "server/server.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { TOKEN_LIFE_S = 600 };

#define BEING_RESUMED "that match is being resumed; ask again in a moment"

// ---- Reading a body ----

static const cJSON *member(const struct call *call, const char *key) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(call->body, key);
    return cJSON_IsNull(item) ? NULL : item;
}

// Gives "" for a key that is missing.
static bool read_text(const struct call *call, const char *key, const char **text,
                      volley_error *error) {
    *text = json_get_text(call->body, key);
    if (!member(call, key) || cJSON_IsString(member(call, key))) return true;
    return volley_fail(error, "\"%s\" must be a string", key);
}

// Offsets into a body that has parsed, so each mark that is looked for is there.
static size_t find_mark(const struct request *request, size_t at, char mark) {
    while (request->body[at] != mark) at++;
    return at;
}

static size_t skip_value(const struct request *request, size_t at) {
    const char *after = NULL;
    cJSON_Delete(
        cJSON_ParseWithLengthOpts(request->body + at, request->body_size - at, &after, false));
    return (size_t)(after - request->body);
}

// Copies a member as the backend wrote it, since cJSON would round a long number, such as an id.
static bool read_object(const struct call *call, const char *key, char *compact, size_t capacity,
                        volley_error *error) {
    const cJSON *wanted = member(call, key);
    compact[0] = '\0';
    if (!wanted) return true;
    if (!cJSON_IsObject(wanted)) return volley_fail(error, "\"%s\" must be a JSON object", key);

    const struct request *request = call->request;
    size_t start = 0, end = 0;
    for (const cJSON *item = call->body->child; item != wanted->next; item = item->next) {
        size_t key_end = skip_value(request, find_mark(request, end, '"'));
        start = find_mark(request, key_end, ':') + 1;
        end = skip_value(request, start);
    }
    char text[REQUEST_BODY_MAX], what[32];
    snprintf(text, sizeof text, "%.*s", (int)(end - start), request->body + start);
    snprintf(what, sizeof what, "\"%s\"", key);
    return json_object_compact(text, what, compact, capacity, error);
}

static struct served_game *choose_game(const struct call *call, volley_error *error) {
    const struct catalog *catalog = &call->server->catalog;
    const char *name;
    if (!read_text(call, "game", &name, error)) return NULL;
    struct served_game *game =
        name[0] ? catalog_newest_game(catalog, name) : catalog_default_game(catalog);
    if (!game) {
        volley_fail(error, "\"game\": the server does not play \"%.64s\"", name);
        return NULL;
    }
    if (!member(call, "version")) return game;
    uint32_t version;
    name = game->rules->name;
    game = json_get_whole(call->body, "version", &version)
               ? catalog_find_game(catalog, name, version)
               : NULL;
    if (!game) volley_fail(error, "\"version\": the server has no such version of %s", name);
    return game;
}

static bool read_plan(const struct call *call, struct room_plan *plan, volley_error *error) {
    const char *pack_name;
    volley_error why;
    struct served_game *game = choose_game(call, error);
    if (!game || !read_text(call, "pack", &pack_name, error)) return false;
    plan->game = game;
    plan->pack = catalog_find_pack(game, pack_name, &why);
    return plan->pack || volley_fail(error, "\"pack\": %s", why.message);
}

static bool read_setup(const struct call *call, struct match_setup *setup, volley_error *error) {
    *setup = room_default_setup(call->server);
    if (member(call, "seed") && !seed_parse(json_get_text(call->body, "seed"), &setup->seed))
        return volley_fail(error, "\"seed\" must be a string with a number of up to 64 bits: "
                                  "decimal with no leading zero, or hex after 0x");
    return read_object(call, "settings", setup->settings, sizeof setup->settings, error);
}

// ---- Matches ----

struct response list_matches(const struct call *call) {
    cJSON *list = cJSON_CreateArray();
    for (const struct room *room = call->server->rooms.first; room; room = room->next)
        cJSON_AddItemToArray(list, describe_for_admin(room));
    return response_json(200, list);
}

// The answer waits for the disk, so that a match that a backend has been told of outlasts a crash.
static struct response confirm_creation(struct room *room) {
    struct store *store = &room->server->store;
    room->seats_changed = true;
    room_save_seats(room);
    struct response response = response_json(201, describe_for_admin(room));
    struct deferred_response *deferred = store->folder ? calloc(1, sizeof *deferred) : NULL;
    if (!deferred) return response;
    deferred->response = response;
    return response_defer(&store->disk.queue, deferred, work_nothing);
}

struct response create_match(const struct call *call) {
    struct server *server = call->server;
    char name[VOLLEY_NAME_MAX + 1];
    struct room_plan plan = {name, .reserved = true};
    struct match_setup setup;
    volley_error error;
    if (!json_get_name(call->body, "name", name, &error) || !read_plan(call, &plan, &error) ||
        !read_setup(call, &setup, &error))
        return response_error(400, error.message);

    struct room *room = room_find(server, name);
    if (recovery_has_match(&server->recovery, name) ||
        (room && match_status(room->match)->phase < MATCH_OVER))
        return response_error(409, MATCH_EXISTS);
    if (!fleet_takes_match(server)) return response_error(503, fleet_why_no_match(server));

    // A match for which only a peer has room is opened here all the same, and handed over at once.
    enum refusal refusal;
    const bool has_room = capacity_takes_match(server, plan.pack, &refusal);
    if (!has_room && !fleet_has_room_for(server, plan.game, plan.pack))
        return response_error(503, refusal_text(refusal));
    room = room_open(server, &plan, &setup, &error);
    if (!room) return response_error(setup.settings[0] ? 400 : 503, error.message);
    if (!room->holding) return confirm_creation(room);
    room->holding->is_surplus = !has_room;
    return confirm_fleet_creation(room);
}

struct response show_match(const struct call *call) {
    if (recovery_has_match(&call->server->recovery, call->rest))
        return response_error(503, BEING_RESUMED);
    const struct room *room = room_find(call->server, call->rest);
    if (!room) return response_error(404, refusal_text(REFUSAL_NO_MATCH));
    cJSON *tree = describe_in_detail(room);
    if (room->holding) endpoints_describe(tree, &call->server->fleet.roster.own);
    return response_json(200, tree);
}

struct response end_match(const struct call *call) {
    const struct room *room = room_find(call->server, call->rest);
    if (room) match_end(room->match, ENDED_BY_ADMIN, call->server->now_us);
    return show_match(call);
}

// ---- Tokens ----

static bool read_claims(const struct call *call, struct claims *claims, volley_error *error) {
    if (!cJSON_GetObjectItemCaseSensitive(call->body, "expires"))
        cJSON_AddNumberToObject(call->body, "expires", (double)(time(NULL) + TOKEN_LIFE_S));
    if (!claims_read(call->body, claims, error)) return false;
    if (!read_object(call, "data", claims->data, sizeof claims->data, error)) return false;
    if (claims->expires_unix_s >= time(NULL)) return true;
    return volley_fail(error, "\"expires\" is in the past; it counts seconds since 1970");
}

struct response mint_token(const struct call *call) {
    const struct keyring *keyring = &call->server->secrets.keyring;
    if (keyring->count == 0) return response_error(409, "the server has no key");
    struct claims claims;
    volley_error error;
    char token[VOLLEY_TOKEN_MAX + 1];
    if (!read_claims(call, &claims, &error) ||
        !token_mint(keyring->keys[keyring->count - 1].bytes, &claims, token, &error))
        return response_error(400, error.message);
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddStringToObject(tree, "token", token);
    cJSON_AddNumberToObject(tree, "expires", claims.expires_unix_s);
    return response_json(201, tree);
}
