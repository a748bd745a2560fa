// The ENet transport: its socket, its peers, and what strangers may cost.
#include "net/udp.h"
#include "server/server.h"

#include <arpa/inet.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    SOCKET_BYTES_PER_PEER = 4096,
    UNJOINED_PER_ADDRESS_MAX = 64, // Players behind one NAT connect together, after a restart.
    SWEEP_US = 250000,
    CLOSING_US = 3000000,
    CONNECT_INTERVAL_US = 500,
    CONNECT_BURST = 1000,
    PING_INTERVAL_MS = 5000,
};

struct slot {
    struct link link; // First, so that a link is its slot.
    ENetPeer *peer;
    struct seal seal;
    size_t backlog;
    bool open;
    uint32_t connect_id; // Of the half-open connection that `opened_us` is for.
};

struct gate {
    struct server *server;
    ENetHost *host;
    struct slot *slots; // One for each of ENet's peers.
    uint64_t swept_us;
    struct rate connects;
};

// ---- A link's methods ----

static void send_message(struct link *link, volley_channel channel, const uint8_t *bytes,
                         size_t size) {
    struct slot *slot = (struct slot *)link;
    udp_send(slot->peer, link->verified ? &slot->seal : NULL, channel, bytes, size, &slot->backlog);
}

static size_t backlog(const struct link *link) {
    return ((const struct slot *)link)->backlog;
}

static void hang_up(struct link *link) {
    enet_peer_disconnect_later(((struct slot *)link)->peer, 0);
}

static const struct link_methods METHODS = {send_message, backlog, hang_up};

// ---- Receiving ----

static void answer_knock(struct slot *slot, const uint8_t *bytes, size_t size) {
    const size_t head = 1 + SEAL_RANDOM_BYTES;
    uint8_t secret[TOKEN_SECRET_BYTES], answer[1 + SEAL_RANDOM_BYTES] = {SEAL_ANSWER};
    if (size < head ||
        !link_open_token(&slot->link, (const char *)bytes + head, size - head, secret)) {
        link_refuse(&slot->link, REFUSAL_TOKEN_INVALID,
                    slot->link.server->keyed ? NULL : "this server takes no token");
        return;
    }
    randombytes_buf(answer + 1, SEAL_RANDOM_BYTES);
    send_message(&slot->link, VOLLEY_RELIABLE, answer, sizeof answer);
    seal_start(&slot->seal, true, secret, bytes + 1, answer + 1);
}

// The first message that opens proves that the client has the token's secret. A later reliable one
// that does not open leaves a gap for good, so the client has to connect again.
static void receive_sealed(struct slot *slot, volley_channel channel, const uint8_t *bytes,
                           size_t size) {
    struct link *link = &slot->link;
    uint8_t opened[VOLLEY_MESSAGE_MAX];
    size = seal_open(&slot->seal, channel, bytes, size, opened);
    link->server->metrics.dropped_datagrams += size == 0;
    if (size > 0) {
        link->verified = true;
        link_receive(link, channel, opened, size);
    } else if (channel == VOLLEY_RELIABLE && !link->peer) {
        link_refuse(link, REFUSAL_TOKEN_INVALID, NULL);
    } else if (channel == VOLLEY_RELIABLE) {
        link_lost(link);
        link_close(link);
    }
}

static void receive(struct slot *slot, volley_channel channel, const uint8_t *bytes, size_t size) {
    struct link *link = &slot->link;
    bool first = !link->peer && channel == VOLLEY_RELIABLE;
    if (link->closed) return;
    if (slot->seal.on) {
        receive_sealed(slot, channel, bytes, size);
    } else if (first && size > 0 && bytes[0] == SEAL_KNOCK) {
        answer_knock(slot, bytes, size);
    } else if (first && link->server->keyed) {
        link_refuse(link, REFUSAL_TOKEN_MISSING, NULL);
    } else {
        link_receive(link, channel, bytes, size);
    }
}

static void forget(struct slot *slot) {
    if (slot->open) link_lost(&slot->link);
    slot->open = false;
}

static void handle(void *context, const ENetEvent *event) {
    struct gate *gate = context;
    struct slot *slot = &gate->slots[event->peer - gate->host->peers];
    if (event->type == ENET_EVENT_TYPE_RECEIVE) {
        if (slot->open)
            receive(slot, (volley_channel)event->channelID, event->packet->data,
                    event->packet->dataLength);
        return;
    }
    forget(slot);
    if (event->type != ENET_EVENT_TYPE_CONNECT) return;
    *slot = (struct slot){
        {gate->server, &METHODS, .opened_us = gate->server->now_us}, event->peer, .open = true};
    udp_tune(event->peer);
    enet_peer_ping_interval(event->peer, PING_INTERVAL_MS);
}

// ---- Strangers ----

// ENet's callback has no context of its own.
static _Thread_local struct gate *screening;

