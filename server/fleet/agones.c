// Tells the Agones sidecar how the server is doing. The sidecar may start late, and fail at times.
#include "server/fleet/agones.h"

#include "host/system/clock.h"
#include "server/log.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

enum { HEALTH_US = 2000000, RETRY_US = 500000, COUNTER_US = 250000, TIMEOUT_MS = 3000 };

static const struct {
    const char *method, *path;
} CALLS[] = {
    [AGONES_READY] = {"POST", "/ready"},
    [AGONES_HEALTH] = {"POST", "/health"},
    [AGONES_COUNTER] = {"PATCH", "/v1beta1/counters/matches"},
    [AGONES_SHUTDOWN] = {"POST", "/shutdown"},
};

static void send_call(struct work *work) {
    struct agones *agones = (struct agones *)work;
    char body[128] = "{}";
    if (agones->call == AGONES_COUNTER)
        snprintf(body, sizeof body, "{\"count\":\"%" PRId64 "\",\"capacity\":\"%" PRId64 "\"}",
                 agones->sending.matches, agones->sending.capacity);
    snprintf(agones->url.path, sizeof agones->url.path, "%s", CALLS[agones->call].path);
    const struct fetch_request request = {CALLS[agones->call].method, &agones->url, body,
                                          TIMEOUT_MS};
    agones->answered = fetch(&agones->client, &request, &agones->error);
}

static void take_answer(struct work *work) {
    struct agones *agones = (struct agones *)work;
    uint64_t now_us = clock_now_us();
    if (!agones->answered && !agones->failing && !agones->client.cancelled)
        log_message("agones_error", "%s %s: %s; trying again", CALLS[agones->call].method,
                    CALLS[agones->call].path, agones->error.message);
    agones->busy = false;
    agones->failing = !agones->answered;
    if (agones->failing) {
        agones->next_call_us = now_us + RETRY_US;
        return;
    }
    switch (agones->call) {
    case AGONES_READY: agones->ready = true; break;
    case AGONES_HEALTH: agones->health_us = now_us; break;
    case AGONES_SHUTDOWN: agones->shut_down = true; break;
    case AGONES_COUNTER:
        agones->told = agones->sending;
        agones->next_call_us = now_us + COUNTER_US;
        break;
    }
}

bool agones_start(struct agones *agones, volley_error *error) {
    const char *text = getenv("AGONES_SDK_HTTP_PORT");
    if (!text || !text[0]) return true;
    char *end;
    long port = strtol(text, &end, 10);
    if (*end || port < 1 || port > UINT16_MAX)
        return volley_fail(error, "AGONES_SDK_HTTP_PORT: '%s' is not a port", text);
    agones->work = (struct work){send_call, take_answer};
    agones->url = (struct url){.host = "127.0.0.1", .port = (int)port};
    agones->told.matches = -1;
    return work_queue_start(&agones->queue, 0) || volley_fail(error, "cannot start a thread");
}

bool agones_is_done(const struct agones *agones) {
    return !agones->queue.started || agones->shut_down;
}

bool agones_is_listening(struct agones *agones, uint64_t now_us) {
    work_queue_collect(&agones->queue);
    return !agones_is_done(agones) && !agones->busy && now_us >= agones->next_call_us;
}

void agones_update(struct agones *agones, struct agones_news news, uint64_t now_us) {
    assert(!agones->busy);
    if (news.leaving)
        agones->call = AGONES_SHUTDOWN;
    else if (!agones->ready)
        agones->call = AGONES_READY;
    else if (now_us >= agones->health_us + HEALTH_US)
        agones->call = AGONES_HEALTH;
    else if (news.matches != agones->told.matches || news.capacity != agones->told.capacity)
        agones->call = AGONES_COUNTER;
    else
        return;
    agones->sending = news;
    agones->busy = work_queue_submit(&agones->queue, &agones->work);
}

void agones_stop(struct agones *agones) {
    agones->client.cancelled = true;
    work_queue_stop(&agones->queue);
    fetch_client_close(&agones->client);
}
