// Clients that have asked for a match which is not running here, while the fleet is consulted.
//
// proto/fleet/route.h decides what becomes of each. A client whose match is on its way here keeps
// its connection, and is let in as soon as the match has come.
#ifndef SERVER_FLEET_VISITS_H
#define SERVER_FLEET_VISITS_H

#include "server/transport/connection.h"

// For a hello that `join_try` has left to the fleet. Its token, if one is needed, has been proved.
void visit_begin(struct connection *connection, const struct hello *hello);

// The connection is closed or gone.
void visit_cancel(struct visit *visit);

// Sends a client to a peer that plays its game, if there is one and the client can follow.
bool visit_send_to_peer_with_game(struct connection *connection, const struct hello *hello);

void visits_update(struct server *server);

// Closes their connections without a word, so the clients look elsewhere.
void visits_dismiss(struct server *server);

#endif
