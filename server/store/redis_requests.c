// The store's lookups and lists as a fleet answers them: commands of fleet.lua, and their replies.
#include "server/store/redis_internal.h"

#include "host/system/clock.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static struct redis_store *fleet_of(const struct store_request *request) {
    return request->store->state;
}

static void finish(struct store_request *request) {
    store_queue_answer(request, request->verdict, request->why);
}

// ---- Lookups ----

static struct match_standing read_standing(const struct redis_store *fleet, const char *owner,
                                           int64_t lease_left_ms) {
    struct match_standing standing = {OWNER_SILENT};
    if (lease_left_ms <= 0) standing = (struct match_standing){OWNER_LAPSED, -lease_left_ms * 1000};
    if (lease_left_ms > LEASE_FRESH_MS) standing.owner = OWNER_LIVE;
    if (strcmp(owner, fleet->id) == 0) standing.owner = OWNER_SELF;
    if (!owner[0]) standing.owner = OWNER_NONE;
    return standing;
}

static void take_lookup_reply(void *context, const redisReply *reply) {
    enum { REFILLING = 1, TOKEN, SET_UP, FAULTY, BEGAN, OWNER_ID, LEASE_LEFT, ADVERT, INSTANCE };
    enum { OVER_MS = INSTANCE + 1, RECORD, SUMMARY, MUST_END };
    struct match_lookup *lookup = context;
    struct lookup_answer *answer = &lookup->answer;
    const struct redis_store *fleet = fleet_of(&lookup->request);
    if (fleet_take_verdict(&lookup->request, reply, true)) {
        const uint64_t now_us = clock_now_us();
        const bool is_whole =
            !reply_number(reply, REFILLING) && now_us >= fleet->may_lack_data_until_us;
        if (reply_size(reply, TOKEN) > 0 && !answer->token.match_began)
            answer->token = token_use_read(reply_text(reply, TOKEN));
        answer->is_set_up_name |= reply_number(reply, SET_UP) != 0;
        answer->is_faulty_name |= reply_number(reply, FAULTY) != 0;
        answer->instance_began |= reply_number(reply, BEGAN) != 0;
        answer->standing =
            read_standing(fleet, reply_text(reply, OWNER_ID), reply_number(reply, LEASE_LEFT));
        answer->over_ms = (uint64_t)reply_number(reply, OVER_MS);
        answer->standing.is_over = answer->over_ms > 0;
        answer->standing.trusts_absence = is_whole && lease_is_held(&fleet->lease, now_us);
        answer->standing.trusts_lapses = is_whole && lease_trusts_lapses(&fleet->lease, now_us);
        answer->owner = endpoints_of_advert(reply_text(reply, ADVERT));
        answer->instance = strtoull(reply_text(reply, INSTANCE), NULL, 16);
        answer->record_text = reply_copy_text(reply, RECORD);
        answer->summary = reply_copy_text(reply, SUMMARY);
        answer->must_end = reply_number(reply, MUST_END) != 0;
    }
    lookup->request.done(&lookup->request);
}

// This server's own database has been asked first, since Redis may not have heard all of it yet.
static void ask_redis_too(struct work *work) {
    struct match_lookup *lookup = (struct match_lookup *)work;
    struct redis_store *fleet = fleet_of(&lookup->request);
    char token_id[2 * TOKEN_ID_SIZE + 1] = "";
    if (lookup->has_token)
        sodium_bin2hex(token_id, sizeof token_id, lookup->token_id, TOKEN_ID_SIZE);
    lookup->answer.standing = (struct match_standing){0};
    struct redis_command command = fleet_command(fleet, "find");
    command_add_text(&command, lookup->key.name);
    command_add_instance(&command, lookup->key.instance);
    command_add_number(&command, lookup->wants_instance);
    command_add_text(&command, token_id);
    command_add_number(&command, lookup->must_end);
    command_add_number(&command, lookup->waits_until_unix_s);
    if (fleet_ask(fleet, &command, take_lookup_reply, lookup)) return;
    fleet_take_verdict(&lookup->request, NULL, false);
    lookup->request.done(&lookup->request);
}

