// The ENet transport: its socket, its peers, and what strangers may cost.
#include "host/net/udp.h"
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
    struct connection connection; // First, so that a link is its slot.
    ENetPeer *peer;
    struct encryption encryption;
    size_t backlog;
    bool open;
    uint32_t connect_id; // Of the half-open connection that `opened_us` is for.
};

struct enet_listener {
    struct server *server;
    ENetHost *host;
    struct slot *slots; // One for each of ENet's peers.
    uint64_t swept_us;
    struct rate_limit connects;
};

// ---- A link's methods ----

static void send_message(struct connection *connection, volley_channel channel,
                         const uint8_t *bytes, size_t size) {
    struct slot *slot = (struct slot *)connection;
    udp_send(slot->peer, connection->verified ? &slot->encryption : NULL, channel, bytes, size,
             &slot->backlog);
}

static size_t backlog(const struct connection *connection) {
    return ((const struct slot *)connection)->backlog;
}

static void hang_up(struct connection *connection) {
    enet_peer_disconnect_later(((struct slot *)connection)->peer, 0);
}

static const struct connection_methods METHODS = {send_message, backlog, hang_up};

// ---- Receiving ----

static void answer_handshake(struct slot *slot, const uint8_t *bytes, size_t size) {
    const size_t head = 1 + HANDSHAKE_RANDOM_BYTES;
    uint8_t secret[TOKEN_SECRET_BYTES], answer[1 + HANDSHAKE_RANDOM_BYTES] = {HANDSHAKE_RESPONSE};
    if (size < head || !connection_open_token(&slot->connection, (const char *)bytes + head,
                                              size - head, secret)) {
        connection_refuse(&slot->connection, REFUSAL_TOKEN_INVALID,
                          slot->connection.server->keyed ? NULL : "this server takes no token");
        return;
    }
    randombytes_buf(answer + 1, HANDSHAKE_RANDOM_BYTES);
    send_message(&slot->connection, VOLLEY_RELIABLE, answer, sizeof answer);
    encryption_start(&slot->encryption, true, secret, bytes + 1, answer + 1);
}

// The first message that opens proves that the client has the token's secret. A later reliable one
// that does not open leaves a gap for good, so the client has to connect again.
static void receive_encrypted(struct slot *slot, volley_channel channel, const uint8_t *bytes,
                              size_t size) {
    struct connection *connection = &slot->connection;
    uint8_t opened[VOLLEY_MESSAGE_MAX];
    size = decrypt_message(&slot->encryption, channel, bytes, size, opened);
    connection->server->metrics.dropped_datagrams += size == 0;
    if (size > 0) {
        connection->verified = true;
        connection_receive(connection, channel, opened, size);
    } else if (channel == VOLLEY_RELIABLE && !connection->peer) {
        connection_refuse(connection, REFUSAL_TOKEN_INVALID, NULL);
    } else if (channel == VOLLEY_RELIABLE) {
        connection_lost(connection);
        connection_close(connection);
    }
}

static void receive(struct slot *slot, volley_channel channel, const uint8_t *bytes, size_t size) {
    struct connection *connection = &slot->connection;
    bool first = !connection->peer && channel == VOLLEY_RELIABLE;
    if (connection->closed) return;
    if (slot->encryption.on) {
        receive_encrypted(slot, channel, bytes, size);
    } else if (first && size > 0 && bytes[0] == HANDSHAKE_REQUEST) {
        answer_handshake(slot, bytes, size);
    } else if (first && connection->server->keyed) {
        connection_refuse(connection, REFUSAL_TOKEN_MISSING, NULL);
    } else {
        connection_receive(connection, channel, bytes, size);
    }
}

static void forget(struct slot *slot) {
    if (slot->open) connection_lost(&slot->connection);
    slot->open = false;
}

static void handle(void *context, const ENetEvent *event) {
    struct enet_listener *listener = context;
    struct slot *slot = &listener->slots[event->peer - listener->host->peers];
    if (event->type == ENET_EVENT_TYPE_RECEIVE) {
        if (slot->open)
            receive(slot, (volley_channel)event->channelID, event->packet->data,
                    event->packet->dataLength);
        return;
    }
    forget(slot);
    if (event->type != ENET_EVENT_TYPE_CONNECT) return;
    *slot = (struct slot){{listener->server, &METHODS, .opened_us = listener->server->now_us},
                          event->peer,
                          .open = true};
    udp_tune(event->peer);
    enet_peer_ping_interval(event->peer, PING_INTERVAL_MS);
}

// ---- Strangers ----

// ENet's callback has no context of its own.
static _Thread_local struct enet_listener *screening;

