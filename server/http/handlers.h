// The functions that answer the routes, and a request that has to wait for its answer.
#ifndef SERVER_HTTP_HANDLERS_H
#define SERVER_HTTP_HANDLERS_H

#include "server/http/api.h"

struct call {
    struct api *api;
    const struct request *request;
    const char *rest; // Of the path, from where the route has its first {parameter}.
    cJSON *body;      // An object with no key that the route does not know, if it takes one.
};

typedef struct response handler(const struct call *call);

// ---- public.c ----

handler show_health, show_readiness, show_openapi, list_open_matches;
handler send_to_testbed;

// ---- prometheus.c ----

handler show_metrics;

// ---- admin_matches.c ----

handler create_match, show_match, end_match, mint_token;

// A match of this server, as the admin API shows it.
cJSON *describe_own_match(const struct match_entry *entry, bool in_detail);

// ---- admin_lists.c ----

handler list_matches, list_results, list_replays, list_bundles;

// ---- admin_files.c ----

handler fetch_replay, fetch_from_bundle, fetch_save;

// ---- admin_plan.c ----

// Reads how a match is to be set up. Release the plan's save afterwards, on failure too.
bool read_plan(const struct call *call, struct match_plan *plan, volley_error *error);

// ---- pending_request.c ----

// The first member of a larger struct from malloc. It is answered once its response has a status.
struct pending_request {
    struct deferred_response deferred;
    struct pending_request *next;
    struct match_table *table;

    // This is called in each pass in which the store has no request of its own.
    void (*step)(struct pending_request *pending);
    void (*finish)(
        struct pending_request *pending); // Optional: frees what the larger struct holds.
    uint64_t deadline_us, ask_us;
    bool is_asking, has_answer;
    struct match_lookup lookup;
    struct list_request list;
};

// `pending` is all zero but for its step and what that needs; or NULL, from a malloc that failed.
struct response pending_begin(struct api *api, struct pending_request *pending);

// Each returns true once for each answer of the store, and asks for the next after a pause.
bool pending_find(struct pending_request *pending);
bool pending_list(struct pending_request *pending);

// Goes on with another step, whose `pending_list` asks for this one thing.
void pending_ask_anew(struct pending_request *pending, enum list_kind kind, const char *name,
                      void (*step)(struct pending_request *pending));

#endif
