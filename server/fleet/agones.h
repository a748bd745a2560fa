// Tells the Agones sidecar that the server is ready and well, how many matches it has, and when it
// is done.
#ifndef SERVER_FLEET_AGONES_H
#define SERVER_FLEET_AGONES_H

#include "server/http/web.h"

// All zero is a server that Agones does not run.
struct agones {
    struct fetch fetch; // First, so that the request leads back here.
    struct server *server;
    uint64_t retry_us, health_us;
    bool ready, shut_down, failing;
    int64_t count, capacity, sending_count, sending_capacity; // As the sidecar last took them.
};

// Reads AGONES_SDK_HTTP_PORT.
bool agones_start(struct agones *agones, struct server *server, volley_error *error);

// Sends whatever is most due. With `leaving`, that is the shutdown; it returns true once that is
// done, or there is no sidecar.
bool agones_update(struct agones *agones, bool leaving);

#endif
