// The WebSocket transport. Each binary message is a byte for the channel, then one of ours.
// wslay does the framing.
#include "server/transport/websocket.h"

#include "host/system/clock.h"
#include "server/server.h"
#include "server/transport/join.h"

#include <assert.h>
#include <openssl/sha.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wslay/wslay.h>

#define SUBPROTOCOL "volley"
#define ACCEPT_GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11" // RFC 6455, section 1.3.

enum {
    // Behind this much, a datagram would be stale before it left, so it is dropped as UDP would.
    FRESH_QUEUE_BYTES = 16 << 10,
    QUEUE_BYTES_MAX = 256 << 10,
    MESSAGE_BYTES_MAX = 1 + VOLLEY_MESSAGE_MAX,
    KEY_LENGTH = 24,
};

struct websocket {
    struct connection connection; // First, so that a connection is its WebSocket.
    struct tcp_stream *stream;
    wslay_event_context_ptr framing;
    bool joined;
    const uint8_t *input; // What wslay has yet to take of the bytes that have just come.
    size_t input_size;
};

// ---- Sending ----

static size_t backlog(const struct connection *connection) {
    return tcp_backlog(((const struct websocket *)connection)->stream);
}

static ssize_t take_output(wslay_event_context_ptr framing, const uint8_t *bytes, size_t size,
                           int flags, void *owner) {
    (void)framing, (void)flags;
    tcp_queue(((struct websocket *)owner)->stream, bytes, size);
    return (ssize_t)size;
}

// wslay has frames of its own to send too, in answer to a ping, a close or a fault.
static void flush(struct websocket *websocket) {
    if (wslay_event_send(websocket->framing) != 0) tcp_close(websocket->stream);
    tcp_flush(websocket->stream);
    if (tcp_backlog(websocket->stream) > QUEUE_BYTES_MAX) tcp_close(websocket->stream);
    if (wslay_event_get_close_sent(websocket->framing)) tcp_finish(websocket->stream);
}

static void send_message(struct connection *connection, volley_channel channel,
                         const uint8_t *bytes, size_t size) {
    assert(size <= VOLLEY_MESSAGE_MAX);
    struct websocket *websocket = (struct websocket *)connection;
    if (channel == VOLLEY_UNRELIABLE && backlog(connection) > FRESH_QUEUE_BYTES) return;
    uint8_t payload[MESSAGE_BYTES_MAX];
    payload[0] = (uint8_t)channel;
    memcpy(payload + 1, bytes, size);
    const struct wslay_event_msg message = {WSLAY_BINARY_FRAME, payload, 1 + size};
    if (wslay_event_queue_msg(websocket->framing, &message) == WSLAY_ERR_NOMEM)
        tcp_close(websocket->stream);
    flush(websocket);
}

static void close_with(struct websocket *websocket, enum wslay_status_code code) {
    wslay_event_queue_close(websocket->framing, code, NULL, 0);
    flush(websocket);
    tcp_finish(websocket->stream);
}

static void hang_up(struct connection *connection) {
    close_with((struct websocket *)connection, WSLAY_CODE_NORMAL_CLOSURE);
}

static bool takes_spectator(const struct connection *connection) {
    return web_takes_spectator(&connection->server->web);
}

static const struct connection_methods METHODS = {
    send_message, backlog, hang_up, .dials_urls = true, .takes_spectator = takes_spectator};

// ---- Receiving ----

