// One UDP socket and its ENet peers, as the server and the clients use them.
#include "host/net/endpoint.h"

#include "host/net/inspect.h"
#include "host/net/receive_batch.h"
#include "host/net/resend.h"
#include "host/net/send_batch.h"
#include "host/net/socket.h"
#include "host/system/clock.h"
#include "proto/wire/buffer.h"
#include "sim/rules/prefetch.h"

#include <assert.h>
#include <poll.h>
#include <sodium.h>
#include <stdlib.h>

enum {
    WAITING_BYTES_MAX = 128 << 10,
    SERVICES_MAX = 64, // In one receive. ENet reads up to 256 datagrams in each.
    BATCH_READS_MAX = 256,
    DISCARDS_MAX = 1024,
    TIMEOUT_MS = 15000,      // Far off: the match and the session decide when a peer is gone.
    PING_INTERVAL_MS = 5000, // The tick's datagrams already show that a peer is there.
    CLOCK_STEP_MS = 50,
    CHUNK_BYTES_MIN = BATCHED_MESSAGE_BYTES_MAX + 1, // A smaller message leaves with the inputs.
};

// A message that waits for the inputs to leave.
struct held_message {
    ENetPeer *peer;
    uint32_t connect_id;
    volley_channel channel;
    ENetPacket *packet;
};

struct endpoint {
    ENetEvent event; // First: ENet hands it to `screen`, which has no other context.
    ENetHost *host;
    struct endpoint_handler handler;
    size_t peers_max;
    uint16_t first_id;
    size_t *backlogs;         // For each peer, the reliable bytes that it has not acknowledged.
    struct buffer held;       // Of `struct held_message`, in the order of sending.
    uint32_t clock_offset_ms; // ENet's clock, less ours.

    bool kernel_filters;
    uint32_t kernel_drops; // Those that `traffic` has counted.
    struct endpoint_traffic traffic;
    bool has_queued;              // ENet has been given a message since the last flush.
    struct receive_batch *inputs; // NULL while they come through ENet.
    struct send_batch batch;
};

static size_t *backlog_of(const struct endpoint *endpoint, const ENetPeer *peer) {
    return &endpoint->backlogs[peer - endpoint->host->peers];
}

static uint32_t measure_clock_offset(void) {
    return enet_time_get() - (uint32_t)(clock_now_us() / 1000);
}

// ENet's clock is the wall clock, and any user of ENet in the process may set it. A step forward
// would time every peer out, and a step back would stop the resends.
static void follow_clock(struct endpoint *endpoint) {
    uint32_t offset_ms = measure_clock_offset();
    int32_t step_ms = (int32_t)(offset_ms - endpoint->clock_offset_ms);
    endpoint->clock_offset_ms = offset_ms;
    if (step_ms > -CLOCK_STEP_MS && step_ms < CLOCK_STEP_MS) return;
    for (size_t i = 0; i < endpoint->host->peerCount; i++)
        resend_restart(&endpoint->host->peers[i], enet_time_get());
}

// ---- Peers ----

static void set_limits(ENetPeer *peer) {
    peer->mtu = UDP_BYTES_MAX;
    enet_peer_timeout(peer, 0, TIMEOUT_MS, TIMEOUT_MS);
    enet_peer_ping_interval(peer, PING_INTERVAL_MS);
}

// ENet looks at each of its peers on every call, so it is shown no more than have been needed.
static void make_room(const struct endpoint *endpoint) {
    ENetHost *host = endpoint->host;
    if (host->peerCount < endpoint->peers_max &&
        host->peers[host->peerCount - 1].state != ENET_PEER_STATE_DISCONNECTED)
        host->peerCount++;
}

void endpoint_number_peers(struct endpoint *endpoint, uint16_t first_id) {
    assert(first_id + endpoint->peers_max <= ENET_PROTOCOL_MAXIMUM_PEER_ID);
    endpoint->first_id = first_id;
    for (size_t i = 0; i < endpoint->peers_max; i++)
        endpoint->host->peers[i].incomingPeerID = (uint16_t)(first_id + i);
}

ENetPeer *endpoint_connect(struct endpoint *endpoint, const ENetAddress *address) {
    make_room(endpoint);
    ENetPeer *peer = enet_host_connect(endpoint->host, address, ENDPOINT_CHANNELS, 0);
    if (!peer) return NULL;
    set_limits(peer);
    return peer;
}

// ---- Receiving ----

