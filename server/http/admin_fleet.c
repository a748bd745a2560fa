// The admin routes as a server of a fleet answers them: for the whole fleet, from Redis.
#include "server/http/handlers.h"

#include "server/fleet/errands.h"
#include "server/fleet/takeover.h"
#include "server/server.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    POLL_US = 100000,
    OVER_SHOWN_MS = 10000, // As long as a match that is over may stay on its server.
};

#define JSON_TYPE "application/json"

static void *copy_of(const void *value, size_t size) {
    void *copy = malloc(size);
    return copy ? memcpy(copy, value, size) : NULL;
}

static void add_text(struct errand *errand, const char *text, size_t size) {
    if (!buffer_append(&errand->text, text, size) && !errand->deferred.response.status)
        errand->deferred.response = response_error(500, "out of memory");
}

// What has been gathered is the body.
static void answer(struct errand *errand, unsigned status, const char *type) {
    if (errand->deferred.response.status) return;
    errand->deferred.response =
        (struct response){status, type, (char *)errand->text.bytes, errand->text.size};
    errand->text = (struct buffer){0};
}

static void answer_error(struct errand *errand, unsigned status, const char *message) {
    errand->deferred.response = response_error(status, message);
}

// ---- Describing a match ----

// The summary's lines are joined as text, since cJSON would round a long number in the settings.
static void add_match(struct errand *errand, const char *summary, const char *owner_advert,
                      bool in_detail) {
    const struct endpoints owner = endpoints_of_advert(owner_advert);
    cJSON *place = cJSON_CreateObject();
    endpoints_describe(place, &owner);
    char *text = cJSON_PrintUnformatted(place);
    cJSON_Delete(place);
    if (!text) return;

    add_text(errand, text, strlen(text) - 1);
    for (int line = 0; line < (in_detail ? 2 : 1); line++) {
        const size_t size = strcspn(summary, "\n");
        if (size <= strlen("{}")) break;
        add_text(errand, ",", 1);
        add_text(errand, summary + 1, size - strlen("{}"));
        summary += size + (summary[size] != '\0');
    }
    add_text(errand, "}", 1);
    cJSON_free(text);
}

// ---- One match ----

struct match_errand {
    struct errand errand;
    struct match_key key;
    uint64_t created_instance;
    bool has_asked_to_end;
};

static struct response begin_for_match(struct server *server, struct match_errand errand,
                                       const char *name) {
    if (strlen(name) > VOLLEY_NAME_MAX) return response_error(404, refusal_text(REFUSAL_NO_MATCH));
    strcpy(errand.key.name, name);
    return errand_begin(server, copy_of(&errand, sizeof errand));
}

static bool ask_for_match(struct errand *errand, struct registry_request *request) {
    registry_find(request, &((struct match_errand *)errand)->key, "");
    return true;
}

static void show_found(struct errand *errand, const redisReply *reply) {
    const struct found_match found = registry_read_found(reply, errand->server->fleet.id);
    if (found.owner == OWNER_NONE || found.over_ms > OVER_SHOWN_MS) {
        answer_error(errand, 404, refusal_text(REFUSAL_NO_MATCH));
        return;
    }
    add_match(errand, found.summary, found.owner_advert, true);
    answer(errand, 200, JSON_TYPE);
}

// A match that runs here is answered for without Redis, and so also during an outage.
static struct room *find_own_room(const struct call *call) {
    struct room *room = room_find(call->server, call->rest);
    if (!room || !room_may_run(room)) return NULL;
    const bool is_over = match_status(room->match)->phase >= MATCH_OVER;
    return is_over && redis_is_ready(&call->server->fleet.redis) ? NULL : room;
}

struct response show_fleet_match(const struct call *call) {
    if (find_own_room(call)) return show_match(call);
    const struct match_errand errand = {{.ask = ask_for_match, .take = show_found}};
    return begin_for_match(call->server, errand, call->rest);
}

static bool ask_for_end(struct errand *errand, struct registry_request *request) {
    struct match_errand *ending = (struct match_errand *)errand;
    if (!ending->has_asked_to_end) {
        registry_ask_to_end(request, &ending->key);
        redis_ask(&errand->server->fleet.redis, request, NULL, NULL);
    }
    ending->has_asked_to_end = true;
    return ask_for_match(errand, request);
}

static void await_end(struct errand *errand, const redisReply *reply) {
    struct match_errand *ending = (struct match_errand *)errand;
    const struct found_match found = registry_read_found(reply, errand->server->fleet.id);
    if (found.owner == OWNER_NONE || found.over_ms) {
        show_found(errand, reply);
        return;
    }
    ending->key.instance = found.instance;
    if (found.owner == OWNER_LAPSED) takeover_consider(errand->server, &ending->key);
    errand->ask_us = errand->server->now_us + POLL_US;
}

struct response end_fleet_match(const struct call *call) {
    struct server *server = call->server;
    const struct room *room = find_own_room(call);
    if (room && !redis_is_ready(&server->fleet.redis)) return end_match(call);
    struct match_errand errand = {{.ask = ask_for_end, .take = await_end}};
    if (room) {
        match_end(room->match, ENDED_BY_ADMIN, server->now_us);
        errand.key.instance = room->identity.setup.instance;
    }
    return begin_for_match(server, errand, call->rest);
}

