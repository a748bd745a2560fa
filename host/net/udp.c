// ENet as both the server and the client use it, with its traps stepped around.
#include "host/net/udp.h"

#include "host/system/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WAITING_BYTES_MAX = 128 << 10,
    READS_MAX = 32,
    DATAGRAMS_PER_READ = 256,
    TIMEOUT_MS = 15000
};

// ENet's clock is the wall clock, and a step in that would drop every peer.
static void set_enet_clock(void) {
    enet_time_set((enet_uint32)(clock_now_us() / 1000));
}

bool udp_resolve(const char *text, ENetAddress *address, volley_error *error) {
    const char *colon = strrchr(text, ':');
    char host[256], *end = NULL;
    long port = colon ? strtol(colon + 1, &end, 10) : 0;
    if (port < 1 || port > UINT16_MAX || *end || colon == text)
        return volley_fail(error, "'%s' is not HOST:PORT", text);
    snprintf(host, sizeof host, "%.*s", (int)(colon - text), text);
    address->port = (enet_uint16)port;
    return enet_address_set_host(address, host) == 0 ||
           volley_fail(error, "'%s' has no IPv4 address", host);
}

ENetHost *udp_open(const ENetAddress *address, size_t peers) {
    ENetHost *host = enet_host_create(address, peers, UDP_CHANNELS, 0, 0);
    if (!host) return NULL;
    host->mtu = UDP_MTU;
    host->maximumPacketSize = ENCRYPTED_BYTES_MAX;
    host->maximumWaitingData = WAITING_BYTES_MAX;
    set_enet_clock();
    return host;
}

// The cores decide when a peer has been silent for too long, so ENet's own limit is far off.
void udp_tune(ENetPeer *peer) {
    peer->mtu = UDP_MTU;
    enet_peer_timeout(peer, 0, TIMEOUT_MS, TIMEOUT_MS);
}

static size_t read_16(const uint8_t *bytes) {
    return (size_t)bytes[0] << 8 | bytes[1];
}

// Fragments would let a stranger reserve memory, and no message of ours needs them.
bool udp_is_plain(const ENetHost *host, bool *connects) {
    const uint8_t *bytes = host->receivedData;
    size_t size = host->receivedDataLength;
    *connects = false;
    if (size < 2 || size > UDP_MTU || host->receivedAddress.port == 0) return false;
    if (read_16(bytes) & ENET_PROTOCOL_HEADER_FLAG_COMPRESSED) return false;

    for (size_t at = read_16(bytes) & ENET_PROTOCOL_HEADER_FLAG_SENT_TIME ? 4 : 2; at < size;) {
        uint8_t command = bytes[at] & ENET_PROTOCOL_COMMAND_MASK;
        if (command == ENET_PROTOCOL_COMMAND_NONE || command >= ENET_PROTOCOL_COMMAND_COUNT ||
            command == ENET_PROTOCOL_COMMAND_SEND_FRAGMENT ||
            command == ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE ||
            command == ENET_PROTOCOL_COMMAND_SEND_UNRELIABLE_FRAGMENT)
            return false;
        at += enet_protocol_command_size(command);
        if (at > size) return false;
        if (command == ENET_PROTOCOL_COMMAND_SEND_RELIABLE ||
            command == ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED)
            at += read_16(bytes + at - 2);
        *connects |= command == ENET_PROTOCOL_COMMAND_CONNECT;
    }
    return true;
}

// A service call that fails has met one bad datagram, or one peer's send error: the next goes on.
void udp_drain(ENetHost *host, void (*handle)(void *context, const ENetEvent *event),
               void *context) {
    set_enet_clock();
    for (int reads = 0; reads < READS_MAX; reads++) {
        enet_uint32 before = host->totalReceivedPackets;
        ENetEvent event;
        int status = enet_host_service(host, &event, 0);
        bool early = status < 0 || (status > 0 && event.type != ENET_EVENT_TYPE_RECEIVE);
        for (; status > 0; status = enet_host_check_events(host, &event)) {
            handle(context, &event);
            enet_packet_destroy(event.packet);
        }
        if (!early && host->totalReceivedPackets - before < DATAGRAMS_PER_READ) return;
    }
}

static void note_delivered(ENetPacket *packet) {
    *(size_t *)packet->userData -= packet->dataLength;
}

void udp_send(ENetPeer *peer, struct encryption *encryption, volley_channel channel,
              const uint8_t *bytes, size_t size, size_t *backlog) {
    uint8_t encrypted[ENCRYPTED_BYTES_MAX];
    if (encryption && encryption->on) {
        size = encrypt_message(encryption, channel, bytes, size, encrypted);
        bytes = encrypted;
    }
    bool reliable = channel == VOLLEY_RELIABLE;
    ENetPacket *packet = enet_packet_create(
        bytes, size, reliable ? ENET_PACKET_FLAG_RELIABLE : ENET_PACKET_FLAG_UNSEQUENCED);
    if (!packet) return;
    if (reliable && backlog) {
        *backlog += size;
        packet->userData = backlog;
        packet->freeCallback = note_delivered;
    }
    // The throttle, which the other side can set, drops datagrams when the round trip rises.
    peer->packetThrottle = peer->packetThrottleLimit = ENET_PEER_PACKET_THROTTLE_SCALE;
    peer->packetThrottleDeceleration = 0;
    if (size == 0 || enet_peer_send(peer, channel, packet) != 0) enet_packet_destroy(packet);
}
