// Requests to the admin API that wait for the fleet.
#include "server/fleet/errands.h"

#include "server/server.h"

#include <stdlib.h>

// Long enough for a match whose owner has just died to be taken over and ended.
enum { PATIENCE_US = 15000000 };

struct response errand_begin(struct server *server, struct errand *errand) {
    if (!errand) return response_error(500, "out of memory");
    errand->server = server;
    errand->deadline_us = server->now_us + PATIENCE_US;
    errand->next = server->fleet.errands;
    server->fleet.errands = errand;
    return (struct response){.deferred = &errand->deferred};
}

static void take_reply(void *context, const redisReply *reply) {
    struct errand *errand = context;
    errand->asking = false;
    if (reply)
        errand->take(errand, reply);
    else
        errand->deferred.response = response_error(503, FLEET_IS_DOWN);
}

static void update(struct errand *errand) {
    struct server *server = errand->server;
    struct registry_request request;
    if (server->now_us > errand->deadline_us) {
        errand->deferred.response = response_error(503, "the match's server has not answered");
    } else if (!redis_is_ready(&server->fleet.redis)) {
        take_reply(errand, NULL);
    } else if (server->now_us >= errand->ask_us && errand->ask(errand, &request)) {
        errand->asking = redis_ask(&server->fleet.redis, &request, take_reply, errand);
    }
}

void errands_update(struct server *server) {
    for (struct errand **place = &server->fleet.errands; *place;) {
        struct errand *errand = *place;
        if (!errand->asking && !errand->deferred.response.status) update(errand);
        if (!errand->deferred.response.status) {
            place = &errand->next;
            continue;
        }
        *place = errand->next;
        buffer_free(&errand->text);
        response_deliver(&errand->deferred);
    }
}
