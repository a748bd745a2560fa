// With --watch, brings changes of the server's pack to the matches.
#ifndef SERVER_MATCHES_WATCH_H
#define SERVER_MATCHES_WATCH_H

#include "server/server.h"

// All zero has seen nothing.
struct watch {
    uint64_t looked_us;
    uint64_t seen_hash, taken_hash;
};

void watch_update(struct watch *watch, struct server *server);

#endif