static bool ask_once_settled(struct errand *errand, struct registry_request *request) {
    const struct match_errand *creation = (struct match_errand *)errand;
    const struct holding *holding = holdings_find(errand->server, creation->created_instance);
    if (holding && (holding->is_surplus || !ownership_lets_match_run(&holding->ownership)))
        return false;
    return ask_for_match(errand, request);
}

static void show_created(struct errand *errand, const redisReply *reply) {
    const struct found_match found = registry_read_found(reply, errand->server->fleet.id);
    if (found.owner == OWNER_NONE) {
        answer_error(errand, 503, FLEET_IS_DOWN);
    } else if (found.instance != ((struct match_errand *)errand)->created_instance) {
        answer_error(errand, 409, MATCH_EXISTS);
    } else {
        add_match(errand, found.summary, found.owner_advert, false);
        answer(errand, 201, JSON_TYPE);
    }
}

struct response confirm_fleet_creation(struct room *room) {
    const struct match_errand errand = {{.ask = ask_once_settled, .take = show_created},
                                        .created_instance = room->identity.setup.instance};
    return begin_for_match(room->server, errand, room->identity.name);
}

// ---- Lists ----

// Redis gives a list a piece at a time, so that a long one holds up no other server's writes.
struct list_errand {
    struct errand errand;
    const char *kind; // Of names; or NULL for the matches.
    char after[QUERY_PART_MAX];
    size_t count, limit;
};

static bool ask_for_piece(struct errand *errand, struct registry_request *request) {
    const struct list_errand *list = (struct list_errand *)errand;
    registry_begin(request, list->kind ? "names" : "matches");
    if (list->kind) registry_add_text(request, list->kind);
    registry_add_text(request, list->after);
    return true;
}

static void add_name(struct errand *errand, const char *name) {
    cJSON *string = cJSON_CreateString(name);
    char *text = cJSON_PrintUnformatted(string);
    if (text) add_text(errand, text, strlen(text));
    cJSON_free(text);
    cJSON_Delete(string);
}

static void take_piece(struct errand *errand, const redisReply *reply) {
    struct list_errand *list = (struct list_errand *)errand;
    const redisReply *items = reply_element(reply, 1);
    if (errand->text.size == 0) add_text(errand, "[", 1);
    for (size_t i = 0; i < reply_count(items) && list->count < list->limit; i++) {
        const redisReply *item = reply_element(items, i);
        if (list->count++ > 0) add_text(errand, ",", 1);
        if (list->kind)
            add_name(errand, reply_text(items, i));
        else
            add_match(errand, reply_text(item, 0), reply_text(item, 1), false);
    }
    snprintf(list->after, sizeof list->after, "%s", reply_text(reply, 0));
    if (list->after[0] && list->count < list->limit) return;
    add_text(errand, "]", 1);
    answer(errand, 200, JSON_TYPE);
}

struct response list_fleet_names(struct server *server, const char *kind, const char *after,
                                 size_t limit) {
    struct list_errand list = {{.ask = ask_for_piece, .take = take_piece}, kind, .limit = limit};
    snprintf(list.after, sizeof list.after, "%s", after);
    return errand_begin(server, copy_of(&list, sizeof list));
}

struct response list_fleet_matches(const struct call *call) {
    return list_fleet_names(call->server, NULL, "", SIZE_MAX);
}

// ---- Results and files ----

struct fetch_errand {
    struct errand errand;
    const char *operation, *type;
    char argument[REQUEST_PATH_MAX];
    size_t limit;
};

static bool ask_for_bytes(struct errand *errand, struct registry_request *request) {
    const struct fetch_errand *fetch = (struct fetch_errand *)errand;
    registry_begin(request, fetch->operation);
    registry_add_text(request, fetch->argument);
    registry_add_number(request, fetch->limit);
    return true;
}

// A file that Redis keeps no longer may still be in this server's own folder.
static void take_bytes(struct errand *errand, const redisReply *reply) {
    const struct fetch_errand *fetch = (struct fetch_errand *)errand;
    if (reply->type != REDIS_REPLY_STRING || reply->len == 0) {
        errand->deferred.response = response_file(errand->server->store.folder, fetch->argument);
        return;
    }
    add_text(errand, reply->str, reply->len);
    answer(errand, 200, fetch->type);
}

static struct response begin_fetch(struct server *server, const char *operation,
                                   const char *argument, const char *type, size_t limit) {
    struct fetch_errand fetch = {
        {.ask = ask_for_bytes, .take = take_bytes}, operation, type, .limit = limit};
    snprintf(fetch.argument, sizeof fetch.argument, "%s", argument);
    return errand_begin(server, copy_of(&fetch, sizeof fetch));
}

struct response list_fleet_results(struct server *server, const uint64_t *after, size_t limit) {
    char cursor[REQUEST_NUMBER_BYTES] = "";
    if (after) snprintf(cursor, sizeof cursor, "%" PRIu64, *after);
    return begin_fetch(server, "results", cursor, JSON_TYPE, limit);
}

struct response fetch_fleet_file(struct server *server, const char *operation, const char *name) {
    return begin_fetch(server, operation, name, response_type_of(name), 0);
}
