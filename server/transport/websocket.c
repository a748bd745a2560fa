// The WebSocket transport. Each binary message is a byte for the channel, then one of ours.
#include "server/transport/websocket.h"

#include "host/system/clock.h"
#include "server/server.h"
#include "server/transport/join.h"

#include <string.h>

enum {
    // Behind this much, a datagram would be stale before it left, so it is dropped as UDP would.
    FRESH_QUEUE_BYTES = 16 << 10,
    QUEUE_BYTES_MAX = 256 << 10,
    SIZE_BYTES = sizeof(uint16_t),
    CLOSING_S = 3
};

struct socket {
    struct connection connection; // First, so that a connection is its socket.
    struct lws *wsi;
    bool joined;
    struct buffer queue; // Each message after its size.
    size_t sent;
    uint8_t incoming[1 + VOLLEY_MESSAGE_MAX];
    size_t incoming_size;
};

static size_t backlog(const struct connection *connection) {
    const struct socket *socket = (const struct socket *)connection;
    return socket->queue.size - socket->sent;
}

static void send_message(struct connection *connection, volley_channel channel,
                         const uint8_t *bytes, size_t size) {
    struct socket *socket = (struct socket *)connection;
    struct buffer *queue = &socket->queue;
    if (channel == VOLLEY_UNRELIABLE && backlog(connection) > FRESH_QUEUE_BYTES) return;
    queue->size -= socket->sent;
    if (socket->sent > 0) memmove(queue->bytes, queue->bytes + socket->sent, queue->size);
    socket->sent = 0;
    if (queue->size > QUEUE_BYTES_MAX ||
        !buffer_reserve(queue, queue->size + SIZE_BYTES + 1 + size)) {
        lws_set_timeout(socket->wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
        return;
    }
    buffer_append(queue, &(uint16_t){(uint16_t)(1 + size)}, SIZE_BYTES);
    buffer_append(queue, &(uint8_t){channel}, 1);
    buffer_append(queue, bytes, size);
    lws_callback_on_writable(socket->wsi);
}

static void hang_up(struct connection *connection) {
    struct lws *wsi = ((struct socket *)connection)->wsi;
    lws_set_timeout(wsi, PENDING_TIMEOUT_USER_OK, CLOSING_S);
    lws_callback_on_writable(wsi);
}

static const struct connection_methods METHODS = {send_message, backlog, hang_up,
                                                  .dials_urls = true};

static int write_next(struct socket *socket) {
    if (backlog(&socket->connection) == 0) {
        if (!socket->connection.closed) return 0;
        lws_close_reason(socket->wsi, LWS_CLOSE_STATUS_NORMAL, NULL, 0);
        return -1;
    }
    uint8_t message[LWS_PRE + 1 + VOLLEY_MESSAGE_MAX];
    uint16_t size;
    memcpy(&size, socket->queue.bytes + socket->sent, SIZE_BYTES);
    memcpy(message + LWS_PRE, socket->queue.bytes + socket->sent + SIZE_BYTES, size);
    socket->sent += SIZE_BYTES + size;
    if (backlog(&socket->connection) > 0 || socket->connection.closed)
        lws_callback_on_writable(socket->wsi);
    return lws_write(socket->wsi, message + LWS_PRE, size, LWS_WRITE_BINARY) < 0 ? -1 : 0;
}

static int receive(struct socket *socket, const void *bytes, size_t size) {
    if (size > sizeof socket->incoming - socket->incoming_size) return -1;
    if (size > 0) memcpy(socket->incoming + socket->incoming_size, bytes, size);
    socket->incoming_size += size;
    if (!lws_is_final_fragment(socket->wsi) || lws_remaining_packet_payload(socket->wsi) > 0)
        return 0;

    size = socket->incoming_size;
    socket->incoming_size = 0;
    if (size == 0 || socket->incoming[0] > VOLLEY_RELIABLE) return -1;
    socket->connection.server->now_us = clock_now_us();
    connection_receive(&socket->connection, (volley_channel)socket->incoming[0],
                       socket->incoming + 1, size - 1);
    if (socket->joined || !socket->connection.peer) return 0;
    socket->joined = true;
    socket->connection.server->web.unjoined_websockets--;
    lws_set_timeout(socket->wsi, NO_PENDING_TIMEOUT, 0);
    return 0;
}

static int serve(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                 size_t size) {
    struct socket *socket = user;
    struct server *server = lws_context_user(lws_get_context(wsi));
    switch (reason) {
    case LWS_CALLBACK_FILTER_PROTOCOL_CONNECTION:
        return server->web.unjoined_websockets < UNJOINED_MAX ? 0 : -1;
    case LWS_CALLBACK_ESTABLISHED:
        *socket = (struct socket){{server, &METHODS}, wsi};
        server->web.unjoined_websockets++;
        lws_set_timeout(wsi, PENDING_TIMEOUT_USER_OK, JOIN_DEADLINE_US / 1000000);
        return 0;
    case LWS_CALLBACK_RECEIVE: return receive(socket, in, size);
    case LWS_CALLBACK_SERVER_WRITEABLE: return write_next(socket);
    case LWS_CALLBACK_CLOSED:
        if (!socket || !socket->wsi) return 0;
        server->web.unjoined_websockets -= !socket->joined;
        connection_lost(&socket->connection);
        buffer_free(&socket->queue);
        return 0;
    default: return 0;
    }
}

const struct lws_protocols WEBSOCKET_PROTOCOL = {"volley", serve, sizeof(struct socket),
                                                 2 * VOLLEY_MESSAGE_MAX};
