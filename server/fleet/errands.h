// Requests to the admin API that wait for the fleet. server/http/admin_fleet.c has what they do.
#ifndef SERVER_FLEET_ERRANDS_H
#define SERVER_FLEET_ERRANDS_H

#include "server/fleet/registry.h"
#include "server/http/response.h"

struct server;

// The first member of a larger struct from malloc, which is freed once it has been answered.
struct errand {
    struct deferred_response deferred;

    // Fills in the next request. Returns false to be called again on a later pass.
    bool (*ask)(struct errand *errand, struct registry_request *request);

    // Either leaves the answer in `deferred.response`, or leaves that zero to ask again.
    void (*take)(struct errand *errand, const redisReply *reply);

    struct buffer text; // For an answer that is gathered from several replies.
    uint64_t ask_us;    // It asks no sooner.

    struct errand *next;
    struct server *server;
    uint64_t deadline_us;
    bool asking;
};

// `errand` may be NULL, from a malloc that failed. While Redis is down, the answer is 503.
struct response errand_begin(struct server *server, struct errand *errand);

// Once the connection to Redis is closed, this answers them all.
void errands_update(struct server *server);

#endif
