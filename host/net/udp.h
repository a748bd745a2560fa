// ENet as both the server and the client use it, with its traps stepped around.
#ifndef HOST_NET_UDP_H
#define HOST_NET_UDP_H

#include "proto/wire/encryption.h"

#include <enet/enet.h>

// ENet's channel numbers are `volley_channel`.
enum { UDP_CHANNELS = 2, UDP_MTU = 1200, UDP_HEADER_BYTES = 28 };

// "HOST:PORT". It may wait on a name server.
bool udp_resolve(const char *text, ENetAddress *address, volley_error *error);

// `address` is NULL for a client. Leaves `errno` set on failure.
ENetHost *udp_open(const ENetAddress *address, size_t peers);

// Call it when a peer connects, or starts to.
void udp_tune(ENetPeer *peer);

// Whether the datagram just received holds only what our own peers send. For `intercept`.
bool udp_is_plain(const ENetHost *host, bool *connects);

// Reads all that has arrived, within a bound, and hands over each event. Packets are freed after.
void udp_drain(ENetHost *host, void (*handle)(void *context, const ENetEvent *event),
               void *context);

// Seals the message, if `seal` is on. Counts reliable bytes in `*backlog` until they are delivered
// or the peer is reset; that may be NULL.
void udp_send(ENetPeer *peer, struct encryption *encryption, volley_channel channel,
              const uint8_t *bytes, size_t size, size_t *backlog);

#endif
