// The ENet transport: its sockets, its peers, and what strangers may cost.
//
// ENet answers from whichever address the kernel picks, and a client that dialled another drops the
// answer. So a server that listens on every address keeps the wildcard socket to itself, and opens
// a binding for each address at which a connect arrives. That first connect is lost, and resent.
#include "server/transport/enet_listener.h"

#include "host/net/address.h"
#include "host/net/endpoint.h"
#include "host/net/inspect.h"
#include "host/net/socket.h"
#include "server/common/log.h"
#include "server/matches/capacity.h"
#include "server/matches/connection.h"
#include "sim/rules/prefetch.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    BINDINGS_MAX = 32,
    WILDCARD_READS_MAX = 1024, // In one pass.
    SOCKET_BYTES_PER_PEER = 4096,
    UNJOINED_PER_ADDRESS_MAX = 64, // Players behind one NAT connect together, after a restart.
    SWEEP_US = 250000,
    CLOSING_US = 3000000,
    CONNECT_INTERVAL_US = 500,
    CONNECT_BURST = 1000,
};

struct slot {
    struct connection connection; // First, so that a connection is its slot.
    struct endpoint *endpoint;
    ENetPeer *peer;
    bool open, has_shaken_hands;
    struct encryption encryption;
    struct handshake handshake;
    uint32_t connect_id; // Of the half-open connection that `opened_us` is for.
};

// The socket for one of the server's addresses. All zero is unused.
struct binding {
    struct enet_listener *listener;
    struct endpoint *endpoint;
    ENetHost *host;
    struct slot *slots; // One for each of ENet's peers.
    uint64_t opened_us;
    uint64_t strays_counted;
};

struct enet_listener {
    struct match_table *table;
    ENetSocket wildcard; // ENET_SOCKET_NULL if the server listens on one address.
    uint16_t port;
    uint32_t wildcard_drops_counted;
    struct binding bindings[BINDINGS_MAX];
    size_t binding_count;
    uint64_t swept_us;
    struct rate_limit connects;
};

// ---- A connection's methods ----

static void send_message(struct connection *connection, volley_channel channel,
                         const uint8_t *bytes, size_t size) {
    struct slot *slot = (struct slot *)connection;
    endpoint_send(slot->endpoint, slot->peer, connection->key ? &slot->encryption : NULL, channel,
                  bytes, size);
}

static void hang_up(struct connection *connection) {
    struct slot *slot = (struct slot *)connection;
    endpoint_disconnect(slot->endpoint, slot->peer);
}

static const struct connection_methods METHODS = {send_message, hang_up};

// ---- Receiving ----

static void answer_handshake(struct slot *slot, const uint8_t *bytes, size_t size) {
    struct connection *connection = &slot->connection;
    struct buffer *token = &connection->hello_parts;
    uint8_t answer[1 + HANDSHAKE_RANDOM_BYTES] = {HANDSHAKE_RESPONSE};
    volley_error error;
    const bool collected = handshake_collect(token, bytes, size, &error);
    if (collected && bytes[0] == HANDSHAKE_PART) return;
    if (!collected || !connection_need_claims(connection, &error) ||
        !keyring_begin_handshake(connection->table->keyring, &slot->handshake,
                                 (const char *)token->bytes, token->size, connection->claims,
                                 &error)) {
        connection_refuse(connection, REFUSAL_TOKEN_INVALID, error.message);
        return;
    }
    buffer_free(token);
    randombytes_buf(answer + 1, HANDSHAKE_RANDOM_BYTES);
    send_message(&slot->connection, VOLLEY_RELIABLE, answer, sizeof answer);
    memcpy(slot->handshake.client_random, bytes + 1, HANDSHAKE_RANDOM_BYTES);
    memcpy(slot->handshake.server_random, answer + 1, HANDSHAKE_RANDOM_BYTES);
    slot->has_shaken_hands = true;
}