void fleet_find(struct store *store, struct match_lookup *lookup) {
    store_run(store, &lookup->request.work, sqlite_store_look_up, ask_redis_too);
}

// ---- Lists ----

static cJSON *read_item(enum list_kind kind, const redisReply *items, size_t index) {
    if (kind == LIST_RESULTS) return cJSON_CreateRaw(reply_text(items, index));
    if (kind != LIST_MATCHES) return cJSON_CreateString(reply_text(items, index));
    const redisReply *match = reply_element(items, index);
    const char *const texts[] = {reply_text(match, 0), reply_text(match, 1), reply_text(match, 2)};
    return cJSON_CreateStringArray(texts, 3);
}

// Redis gives a list a piece at a time, so that a long one holds up no other server's writes.
static void take_list_reply(void *context, const redisReply *reply) {
    struct list_request *list = context;
    const redisReply *items = reply_element(reply, 2);
    fleet_take_verdict(&list->request, reply, true);
    for (size_t i = 0; i < reply_count(items) && list->limit > 0; i++, list->limit--)
        cJSON_AddItemToArray(list->items, read_item(list->kind, items, i));
    if (reply_size(reply, 1) == 0 || list->limit == 0) {
        finish(&list->request);
        return;
    }
    snprintf(list->name, sizeof list->name, "%s", reply_text(reply, 1));
    fleet_list(list->request.store, list);
}

static void ask_for_bytes(struct list_request *list, uint64_t piece);

// A shared file comes in pieces too.
static void take_bytes_reply(void *context, const redisReply *reply) {
    enum { BYTES = 1, HAS_MORE };
    struct list_request *list = context;
    if (fleet_take_verdict(&list->request, reply, true) &&
        !buffer_append(&list->bytes, reply_text(reply, BYTES), reply_size(reply, BYTES))) {
        list->request.verdict = STORE_UNAVAILABLE;
        list->request.why = "out of memory";
    }
    if (list->request.verdict == STORE_ACCEPTED && reply_number(reply, HAS_MORE))
        ask_for_bytes(list, list->cursor + 1);
    else
        finish(&list->request);
}

static void ask_for_bytes(struct list_request *list, uint64_t piece) {
    static const char *const OPERATIONS[] = {
        [LIST_FILE] = "file", [LIST_SHARED_FILE] = "piece", [LIST_RESULT] = "result"};
    struct redis_store *fleet = fleet_of(&list->request);
    struct redis_command command = fleet_command(fleet, OPERATIONS[list->kind]);
    if (list->kind == LIST_SHARED_FILE) fleet_declare_key(fleet, &command, "file", list->name);
    list->cursor = piece;
    command_add_text(&command, list->name);
    command_add_number(&command, piece);
    if (fleet_ask(fleet, &command, take_bytes_reply, list)) return;
    fleet_take_verdict(&list->request, NULL, false);
    finish(&list->request);
}

static bool ask_for_items(struct redis_store *fleet, struct list_request *list) {
    static const char *const OPERATIONS[] = {[LIST_MATCHES] = "matches",
                                             [LIST_RESULTS] = "results",
                                             [LIST_REPLAYS] = "names",
                                             [LIST_BUNDLES] = "names"};
    if (list->kind == LIST_RESULTS && clock_now_us() < fleet->may_lack_data_until_us) return false;
    struct redis_command command = fleet_command(fleet, OPERATIONS[list->kind]);
    if (list->has_cursor)
        command_add_number(&command, list->cursor);
    else
        command_add_text(&command, list->name);
    if (list->kind == LIST_REPLAYS || list->kind == LIST_BUNDLES)
        command_add_text(&command, list->kind == LIST_REPLAYS ? "replays" : "bundles");
    else
        command_add_number(&command, list->kind == LIST_MATCHES ? LEASE_FRESH_MS : list->limit);
    return fleet_ask(fleet, &command, take_list_reply, list);
}

void fleet_list(struct store *store, struct list_request *list) {
    if (list->kind >= LIST_FILE) {
        ask_for_bytes(list, 0);
    } else if (!ask_for_items(store->state, list)) {
        fleet_take_verdict(&list->request, NULL, false);
        finish(&list->request);
    }
}
