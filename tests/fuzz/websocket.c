// A whole connection to a port, over a pair of sockets: its requests, an upgrade, and its frames.
#include "server/http/exchange.h"
#include "volley/session.h"

#include <stdlib.h>
#include <unistd.h>

enum { PIECE_BYTES = 100 };

static struct response answer(void *context, const struct request *request) {
    (void)context;
    return response_error(404, request->path);
}

// Each WebSocket has an owner on the heap, so the sanitizers check that it is released just once.
static void *open_websocket(void *context, struct websocket *websocket) {
    (void)context;
    struct websocket **owner = (struct websocket **)malloc(sizeof *owner);
    if (owner) *owner = websocket;
    return (void *)owner;
}

static void receive(void *owner, const uint8_t *bytes, size_t size) {
    struct websocket *websocket = *(struct websocket **)owner;
    if (size > 1 + VOLLEY_MESSAGE_MAX) abort();
    if (size == 0) {
        websocket_close(websocket, WEBSOCKET_UNSUPPORTED_DATA);
        return;
    }
    if (bytes[0] == 1) websocket_mark_joined(websocket);
    websocket_send(websocket, bytes, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct web web;
    web = (struct web){
        .handlers = {.answer = answer, .websockets = {NULL, open_websocket, receive, free}},
        .public_port = {&web, SCOPE_PLAYERS},
        .websockets = {&web.handlers.websockets, .max = 1},
    };
    tcp_list_init(&web.public_port.connections);
    tcp_list_init(&web.websockets.unjoined);
    tcp_list_init(&web.websockets.joined);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0) abort();
    uv_loop_t *loop = uv_default_loop();
    exchange_begin(&web.public_port, tcp_open(loop, ends[0], 0, NULL));

    // The connection must end by itself once the client has closed its half.
    size_t sent = 0;
    do {
        uint8_t ignored[4096];
        const size_t left = size - sent;
        const ssize_t count =
            send(ends[1], bytes + sent, left < PIECE_BYTES ? left : PIECE_BYTES, MSG_NOSIGNAL);
        if (count > 0) sent += (size_t)count;
        if (sent == size) shutdown(ends[1], SHUT_WR);
        while (read(ends[1], ignored, sizeof ignored) > 0) continue;
    } while (uv_run(loop, UV_RUN_NOWAIT));
    close(ends[1]);
    if (web.public_port.connections.count + websockets_count(&web.websockets) > 0) abort();
    return 0;
}
