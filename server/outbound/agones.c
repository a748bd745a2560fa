// Speaks to the Agones sidecar, which may start late, and fail at times.
#include "server/outbound/agones.h"

#include "host/system/clock.h"
#include "server/common/log.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { TIMEOUT_MS = 3000 };

#define COUNTER "matches"
#define LABEL "volley-takes-matches" // The Fleet's allocationOverflow makes it "false".

static const struct {
    const char *method, *path;
} CALLS[] = {
    [AGONES_READY] = {"POST", "/ready"},
    [AGONES_ALLOCATE] = {"POST", "/allocate"},
    [AGONES_RESERVE] = {"POST", "/reserve"}, // With no duration, it lasts until the next call.
    [AGONES_HEALTH] = {"POST", "/health"},
    [AGONES_SHUTDOWN] = {"POST", "/shutdown"},
    [AGONES_READ_SERVER] = {"GET", "/gameserver"},
    [AGONES_READ_COUNTER] = {"GET", "/v1beta1/counters/" COUNTER},
    [AGONES_WRITE_COUNTER] = {"PATCH", "/v1beta1/counters/" COUNTER},
};

// ---- Answers ----

static const cJSON *member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static bool is_ipv6(const char *host) {
    return strchr(host, ':') != NULL;
}

// The server listens on IPv4 alone, so it prefers another of its node's addresses to one of IPv6.
static const char *choose_host(const cJSON *status) {
    static const char *const TYPES[] = {"ExternalDNS", "ExternalIP", "InternalDNS", "InternalIP"};
    const char *given = json_get_text(status, "address");
    for (size_t i = 0; is_ipv6(given) && i < sizeof TYPES / sizeof *TYPES; i++) {
        const cJSON *other;
        cJSON_ArrayForEach(other, member(status, "addresses")) {
            const char *host = json_get_text(other, "address");
            if (strcmp(json_get_text(other, "type"), TYPES[i]) == 0 && !is_ipv6(host)) return host;
        }
    }
    return given;
}

static void read_placement(struct agones *agones, const cJSON *status) {
    struct placement placement = {0};
    const char *host = choose_host(status);
    snprintf(placement.host, sizeof placement.host, is_ipv6(host) ? "[%s]" : "%s", host);
    if (is_ipv6(host) && strcmp(placement.host, agones->placement.host) != 0)
        log_message("warning",
                    "the GameServer has no address but %s, and the server listens only on IPv4",
                    host);
    const cJSON *ports = member(status, "ports");
    for (const cJSON *port = ports ? ports->child : NULL; port; port = port->next) {
        uint32_t number = 0;
        if (!json_get_whole(port, "port", &number) || number > UINT16_MAX) continue;
        if (strcmp(json_get_text(port, "name"), "game") == 0) placement.port = (int)number;
        if (strcmp(json_get_text(port, "name"), "http") == 0) placement.http_port = (int)number;
    }
    agones->placement = placement;
}

static void read_server(struct agones *agones, const cJSON *server, uint64_t now_us) {
    const cJSON *status = member(server, "status");
    const cJSON *labels = member(member(server, "object_meta"), "labels");
    if (!status) return;
    read_placement(agones, status);
    enum agones_state state = AGONES_IS_OTHER;
    if (strcmp(json_get_text(status, "state"), "Ready") == 0) state = AGONES_IS_READY;
    if (strcmp(json_get_text(status, "state"), "Allocated") == 0) state = AGONES_IS_ALLOCATED;
    if (strcmp(json_get_text(status, "state"), "Reserved") == 0) state = AGONES_IS_RESERVED;
    const bool is_unwanted = strcmp(json_get_text(labels, LABEL), "false") == 0;
    agones_plan_see_state(&agones->plan, state, is_unwanted, now_us);

    const bool lacks_counter = !member(member(status, "counters"), COUNTER);
    if (lacks_counter && !agones->plan.lacks_counter)
        log_message("warning", "the GameServer declares no counter \"" COUNTER
                               "\", so Agones is not told how many matches this server has");
    agones->plan.lacks_counter = lacks_counter;
}

// Numbers of 64 bits come as strings, and one that is 0 may be left out.
static void read_counter(struct agones *agones, const cJSON *counter) {
    if (!member(counter, "name")) return;
    const struct agones_counter seen = {strtoll(json_get_text(counter, "count"), NULL, 10),
                                        strtoll(json_get_text(counter, "capacity"), NULL, 10)};
    agones_plan_see_counter(&agones->plan, seen);
}

// Each kind of call is logged once when it begins to fail.
static void take_answer(struct fetch *fetch) {
    struct agones *agones = (struct agones *)fetch;
    const enum agones_call call = agones->call;
    const uint64_t now_us = clock_now_us();
    if (!fetch->succeeded && !agones->failing[call])
        log_message("agones_error", "%s %s: %s; trying again", CALLS[call].method, CALLS[call].path,
                    fetch->error.message);
    agones->busy = false;
    agones->failing[call] = !fetch->succeeded;
    agones_plan_take_outcome(&agones->plan, call, fetch->succeeded, now_us);
    if (!fetch->succeeded || fetch->answer.size == 0) return;

    cJSON *tree = json_parse((const char *)fetch->answer.bytes, fetch->answer.size, NULL);
    if (call == AGONES_READ_SERVER) read_server(agones, tree, now_us);
    if (call == AGONES_READ_COUNTER) read_counter(agones, tree);
    cJSON_Delete(tree);
}

// ---- For the server ----

bool agones_start(struct agones *agones, uv_loop_t *loop, volley_error *error) {
    const char *text = getenv("AGONES_SDK_HTTP_PORT");
    if (!text || !text[0]) return true;
    char *end;
    long port = strtol(text, &end, 10);
    if (*end || port < 1 || port > UINT16_MAX)
        return volley_fail(error, "AGONES_SDK_HTTP_PORT: '%s' is not a port", text);
    agones->port = port;
    return fetcher_start(&agones->fetcher, loop, error);
}

bool agones_has_looked(const struct agones *agones) {
    return !agones->port || agones->plan.has_looked;
}

bool agones_is_done(const struct agones *agones) {
    return !agones->port || agones->plan.shut_down;
}

bool agones_is_listening(const struct agones *agones) {
    return !agones_is_done(agones) && !agones->busy;
}

void agones_update(struct agones *agones, struct agones_news news, uint64_t now_us) {
    assert(!agones->busy);
    agones->call = agones_plan_next(&agones->plan, news, now_us);
    if (agones->call == AGONES_NO_CALL) return;
    char url[64], body[96] = "{}";
    snprintf(url, sizeof url, "http://127.0.0.1:%ld%s", agones->port, CALLS[agones->call].path);
    if (agones->call == AGONES_WRITE_COUNTER)
        snprintf(body, sizeof body, "{\"countDiff\":\"%" PRId64 "\",\"capacity\":\"%" PRId64 "\"}",
                 agones->plan.wanted.count - agones->plan.counter.count,
                 agones->plan.wanted.capacity);
    const char *method = CALLS[agones->call].method;
    const struct fetch_request request = {method, url, strcmp(method, "GET") == 0 ? NULL : body,
                                          TIMEOUT_MS};
    agones->busy = true;
    fetcher_send(&agones->fetcher, &agones->fetch, &request, take_answer);
}

void agones_stop(struct agones *agones) {
    fetcher_stop(&agones->fetcher);
}
