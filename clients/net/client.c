// A session over ENet.
#include "volley/client.h"

#include "clients/net/hash_logger.h"
#include "host/net/udp.h"
#include "host/system/clock.h"
#include "proto/wire/message.h"

#include <poll.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum { GOODBYE_US = 1000000, GOODBYE_STEP_MS = 10 };

struct volley_client {
    volley_session *session;
    struct hash_logger *logger;
    char match[VOLLEY_NAME_MAX + 1];
    uint8_t ticket[VOLLEY_TICKET_SIZE];
    uint64_t due_us, bytes_up, bytes_down;

    ENetAddress address;
    ENetHost *host;
    ENetPeer *peer; // NULL once it has disconnected.

    // The knock holds our randomness and the token's public part. Its size is 0 without a token.
    uint8_t handshake[1 + HANDSHAKE_RANDOM_BYTES + VOLLEY_TOKEN_MAX], secret[TOKEN_SECRET_BYTES];
    size_t handshake_size;
    struct encryption encryption;
};

// ---- The session's transport ----

static void count_traffic(volley_client *client) {
    ENetHost *host = client->host;
    if (!host) return;
    client->bytes_up += host->totalSentData + (uint64_t)host->totalSentPackets * UDP_HEADER_BYTES;
    client->bytes_down +=
        host->totalReceivedData + (uint64_t)host->totalReceivedPackets * UDP_HEADER_BYTES;
    host->totalSentData = host->totalSentPackets = host->totalReceivedData =
        host->totalReceivedPackets = 0;
}

static int screen(ENetHost *host, ENetEvent *event) {
    (void)event;
    bool connects;
    return !udp_is_plain(host, &connects) || connects;
}

// A NAT or a relay may give a new socket the address of the old one. ENet then tells their
// connections apart by an id, which it would seed from the time in seconds, and by a session
// number, which it counts on only within one host.
static ENetHost *open_host_after(const ENetHost *old) {
    ENetHost *host = udp_open(NULL, 1);
    if (!host) return NULL;
    host->intercept = screen;
    host->randomSeed = randombytes_random();
    if (old) host->peers->incomingSessionID = old->peers->incomingSessionID;
    return host;
}

// Each connection gets a new socket: the old one may be bound to an address that is gone.
static void dial(void *context) {
    volley_client *client = context;
    ENetHost *old = client->host;
    count_traffic(client);
    client->host = open_host_after(old);
    enet_host_destroy(old);
    client->encryption.on = false;
    client->peer =
        client->host ? enet_host_connect(client->host, &client->address, UDP_CHANNELS, 0) : NULL;
    if (client->peer) udp_tune(client->peer);
}

static void send_message(void *context, volley_channel channel, const uint8_t *bytes, size_t size) {
    volley_client *client = context;
    if (client->peer) udp_send(client->peer, &client->encryption, channel, bytes, size, NULL);
}

static void hang_up(void *context) {
    volley_client *client = context;
    if (client->peer && client->peer->state == ENET_PEER_STATE_CONNECTED) {
        enet_peer_disconnect_later(client->peer, 0);
    } else {
        client->peer = NULL;
    }
}

// ---- ENet's events ----

// A server that cannot verify the token refuses in the clear. Once it has sent anything sealed,
// nothing else is believed.
static void receive(volley_client *client, volley_channel channel, const uint8_t *bytes,
                    size_t size) {
    uint8_t opened[VOLLEY_MESSAGE_MAX];
    uint64_t now_us = clock_now_us();
    struct encryption *encryption = &client->encryption;
    bool early = channel == VOLLEY_RELIABLE && size > 0 &&
                 (!encryption->on || encryption->newest[VOLLEY_RELIABLE] == 0);
    if (client->handshake_size == 0 || (early && bytes[0] == MESSAGE_REFUSAL)) {
        volley_session_receive(client->session, now_us, channel, bytes, size);
    } else if (encryption->on) {
        size = decrypt_message(encryption, channel, bytes, size, opened);
        if (size > 0) {
            volley_session_receive(client->session, now_us, channel, opened, size);
        } else if (channel == VOLLEY_RELIABLE) { // ENet will not deliver it again.
            volley_session_disconnected(client->session, now_us);
        }
    } else if (early && bytes[0] == HANDSHAKE_RESPONSE && size == 1 + HANDSHAKE_RANDOM_BYTES) {
        encryption_start(encryption, false, client->secret, client->handshake + 1, bytes + 1);
        volley_session_connected(client->session, now_us);
    }
}

