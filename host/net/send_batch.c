// Small unreliable messages, framed as ENet frames them, and sent many in one system call.
#include "host/net/send_batch.h"

#include <assert.h>
#include <string.h>

// ENet's header without its time, which only a command that wants an acknowledgement has.
static void write_frame(uint8_t *frame, ENetPeer *peer, uint8_t channel, size_t size) {
    const int session = peer->outgoingSessionID << ENET_PROTOCOL_HEADER_SESSION_SHIFT;
    const uint16_t header = ENET_HOST_TO_NET_16((uint16_t)(peer->outgoingPeerID | session));
    const uint16_t group = ++peer->outgoingUnsequencedGroup;
    const ENetProtocolSendUnsequenced command = {.header = {BATCH_COMMAND, channel},
                                                 .unsequencedGroup = ENET_HOST_TO_NET_16(group),
                                                 .dataLength = ENET_HOST_TO_NET_16((uint16_t)size)};
    memcpy(frame, &header, sizeof header);
    memcpy(frame + sizeof header, &command, sizeof command);
}

void send_batch_add(struct send_batch *batch, ENetPeer *peer, uint8_t channel, const uint8_t *bytes,
                    size_t size) {
    assert(size <= BATCHED_MESSAGE_BYTES_MAX && batch->count < SOCKET_BATCH_MAX);
    if (peer->state != ENET_PEER_STATE_CONNECTED || channel >= peer->channelCount) return;
    uint8_t *frame = batch->bytes[batch->count];
    write_frame(frame, peer, channel, size);
    memcpy(frame + BATCH_FRAME_BYTES, bytes, size);
    batch->datagrams[batch->count++] =
        (struct outgoing_datagram){peer->address, frame, BATCH_FRAME_BYTES + size};
    if (batch->count == SOCKET_BATCH_MAX) send_batch_flush(batch, peer->host);
}

void send_batch_flush(struct send_batch *batch, ENetHost *host) {
    socket_send_batch(host->socket, batch->datagrams, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        host->totalSentData += (uint32_t)batch->datagrams[i].size;
    host->totalSentPackets += (uint32_t)batch->count;
    batch->count = 0;
}
