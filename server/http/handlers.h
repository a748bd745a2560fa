// The functions that answer the routes. routes.c has the table, and openapi.json describes it.
#ifndef SERVER_HTTP_HANDLERS_H
#define SERVER_HTTP_HANDLERS_H

#include "server/http/response.h"

struct call {
    struct server *server;
    const struct request *request;
    const char *rest; // Of the path, from where the route has its first {parameter}.
    cJSON *body;      // An object with no key that the route does not know, if it takes one.
};

typedef struct response handler(const struct call *call);

// ---- public.c ----

handler show_health, show_readiness, show_metrics, show_openapi, list_open_matches;
handler send_to_testbed;

// ---- admin_matches.c ----

handler list_matches, create_match, show_match, end_match, mint_token;

// ---- admin_records.c ----

handler list_results, list_replays, fetch_replay, list_bundles, fetch_from_bundle;

// ---- admin_fleet.c: what those hand on to in a fleet ----

#define MATCH_EXISTS "that match exists"

struct room;

handler list_fleet_matches, show_fleet_match, end_fleet_match;

// For a room that has just been opened, once the fleet has given it its name and its server.
struct response confirm_fleet_creation(struct room *room);

// With no cursor, the newest.
struct response list_fleet_results(struct server *server, const uint64_t *after, size_t limit);

// `kind` is "replays" or "bundles".
struct response list_fleet_names(struct server *server, const char *kind, const char *after,
                                 size_t limit);

// `operation` is "replay" or "bundle_file", and `name` a path within the data folder.
struct response fetch_fleet_file(struct server *server, const char *operation, const char *name);

#endif
