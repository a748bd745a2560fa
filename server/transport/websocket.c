// The WebSocket transport. Each binary message is a byte for the channel, then one of ours.
#include "server/transport/websocket.h"

#include "host/system/clock.h"
#include "server/matches/connection.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// Behind this much, a datagram would be stale before it left, so it is dropped as UDP would.
enum { FRESH_QUEUE_BYTES = 16 << 10 };

struct websocket_connection {
    struct connection connection;
    struct websocket *websocket;
};

static struct websocket *websocket_of(const struct connection *connection) {
    return ((const struct websocket_connection *)connection)->websocket;
}

static void send_message(struct connection *connection, volley_channel channel,
                         const uint8_t *bytes, size_t size) {
    assert(size <= VOLLEY_MESSAGE_MAX);
    if (channel == VOLLEY_UNRELIABLE &&
        websocket_backlog(websocket_of(connection)) > FRESH_QUEUE_BYTES)
        return;
    uint8_t payload[1 + VOLLEY_MESSAGE_MAX];
    payload[0] = (uint8_t)channel;
    memcpy(payload + 1, bytes, size);
    websocket_send(websocket_of(connection), payload, 1 + size);
}

static void hang_up(struct connection *connection) {
    websocket_close(websocket_of(connection), WEBSOCKET_NORMAL);
}

static bool takes_spectator(const struct connection *connection) {
    return websocket_may_spectate(websocket_of(connection));
}

static void *open_connection(void *table, struct websocket *websocket) {
    static const struct connection_methods METHODS = {send_message, hang_up, .dials_urls = true,
                                                      .takes_spectator = takes_spectator};
    struct websocket_connection *opened = malloc(sizeof *opened);
    if (opened) *opened = (struct websocket_connection){{table, &METHODS}, websocket};
    return opened;
}

static void receive(void *owner, const uint8_t *bytes, size_t size) {
    struct connection *connection = owner;
    if (size == 0 || bytes[0] > VOLLEY_RELIABLE) {
        websocket_close(websocket_of(connection), WEBSOCKET_UNSUPPORTED_DATA);
        return;
    }
    connection->table->now_us = clock_now_us();
    connection_receive(connection, (volley_channel)bytes[0], bytes + 1, size - 1);
    if (connection->peer) websocket_mark_joined(websocket_of(connection));
}

static void release(void *owner) {
    connection_lost(owner);
    free(owner);
}

struct websocket_handlers websocket_transport(struct match_table *table) {
    return (struct websocket_handlers){table, open_connection, receive, release};
}
