// Speaks to the Agones sidecar, as agones_plan.h decides, and learns where Agones has put the
// server.
#ifndef SERVER_FLEET_AGONES_H
#define SERVER_FLEET_AGONES_H

#include "server/backend/fetch.h"
#include "server/fleet/advertise.h"
#include "server/fleet/agones_plan.h"
#include "server/work_queue.h"

// All zero is a server that Agones does not run.
struct agones {
    // One request at a time. While `busy`, these belong to the queue's thread.
    struct work work;
    struct fetch_client client;
    struct url url;
    enum agones_call call;
    char body[96];
    struct buffer answer;
    bool answered;
    volley_error error;

    struct work_queue queue;
    struct agones_plan plan;
    bool busy, failing[AGONES_CALL_COUNT];
    struct placement placement; // Its address, and the ports named "game" and "http".
    bool placement_changed;     // For whoever acts on it to clear.
};

// Reads AGONES_SDK_HTTP_PORT.
bool agones_start(struct agones *agones, volley_error *error);

// Whether `agones_update` could send something now.
bool agones_is_listening(struct agones *agones);

// Sends whatever is most due.
void agones_update(struct agones *agones, struct agones_news news, uint64_t now_us);

// Whether the sidecar has been asked for the placement, or there is no sidecar.
bool agones_has_looked(const struct agones *agones);

// True once the sidecar has taken the shutdown, or if there is no sidecar.
bool agones_is_done(const struct agones *agones);

void agones_stop(struct agones *agones);

#endif