// The first message that decrypts proves that the client has the token's secret. A later reliable
// one that does not leaves a gap for good, so the client has to connect again.
static void receive_encrypted(struct slot *slot, volley_channel channel, const uint8_t *bytes,
                              size_t size) {
    struct connection *connection = &slot->connection;
    uint8_t plain[VOLLEY_MESSAGE_MAX];
    if (!connection->key)
        connection->key =
            keyring_finish_handshake(connection->table->keyring, &slot->handshake, channel, bytes,
                                     size, connection->claims, &slot->encryption);
    size = connection->key ? decrypt_message(&slot->encryption, channel, bytes, size, plain) : 0;
    connection->table->metrics->dropped_datagrams += size == 0;
    if (size > 0) {
        connection_receive(connection, channel, plain, size);
    } else if (channel == VOLLEY_RELIABLE && !connection->key) {
        connection_refuse_signature(connection, NULL);
    } else if (channel == VOLLEY_RELIABLE) {
        connection_lost(connection);
        connection_close(connection);
    }
}

static void receive(struct slot *slot, volley_channel channel, const uint8_t *bytes, size_t size) {
    struct connection *connection = &slot->connection;
    bool first = !connection->peer && channel == VOLLEY_RELIABLE;
    if (connection->closed) return;
    if (slot->has_shaken_hands) {
        receive_encrypted(slot, channel, bytes, size);
    } else if (first && size > 0 && (bytes[0] == HANDSHAKE_PART || bytes[0] == HANDSHAKE_REQUEST)) {
        answer_handshake(slot, bytes, size);
    } else if (first && matches_has_key(connection->table)) {
        connection_refuse(connection, REFUSAL_TOKEN_MISSING, NULL);
    } else {
        connection_receive(connection, channel, bytes, size);
    }
}

static void forget(struct slot *slot) {
    if (slot->open) connection_lost(&slot->connection);
    slot->open = false;
}

static void handle_event(void *context, const ENetEvent *event) {
    struct binding *binding = context;
    struct match_table *table = binding->listener->table;
    struct slot *slot = &binding->slots[event->peer - binding->host->peers];
    if (event->type == ENET_EVENT_TYPE_RECEIVE) {
        if (slot->open)
            receive(slot, (volley_channel)event->channelID, event->packet->data,
                    event->packet->dataLength);
        return;
    }
    forget(slot);
    if (event->type != ENET_EVENT_TYPE_CONNECT) return;
    *slot = (struct slot){
        .connection = {.table = table, .methods = &METHODS, .opened_us = table->now_us},
        .endpoint = binding->endpoint,
        .peer = event->peer,
        .open = true};
}

static void prefetch_slot(void *context, const ENetPeer *peer) {
    const struct binding *binding = context;
    const struct slot *slot = &binding->slots[peer - binding->host->peers];
    PREFETCH_MEMBERS(slot, endpoint, handshake);
    if (slot->connection.peer) match_prefetch_peer(slot->connection.peer);
}

// ---- Strangers ----

static bool is_unjoined(const struct binding *binding, size_t index) {
    return binding->host->peers[index].state != ENET_PEER_STATE_DISCONNECTED &&
           !binding->slots[index].connection.peer;
}

static bool admit_connect(void *context, uint32_t host) {
    struct enet_listener *listener = ((struct binding *)context)->listener;
    if (!rate_limit_take(&listener->connects, listener->table->now_us, CONNECT_INTERVAL_US,
                         CONNECT_BURST))
        return false;
    size_t unjoined = 0, from_host = 0;
    for (size_t which = 0; which < listener->binding_count; which++) {
        const struct binding *binding = &listener->bindings[which];
        for (size_t i = 0; binding->host && i < binding->host->peerCount; i++) {
            if (!is_unjoined(binding, i)) continue;
            unjoined++;
            from_host += binding->host->peers[i].address.host == host;
        }
    }
    return unjoined < UNJOINED_MAX && from_host < UNJOINED_PER_ADDRESS_MAX;
}

// ENet gives no event for a connection that never completes, and would hold its slot for long.
static void expire_unjoined(struct match_table *table, struct slot *slot, ENetPeer *peer) {
    if (!slot->open && (slot->connect_id != peer->connectID || slot->connection.closed)) {
        slot->connect_id = peer->connectID;
        slot->connection = (struct connection){.opened_us = table->now_us};
    }
    bool greeting = slot->open && !slot->connection.closed;
    if (table->now_us - slot->connection.opened_us < (greeting ? JOIN_DEADLINE_US : CLOSING_US))
        return;
    table->metrics->refusals[REFUSAL_TIMEOUT] += !slot->connection.closed;
    forget(slot);
    slot->connection.closed = true;
    enet_peer_reset(peer);
}