static ssize_t give_input(wslay_event_context_ptr framing, uint8_t *bytes, size_t capacity,
                          int flags, void *owner) {
    (void)flags;
    struct websocket *websocket = owner;
    const size_t size = capacity < websocket->input_size ? capacity : websocket->input_size;
    if (size == 0) {
        wslay_event_set_error(framing, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(bytes, websocket->input, size);
    websocket->input += size;
    websocket->input_size -= size;
    return (ssize_t)size;
}

static void on_message(wslay_event_context_ptr framing,
                       const struct wslay_event_on_msg_recv_arg *message, void *owner) {
    struct websocket *websocket = owner;
    struct connection *connection = &websocket->connection;
    if (wslay_is_ctrl_frame(message->opcode)) return;
    if (message->msg_length == 0 || message->msg[0] > VOLLEY_RELIABLE) {
        wslay_event_shutdown_read(framing);
        close_with(websocket, WSLAY_CODE_UNSUPPORTED_DATA);
        return;
    }
    connection_receive(connection, (volley_channel)message->msg[0], message->msg + 1,
                       message->msg_length - 1);
    if (websocket->joined || !connection->peer) return;
    websocket->joined = true;
    connection->server->web.unjoined_websockets--;
    tcp_set_deadline(websocket->stream, 0);
}

static void receive(void *owner, const uint8_t *bytes, size_t size) {
    struct websocket *websocket = owner;
    websocket->connection.server->now_us = clock_now_us();
    websocket->input = bytes;
    websocket->input_size = size;
    if (wslay_event_recv(websocket->framing) != 0) tcp_close(websocket->stream);
    flush(websocket);

    // A client that has said goodbye, or broken the framing, need not close its end to be gone.
    if (!wslay_event_get_read_enabled(websocket->framing)) connection_lost(&websocket->connection);
}

static void release(void *owner) {
    struct websocket *websocket = owner;
    if (!websocket->joined) websocket->connection.server->web.unjoined_websockets--;
    connection_lost(&websocket->connection);
    wslay_event_context_free(websocket->framing);
    free(websocket);
}

// ---- The handshake ----

bool websocket_is_asked_for(const struct request_reader *reader) {
    return reader->is_upgrade && strcasecmp(reader->headers[HEADER_UPGRADE], "websocket") == 0;
}

static bool offers_subprotocol(const char *list) {
    while (*list) {
        const size_t length = strcspn(list, ", \t");
        if (length == strlen(SUBPROTOCOL) && strncmp(list, SUBPROTOCOL, length) == 0) return true;
        list += length + strspn(list + length, ", \t");
    }
    return false;
}

// What is wrong with the request, or NULL.
static const char *find_fault(const struct request_reader *reader) {
    if (reader->is_head || strcmp(reader->request.method, "GET") != 0)
        return "a WebSocket begins with GET";
    if (strcmp(reader->headers[HEADER_WEBSOCKET_VERSION], "13") != 0)
        return "the WebSocket's version must be 13";
    if (strlen(reader->headers[HEADER_WEBSOCKET_KEY]) != KEY_LENGTH)
        return "the WebSocket's key must be 16 bytes in base64";
    if (!offers_subprotocol(reader->headers[HEADER_WEBSOCKET_PROTOCOL]))
        return "the WebSocket must offer the subprotocol \"" SUBPROTOCOL "\"";
    return NULL;
}

static void send_acceptance(struct tcp_stream *stream, const char *key) {
    char salted[KEY_LENGTH + sizeof ACCEPT_GUID], proof[2 * SHA_DIGEST_LENGTH], head[256];
    uint8_t digest[SHA_DIGEST_LENGTH];
    snprintf(salted, sizeof salted, "%.*s" ACCEPT_GUID, KEY_LENGTH, key);
    SHA1((const uint8_t *)salted, strlen(salted), digest);
    sodium_bin2base64(proof, sizeof proof, digest, sizeof digest, sodium_base64_VARIANT_ORIGINAL);
    snprintf(head, sizeof head,
             "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
             "Sec-WebSocket-Accept: %s\r\nSec-WebSocket-Protocol: " SUBPROTOCOL "\r\n\r\n",
             proof);
    tcp_queue(stream, head, strlen(head));
}

static struct websocket *create(struct server *server, struct tcp_stream *stream) {
    static const struct wslay_event_callbacks CALLBACKS = {.recv_callback = give_input,
                                                           .send_callback = take_output,
                                                           .on_msg_recv_callback = on_message};
    struct websocket *websocket = malloc(sizeof *websocket);
    if (!websocket) return NULL;
    *websocket = (struct websocket){{server, &METHODS}, stream};
    if (wslay_event_context_server_init(&websocket->framing, &CALLBACKS, websocket) != 0) {
        free(websocket);
        return NULL;
    }
    wslay_event_config_set_max_recv_msg_length(websocket->framing, MESSAGE_BYTES_MAX);
    return websocket;
}

bool websocket_accept(struct server *server, struct tcp_stream *stream,
                      const struct request_reader *reader, const struct buffer *unread,
                      struct response *refusal) {
    static const struct tcp_handlers HANDLERS = {.receive = receive, .closed = release};
    struct web *web = &server->web;
    const char *fault = find_fault(reader);
    if (fault) {
        *refusal = response_error(400, fault);
        return false;
    }
    const bool has_room =
        web->unjoined_websockets < UNJOINED_MAX && web->websockets.count < web->websockets_max;
    struct websocket *websocket = has_room ? create(server, stream) : NULL;
    if (!websocket) {
        *refusal = response_error(503, "the server has no room for another WebSocket");
        return false;
    }
    web->unjoined_websockets++;
    tcp_assign(stream, &web->websockets, &HANDLERS, websocket);
    tcp_set_deadline(stream, JOIN_DEADLINE_US / 1000);
    send_acceptance(stream, reader->headers[HEADER_WEBSOCKET_KEY]);
    receive(websocket, unread->bytes, unread->size);
    return true;
}
