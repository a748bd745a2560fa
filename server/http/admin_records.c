// The admin routes for what matches leave behind: results, replays and bundles.
//
// The lists are made on other threads, since their cost grows with what is stored.
#include "server/http/handlers.h"

#include "server/server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_MAX = RESULTS_PER_FILE };

#define BUNDLE_PREFIX "desync-"
#define WRONG_LIMIT "\"limit\" must be a number from 1 to 1000"

static bool parse_whole(const char *text, uint64_t *number) {
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return errno == 0 && text[strspn(text, "0123456789")] == '\0';
}

static bool read_limit(const struct request *request, size_t *limit) {
    const char *text = request_query(request, "limit");
    uint64_t number = PAGE_MAX;
    if (text && !parse_whole(text, &number)) return false;
    *limit = (size_t)number;
    return number >= 1 && number <= PAGE_MAX;
}

// ---- Results ----

struct results_page {
    struct deferred_response deferred;
    struct results *results;
    bool has_cursor;
    uint64_t after;
    size_t limit;
};

static void read_results(struct work *work) {
    struct results_page *page = (struct results_page *)work;
    struct buffer text = {0};
    volley_error error;
    if (results_read_page(page->results, page->has_cursor ? &page->after : NULL, page->limit, &text,
                          &error))
        page->deferred.response =
            (struct response){200, "application/json", (char *)text.bytes, text.size};
    else
        page->deferred.response = response_error(500, error.message);
}

// On the disk's thread, and so after every result of a match that had ended before this request.
struct response list_results(const struct call *call) {
    const char *after = request_query(call->request, "after");
    struct results_page asked = {.results = &call->server->results, .has_cursor = after != NULL};
    if (after && !parse_whole(after, &asked.after))
        return response_error(400, "\"after\" must be the cursor of a result, or 0 for the oldest");
    if (!read_limit(call->request, &asked.limit)) return response_error(400, WRONG_LIMIT);
    if (call->server->fleet.on)
        return list_fleet_results(call->server, after ? &asked.after : NULL, asked.limit);
    struct results_page *page = malloc(sizeof *page);
    if (page) *page = asked;
    return response_defer(&call->server->store.disk.queue, (struct deferred_response *)page,
                          read_results);
}

// ---- Replays and bundles ----

struct names_page {
    struct deferred_response deferred;
    const struct store *store;
    const char *pattern;
    char after[QUERY_PART_MAX];
    size_t limit;
};

static void scan_names(struct work *work) {
    struct names_page *page = (struct names_page *)work;
    struct listing found = store_list(page->store, "", page->pattern);
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0, listed = 0; i < found.count && listed < page->limit; i++) {
        if (strcmp(found.names[i], page->after) <= 0) continue;
        cJSON_AddItemToArray(list, cJSON_CreateString(found.names[i]));
        listed++;
    }
    free(found.names);
    page->deferred.response = response_json(200, list);
}

// A request that asks for no page gets every name, as programs from before paging expect.
static struct response list_names(const struct call *call, const char *kind, const char *pattern) {
    const char *after = request_query(call->request, "after");
    struct names_page asked = {.store = &call->server->store, .pattern = pattern};
    snprintf(asked.after, sizeof asked.after, "%s", after ? after : "");
    if (!read_limit(call->request, &asked.limit)) return response_error(400, WRONG_LIMIT);
    if (!after && !request_query(call->request, "limit")) asked.limit = SIZE_MAX;
    if (call->server->fleet.on)
        return list_fleet_names(call->server, kind, asked.after, asked.limit);
    struct names_page *page = malloc(sizeof *page);
    if (page) *page = asked;
    return response_defer(&call->server->store.scans, (struct deferred_response *)page, scan_names);
}

struct response list_replays(const struct call *call) {
    return list_names(call, "replays", "match-*" REPLAY_SUFFIX);
}

struct response list_bundles(const struct call *call) {
    return list_names(call, "bundles", BUNDLE_PREFIX "*");
}

// Without Redis, a server of a fleet still serves the files that it has itself.
static struct response fetch_file(const struct call *call, bool is_allowed, const char *operation) {
    struct server *server = call->server;
    if (!is_allowed) return response_file(NULL, call->rest);
    if (!server->fleet.on) return response_file(server->store.folder, call->rest);
    if (!redis_is_ready(&server->fleet.redis))
        return response_file_or(server->store.folder, call->rest,
                                response_error(503, FLEET_IS_DOWN));
    return fetch_fleet_file(server, operation, call->rest);
}

// The folder also holds tickets, which nobody may fetch.
struct response fetch_replay(const struct call *call) {
    const char *dot = strrchr(call->rest, '.');
    bool is_replay = dot && strcmp(dot, REPLAY_SUFFIX) == 0;
    return fetch_file(call, is_replay, "replay");
}

struct response fetch_from_bundle(const struct call *call) {
    bool is_in_bundle =
        strncmp(call->rest, BUNDLE_PREFIX, strlen(BUNDLE_PREFIX)) == 0 && !strstr(call->rest, "..");
    return fetch_file(call, is_in_bundle, "bundle_file");
}