static void sweep_binding(struct binding *binding) {
    struct match_table *table = binding->listener->table;
    for (size_t i = 0; i < binding->host->peerCount; i++) {
        ENetPeer *peer = &binding->host->peers[i];
        if (peer->state == ENET_PEER_STATE_DISCONNECTED) forget(&binding->slots[i]);
        if (is_unjoined(binding, i)) expire_unjoined(table, &binding->slots[i], peer);
    }
    uint64_t strays = endpoint_traffic(binding->endpoint).stray_datagrams;
    table->metrics->dropped_datagrams += strays - binding->strays_counted;
    binding->strays_counted = strays;
}

static void sweep(struct enet_listener *listener) {
    listener->swept_us = listener->table->now_us;
    for (size_t i = 0; i < listener->binding_count; i++)
        if (listener->bindings[i].host) sweep_binding(&listener->bindings[i]);
    if (listener->wildcard == ENET_SOCKET_NULL) return;
    uint32_t drops = socket_drops(listener->wildcard);
    listener->table->metrics->dropped_datagrams += drops - listener->wildcard_drops_counted;
    listener->wildcard_drops_counted = drops;
}

// ---- Bindings ----

static int wanted_socket_bytes(const struct match_table *table) {
    return (int)(table->policy.max_matches * catalog_most_seats(table->catalog) + UNJOINED_MAX) *
           SOCKET_BYTES_PER_PEER;
}

static void widen_socket(const struct match_table *table, ENetSocket socket) {
    enet_socket_set_option(socket, ENET_SOCKOPT_RCVBUF, wanted_socket_bytes(table));
    enet_socket_set_option(socket, ENET_SOCKOPT_SNDBUF, wanted_socket_bytes(table));
}

// Linux reports twice the size that it has granted.
static void warn_of_narrow_socket(const struct enet_listener *listener) {
    ENetSocket socket = listener->wildcard != ENET_SOCKET_NULL ? listener->wildcard
                                                               : listener->bindings->host->socket;
    int wanted = wanted_socket_bytes(listener->table), reported = 0;
    getsockopt(socket, SOL_SOCKET, SO_RCVBUF, &reported, &(socklen_t){sizeof reported});
    if (reported / 2 >= wanted) return;
    log_message("warning",
                "the kernel gave a socket buffer of %d bytes, not %d; for hundreds of matches, "
                "raise net.core.rmem_max",
                reported / 2, wanted);
}

// Each client is told at once, so that it starts to look for the next server.
static void close_binding(struct binding *binding) {
    for (size_t i = 0; binding->host && i < binding->host->peerCount; i++) {
        enet_peer_disconnect_now(&binding->host->peers[i], 0);
        if (!binding->slots[i].connection.peer) forget(&binding->slots[i]);
    }
    endpoint_close(binding->endpoint);
    free(binding->slots);
    *binding = (struct binding){0};
}

// With no `address`, the caller binds the socket. Leaves `errno` set on failure.
static bool open_binding(struct enet_listener *listener, struct binding *binding,
                         const ENetAddress *address) {
    *binding = (struct binding){.listener = listener,
                                .slots = calloc(PEERS_MAX, sizeof *binding->slots),
                                .opened_us = listener->table->now_us};
    if (binding->slots)
        binding->endpoint = endpoint_open(
            address, PEERS_MAX,
            (struct endpoint_handler){binding, handle_event, admit_connect, prefetch_slot});
    if (!binding->endpoint) {
        close_binding(binding);
        return false;
    }
    binding->host = endpoint_host(binding->endpoint);
    widen_socket(listener->table, binding->host->socket);
    return true;
}

static void batch_inputs(const struct binding *binding) {
    const struct enet_listener *listener = binding->listener;
    const ENetSocket socket = endpoint_batch_inputs(binding->endpoint, listener->wildcard);
    if (socket != ENET_SOCKET_NULL) widen_socket(listener->table, socket);
}

static bool is_idle(const struct binding *binding, uint64_t now_us) {
    if (!binding->host) return true;
    for (size_t i = 0; i < binding->host->peerCount; i++)
        if (binding->slots[i].open || is_unjoined(binding, i)) return false;
    return now_us - binding->opened_us >= CLOSING_US;
}

// When all are taken, one that nobody uses makes way.
static struct binding *spare_binding(struct enet_listener *listener) {
    if (listener->binding_count < BINDINGS_MAX)
        return &listener->bindings[listener->binding_count++];
    for (size_t i = 0; i < BINDINGS_MAX; i++) {
        if (!is_idle(&listener->bindings[i], listener->table->now_us)) continue;
        close_binding(&listener->bindings[i]);
        return &listener->bindings[i];
    }
    return NULL;
}

