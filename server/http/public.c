// The routes that need no secret: health, the lobby and the API's description.
#include "server/http/handlers.h"

#include "server/matches/capacity.h"
#include "server/matches/describe.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"

extern const unsigned char openapi_json[];

struct response show_health(const struct call *call) {
    (void)call;
    return response_text(200, PLAIN_TEXT, "ok\n");
}

struct response show_readiness(const struct call *call) {
    const char *why_not = capacity_why_not_ready(call->api->table, NULL);
    return why_not ? response_error(503, why_not) : show_health(call);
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
    const struct match_table *table = call->api->table;
    const bool is_open = !matches_has_key(table);
    const char *name = request_query(call->request, "game");
    const struct served_game *game =
        name ? catalog_newest_game(table->catalog, name) : catalog_default_game(table->catalog);
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddBoolToObject(tree, "open", is_open);
    add_packs(tree, is_open ? game : NULL);
    cJSON *list = cJSON_AddArrayToObject(tree, "matches");
    TABLE_EACH(table, entry) {
        if (is_open && lifecycle_is_live(&entry->lifecycle))
            cJSON_InsertItemInArray(list, 0, describe_open_match(entry));
    }
    struct response response = response_json(200, tree);
    response.for_any_origin = true;
    return response;
}

// By a relative address, which holds under a proxy's prefix too. A browser keeps what follows
// the # through a redirect, and that is where a link has its script.
struct response send_to_testbed(const struct call *call) {
    (void)call;
    struct response response = response_text(302, "text/plain", "The testbed is at testbed/\n");
    response.location = "testbed/";
    return response;
}