static bool has_room_for(const struct enet_listener *listener, enet_uint32 address) {
    size_t all = 0, same = 0;
    for (size_t i = 0; i < listener->host->peerCount; i++) {
        const ENetPeer *peer = &listener->host->peers[i];
        if (listener->slots[i].connection.peer || peer->state == ENET_PEER_STATE_DISCONNECTED)
            continue;
        all++;
        same += peer->address.host == address;
    }
    return all < UNJOINED_MAX && same < UNJOINED_PER_ADDRESS_MAX;
}

// ENet looks at each of its peers on every call, so it is shown no more than have been needed.
static void make_room(const struct enet_listener *listener) {
    ENetHost *host = listener->host;
    if (host->peerCount < PEERS_MAX &&
        host->peers[host->peerCount - 1].state != ENET_PEER_STATE_DISCONNECTED)
        host->peerCount++;
}

static int screen(ENetHost *host, ENetEvent *event) {
    (void)event;
    struct enet_listener *listener = screening;
    bool connects;
    bool passes = udp_is_plain(host, &connects) &&
                  (!connects || (rate_limit_take(&listener->connects, listener->server->now_us,
                                                 CONNECT_INTERVAL_US, CONNECT_BURST) &&
                                 has_room_for(listener, host->receivedAddress.host)));
    if (passes && connects) make_room(listener);
    listener->server->metrics.dropped_datagrams += !passes;
    return !passes;
}

// ENet gives no event for a connection that never completes, and would hold its slot for long.
static void sweep(struct enet_listener *listener) {
    uint64_t now_us = listener->swept_us = listener->server->now_us;
    for (size_t i = 0; i < listener->host->peerCount; i++) {
        struct slot *slot = &listener->slots[i];
        ENetPeer *peer = &listener->host->peers[i];
        if (peer->state == ENET_PEER_STATE_DISCONNECTED) forget(slot);
        if (slot->connection.peer || peer->state == ENET_PEER_STATE_DISCONNECTED) continue;
        if (!slot->open && (slot->connect_id != peer->connectID || slot->connection.closed)) {
            slot->connect_id = peer->connectID;
            slot->connection = (struct connection){.opened_us = now_us};
        }
        bool greeting = slot->open && !slot->connection.closed;
        if (now_us - slot->connection.opened_us < (greeting ? JOIN_DEADLINE_US : CLOSING_US))
            continue;
        listener->server->metrics.refusals[REFUSAL_TIMEOUT] += !slot->connection.closed;
        forget(slot);
        slot->connection.closed = true;
        enet_peer_reset(peer);
    }
}

// ---- The gate ----

static void widen_socket(const struct enet_listener *listener) {
    const ENetHost *host = listener->host;
    int wanted = (int)(listener->server->settings.max_matches * VOLLEY_SEATS + UNJOINED_MAX) *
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

bool listener_open(struct server *server, int *port, volley_error *error) {
    const struct settings *s = &server->settings;
    ENetAddress address = {.port = (enet_uint16)s->port};
    if (inet_pton(AF_INET, s->bind, &address.host) != 1)
        return volley_fail(error, "--bind: '%s' is not an IPv4 address", s->bind);

    struct enet_listener *listener = server->listener = screening = calloc(1, sizeof *listener);
    if (!listener || enet_initialize() != 0) return volley_fail(error, "out of memory");
    *listener = (struct enet_listener){server, .slots = calloc(PEERS_MAX, sizeof *listener->slots)};
    listener->host = listener->slots ? udp_open(&address, PEERS_MAX) : NULL;
    if (!listener->host)
        return volley_fail(error, "--port: cannot listen on UDP %s:%d: %s", s->bind, (int)s->port,
                           strerror(errno));
    listener->host->intercept = screen;
    listener->host->peerCount = 1;
    *port = listener->host->address.port;
    return true;
}

void listener_receive(struct enet_listener *listener) {
    if (listener->swept_us == 0) widen_socket(listener);
    udp_drain(listener->host, handle, listener);
    if (listener->server->now_us - listener->swept_us >= SWEEP_US) sweep(listener);
}

void listener_flush(struct enet_listener *listener) {
    enet_host_flush(listener->host);
}

// Each client is told at once, so that it starts to look for the next server.
void listener_close(struct enet_listener *listener) {
    if (!listener) return;
    for (size_t i = 0; listener->host && i < listener->host->peerCount; i++)
        enet_peer_disconnect_now(&listener->host->peers[i], 0);
    enet_host_destroy(listener->host);
    free(listener->slots);
    free(listener);
}
