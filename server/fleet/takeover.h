// Brings a match to this server from Redis: one that was handed to it, or whose owner is gone.
#ifndef SERVER_FLEET_TAKEOVER_H
#define SERVER_FLEET_TAKEOVER_H

#include "server/fleet/registry.h"

struct server;

// Notes what an answer to `registry_find` shows of this server's lease, and gives all the facts for
// a route but those about a client. `game` stands in for the game of a match that was not found.
struct route_request takeover_gather_facts(struct server *server, const struct found_match *found,
                                           const char *game);

// For a match that has just been found, and routed ROUTE_TAKE.
void takeover_begin(struct server *server, const char *name, const struct found_match *found);

// Looks the match up, and takes it if it would be taken for a player.
void takeover_consider(struct server *server, const struct match_key *key);

// Whether Redis is being asked for a match of this name. NULL is any name.
bool takeover_is_pending(const struct server *server, const char *name);

#endif
