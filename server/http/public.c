// The routes that need no secret: health, metrics, the lobby and the browser client's files.
#include "server/http/handlers.h"

#include "server/http/prometheus.h"
#include "server/matches/capacity.h"
#include "server/matches/describe.h"
#include "server/server.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

extern const unsigned char openapi_json[];

struct response show_health(const struct call *call) {
    (void)call;
    return response_text(200, PLAIN_TEXT, "ok\n");
}

struct response show_readiness(const struct call *call) {
    enum refusal refusal;
    if (!fleet_takes_match(call->server))
        return response_error(503, fleet_why_no_match(call->server));
    if (capacity_takes_match(call->server, NULL, &refusal)) return show_health(call);
    return response_error(503, refusal_text(refusal));
}

struct response show_metrics(const struct call *call) {
    struct response response = {200, "text/plain; version=0.0.4; charset=utf-8"};
    FILE *out = open_memstream(&response.body, &response.size);
    if (!out) return response_error(500, "out of memory");
    prometheus_write(call->server, out);
    fclose(out);
    return response;
}

struct response show_openapi(const struct call *call) {
    (void)call;
    return response_text(200, "application/json", (const char *)openapi_json);
}

static void add_packs(cJSON *tree, const struct served_game *game) {
    cJSON *names = cJSON_AddArrayToObject(tree, "packs");
    if (!game) return;
    for (size_t i = 0; i < game->pack_count; i++)
        cJSON_AddItemToArray(names, cJSON_CreateString(game->packs[i].pack->files.name));
    cJSON_AddStringToObject(tree, "default_pack", game->default_pack->pack->files.name);
}

// A server with a key keeps its matches and its packs to itself.
struct response list_open_matches(const struct call *call) {
    const struct server *server = call->server;
    const char *name = request_query(call->request, "game");
    const struct served_game *game =
        name ? catalog_newest_game(&server->catalog, name) : catalog_default_game(&server->catalog);
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddBoolToObject(tree, "open", !server->keyed);
    add_packs(tree, server->keyed ? NULL : game);
    cJSON *list = cJSON_AddArrayToObject(tree, "matches");
    for (const struct room *room = server->rooms.first; room && !server->keyed; room = room->next)
        if (match_status(room->match)->phase < MATCH_OVER)
            cJSON_AddItemToArray(list, describe_for_lobby(room));
    struct response response = response_json(200, tree);
    response.for_any_origin = true;
    return response;
}

// By a relative address, which holds under a proxy's prefix too.
struct response send_to_testbed(const struct call *call) {
    (void)call;
    return response_text(200, "text/html", "<meta http-equiv=refresh content='0; url=testbed/'>");
}