static void handle(void *context, const ENetEvent *event) {
    volley_client *client = context;
    if (event->type == ENET_EVENT_TYPE_RECEIVE) {
        receive(client, (volley_channel)event->channelID, event->packet->data,
                event->packet->dataLength);
    } else if (event->type == ENET_EVENT_TYPE_DISCONNECT) {
        client->peer = NULL;
        volley_session_disconnected(client->session, clock_now_us());
    } else if (client->handshake_size > 0) {
        randombytes_buf(client->handshake + 1, HANDSHAKE_RANDOM_BYTES);
        send_message(client, VOLLEY_RELIABLE, client->handshake, client->handshake_size);
    } else {
        volley_session_connected(client->session, clock_now_us());
    }
}

// ---- The client ----

static bool prepare_handshake(volley_client *client, const char *token, volley_error *error) {
    size_t size;
    if (!token || !token[0]) return true;
    if (strlen(token) > VOLLEY_TOKEN_MAX || !token_split(token, &size, client->secret))
        return volley_fail(error, "the token is not valid: it is cut short, or is not a token");
    client->handshake[0] = HANDSHAKE_REQUEST;
    memcpy(client->handshake + 1 + HANDSHAKE_RANDOM_BYTES, token, size);
    client->handshake_size = 1 + HANDSHAKE_RANDOM_BYTES + size;
    return true;
}

volley_client *volley_client_open(const volley_rules *rules, const char *address,
                                  const volley_session_options *options, volley_error *error) {
    if (!address || !options || options->size < sizeof *options) {
        volley_fail(
            error,
            "a client needs an address, and options that start from VOLLEY_SESSION_DEFAULTS");
        return NULL;
    }
    volley_client *client =
        sodium_init() < 0 || enet_initialize() != 0 ? NULL : calloc(1, sizeof *client);
    volley_fail(error, "cannot start the network");
    if (client && udp_resolve(address, &client->address, error) &&
        prepare_handshake(client, options->token, error)) {
        volley_session_options own = *options;
        own.token = NULL;
        if (sodium_is_zero(own.ticket, sizeof own.ticket))
            randombytes_buf(own.ticket, sizeof own.ticket);
        memcpy(client->ticket, own.ticket, sizeof own.ticket);
        client->session = volley_session_create(
            rules, &own, &(volley_transport){client, dial, send_message, hang_up}, error);
    }
    if (!client || !client->session) {
        free(client);
        return NULL;
    }
    strcpy(client->match, options->match);
    return client;
}

void volley_client_update(volley_client *client) {
    if (client->host) udp_drain(client->host, handle, client);
    client->due_us = volley_session_update(client->session, clock_now_us());
    if (client->host) enet_host_flush(client->host);
    count_traffic(client);
}

void volley_client_wait(volley_client *client, uint32_t timeout_ms) {
    uint64_t now_us = clock_now_us(),
             wait_us = client->due_us > now_us ? client->due_us - now_us : 0;
    if (wait_us > (uint64_t)timeout_ms * 1000) wait_us = (uint64_t)timeout_ms * 1000;
    struct pollfd socket = {client->host ? client->host->socket : -1, POLLIN, 0};
    poll(&socket, 1, (int)((wait_us + 999) / 1000));
}

void volley_client_close(volley_client *client) {
    if (!client) return;
    volley_session_leave(client->session);
    for (uint64_t end_us = clock_now_us() + GOODBYE_US; client->peer && clock_now_us() < end_us;) {
        volley_client_update(client);
        if (client->peer) volley_client_wait(client, GOODBYE_STEP_MS);
    }
    hash_logger_close(client->logger);
    volley_session_destroy(client->session);
    enet_host_destroy(client->host);
    sodium_memzero(client, sizeof *client);
    free(client);
}

volley_session *volley_client_session(const volley_client *client) {
    return client->session;
}

float volley_client_fraction(const volley_client *client) {
    return volley_session_fraction(client->session, clock_now_us());
}

const uint8_t *volley_client_ticket(const volley_client *client) {
    return client->ticket;
}

void volley_client_traffic(const volley_client *client, uint64_t *bytes_up, uint64_t *bytes_down) {
    *bytes_up = client->bytes_up;
    *bytes_down = client->bytes_down;
}

bool volley_client_log_hashes(volley_client *client, const char *path, volley_error *error) {
    struct hash_logger *logger = hash_logger_open(client->session, client->match, path, error);
    if (!logger) return false;
    hash_logger_close(client->logger);
    client->logger = logger;
    return true;
}
