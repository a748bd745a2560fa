// The ENet transport: its sockets, its peers, and what strangers may cost.
#ifndef SERVER_TRANSPORT_ENET_LISTENER_H
#define SERVER_TRANSPORT_ENET_LISTENER_H

#include "volley/rules.h"

enum { PEERS_MAX = 4095 }; // ENet's own limit.

struct server;
struct enet_listener;

// Sets `server->listener`, which must be closed on failure too.
bool listener_open(struct server *server, int *port, volley_error *error);
void listener_receive(struct enet_listener *listener);
void listener_flush(struct enet_listener *listener);
void listener_close(struct enet_listener *listener);

#endif
