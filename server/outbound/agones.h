// Speaks to the Agones sidecar, as agones_plan.h decides, and learns where Agones has put the
// server.
#ifndef SERVER_OUTBOUND_AGONES_H
#define SERVER_OUTBOUND_AGONES_H

#include "server/outbound/agones_plan.h"
#include "server/outbound/fetch.h"
#include "server/outbound/placement.h"

// All zero is a server that Agones does not run.
struct agones {
    struct fetch fetch; // One request at a time, for `call`.
    enum agones_call call;
    struct fetcher fetcher;
    long port;
    struct agones_plan plan;
    bool busy, failing[AGONES_CALL_COUNT];
    struct placement placement; // Its address, and the ports named "game" and "http".
};

// Reads AGONES_SDK_HTTP_PORT.
bool agones_start(struct agones *agones, uv_loop_t *loop, volley_error *error);

// Whether `agones_update` could send something now.
bool agones_is_listening(const struct agones *agones);

// Sends whatever is most due.
void agones_update(struct agones *agones, struct agones_news news, uint64_t now_us);

// Whether the sidecar has been asked for the placement, or there is no sidecar.
bool agones_has_looked(const struct agones *agones);

// True once the sidecar has taken the shutdown, or if there is no sidecar.
bool agones_is_done(const struct agones *agones);

// Run the loop afterwards, until it is idle.
void agones_stop(struct agones *agones);

#endif
