// Requests to the admin API that wait for the store, or for a match.
#include "server/http/handlers.h"

enum {
    // This is long enough for a match whose owner has just died to be taken over and ended.
    TIMEOUT_US = 15000000,
    ASK_AGAIN_US = 100000,
};

static void take_answer(struct store_request *request) {
    struct pending_request *pending = request->context;
    pending->is_asking = false;
    pending->has_answer = true;
    pending->ask_us = pending->table->now_us + ASK_AGAIN_US;
}

// Returns whether the request is to be made now.
static bool begin_asking(struct pending_request *pending, struct store_request *request) {
    if (pending->has_answer || pending->table->now_us < pending->ask_us) return false;
    *request = (struct store_request){.done = take_answer, .context = pending};
    return pending->is_asking = true;
}

static bool use_answer(struct pending_request *pending) {
    const bool has_answer = pending->has_answer;
    pending->has_answer = false;
    return has_answer;
}

bool pending_find(struct pending_request *pending) {
    if (begin_asking(pending, &pending->lookup.request))
        store_find(pending->table->store, &pending->lookup);
    return use_answer(pending);
}

bool pending_list(struct pending_request *pending) {
    if (begin_asking(pending, &pending->list.request))
        store_list(pending->table->store, &pending->list);
    return use_answer(pending);
}

static void free_list(struct list_request *list) {
    cJSON_Delete(list->items);
    buffer_free(&list->bytes);
}

void pending_ask_anew(struct pending_request *pending, enum list_kind kind, const char *name,
                      void (*step)(struct pending_request *pending)) {
    free_list(&pending->list);
    pending->list = (struct list_request){.kind = kind};
    snprintf(pending->list.name, sizeof pending->list.name, "%s", name);
    pending->ask_us = 0;
    pending->step = step;
}

struct response pending_begin(struct api *api, struct pending_request *pending) {
    if (!pending) return response_error(500, "out of memory");
    pending->table = api->table;
    pending->deadline_us = api->table->now_us + TIMEOUT_US;
    pending->next = api->pending;
    api->pending = pending;
    if (!api->table->is_closed) pending->step(pending);
    return (struct response){.deferred = &pending->deferred};
}

static void advance(struct pending_request *pending) {
    struct response *response = &pending->deferred.response;
    if (pending->is_asking || response->status) return;
    if (pending->table->is_closed)
        *response = response_error(503, refusal_text(REFUSAL_DRAINING));
    else if (pending->table->now_us > pending->deadline_us)
        *response = response_error(503, "the match's server has not answered");
    else
        pending->step(pending);
}

void api_update(struct api *api) {
    for (struct pending_request **place = &api->pending; *place;) {
        struct pending_request *pending = *place;
        advance(pending);
        if (pending->is_asking || !pending->deferred.response.status) {
            place = &pending->next;
            continue;
        }
        *place = pending->next;
        lookup_answer_free(&pending->lookup.answer);
        free_list(&pending->list);
        if (pending->finish) pending->finish(pending);
        response_deliver(&pending->deferred);
    }
}