static bool bind_dialled_address(struct enet_listener *listener, uint32_t host) {
    if (host == ENET_HOST_ANY) return false;
    for (size_t i = 0; i < listener->binding_count; i++)
        if (listener->bindings[i].host && listener->bindings[i].host->address.host == host)
            return true;

    struct binding *binding = spare_binding(listener);
    if (!binding || !open_binding(listener, binding, NULL)) return false;
    binding->host->address = (ENetAddress){host, listener->port};
    if (!socket_bind_beside(binding->host->socket, &binding->host->address, listener->wildcard)) {
        close_binding(binding);
        return false;
    }
    batch_inputs(binding);
    return true;
}

static void read_wildcard(struct enet_listener *listener) {
    for (int reads = 0; reads < WILDCARD_READS_MAX; reads++) {
        uint8_t bytes[UDP_BYTES_MAX + 1];
        struct route route;
        struct datagram_facts facts;
        int size = socket_receive(listener->wildcard, bytes, sizeof bytes, &route);
        if (size < 0) return;
        bool connects = datagram_inspect(bytes, (size_t)size, &facts) && facts.connects;
        if (!connects || !bind_dialled_address(listener, route.local_host))
            listener->table->metrics->dropped_datagrams++;
    }
}

// ---- The listener ----

static bool listen_at(struct enet_listener *listener, ENetAddress address) {
    if (address.host != ENET_HOST_ANY) {
        if (!open_binding(listener, spare_binding(listener), &address)) return false;
        listener->port = listener->bindings->host->address.port;
        batch_inputs(listener->bindings);
        return true;
    }
    listener->wildcard = socket_open(&address);
    if (listener->wildcard == ENET_SOCKET_NULL) return false;
    socket_filter_sizes(listener->wildcard, UDP_BYTES_MIN, UDP_BYTES_MAX);
    widen_socket(listener->table, listener->wildcard);
    listener->port = address.port;
    return true;
}

bool listener_open(struct enet_listener **opened, struct match_table *table, const char *bind,
                   int *port, volley_error *error) {
    struct host_list found;
    volley_error cause;
    if (!address_find_hosts(bind, &found, &cause))
        return volley_fail(error, "--bind: %s", cause.message);

    struct enet_listener *listener = *opened = calloc(1, sizeof *listener);
    if (!listener) return volley_fail(error, "out of memory");
    *listener = (struct enet_listener){.table = table, .wildcard = ENET_SOCKET_NULL};
    if (!listen_at(listener, (ENetAddress){found.hosts[0], (uint16_t)*port}))
        return volley_fail(error, "--port: cannot listen on UDP %s:%d: %s", bind, *port,
                           strerror(errno));
    *port = listener->port;
    return true;
}

void listener_receive(struct enet_listener *listener) {
    // Not at opening, since the log's first line is the one that gives the ports.
    if (listener->swept_us == 0) warn_of_narrow_socket(listener);
    if (listener->wildcard != ENET_SOCKET_NULL) read_wildcard(listener);
    for (size_t i = 0; i < listener->binding_count; i++)
        if (listener->bindings[i].host) endpoint_receive(listener->bindings[i].endpoint);
    if (listener->table->now_us - listener->swept_us >= SWEEP_US) sweep(listener);
}

void listener_receive_inputs(struct enet_listener *listener) {
    for (size_t i = 0; i < listener->binding_count; i++)
        if (listener->bindings[i].host) endpoint_receive_inputs(listener->bindings[i].endpoint);
}

void listener_flush(struct enet_listener *listener) {
    for (size_t i = 0; i < listener->binding_count; i++)
        if (listener->bindings[i].host) endpoint_flush(listener->bindings[i].endpoint);
}

void listener_flush_messages(struct enet_listener *listener) {
    for (size_t i = 0; i < listener->binding_count; i++)
        if (listener->bindings[i].host) endpoint_flush_messages(listener->bindings[i].endpoint);
}

void listener_close(struct enet_listener *listener) {
    if (!listener) return;
    for (size_t i = 0; i < listener->binding_count; i++) close_binding(&listener->bindings[i]);
    enet_socket_destroy(listener->wildcard);
    free(listener);
}
