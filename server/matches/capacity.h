// Whether the server can take another match, or another spectator, without slowing those it has.
//
// How busy the loop is now says nothing of a match that came a moment ago, or that has its heaviest
// stage ahead. So each match counts for what its pack is known to cost, until it costs more. A pack
// is tried at the start, and its matches are watched from then on.
#ifndef SERVER_MATCHES_CAPACITY_H
#define SERVER_MATCHES_CAPACITY_H

#include "proto/wire/hello.h"
#include "server/games/catalog.h"
#include "server/sandbox/sandbox.h"

struct server;

void capacity_try_packs(struct catalog *catalog, struct sandbox *sandbox);

// The share of its time that the loop is expected to work, for the matches that it has.
double capacity_expected_busy(const struct server *server);

// Whether a new match of this pack would be taken now, and if not, why. NULL is the default pack.
bool capacity_takes_match(const struct server *server, const struct served_pack *pack,
                          enum refusal *refusal);

// How many more matches of the default pack would be taken.
uint32_t capacity_spare_matches(const struct server *server);

bool capacity_takes_spectator(const struct server *server);

#endif
