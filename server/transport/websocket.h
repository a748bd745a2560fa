// The WebSocket transport. Each binary message is a byte for the channel, then one of ours.
#ifndef SERVER_TRANSPORT_WEBSOCKET_H
#define SERVER_TRANSPORT_WEBSOCKET_H

#include "server/http/websocket.h"

struct match_table;

// Returns the handlers that make a connection of each WebSocket.
struct websocket_handlers websocket_transport(struct match_table *table);

#endif
