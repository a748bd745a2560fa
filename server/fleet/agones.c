// Tells the Agones sidecar how the server is doing. The sidecar may start late, and fail at times.
#include "server/fleet/agones.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define COUNTER "/v1beta1/counters/matches"

enum { HEALTH_US = 2000000, RETRY_US = 500000, COUNTER_US = 250000 };

static void answered(struct fetch *fetch, unsigned status) {
    struct agones *agones = (struct agones *)fetch;
    uint64_t now_us = agones->server->now_us;
    bool good = status == 200;
    if (!good && !agones->failing)
        log_message("agones_error", "%s %s: status %u; trying again", fetch->method, fetch->path,
                    status);
    agones->failing = !good;
    agones->retry_us = now_us + (!good                               ? RETRY_US
                                 : strcmp(fetch->path, COUNTER) == 0 ? COUNTER_US
                                                                     : 0);
    if (!good) return;
    agones->ready |= strcmp(fetch->path, "/ready") == 0;
    agones->shut_down |= strcmp(fetch->path, "/shutdown") == 0;
    if (strcmp(fetch->path, "/health") == 0) agones->health_us = now_us;
    if (strcmp(fetch->path, COUNTER) != 0) return;
    agones->count = agones->sending_count;
    agones->capacity = agones->sending_capacity;
}

bool agones_start(struct agones *agones, struct server *server, volley_error *error) {
    const char *text = getenv("AGONES_SDK_HTTP_PORT");
    if (!text || !text[0]) return true;
    char *end;
    long port = strtol(text, &end, 10);
    if (*end || port < 1 || port > UINT16_MAX)
        return volley_fail(error, "AGONES_SDK_HTTP_PORT: '%s' is not a port", text);
    *agones =
        (struct agones){{"127.0.0.1", .port = (int)port, .done = answered}, server, .count = -1};
    return true;
}

// A server that would refuse a match reports itself as full, so that none is allocated to it.
static bool choose_counter(struct agones *agones) {
    const struct server *server = agones->server;
    enum refusal refusal;
    agones->sending_count = server->room_count;
    agones->sending_capacity =
        rooms_have_space(server, &refusal) ? server->settings.max_matches : server->room_count;
    snprintf(agones->fetch.body, sizeof agones->fetch.body,
             "{\"count\":\"%" PRId64 "\",\"capacity\":\"%" PRId64 "\"}", agones->sending_count,
             agones->sending_capacity);
    return agones->sending_count != agones->count || agones->sending_capacity != agones->capacity;
}

bool agones_update(struct agones *agones, bool leaving) {
    const struct server *server = agones->server;
    struct fetch *fetch = &agones->fetch;
    if (!server || agones->shut_down) return true;
    if (fetch->busy || server->now_us < agones->retry_us) return false;

    fetch->method = "POST";
    fetch->path = leaving                                           ? "/shutdown"
                  : !agones->ready                                  ? "/ready"
                  : server->now_us - agones->health_us >= HEALTH_US ? "/health"
                                                                    : NULL;
    strcpy(fetch->body, "{}");
    if (!fetch->path && choose_counter(agones)) {
        fetch->method = "PATCH";
        fetch->path = COUNTER;
    }
    if (fetch->path) fetch_start(server->web->context, fetch);
    return false;
}
