// The requests of one connection and their answers, one after another.
//
// Nothing is read while an answer is made or sent, and an answer is sent a piece at a time as the
// socket drains. So a connection holds a fixed amount of memory, beside its answer's body.
#include "server/http/exchange.h"

#include "server/http/request_reader.h"
#include "server/http/routes.h"
#include "server/transport/websocket.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEAD_BYTES = 512,
    PIECE_BYTES = 32 << 10,
    REQUEST_WAIT_MS = 15000, // For the whole of a request, however it trickles in.
    ANSWER_WAIT_MS = 30000,  // For a deferred answer, and for the client to take each piece.
    KEEP_ALIVE_MS = 30000,   // Longer than most clients keep a connection, so they close it first.
    NO_FILE = -1,
};

struct exchange {
    struct web_port *port;
    struct tcp_stream *stream;
    struct request_reader reader;
    struct buffer unread; // What came after the request that is being answered.
    bool is_idle;         // Between requests.

    struct response response;
    int file;
    uint64_t body_size, body_sent;
};

// ---- Answering ----

static const char *status_text(unsigned status) {
    switch (status) {
    case 200: return "OK";
    case 201: return "Created";
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 409: return "Conflict";
    case 413: return "Content Too Large";
    case 414: return "URI Too Long";
    case 431: return "Request Header Fields Too Large";
    case 500: return "Internal Server Error";
    case 503: return "Service Unavailable";
    default: return "";
    }
}

static void queue_text(struct exchange *exchange, const char *text) {
    tcp_queue(exchange->stream, text, strlen(text));
}

static void queue_header(struct exchange *exchange, const char *name, const char *value) {
    const char *const parts[] = {name, ": ", value, "\r\n"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) queue_text(exchange, parts[i]);
}

static void queue_head(struct exchange *exchange) {
    const struct response *response = &exchange->response;
    char head[HEAD_BYTES];
    snprintf(head, sizeof head, "HTTP/1.1 %u %s\r\ncontent-length: %" PRIu64 "\r\n",
             response->status, status_text(response->status), exchange->body_size);
    queue_text(exchange, head);
    queue_header(exchange, "content-type", response->type);
    queue_header(exchange, "x-content-type-options", "nosniff");
    queue_header(exchange, "cache-control", "no-cache");
    queue_header(exchange, "connection", exchange->reader.keeps_alive ? "keep-alive" : "close");
    if (response->for_any_origin) queue_header(exchange, "access-control-allow-origin", "*");
    if (response->status == 401) queue_header(exchange, "www-authenticate", "Bearer");
    if (response->allowed[0]) queue_header(exchange, "allow", response->allowed);
    queue_text(exchange, "\r\n");
}

static void queue_from_file(struct exchange *exchange, size_t size) {
    uint8_t piece[PIECE_BYTES];
    if (read(exchange->file, piece, size) == (ssize_t)size)
        tcp_queue(exchange->stream, piece, size);
    else
        tcp_close(exchange->stream);
}

static void send_piece(struct exchange *exchange) {
    const uint64_t left = exchange->body_size - exchange->body_sent;
    const size_t size = left < PIECE_BYTES ? (size_t)left : PIECE_BYTES;
    if (exchange->file != NO_FILE)
        queue_from_file(exchange, size);
    else if (size > 0)
        tcp_queue(exchange->stream, exchange->response.body + exchange->body_sent, size);
    exchange->body_sent += size;
    tcp_flush(exchange->stream);
    tcp_set_deadline(exchange->stream, ANSWER_WAIT_MS);
    tcp_await_drain(exchange->stream);
}

static void forget_answer(struct exchange *exchange) {
    response_free(&exchange->response);
    if (exchange->file != NO_FILE) close(exchange->file);
    exchange->file = NO_FILE;
}

// A replay that is still growing is sent as long as it is now.
static bool open_body(struct exchange *exchange) {
    exchange->body_size = exchange->response.size;
    if (!exchange->response.file) return exchange->response.body != NULL;
    struct stat status;
    exchange->file = open(exchange->response.file, O_RDONLY | O_CLOEXEC);
    if (exchange->file == NO_FILE || fstat(exchange->file, &status) != 0) return false;
    exchange->body_size = (uint64_t)status.st_size;
    return true;
}

