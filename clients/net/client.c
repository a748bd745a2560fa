// A session over ENet.
#include "volley/client.h"

#include "clients/net/dialer.h"
#include "clients/net/file_finder.h"
#include "clients/net/handshake.h"
#include "clients/net/hash_logger.h"
#include "host/modules/module.h"
#include "host/records/pack_file.h"
#include "host/system/clock.h"
#include "proto/session/observer.h"
#include "proto/session/options.h"
#include "proto/timeline/save.h"

#include <poll.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GOODBYE_US = 1000000,
    TIMER_STEP_US = 10000, // The longest sleep while a dial or a resend may fall due.
};

struct volley_client {
    volley_session *session;
    struct hash_logger *logger;
    char match[VOLLEY_NAME_MAX + 1];
    uint8_t ticket[VOLLEY_TICKET_SIZE];
    uint64_t due_us;

    struct file_finder files;
    bool finds_files; // Otherwise its host does.

    struct dialer dialer;
    struct endpoint *endpoint;    // NULL before the first dial, or if no socket could be had.
    ENetPeer *peer;               // NULL unless connected.
    bool reached_server;          // On this endpoint.
    struct endpoint_traffic past; // Of the endpoints before this one.

    struct handshake handshake;
};

static void send_message(void *context, volley_channel channel, const uint8_t *bytes, size_t size) {
    volley_client *client = context;
    if (!client->peer) return;
    endpoint_send(client->endpoint, client->peer, &client->handshake.encryption, channel, bytes,
                  size);
}

static void send_reliably(void *context, const uint8_t *bytes, size_t size) {
    send_message(context, VOLLEY_RELIABLE, bytes, size);
}

// ---- ENet's events ----

static void receive(volley_client *client, volley_channel channel, const uint8_t *bytes,
                    size_t size) {
    uint8_t storage[VOLLEY_MESSAGE_MAX];
    switch (handshake_receive(&client->handshake, channel, &bytes, &size, storage)) {
    case HANDSHAKE_IGNORED: break;
    case HANDSHAKE_FINISHED: volley_session_connected(client->session, clock_now_us()); break;
    case HANDSHAKE_BROKEN: volley_session_disconnected(client->session, clock_now_us()); break;
    case HANDSHAKE_MESSAGE:
        volley_session_receive(client->session, clock_now_us(), channel, bytes, size);
        break;
    }
}

static void take_connection(volley_client *client, ENetPeer *peer) {
    dialer_finish(&client->dialer, peer);
    client->peer = peer;
    client->reached_server = true;
    if (handshake_begin(&client->handshake, send_reliably, client))
        volley_session_connected(client->session, clock_now_us());
}

static void handle_event(void *context, const ENetEvent *event) {
    volley_client *client = context;
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        take_connection(client, event->peer);
    } else if (event->type == ENET_EVENT_TYPE_RECEIVE) {
        receive(client, (volley_channel)event->channelID, event->packet->data,
                event->packet->dataLength);
    } else {
        dialer_finish(&client->dialer, NULL);
        client->peer = NULL;
        volley_session_disconnected(client->session, clock_now_us());
    }
}

// ---- The session's transport ----

static struct endpoint_traffic total_traffic(const volley_client *client) {
    struct endpoint_traffic total = client->past;
    if (!client->endpoint) return total;
    struct endpoint_traffic present = endpoint_traffic(client->endpoint);
    total.bytes_sent += present.bytes_sent;
    total.bytes_received += present.bytes_received;
    total.stray_datagrams += present.stray_datagrams;
    return total;
}

// Each connection gets a new socket: the old one may be bound to an address that is gone.
static void dial(void *context) {
    volley_client *client = context;
    struct endpoint *fresh =
        endpoint_open(NULL, DIALER_PEERS, (struct endpoint_handler){client, handle_event});
    const volley_status *status = volley_session_status(client->session);
    bool turned_away = client->reached_server && status->phase == VOLLEY_CONNECTING;
    if (fresh)
        dialer_start(&client->dialer, fresh, status->server, turned_away);
    else
        dialer_finish(&client->dialer, NULL);

    client->past = total_traffic(client);
    endpoint_close(client->endpoint);
    client->endpoint = fresh;
    client->peer = NULL;
    client->reached_server = false;
}

static void hang_up(void *context) {
    volley_client *client = context;
    dialer_finish(&client->dialer, NULL);
    if (client->peer && client->peer->state == ENET_PEER_STATE_CONNECTED)
        endpoint_disconnect(client->endpoint, client->peer);
    else
        client->peer = NULL;
}

// ---- The client ----

