// What a transport does with a message: a hello gets its connection into a match, or refused, and
// all that follows goes to that match.
#ifndef SERVER_TRANSPORT_JOIN_H
#define SERVER_TRANSPORT_JOIN_H

#include "server/transport/connection.h"

void connection_receive(struct connection *connection, volley_channel channel, const uint8_t *bytes,
                        size_t size);

// Admits or refuses, and returns true; or returns false if the fleet must be waited for. With
// `fleet_has_none`, Redis has just said that no other server has the match.
bool join_try(struct connection *connection, const struct hello *hello, bool fleet_has_none);

#endif
