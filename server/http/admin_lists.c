// The admin routes that list what the store has: matches, results, replays and bundles.
#include "server/http/handlers.h"

#include "server/matches/describe.h"
#include "server/matches/routing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_MAX = 1000 };

#define WRONG_LIMIT "\"limit\" must be a number from 1 to 1000"

// ---- Answers ----

static void add_matches(const struct match_table *table, const cJSON *of_others, cJSON *all) {
    TABLE_EACH(table, entry) {
        if (entry->lifecycle.state != STATE_CLAIMING && !lifecycle_has_left(&entry->lifecycle))
            cJSON_InsertItemInArray(all, 0, describe_own_match(entry, false));
    }
    const cJSON *texts;
    cJSON_ArrayForEach(texts, of_others) {
        struct match_record storage;
        const char *summary = texts->child->valuestring;
        const struct match_record *record =
            routing_read_record(texts->child->next->valuestring, &storage);
        const struct endpoints owner = endpoints_of_advert(texts->child->next->next->valuestring);
        cJSON_AddItemToArray(
            all, describe_for_admin(&table->store->peers, summary, false, record, &owner));
        match_record_free(&storage);
    }
}

static struct response answer_with_items(const struct match_table *table,
                                         struct list_request *list) {
    cJSON *items = list->items;
    list->items = NULL;
    if (list->kind != LIST_MATCHES) return response_json(200, items);
    cJSON *all = cJSON_CreateArray();
    add_matches(table, items, all);
    cJSON_Delete(items);
    return response_json(200, all);
}

static void await_list(struct pending_request *pending) {
    struct list_request *list = &pending->list;
    struct response *response = &pending->deferred.response;
    if (!pending_list(pending)) return;
    if (list->request.verdict == STORE_ACCEPTED)
        *response = answer_with_items(pending->table, list);
    else
        *response = response_error(503, list->request.why);
}

static struct response begin_list(const struct call *call, struct list_request list,
                                  const char *name) {
    _Static_assert(
        (int)LIST_NAME_BYTES >= REQUEST_PATH_MAX && (int)LIST_NAME_BYTES >= QUERY_PART_MAX, "");
    struct pending_request *pending = malloc(sizeof *pending);
    strcpy(list.name, name ? name : "");
    if (pending) *pending = (struct pending_request){.step = await_list, .list = list};
    return pending_begin(call->api, pending);
}

// ---- The routes ----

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

struct response list_matches(const struct call *call) {
    return begin_list(call, (struct list_request){.kind = LIST_MATCHES, .limit = SIZE_MAX}, NULL);
}

struct response list_results(const struct call *call) {
    const char *after = request_query(call->request, "after");
    struct list_request list = {.kind = LIST_RESULTS, .has_cursor = after != NULL};
    if (after && !parse_whole(after, &list.cursor))
        return response_error(400, "\"after\" must be the cursor of a result, or 0 for the oldest");
    if (!read_limit(call->request, &list.limit)) return response_error(400, WRONG_LIMIT);
    return begin_list(call, list, NULL);
}

// A request that asks for no page gets every name.
static struct response list_names(const struct call *call, enum list_kind kind) {
    const char *after = request_query(call->request, "after");
    struct list_request list = {.kind = kind};
    if (!read_limit(call->request, &list.limit)) return response_error(400, WRONG_LIMIT);
    if (!after && !request_query(call->request, "limit")) list.limit = SIZE_MAX;
    return begin_list(call, list, after);
}

struct response list_replays(const struct call *call) {
    return list_names(call, LIST_REPLAYS);
}

struct response list_bundles(const struct call *call) {
    return list_names(call, LIST_BUNDLES);
}
