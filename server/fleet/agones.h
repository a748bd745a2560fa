// Tells the Agones sidecar that the server is ready and well, how many matches it has, and when it
// is done.
#ifndef SERVER_FLEET_AGONES_H
#define SERVER_FLEET_AGONES_H

#include "server/backend/fetch.h"
#include "server/work_queue.h"

// What Agones should know.
struct agones_news {
    int64_t matches, capacity;
    bool leaving;
};

enum agones_call { AGONES_READY, AGONES_HEALTH, AGONES_COUNTER, AGONES_SHUTDOWN };

// All zero is a server that Agones does not run.
struct agones {
    // One request at a time. While `busy`, these belong to the queue's thread.
    struct work work;
    struct fetch_client client;
    struct url url;
    enum agones_call call;
    struct agones_news sending;
    bool answered;
    volley_error error;

    struct work_queue queue;
    bool busy, ready, shut_down, failing;
    uint64_t next_call_us, health_us;
    struct agones_news told; // As the sidecar last took it.
};

// Reads AGONES_SDK_HTTP_PORT.
bool agones_start(struct agones *agones, volley_error *error);

// Whether `agones_update` would send something now, if there were news.
bool agones_is_listening(struct agones *agones, uint64_t now_us);

// Sends whatever is most due.
void agones_update(struct agones *agones, struct agones_news news, uint64_t now_us);

// True once the sidecar has taken the shutdown, or if there is no sidecar.
bool agones_is_done(const struct agones *agones);

void agones_stop(struct agones *agones);

#endif
