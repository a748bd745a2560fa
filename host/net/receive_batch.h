// Small unreliable messages, read many in one system call, and taken out of ENet's framing.
//
// ENet makes a system call and three allocations for each datagram, and insists on reading its own
// socket. So the kernel steers the tick's inputs to a second socket at the same address. Where it
// cannot, they come through ENet as all else does.
#ifndef HOST_NET_RECEIVE_BATCH_H
#define HOST_NET_RECEIVE_BATCH_H

#include "host/net/send_batch.h"

struct receive_batch {
    ENetSocket socket;
    size_t count;
    struct incoming_datagram datagrams[SOCKET_BATCH_MAX];
    uint8_t bytes[SOCKET_BATCH_MAX][BATCH_FRAME_BYTES + BATCHED_MESSAGE_BYTES_MAX];
};

// For a host whose socket is bound. Returns NULL if the kernel cannot steer.
struct receive_batch *receive_batch_open(const ENetHost *host, ENetSocket wildcard);
void receive_batch_close(struct receive_batch *batch); // NULL is fine.

// Replaces the batch's datagrams with those that wait, and adds them to the host's totals.
void receive_batch_read(struct receive_batch *batch, ENetHost *host);

// Makes the checks that ENet would of a datagram from this peer's address. Returns false for one
// that ENet would drop. Otherwise the event, and its packet, describe the message.
bool receive_batch_unwrap(const struct incoming_datagram *datagram, ENetPeer *peer,
                          ENetEvent *event);

#endif
