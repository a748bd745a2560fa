// What must not die with a server: the webhooks that it owes, its bundles, and matches that no
// player comes back for. This puts the server's own into Redis, and takes up those of dead servers.
#ifndef SERVER_FLEET_LEFTOVERS_H
#define SERVER_FLEET_LEFTOVERS_H

#include <stdint.h>

struct server;

// Has the server's webhooks and bundles copied to Redis from now on.
void leftovers_start(struct server *server);

// Looks for what dead servers have left, if that is due.
void leftovers_update(struct server *server);

// An owed webhook as Redis keeps it: its time, a space and its body. The caller frees it.
char *owed_event_write(uint64_t created_unix_us, const char *body);

#endif