static bool is_sender(const ENetPeer *peer, const ENetAddress *sender) {
    return peer->state != ENET_PEER_STATE_DISCONNECTED && peer->address.host == sender->host &&
           peer->address.port == sender->port;
}

// A connect that comes again shows that its answer was lost. One answer for each keeps the server
// from amplifying a forged one.
static bool accept_connect(struct endpoint *endpoint, uint32_t connect_id) {
    ENetHost *host = endpoint->host;
    const struct endpoint_handler *handler = &endpoint->handler;
    if (!handler->admit || host->receivedAddress.port == 0) return false;
    if (!handler->admit(handler->context, host->receivedAddress.host)) return false;
    make_room(endpoint);
    for (ENetPeer *peer = host->peers; peer < host->peers + host->peerCount; peer++)
        if (peer->state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT && peer->connectID == connect_id &&
            is_sender(peer, &host->receivedAddress))
            resend_answer_now(peer, host->serviceTime);
    return true;
}

// Returns NULL for a stranger. A datagram from a peer whose connection is half open shows that an
// answer was lost.
static ENetPeer *find_sender(const struct endpoint *endpoint, size_t peer_id,
                             const ENetAddress *address) {
    const ENetHost *host = endpoint->host;
    const size_t index = peer_id - endpoint->first_id;
    if (index >= host->peerCount || !is_sender(&host->peers[index], address)) return NULL;
    ENetPeer *peer = &host->peers[index];
    if (peer->state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT)
        resend_answer_now(peer, host->serviceTime);
    return peer;
}

static bool accept_datagram(struct endpoint *endpoint) {
    ENetHost *host = endpoint->host;
    struct datagram_facts facts;
    if (!datagram_inspect(host->receivedData, host->receivedDataLength, &facts)) return false;
    if (facts.connects) return accept_connect(endpoint, facts.connect_id);
    const ENetPeer *peer = find_sender(endpoint, facts.peer_id, &host->receivedAddress);

    // ENet takes the number for an index.
    if (peer) datagram_set_peer_id(host->receivedData, (size_t)(peer - host->peers));
    return peer != NULL;
}

// ENet takes an empty datagram for an empty socket, and a large one for an error, and stops reading
// at either. Where the kernel does not keep them out, they are taken before ENet comes to them.
static void discard_misfits(struct endpoint *endpoint) {
    if (endpoint->kernel_filters) return;
    uint8_t bytes[UDP_BYTES_MAX + 1];
    for (int discards = 0; discards < DISCARDS_MAX; discards++) {
        int size = socket_peek(endpoint->host->socket, bytes, sizeof bytes);
        if (size < 0 || (size >= UDP_BYTES_MIN && size <= UDP_BYTES_MAX)) return;
        socket_receive(endpoint->host->socket, bytes, sizeof bytes, &(struct route){0});
        endpoint->traffic.stray_datagrams++;
    }
}

// ENet's `intercept`: 1 keeps the datagram from ENet.
static int ENET_CALLBACK screen(ENetHost *host, ENetEvent *event) {
    (void)host;
    struct endpoint *endpoint = (struct endpoint *)event;
    discard_misfits(endpoint);
    if (accept_datagram(endpoint)) return 0;
    endpoint->traffic.stray_datagrams++;
    return 1;
}

// Returns false if ENet stopped early: at a connect, a disconnect, or one peer's send error.
static bool service(struct endpoint *endpoint) {
    ENetEvent *event = &endpoint->event;
    discard_misfits(endpoint);
    int status = enet_host_service(endpoint->host, event, 0);
    bool finished = status == 0 || (status > 0 && event->type == ENET_EVENT_TYPE_RECEIVE);
    for (; status > 0; status = enet_host_check_events(endpoint->host, event)) {
        if (event->type == ENET_EVENT_TYPE_CONNECT) set_limits(event->peer);
        endpoint->handler.event(endpoint->handler.context, event);
        enet_packet_destroy(event->packet);
    }
    return finished;
}

// Behind the kernel's filter, only an empty socket makes ENet read less than its fill.
static bool is_drained(const struct endpoint *endpoint, uint32_t datagrams_read) {
    const uint32_t datagrams_per_service = 256;
    if (endpoint->kernel_filters) return datagrams_read < datagrams_per_service;
    return poll(&(struct pollfd){endpoint->host->socket, POLLIN, 0}, 1, 0) <= 0;
}

