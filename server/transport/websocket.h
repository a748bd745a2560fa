// The WebSocket transport. Each binary message is a byte for the channel, then one of ours.
#ifndef SERVER_TRANSPORT_WEBSOCKET_H
#define SERVER_TRANSPORT_WEBSOCKET_H

#include <libwebsockets.h>

// For a context whose user pointer is the server.
extern const struct lws_protocols WEBSOCKET_PROTOCOL;

#endif
