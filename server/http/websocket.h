// WebSockets: the handshake, whole messages, and the limits on how many are open.
#ifndef SERVER_HTTP_WEBSOCKET_H
#define SERVER_HTTP_WEBSOCKET_H

#include "proto/wire/buffer.h"
#include "server/common/tcp.h"

enum { WEBSOCKETS_UNJOINED_MAX = 256, WEBSOCKET_JOIN_MS = 5000 };
enum websocket_close_code { WEBSOCKET_NORMAL = 1000, WEBSOCKET_UNSUPPORTED_DATA = 1003 };

struct websocket;
struct request_reader;

// No handler is called from inside a function that an owner calls.
struct websocket_handlers {
    void *context;
    void *(*open)(void *context, struct websocket *websocket); // Returns its owner, or NULL.
    void (*receive)(void *owner, const uint8_t *bytes, size_t size);
    void (*closed)(void *owner); // The last call, after which the WebSocket must not be used.
};

struct websockets {
    const struct websocket_handlers *handlers;
    struct tcp_list unjoined, joined;
    size_t max, kept_for_players; // Shares of the process's descriptors.
};

static inline size_t websockets_count(const struct websockets *all) {
    return all->unjoined.count + all->joined.count;
}

// ---- For the HTTP server ----

bool websocket_is_asked_for(const struct request_reader *reader);

// Returns what is wrong with the request for a WebSocket, or NULL.
const char *websocket_find_fault(const struct request_reader *reader);

// Takes the stream over, with the bytes that came after the request. Returns false, and leaves the
// stream as it is, if there is no room.
bool websocket_accept(struct websockets *all, struct tcp_stream *stream,
                      const struct request_reader *reader, const struct buffer *unread);

// ---- For an owner ----

// Until this is called, the WebSocket is closed after WEBSOCKET_JOIN_MS, or to make room.
void websocket_mark_joined(struct websocket *websocket);

// Whether the WebSocket can stay as a spectator's and leave enough descriptors for players.
bool websocket_may_spectate(const struct websocket *websocket);

void websocket_send(struct websocket *websocket, const uint8_t *bytes, size_t size);
size_t websocket_backlog(const struct websocket *websocket);

// Sends what is queued first. No more messages are received.
void websocket_close(struct websocket *websocket, enum websocket_close_code code);

#endif
