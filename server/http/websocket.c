// WebSockets: the handshake, whole messages, and the limits on how many are open. wslay does the
// framing.
#include "server/http/websocket.h"

#include "server/http/request_reader.h"
#include "volley/session.h"

#include <openssl/sha.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wslay/wslay.h>

#define SUBPROTOCOL "volley"
#define ACCEPT_GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11" // RFC 6455, section 1.3.

enum { QUEUE_BYTES_MAX = 256 << 10, MESSAGE_BYTES_MAX = 1 + VOLLEY_MESSAGE_MAX, KEY_LENGTH = 24 };

struct websocket {
    struct websockets *all;
    void *owner; // NULL once it has been told that the WebSocket is closed.
    struct tcp_stream *stream;
    wslay_event_context_ptr framing;
    bool has_joined;
    const uint8_t *input; // What wslay has yet to take of the bytes that have just come.
    size_t input_size;
};

// ---- Sending ----

size_t websocket_backlog(const struct websocket *websocket) {
    return tcp_backlog(websocket->stream);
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

void websocket_send(struct websocket *websocket, const uint8_t *bytes, size_t size) {
    const struct wslay_event_msg message = {WSLAY_BINARY_FRAME, bytes, size};
    if (wslay_event_queue_msg(websocket->framing, &message) == WSLAY_ERR_NOMEM)
        tcp_close(websocket->stream);
    flush(websocket);
}

void websocket_close(struct websocket *websocket, enum websocket_close_code code) {
    wslay_event_shutdown_read(websocket->framing);
    wslay_event_queue_close(websocket->framing, code, NULL, 0);
    flush(websocket);
    tcp_finish(websocket->stream);
}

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
    (void)framing;
    const struct websocket *websocket = owner;
    if (!wslay_is_ctrl_frame(message->opcode))
        websocket->all->handlers->receive(websocket->owner, message->msg, message->msg_length);
}

static void release_owner(struct websocket *websocket) {
    if (websocket->owner) websocket->all->handlers->closed(websocket->owner);
    websocket->owner = NULL;
}

static void receive(void *owner, const uint8_t *bytes, size_t size) {
    struct websocket *websocket = owner;
    websocket->input = bytes;
    websocket->input_size = size;
    if (wslay_event_recv(websocket->framing) != 0) tcp_close(websocket->stream);
    flush(websocket);

    // A client that has said goodbye, or broken the framing, need not close its end to be gone.
    if (!wslay_event_get_read_enabled(websocket->framing)) release_owner(websocket);
}

static void release(void *owner) {
    struct websocket *websocket = owner;
    release_owner(websocket);
    wslay_event_context_free(websocket->framing);
    free(websocket);
}

static const struct tcp_handlers HANDLERS = {.receive = receive, .closed = release};

// ---- Limits ----

void websocket_mark_joined(struct websocket *websocket) {
    if (websocket->has_joined) return;
    websocket->has_joined = true;
    tcp_assign(websocket->stream, &websocket->all->joined, &HANDLERS, websocket);
    tcp_set_deadline(websocket->stream, 0);
}

bool websocket_may_spectate(const struct websocket *websocket) {
    const struct websockets *all = websocket->all;
    return websockets_count(all) + all->kept_for_players <= all->max;
}

// A newcomer is never refused for the sake of those who have not joined: it displaces the oldest
// from the address that has most. A player behind the same proxy as a flood joins before its turn.
static bool make_room(struct websockets *all) {
    if (all->unjoined.count < WEBSOCKETS_UNJOINED_MAX && websockets_count(all) < all->max)
        return true;
    return tcp_list_evict(&all->unjoined, 0);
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

const char *websocket_find_fault(const struct request_reader *reader) {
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

static struct websocket *create(struct websockets *all, struct tcp_stream *stream) {
    static const struct wslay_event_callbacks CALLBACKS = {.recv_callback = give_input,
                                                           .send_callback = take_output,
                                                           .on_msg_recv_callback = on_message};
    struct websocket *websocket = malloc(sizeof *websocket);
    if (!websocket) return NULL;
    *websocket = (struct websocket){all, .stream = stream};
    if (wslay_event_context_server_init(&websocket->framing, &CALLBACKS, websocket) != 0) {
        free(websocket);
        return NULL;
    }
    wslay_event_config_set_max_recv_msg_length(websocket->framing, MESSAGE_BYTES_MAX);
    websocket->owner = all->handlers->open(all->handlers->context, websocket);
    if (websocket->owner) return websocket;
    release(websocket);
    return NULL;
}

bool websocket_accept(struct websockets *all, struct tcp_stream *stream,
                      const struct request_reader *reader, const struct buffer *unread) {
    struct websocket *websocket = make_room(all) ? create(all, stream) : NULL;
    if (!websocket) return false;
    tcp_assign(stream, &all->unjoined, &HANDLERS, websocket);
    tcp_set_deadline(stream, WEBSOCKET_JOIN_MS);
    send_acceptance(stream, reader->headers[HEADER_WEBSOCKET_KEY]);
    receive(websocket, unread->bytes, unread->size);
    return true;
}
