// What a transport does with a message: a hello gets its connection into a match, or refused, and
// all that follows goes to that match.
#ifndef SERVER_TRANSPORT_JOIN_H
#define SERVER_TRANSPORT_JOIN_H

#include "server/transport/connection.h"

void connection_receive(struct connection *connection, volley_channel channel, const uint8_t *bytes,
                        size_t size);

#endif