// Each peer has left the cache since its last datagram, so all of them are prefetched at once.
static void prefetch_senders(const struct endpoint *endpoint) {
    const struct receive_batch *batch = endpoint->inputs;
    for (size_t i = 0; i < batch->count; i++) {
        const size_t index = datagram_peer_id(batch->bytes[i]) - endpoint->first_id;
        if (index >= endpoint->host->peerCount) continue;
        const ENetPeer *peer = &endpoint->host->peers[index];
        __builtin_prefetch(&peer->address);
        __builtin_prefetch(&peer->incomingUnsequencedGroup);
        prefetch_bytes(peer->unsequencedWindow, sizeof peer->unsequencedWindow);
        if (endpoint->handler.prefetch) endpoint->handler.prefetch(endpoint->handler.context, peer);
    }
}

void endpoint_receive_inputs(struct endpoint *endpoint) {
    struct receive_batch *batch = endpoint->inputs;
    for (int reads = 0; batch && reads < BATCH_READS_MAX; reads++) {
        receive_batch_read(batch, endpoint->host);
        prefetch_senders(endpoint);
        for (size_t i = 0; i < batch->count; i++) {
            const struct incoming_datagram *datagram = &batch->datagrams[i];
            ENetEvent event = {.packet = &(ENetPacket){0}};
            ENetPeer *peer =
                find_sender(endpoint, datagram_peer_id(datagram->bytes), &datagram->remote);
            endpoint->traffic.stray_datagrams += !peer;
            if (peer && receive_batch_unwrap(datagram, peer, &event))
                endpoint->handler.event(endpoint->handler.context, &event);
        }
        if (batch->count < SOCKET_BATCH_MAX) return;
    }
}

void endpoint_receive(struct endpoint *endpoint) {
    ENetHost *host = endpoint->host;
    endpoint_receive_inputs(endpoint);
    follow_clock(endpoint);
    for (size_t i = 0; i < host->peerCount; i++)
        if (!enet_list_empty(&host->peers[i].sentReliableCommands))
            resend_schedule(&host->peers[i]);

    for (int services = 0; services < SERVICES_MAX; services++) {
        uint32_t before = host->totalReceivedPackets;
        if (service(endpoint) && is_drained(endpoint, host->totalReceivedPackets - before)) return;
    }
}

// ---- Sending ----

static void ENET_CALLBACK note_delivered(ENetPacket *packet) {
    *(size_t *)packet->userData -= packet->dataLength;
}

static void queue_packet(ENetPeer *peer, volley_channel channel, ENetPacket *packet) {
    // The throttle, which the other side can set, drops datagrams when the round trip rises.
    peer->packetThrottle = peer->packetThrottleLimit = ENET_PEER_PACKET_THROTTLE_SCALE;
    peer->packetThrottleDeceleration = 0;
    if (enet_peer_send(peer, channel, packet) != 0) enet_packet_destroy(packet);
}

static void release_held(struct endpoint *endpoint) {
    const struct held_message *held = (const struct held_message *)endpoint->held.bytes;
    for (size_t i = 0; i < endpoint->held.size / sizeof *held; i++) {
        if (held[i].peer->connectID == held[i].connect_id)
            queue_packet(held[i].peer, held[i].channel, held[i].packet);
        else
            enet_packet_destroy(held[i].packet);
    }
    endpoint->held.size = 0;
}

// Once a message is held, so are the reliable ones after it, which keeps their order.
static void hold_or_queue(struct endpoint *endpoint, ENetPeer *peer, volley_channel channel,
                          ENetPacket *packet) {
    bool follows = channel == VOLLEY_RELIABLE && endpoint->held.size > 0;
    if (packet->dataLength >= CHUNK_BYTES_MIN || follows) {
        const struct held_message message = {peer, peer->connectID, channel, packet};
        if (buffer_append(&endpoint->held, &message, sizeof message)) return;
        release_held(endpoint);
    }
    queue_packet(peer, channel, packet);
}

void endpoint_send(struct endpoint *endpoint, ENetPeer *peer, struct encryption *encryption,
                   volley_channel channel, const uint8_t *bytes, size_t size) {
    uint8_t encrypted[ENCRYPTED_BYTES_MAX];
    if (encryption && encryption->on) {
        size = encrypt_message(encryption, channel, bytes, size, encrypted);
        bytes = encrypted;
    }
    if (size == 0) return;
    bool reliable = channel == VOLLEY_RELIABLE;
    if (!reliable && size < CHUNK_BYTES_MIN) {
        send_batch_add(&endpoint->batch, peer, (uint8_t)channel, bytes, size);
        return;
    }
    ENetPacket *packet = enet_packet_create(
        bytes, size, reliable ? ENET_PACKET_FLAG_RELIABLE : ENET_PACKET_FLAG_UNSEQUENCED);
    if (!packet) return;
    endpoint->has_queued = true;
    if (reliable) {
        size_t *backlog = backlog_of(endpoint, peer);
        *backlog += size;
        packet->userData = backlog;
        packet->freeCallback = note_delivered;
    }
    hold_or_queue(endpoint, peer, channel, packet);
}

