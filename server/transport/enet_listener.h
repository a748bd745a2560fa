// The ENet transport: its sockets, its peers, and what strangers may cost.
#ifndef SERVER_TRANSPORT_ENET_LISTENER_H
#define SERVER_TRANSPORT_ENET_LISTENER_H

#include "volley/rules.h"

struct match_table;
struct enet_listener;

// `bind` is dotted. A port of 0 is replaced by the one that was picked. Close it on failure too.
bool listener_open(struct enet_listener **opened, struct match_table *table, const char *bind,
                   int *port, volley_error *error);
void listener_receive(struct enet_listener *listener);
void listener_flush(struct enet_listener *listener);

// The same for a phase between passes, which leaves ENet's own work alone.
void listener_receive_inputs(struct enet_listener *listener);
void listener_flush_messages(struct enet_listener *listener);
void listener_close(struct enet_listener *listener);

#endif