static bool has_room_for(const struct gate *gate, enet_uint32 address) {
    size_t all = 0, same = 0;
    for (size_t i = 0; i < gate->host->peerCount; i++) {
        const ENetPeer *peer = &gate->host->peers[i];
        if (gate->slots[i].link.peer || peer->state == ENET_PEER_STATE_DISCONNECTED) continue;
        all++;
        same += peer->address.host == address;
    }
    return all < UNJOINED_MAX && same < UNJOINED_PER_ADDRESS_MAX;
}

// ENet looks at each of its peers on every call, so it is shown no more than have been needed.
static void make_room(const struct gate *gate) {
    ENetHost *host = gate->host;
    if (host->peerCount < PEERS_MAX &&
        host->peers[host->peerCount - 1].state != ENET_PEER_STATE_DISCONNECTED)
        host->peerCount++;
}

static int screen(ENetHost *host, ENetEvent *event) {
    (void)event;
    struct gate *gate = screening;
    bool connects;
    bool passes = udp_is_plain(host, &connects) &&
                  (!connects || (rate_take(&gate->connects, gate->server->now_us,
                                           CONNECT_INTERVAL_US, CONNECT_BURST) &&
                                 has_room_for(gate, host->receivedAddress.host)));
    if (passes && connects) make_room(gate);
    gate->server->metrics.dropped_datagrams += !passes;
    return !passes;
}

// ENet gives no event for a connection that never completes, and would hold its slot for long.
static void sweep(struct gate *gate) {
    uint64_t now_us = gate->swept_us = gate->server->now_us;
    for (size_t i = 0; i < gate->host->peerCount; i++) {
        struct slot *slot = &gate->slots[i];
        ENetPeer *peer = &gate->host->peers[i];
        if (peer->state == ENET_PEER_STATE_DISCONNECTED) forget(slot);
        if (slot->link.peer || peer->state == ENET_PEER_STATE_DISCONNECTED) continue;
        if (!slot->open && (slot->connect_id != peer->connectID || slot->link.closed)) {
            slot->connect_id = peer->connectID;
            slot->link = (struct link){.opened_us = now_us};
        }
        bool greeting = slot->open && !slot->link.closed;
        if (now_us - slot->link.opened_us < (greeting ? JOIN_DEADLINE_US : CLOSING_US)) continue;
        gate->server->metrics.refusals[REFUSAL_TIMEOUT] += !slot->link.closed;
        forget(slot);
        slot->link.closed = true;
        enet_peer_reset(peer);
    }
}

// ---- The gate ----

static void widen_socket(const struct gate *gate) {
    const ENetHost *host = gate->host;
    int wanted = (int)(gate->server->settings.max_matches * VOLLEY_SEATS + UNJOINED_MAX) *
                 SOCKET_BYTES_PER_PEER,
        given = 0;
    enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, wanted);
    enet_socket_set_option(host->socket, ENET_SOCKOPT_SNDBUF, wanted);
    getsockopt(host->socket, SOL_SOCKET, SO_RCVBUF, &given, &(socklen_t){sizeof given});
    if (given < wanted)
        log_message("warning",
                    "the kernel gave a socket buffer of %d bytes, not %d; for hundreds of matches, "
                    "raise net.core.rmem_max",
                    given, wanted);
}

bool gate_open(struct server *server, int *port, volley_error *error) {
    const struct settings *s = &server->settings;
    ENetAddress address = {.port = (enet_uint16)s->port};
    if (inet_pton(AF_INET, s->bind, &address.host) != 1)
        return volley_fail(error, "--bind: '%s' is not an IPv4 address", s->bind);

    struct gate *gate = server->gate = screening = calloc(1, sizeof *gate);
    if (!gate || enet_initialize() != 0) return volley_fail(error, "out of memory");
    *gate = (struct gate){server, .slots = calloc(PEERS_MAX, sizeof *gate->slots)};
    gate->host = gate->slots ? udp_open(&address, PEERS_MAX) : NULL;
    if (!gate->host)
        return volley_fail(error, "--port: cannot listen on UDP %s:%d: %s", s->bind, (int)s->port,
                           strerror(errno));
    gate->host->intercept = screen;
    gate->host->peerCount = 1;
    *port = gate->host->address.port;
    return true;
}

void gate_receive(struct gate *gate) {
    if (gate->swept_us == 0) widen_socket(gate);
    udp_drain(gate->host, handle, gate);
    if (gate->server->now_us - gate->swept_us >= SWEEP_US) sweep(gate);
}

void gate_flush(struct gate *gate) {
    enet_host_flush(gate->host);
}

// Each client is told at once, so that it starts to look for the next server.
void gate_close(struct gate *gate) {
    if (!gate) return;
    for (size_t i = 0; gate->host && i < gate->host->peerCount; i++)
        enet_peer_disconnect_now(&gate->host->peers[i], 0);
    enet_host_destroy(gate->host);
    free(gate->slots);
    free(gate);
}
