// The requests of one connection and their answers, one after another.
//
// Nothing is read while an answer is made or sent, and an answer is sent a piece at a time as the
// socket drains. So a connection holds a fixed amount of memory, beside the two bodies.
#include "server/http/exchange.h"

#include "server/http/file_body.h"
#include "server/http/request_reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

enum {
    LINE_BYTES = 128,
    REQUEST_WAIT_MS = 15000, // For the whole of a request, however it trickles in.
    ANSWER_WAIT_MS = 30000,  // For a deferred answer, and for the client to take each piece.

    // A load balancer answers 502 if we close a connection just as it sends a request. They keep
    // theirs for up to 600 s, so they close first.
    KEEP_ALIVE_S = 620,
};

struct exchange {
    struct web_port *port;
    struct tcp_stream *stream;
    struct request_reader reader;
    struct buffer unread; // What came after the request that is being answered.
    bool is_idle;         // Between requests.

    struct response response;
    struct file_body *file; // NULL unless the body is a file.
    uint64_t body_size, body_sent;
};

// ---- Answering ----

static const char *status_text(unsigned status) {
    switch (status) {
    case 200: return "OK";
    case 201: return "Created";
    case 302: return "Found";
    case 304: return "Not Modified";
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

__attribute__((format(printf, 2, 3))) static void queue_line(struct exchange *exchange,
                                                             const char *format, ...) {
    char line[LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    tcp_queue(exchange->stream, line, strlen(line));
    tcp_queue(exchange->stream, "\r\n", 2);
}

// `strftime` would write the names in the language of the program's locale.
static void queue_date(struct exchange *exchange) {
    static const char *const DAYS[] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
    static const char *const MONTHS[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                         "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    struct tm now;
    gmtime_r(&(time_t){time(NULL)}, &now);
    queue_line(exchange, "date: %s, %02d %s %d %02d:%02d:%02d GMT", DAYS[now.tm_wday], now.tm_mday,
               MONTHS[now.tm_mon], 1900 + now.tm_year, now.tm_hour, now.tm_min, now.tm_sec);
}

static void queue_head(struct exchange *exchange) {
    const struct response *response = &exchange->response;
    const bool keeps_alive = exchange->reader.keeps_alive;
    queue_line(exchange, "HTTP/1.1 %u %s", response->status, status_text(response->status));
    queue_date(exchange);
    if (response->status != 304) {
        queue_line(exchange, "content-length: %" PRIu64, exchange->body_size);
        queue_line(exchange, "content-type: %s", response->type);
    }
    queue_line(exchange, "x-content-type-options: nosniff");
    queue_line(exchange, "cache-control: no-cache");
    queue_line(exchange, "connection: %s", keeps_alive ? "keep-alive" : "close");
    if (keeps_alive) queue_line(exchange, "keep-alive: timeout=%d", KEEP_ALIVE_S);
    if (exchange->file) queue_line(exchange, "etag: %s", exchange->file->etag);
    if (response->for_any_origin) queue_line(exchange, "access-control-allow-origin: *");
    if (response->status == 401) queue_line(exchange, "www-authenticate: Bearer");
    if (response->location) queue_line(exchange, "location: %s", response->location);
    if (response->allowed[0]) queue_line(exchange, "allow: %s", response->allowed);
    tcp_queue(exchange->stream, "\r\n", 2);
}

static void send_piece(struct exchange *exchange, const void *piece, size_t size) {
    if (size > 0) tcp_queue(exchange->stream, piece, size);
    exchange->body_sent += size;
    tcp_flush(exchange->stream);
    tcp_set_deadline(exchange->stream, ANSWER_WAIT_MS);
    tcp_await_drain(exchange->stream);
}

static void send_from_memory(struct exchange *exchange) {
    send_piece(exchange, exchange->response.body + exchange->body_sent,
               MIN(exchange->body_size - exchange->body_sent, BODY_PIECE_BYTES));
}

static void forget_file(struct exchange *exchange) {
    file_body_close(exchange->file);
    exchange->file = NULL;
}

static void forget_answer(struct exchange *exchange) {
    response_free(&exchange->response);
    forget_file(exchange);
}

static void start_answer(struct exchange *exchange) {
    if (!exchange->file && !exchange->response.body) {
        forget_answer(exchange);
        exchange->response = response_error(500, "the answer cannot be read");
    }
    exchange->body_size = exchange->file ? exchange->file->size : exchange->response.size;
    queue_head(exchange);
    const bool has_body = !exchange->reader.is_head && exchange->response.status != 304;
    exchange->body_sent = has_body ? 0 : exchange->body_size;
    if (exchange->file)
        send_piece(exchange, NULL, 0);
    else
        send_from_memory(exchange);
}

static void on_file_opened(struct exchange *exchange) {
    const struct file_body *file = exchange->file;
    const char *cached = exchange->reader.headers[HEADER_IF_NONE_MATCH];
    if (file->status == FILE_BODY_UNREADABLE) response_free(&exchange->response);
    if (file->status == FILE_BODY_GOOD) {
        const bool is_cached = strstr(cached, file->etag) || strcmp(cached, "*") == 0;
        exchange->response.status = is_cached ? 304 : 200;
        exchange->response.type = file->type;
    } else {
        forget_file(exchange);
    }
    start_answer(exchange);
}

static void on_file_ready(void *owner) {
    struct exchange *exchange = owner;
    const struct file_body *file = exchange->file;
    if (file->piece_size == 0)
        on_file_opened(exchange);
    else if (file->status == FILE_BODY_GOOD)
        send_piece(exchange, file->piece, file->piece_size);
    else
        tcp_close(exchange->stream);
}

static void respond(void *receiver, struct response response) {
    struct exchange *exchange = receiver;
    exchange->response = response;
    tcp_set_reading(exchange->stream, false);
    tcp_set_deadline(exchange->stream, ANSWER_WAIT_MS);
    if (response.deferred) {
        response.deferred->deliver = respond;
        response.deferred->receiver = exchange;
    } else if (response.file) {
        exchange->file = file_body_open(exchange->port, &response, on_file_ready, exchange);
        if (!exchange->file) tcp_close(exchange->stream);
    } else {
        start_answer(exchange);
    }
}

static void release(void *owner) {
    struct exchange *exchange = owner;
    forget_answer(exchange);
    buffer_free(&exchange->unread);
    request_reader_free(&exchange->reader);
    free(exchange);
}

// An offer of any upgrade but to a WebSocket, such as to HTTP/2, is passed over.
static void answer(struct exchange *exchange) {
    struct web_port *port = exchange->port;
    struct web *web = port->web;
    struct request *request = &exchange->reader.request;
    const bool lacks_tls = port->tls && !tcp_is_secure(exchange->stream);
    request->scopes = lacks_tls ? SCOPE_HEALTH : port->scopes;
    if (!(request->scopes & SCOPE_PLAYERS) || !websocket_is_asked_for(&exchange->reader)) {
        respond(exchange, web->handlers.answer(web->handlers.context, request));
        return;
    }
    const char *fault = websocket_find_fault(&exchange->reader);
    if (!fault && websocket_accept(&web->websockets, exchange->stream, &exchange->reader,
                                   &exchange->unread)) {
        release(exchange);
        return;
    }
    exchange->reader.keeps_alive = false;
    respond(exchange, fault ? response_error(400, fault)
                            : response_error(503, "the server has no room for another WebSocket"));
}

// ---- Reading ----

static void reset_reader(struct exchange *exchange) {
    const struct web_handlers *handlers = &exchange->port->web->handlers;
    request_reader_reset(&exchange->reader, handlers->limit_body, handlers->context);
}

static void receive(void *owner, const uint8_t *bytes, size_t size) {
    struct exchange *exchange = owner;
    struct request_reader *reader = &exchange->reader;
    if (exchange->is_idle) tcp_set_deadline(exchange->stream, REQUEST_WAIT_MS);
    exchange->is_idle = false;

    size_t used = 0;
    switch (request_reader_feed(reader, bytes, size, &used)) {
    case REQUEST_PARTIAL:
        if (reader->awaits_continue) queue_line(exchange, "HTTP/1.1 100 Continue\r\n");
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
    reset_reader(exchange);
    tcp_set_deadline(exchange->stream, KEEP_ALIVE_S * UINT64_C(1000));
    tcp_set_reading(exchange->stream, true);
    if (unread.size > 0) receive(exchange, unread.bytes, unread.size);
    buffer_free(&unread);
}

static void on_drained(void *owner) {
    struct exchange *exchange = owner;
    if (exchange->body_sent < exchange->body_size) {
        if (exchange->file)
            file_body_read(exchange->file);
        else
            send_from_memory(exchange);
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
    reset_reader(exchange);
    tcp_assign(stream, &port->connections, &HANDLERS, exchange);
    tcp_set_deadline(stream, REQUEST_WAIT_MS);
}
