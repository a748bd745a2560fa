// One UDP socket and its ENet peers, as the server and the clients use them.
//
// An endpoint steps around ENet's traps: stray datagrams, the wall clock, the throttle and the
// resend timer. It changes nothing that other ENet hosts in the process can see. Each pass of its
// owner's loop is `endpoint_receive`, any number of `endpoint_send`, and `endpoint_flush`.
#ifndef HOST_NET_ENDPOINT_H
#define HOST_NET_ENDPOINT_H

#include "proto/wire/encryption.h"

#include <enet/enet.h>

// ENet's channel numbers are `volley_channel`.
enum { ENDPOINT_CHANNELS = 2 };

struct endpoint;

struct endpoint_handler {
    void *context;

    // The event's packet is freed afterwards.
    void (*event)(void *context, const ENetEvent *event);

    // Whether a stranger at this address may connect. NULL lets none.
    bool (*admit)(void *context, uint32_t host);

    // Optional: an event of this peer's is about to come, among many others.
    void (*prefetch)(void *context, const ENetPeer *peer);
};

// Totals since the endpoint was opened. Bytes include IP and UDP headers.
struct endpoint_traffic {
    uint64_t bytes_sent, bytes_received;
    uint64_t stray_datagrams; // Junk, from strangers, not admitted, or too many for the socket.
};

// Binds to `address`, unless that is NULL. On failure: NULL, with `errno` set.
struct endpoint *endpoint_open(const ENetAddress *address, size_t peers_max,
                               struct endpoint_handler handler);

// For a server, once the socket is bound: has small unreliable messages read in batches, from a
// second socket, which it returns. See receive_batch.h.
ENetSocket endpoint_batch_inputs(struct endpoint *endpoint, ENetSocket wildcard);

// Tells no peer. NULL is fine.
void endpoint_close(struct endpoint *endpoint);

// For its socket, its address, and its first `peerCount` peers, which are all that have been used.
ENetHost *endpoint_host(const struct endpoint *endpoint);

// Before any connect: has the other side call this endpoint's peers by numbers from `first_id`, all
// of which must be below ENET_PROTOCOL_MAXIMUM_PEER_ID. A datagram for another number is a stray.
void endpoint_number_peers(struct endpoint *endpoint, uint16_t first_id);

// Returns NULL if every peer is in use.
ENetPeer *endpoint_connect(struct endpoint *endpoint, const ENetAddress *address);

// Closes the connection once all that is reliable has been delivered.
void endpoint_disconnect(struct endpoint *endpoint, ENetPeer *peer);

// Reads all that has arrived, within a bound, hands over each event, and resends what is lost.
void endpoint_receive(struct endpoint *endpoint);

// Reads only what comes in batches. Unlike `endpoint_receive`, it does not visit every peer.
void endpoint_receive_inputs(struct endpoint *endpoint);

// Queues a message, encrypted if `encryption` is not NULL and is on. A small unreliable one
// overtakes all others, and may leave before the flush.
void endpoint_send(struct endpoint *endpoint, ENetPeer *peer, struct encryption *encryption,
                   volley_channel channel, const uint8_t *bytes, size_t size);

// Sends what is queued: inputs first, and chunks in datagrams of their own.
void endpoint_flush(struct endpoint *endpoint);

// The same, for a caller that has only sent messages. If those were all small and unreliable, it
// does not visit every peer.
void endpoint_flush_messages(struct endpoint *endpoint);

// Reliable bytes that the peer has not acknowledged yet.
size_t endpoint_backlog(const struct endpoint *endpoint, const ENetPeer *peer);

struct endpoint_traffic endpoint_traffic(struct endpoint *endpoint);

#endif