static bool start_online(volley_client *client, const volley_rules *rules, const char *address,
                         volley_session_options *options, volley_error *error) {
    if (!address) return volley_fail(error, "a client needs an address");
    if (!dialer_open(&client->dialer, address, error)) return false;
    if (!handshake_set_token(&client->handshake, options->token, error)) return false;
    if (!file_finder_open(&client->files, options, error)) return false;

    options->token = NULL;
    if (sodium_is_zero(options->ticket, sizeof options->ticket))
        randombytes_buf(options->ticket, sizeof options->ticket);
    memcpy(client->ticket, options->ticket, sizeof options->ticket);
    const volley_transport transport = {
        .context = client, .dial = dial, .send = send_message, .hang_up = hang_up};
    client->session = volley_session_create(rules, options, &transport, error);
    if (!client->session) return false;
    session_set_address_count(client->session, client->dialer.given.count);
    client->finds_files = !options->has_files;
    if (client->finds_files) session_keep_files(client->session, file_finder_keep, &client->files);
    return true;
}

static bool start_offline(volley_client *client, const volley_rules *rules,
                          volley_session_options *options, volley_error *error) {
    if (!rules_check(rules, error)) return false;
    struct save save;
    if (options->save && !save_read(&save, options->save, options->save_size, error)) return false;
    const bool takes_saved_pack =
        options->save && !options->pack && pack_find_built_in(rules, save.pack);
    struct pack *pack = pack_read(rules, takes_saved_pack ? save.pack : options->pack, error);
    if (!pack) return false;
    if (!options->has_seed) randombytes_buf(&options->seed, sizeof options->seed);
    options->has_seed = true;
    options->pack = NULL;
    client->session = volley_session_create_offline(rules, &pack->files, options, error);
    pack_release(pack);
    return client->session != NULL;
}

static void destroy(volley_client *client) {
    hash_logger_close(client->logger);
    volley_session_destroy(client->session);
    dialer_close(&client->dialer);
    endpoint_close(client->endpoint);
    sodium_memzero(client, sizeof *client);
    free(client);
}

// Also fills `options` with those that were given, over the defaults.
static volley_client *allocate(const volley_session_options *given, volley_session_options *options,
                               volley_error *error) {
    if (!session_options_copy(options, given, error)) return NULL;
    volley_client *client = sodium_init() < 0 ? NULL : calloc(1, sizeof *client);
    if (!client) {
        volley_fail(error, "out of memory");
        return NULL;
    }
    snprintf(client->match, sizeof client->match, "%s", options->match ? options->match : "");
    return client;
}

static volley_client *finish_opening(volley_client *client, const volley_rules *rules,
                                     bool started) {
    if (!started) {
        destroy(client);
        return NULL;
    }
    *session_build(client->session) = module_build(rules);
    return client;
}

volley_client *volley_client_open(const volley_rules *rules, const char *address,
                                  const volley_session_options *options, volley_error *error) {
    volley_session_options own;
    volley_client *client = allocate(options, &own, error);
    if (!client) return NULL;
    return finish_opening(client, rules, start_online(client, rules, address, &own, error));
}

volley_client *volley_client_open_offline(const volley_rules *rules,
                                          const volley_session_options *options,
                                          volley_error *error) {
    volley_session_options own;
    volley_client *client = allocate(options, &own, error);
    if (!client) return NULL;
    return finish_opening(client, rules, start_offline(client, rules, &own, error));
}

void volley_client_update(volley_client *client) {
    if (client->endpoint) endpoint_receive(client->endpoint);
    if (client->finds_files) file_finder_answer(&client->files, client->session);
    client->due_us = volley_session_update(client->session, clock_now_us());
    dialer_update(&client->dialer);
    if (client->endpoint) endpoint_flush(client->endpoint);
}

void volley_client_wait(volley_client *client, uint32_t timeout_ms) {
    uint64_t now_us = clock_now_us();
    uint64_t wait_us = client->due_us > now_us ? client->due_us - now_us : 0;
    bool has_timers = !client->peer || endpoint_backlog(client->endpoint, client->peer) > 0;
    if (has_timers && wait_us > TIMER_STEP_US) wait_us = TIMER_STEP_US;
    if (wait_us > (uint64_t)timeout_ms * 1000) wait_us = (uint64_t)timeout_ms * 1000;
    if (!client->endpoint) {
        clock_sleep_us(wait_us);
        return;
    }
    struct pollfd socket = {endpoint_host(client->endpoint)->socket, POLLIN, 0};
    poll(&socket, 1, (int)((wait_us + 999) / 1000));
}

void volley_client_close(volley_client *client) {
    if (!client) return;
    volley_session_leave(client->session);
    uint64_t end_us = clock_now_us() + GOODBYE_US;
    while (client->peer && clock_now_us() < end_us) {
        volley_client_update(client);
        if (client->peer) volley_client_wait(client, TIMER_STEP_US / 1000);
    }
    destroy(client);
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
    struct endpoint_traffic traffic = total_traffic(client);
    *bytes_up = traffic.bytes_sent;
    *bytes_down = traffic.bytes_received;
}

uint64_t volley_client_stray_datagrams(const volley_client *client) {
    return total_traffic(client).stray_datagrams;
}

bool volley_client_log_hashes(volley_client *client, const char *path, volley_error *error) {
    struct hash_logger *logger = hash_logger_open(client->session, client->match, path, error);
    if (!logger) return false;
    hash_logger_close(client->logger);
    client->logger = logger;
    return true;
}