static void respond(void *receiver, struct response response) {
    struct exchange *exchange = receiver;
    exchange->response = response;
    tcp_set_reading(exchange->stream, false);
    if (response.deferred) {
        response.deferred->deliver = respond;
        response.deferred->receiver = exchange;
        tcp_set_deadline(exchange->stream, ANSWER_WAIT_MS);
        return;
    }
    if (!open_body(exchange)) {
        forget_answer(exchange);
        exchange->response = response_error(500, "the answer cannot be read");
        exchange->body_size = exchange->response.size;
    }
    queue_head(exchange);
    exchange->body_sent = exchange->reader.is_head ? exchange->body_size : 0;
    send_piece(exchange);
}

static void release(void *owner) {
    struct exchange *exchange = owner;
    forget_answer(exchange);
    buffer_free(&exchange->unread);
    free(exchange);
}

// An offer of any upgrade but to a WebSocket, such as to HTTP/2, is passed over.
static void answer(struct exchange *exchange) {
    struct web_port *port = exchange->port;
    struct request *request = &exchange->reader.request;
    const bool lacks_tls = port->tls && !tcp_is_secure(exchange->stream);
    request->scopes = lacks_tls ? SCOPE_HEALTH : port->scopes;
    if (!(request->scopes & SCOPE_PLAYERS) || !websocket_is_asked_for(&exchange->reader)) {
        respond(exchange, routes_answer(port->server, request));
        return;
    }
    struct response refusal;
    if (websocket_accept(port->server, exchange->stream, &exchange->reader, &exchange->unread,
                         &refusal)) {
        release(exchange);
        return;
    }
    exchange->reader.keeps_alive = false;
    respond(exchange, refusal);
}

// ---- Reading ----

static void receive(void *owner, const uint8_t *bytes, size_t size) {
    struct exchange *exchange = owner;
    struct request_reader *reader = &exchange->reader;
    if (exchange->is_idle) tcp_set_deadline(exchange->stream, REQUEST_WAIT_MS);
    exchange->is_idle = false;

    size_t used = 0;
    switch (request_reader_feed(reader, bytes, size, &used)) {
    case REQUEST_PARTIAL:
        if (reader->awaits_continue) queue_text(exchange, "HTTP/1.1 100 Continue\r\n\r\n");
        reader->awaits_continue = false;
        tcp_flush(exchange->stream);
        return;
    case REQUEST_REFUSED:
        respond(exchange, response_error(reader->refusal_status, reader->refusal));
        return;
    case REQUEST_WHOLE:
        if (buffer_append(&exchange->unread, bytes + used, size - used))
            answer(exchange);
        else
            tcp_close(exchange->stream);
        return;
    }
}

static void await_next_request(struct exchange *exchange) {
    struct buffer unread = exchange->unread;
    exchange->unread = (struct buffer){0};
    exchange->is_idle = true;
    request_reader_reset(&exchange->reader);
    tcp_set_deadline(exchange->stream, KEEP_ALIVE_MS);
    tcp_set_reading(exchange->stream, true);
    if (unread.size > 0) receive(exchange, unread.bytes, unread.size);
    buffer_free(&unread);
}

static void on_drained(void *owner) {
    struct exchange *exchange = owner;
    if (exchange->body_sent < exchange->body_size) {
        send_piece(exchange);
        return;
    }
    forget_answer(exchange);
    if (exchange->reader.keeps_alive)
        await_next_request(exchange);
    else
        tcp_finish(exchange->stream);
}

void exchange_begin(struct web_port *port, struct tcp_stream *stream) {
    static const struct tcp_handlers HANDLERS = {receive, on_drained, release};
    struct exchange *exchange = calloc(1, sizeof *exchange);
    if (!exchange) {
        tcp_close(stream);
        return;
    }
    exchange->port = port;
    exchange->stream = stream;
    exchange->file = NO_FILE;
    request_reader_reset(&exchange->reader);
    tcp_assign(stream, &port->connections, &HANDLERS, exchange);
    tcp_set_deadline(stream, REQUEST_WAIT_MS);
}
