// Small unreliable messages, read many in one system call, and taken out of ENet's framing.
#include "host/net/receive_batch.h"

#include <stdlib.h>
#include <string.h>

enum {
    WINDOW_NUMBERS = ENET_PEER_UNSEQUENCED_WINDOW_SIZE,
    AHEAD_NUMBERS_MAX = ENET_PEER_FREE_UNSEQUENCED_WINDOWS * WINDOW_NUMBERS,
};

struct receive_batch *receive_batch_open(const ENetHost *host, ENetSocket wildcard) {
    struct receive_batch *batch = calloc(1, sizeof *batch);
    if (!batch) return NULL;
    for (size_t i = 0; i < SOCKET_BATCH_MAX; i++) batch->datagrams[i].bytes = batch->bytes[i];
    batch->socket = socket_open_for_unsequenced(host->socket, wildcard, sizeof *batch->bytes);
    if (batch->socket != ENET_SOCKET_NULL) return batch;
    free(batch);
    return NULL;
}

void receive_batch_close(struct receive_batch *batch) {
    if (batch) enet_socket_destroy(batch->socket);
    free(batch);
}

void receive_batch_read(struct receive_batch *batch, ENetHost *host) {
    batch->count = socket_receive_batch(batch->socket, batch->datagrams, sizeof *batch->bytes);
    for (size_t i = 0; i < batch->count; i++)
        host->totalReceivedData += (uint32_t)batch->datagrams[i].size;
    host->totalReceivedPackets += (uint32_t)batch->count;
}

// This is ENet's own record of the numbers that have come, since larger messages still go through
// ENet, which would drop one whose number is far ahead of the last that it has seen.
static bool take_number(ENetPeer *peer, uint16_t number) {
    const uint16_t ahead = number - peer->incomingUnsequencedGroup;
    const uint16_t index = number % WINDOW_NUMBERS;
    if (ahead >= AHEAD_NUMBERS_MAX) return false;
    if (ahead >= WINDOW_NUMBERS) {
        peer->incomingUnsequencedGroup = number - index;
        memset(peer->unsequencedWindow, 0, sizeof peer->unsequencedWindow);
    }
    uint32_t *word = &peer->unsequencedWindow[index / 32];
    const uint32_t bit = UINT32_C(1) << index % 32;
    const bool is_new = !(*word & bit);
    *word |= bit;
    return is_new;
}

bool receive_batch_unwrap(const struct incoming_datagram *datagram, ENetPeer *peer,
                          ENetEvent *event) {
    uint16_t header;
    ENetProtocolSendUnsequenced command;
    if (datagram->size < BATCH_FRAME_BYTES) return false;
    memcpy(&header, datagram->bytes, sizeof header);
    memcpy(&command, datagram->bytes + sizeof header, sizeof command);
    const size_t size = datagram->size - BATCH_FRAME_BYTES;
    const int session = (ENET_NET_TO_HOST_16(header) & ENET_PROTOCOL_HEADER_SESSION_MASK) >>
                        ENET_PROTOCOL_HEADER_SESSION_SHIFT;

    // Other datagrams come here only in the moment between the socket's binding and its steering.
    if (command.header.command != BATCH_COMMAND || ENET_NET_TO_HOST_16(command.dataLength) != size)
        return false;
    if (peer->state != ENET_PEER_STATE_CONNECTED || session != peer->incomingSessionID ||
        command.header.channelID >= peer->channelCount ||
        !take_number(peer, ENET_NET_TO_HOST_16(command.unsequencedGroup)))
        return false;
    event->type = ENET_EVENT_TYPE_RECEIVE;
    event->peer = peer;
    event->channelID = command.header.channelID;
    *event->packet = (ENetPacket){.data = datagram->bytes + BATCH_FRAME_BYTES, .dataLength = size};
    return true;
}
