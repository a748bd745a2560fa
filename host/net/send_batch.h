// Small unreliable messages, framed as ENet frames them, and sent many in one system call.
//
// ENet makes a system call and three allocations for each peer's datagram. An unsequenced message
// needs nothing of ENet but the peer's numbers, so the tick's inputs go round it. The other side
// cannot tell the difference.
#ifndef HOST_NET_SEND_BATCH_H
#define HOST_NET_SEND_BATCH_H

#include "host/net/socket.h"

enum { BATCHED_MESSAGE_BYTES_MAX = 255 };

// All zero is empty. A batch belongs to one host.
struct send_batch {
    size_t count;
    struct outgoing_datagram datagrams[SOCKET_BATCH_MAX];
    uint8_t bytes[SOCKET_BATCH_MAX][BATCH_FRAME_BYTES + BATCHED_MESSAGE_BYTES_MAX];
};

// Like `enet_peer_send`, it drops a message for a peer that is not connected. A full batch leaves
// at once.
void send_batch_add(struct send_batch *batch, ENetPeer *peer, uint8_t channel, const uint8_t *bytes,
                    size_t size);

void send_batch_flush(struct send_batch *batch, ENetHost *host);

#endif