// ENet counts in 32 bits, and leaves it to its user to start again.
static void collect_totals(struct endpoint *endpoint) {
    ENetHost *host = endpoint->host;
    endpoint->traffic.bytes_sent +=
        host->totalSentData + (uint64_t)host->totalSentPackets * UDP_IP_HEADER_BYTES;
    endpoint->traffic.bytes_received +=
        host->totalReceivedData + (uint64_t)host->totalReceivedPackets * UDP_IP_HEADER_BYTES;
    host->totalSentData = host->totalSentPackets = 0;
    host->totalReceivedData = host->totalReceivedPackets = 0;
}

// An input that shared a datagram with a chunk would wait for it to cross, and be dropped with it.
void endpoint_flush(struct endpoint *endpoint) {
    send_batch_flush(&endpoint->batch, endpoint->host);
    endpoint->has_queued = false;
    follow_clock(endpoint);
    enet_host_flush(endpoint->host);
    if (endpoint->held.size > 0) {
        release_held(endpoint);
        enet_host_flush(endpoint->host);
    }
    collect_totals(endpoint);
}

void endpoint_flush_messages(struct endpoint *endpoint) {
    if (endpoint->has_queued)
        endpoint_flush(endpoint);
    else
        send_batch_flush(&endpoint->batch, endpoint->host);
}

void endpoint_disconnect(struct endpoint *endpoint, ENetPeer *peer) {
    release_held(endpoint);
    enet_peer_disconnect_later(peer, 0);
}

size_t endpoint_backlog(const struct endpoint *endpoint, const ENetPeer *peer) {
    return *backlog_of(endpoint, peer);
}

// ---- The endpoint ----

struct endpoint *endpoint_open(const ENetAddress *address, size_t peers_max,
                               struct endpoint_handler handler) {
    if (enet_initialize() != 0) return NULL;
    struct endpoint *endpoint = calloc(1, sizeof *endpoint);
    if (!endpoint) return NULL;
    endpoint->backlogs = calloc(peers_max, sizeof *endpoint->backlogs);
    if (endpoint->backlogs)
        endpoint->host = enet_host_create(address, peers_max, ENDPOINT_CHANNELS, 0, 0);
    if (!endpoint->host) {
        endpoint_close(endpoint);
        return NULL;
    }
    endpoint->handler = handler;
    endpoint->peers_max = peers_max;
    endpoint->clock_offset_ms = measure_clock_offset();

    ENetHost *host = endpoint->host;
    endpoint->kernel_filters = socket_filter_sizes(host->socket, UDP_BYTES_MIN, UDP_BYTES_MAX);
    host->intercept = screen;
    host->peerCount = 1;
    host->mtu = UDP_BYTES_MAX;
    host->maximumPacketSize = ENCRYPTED_BYTES_MAX;
    host->maximumWaitingData = WAITING_BYTES_MAX;
    // ENet tells connections apart by an id, which it would seed from the time in seconds.
    host->randomSeed = randombytes_random();
    return endpoint;
}

ENetSocket endpoint_batch_inputs(struct endpoint *endpoint, ENetSocket wildcard) {
    endpoint->inputs = receive_batch_open(endpoint->host, wildcard);
    return endpoint->inputs ? endpoint->inputs->socket : ENET_SOCKET_NULL;
}

void endpoint_close(struct endpoint *endpoint) {
    if (!endpoint) return;
    receive_batch_close(endpoint->inputs);
    release_held(endpoint);
    enet_host_destroy(endpoint->host);
    buffer_free(&endpoint->held);
    free(endpoint->backlogs);
    free(endpoint);
}

ENetHost *endpoint_host(const struct endpoint *endpoint) {
    return endpoint->host;
}

struct endpoint_traffic endpoint_traffic(struct endpoint *endpoint) {
    uint32_t drops = socket_drops(endpoint->host->socket);
    if (endpoint->inputs) drops += socket_drops(endpoint->inputs->socket);
    collect_totals(endpoint);
    endpoint->traffic.stray_datagrams += drops - endpoint->kernel_drops;
    endpoint->kernel_drops = drops;
    return endpoint->traffic;
}
