// One TCP connection on the loop, with or without TLS.
#include "server/common/tcp.h"

#include "proto/wire/buffer.h"

#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    // A whole TLS record, so OpenSSL holds nothing back that the socket would not tell of.
    READ_BYTES = SSL3_RT_MAX_PLAIN_LENGTH,
    FINISH_MS = 3000,
    ADDRESS_GROUPS = 1021, // Addresses are counted by their remainders, so this is a prime.
};

// What a read or a write gives in place of a count of bytes.
enum { WOULD_BLOCK = 0, ENDED = -1 };

enum tcp_state {
    STREAM_OPEN,
    STREAM_FINISHING, // The rest of the queue is on its way.
    STREAM_LINGERING, // Input is thrown away: a close with any unread would reset the connection.
    STREAM_CLOSED,
};

struct tcp_stream {
    uv_poll_t poll;
    uv_timer_t deadline;
    uint64_t deadline_set_ms;
    int socket, polled_events;
    uint32_t address_group;
    enum tcp_state state;
    bool reading, awaits_drain;
    const char *failure;

    SSL *tls; // NULL for plain text.
    bool has_spoken, handshake_must_write;
    bool write_must_read; // A handshake that was dialled waits for the other side.

    struct buffer queue;
    size_t sent;

    struct tcp_list *list;
    TAILQ_ENTRY(tcp_stream) link;
    const struct tcp_handlers *handlers;
    void *owner;
};

// ---- Lists ----

static void leave_list(struct tcp_stream *stream) {
    if (!stream->list) return;
    TAILQ_REMOVE(&stream->list->streams, stream, link);
    stream->list->count--;
    stream->list = NULL;
}

static void move_to_end(struct tcp_stream *stream, struct tcp_list *list) {
    leave_list(stream);
    TAILQ_INSERT_TAIL(&list->streams, stream, link);
    list->count++;
    stream->list = list;
}

void tcp_list_init(struct tcp_list *list) {
    TAILQ_INIT(&list->streams);
    list->count = 0;
}

void tcp_list_close(struct tcp_list *list) {
    while (list->count > 0) tcp_close(TAILQ_FIRST(&list->streams));
}

bool tcp_list_evict(struct tcp_list *list, uint64_t idle_ms) {
    uint16_t counts[ADDRESS_GROUPS] = {0};
    struct tcp_stream *stream, *chosen = NULL;
    TAILQ_FOREACH(stream, &list->streams, link) counts[stream->address_group]++;
    TAILQ_FOREACH(stream, &list->streams, link) {
        if (uv_now(stream->poll.loop) - stream->deadline_set_ms < idle_ms) break;
        if (!chosen || counts[stream->address_group] > counts[chosen->address_group])
            chosen = stream;
    }
    if (chosen) tcp_close(chosen);
    return chosen != NULL;
}

// ---- Closing ----

static void release(uv_handle_t *deadline) {
    struct tcp_stream *stream = deadline->data;
    if (stream->handlers) stream->handlers->closed(stream->owner);
    buffer_free(&stream->queue);
    free(stream);
}

static void close_deadline(uv_handle_t *poll) {
    struct tcp_stream *stream = poll->data;
    uv_close((uv_handle_t *)&stream->deadline, release);
}

void tcp_close(struct tcp_stream *stream) {
    if (stream->state == STREAM_CLOSED) return;
    stream->state = STREAM_CLOSED;
    leave_list(stream);
    uv_timer_stop(&stream->deadline);
    uv_close((uv_handle_t *)&stream->poll, close_deadline);
    SSL_free(stream->tls);
    stream->tls = NULL;
    close(stream->socket);
}

void tcp_abandon(struct tcp_stream *stream) {
    stream->handlers = NULL;
    tcp_close(stream);
}

const char *tcp_failure(const struct tcp_stream *stream) {
    return stream->failure ? stream->failure : "it has closed the connection";
}

static void on_deadline(uv_timer_t *deadline) {
    tcp_close(deadline->data);
}

void tcp_set_deadline(struct tcp_stream *stream, uint64_t wait_ms) {
    if (stream->state != STREAM_OPEN) return;
    stream->deadline_set_ms = uv_now(stream->poll.loop);
    move_to_end(stream, stream->list);
    if (wait_ms > 0)
        uv_timer_start(&stream->deadline, on_deadline, wait_ms, 0);
    else
        uv_timer_stop(&stream->deadline);
}

// ---- Bytes ----

static void note_system_error(struct tcp_stream *stream, int code) {
    if (code != 0 && !stream->failure) stream->failure = uv_strerror(uv_translate_sys_error(code));
}

static ssize_t plain_result(struct tcp_stream *stream, ssize_t count) {
    if (count > 0) return count;
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return WOULD_BLOCK;
    if (count < 0) note_system_error(stream, errno);
    return ENDED;
}

static ssize_t tls_result(struct tcp_stream *stream, int count) {
    if (count > 0) return count;
    const int system_error = errno, reason = SSL_get_error(stream->tls, count);
    const long verdict = SSL_get_verify_result(stream->tls);
    if (reason == SSL_ERROR_SYSCALL) note_system_error(stream, system_error);
    if (reason == SSL_ERROR_SSL)
        stream->failure = verdict == X509_V_OK ? ERR_reason_error_string(ERR_peek_error())
                                               : X509_verify_cert_error_string(verdict);
    ERR_clear_error();
    return reason == SSL_ERROR_WANT_READ || reason == SSL_ERROR_WANT_WRITE ? WOULD_BLOCK : ENDED;
}

// No HTTP request begins with the byte that a handshake does.
static ssize_t choose_protocol(struct tcp_stream *stream) {
    uint8_t first = 0;
    ssize_t count = plain_result(stream, recv(stream->socket, &first, 1, MSG_PEEK));
    stream->has_spoken = count > 0;
    if (!stream->has_spoken || first == SSL3_RT_HANDSHAKE) return count;
    SSL_free(stream->tls);
    stream->tls = NULL;
    return count;
}

static ssize_t read_some(struct tcp_stream *stream, uint8_t bytes[READ_BYTES]) {
    if (stream->tls && !stream->has_spoken) {
        ssize_t count = choose_protocol(stream);
        if (count <= 0) return count;
    }
    if (!stream->tls || stream->state == STREAM_LINGERING)
        return plain_result(stream, recv(stream->socket, bytes, READ_BYTES, 0));
    int count = SSL_read(stream->tls, bytes, READ_BYTES);
    stream->handshake_must_write = count <= 0 && SSL_want_write(stream->tls);
    return tls_result(stream, count);
}

static ssize_t write_some(struct tcp_stream *stream) {
    const uint8_t *bytes = stream->queue.bytes + stream->sent;
    size_t size = tcp_backlog(stream);
    if (!stream->tls) return plain_result(stream, send(stream->socket, bytes, size, MSG_NOSIGNAL));
    int count = SSL_write(stream->tls, bytes, (int)size);
    stream->write_must_read = count <= 0 && SSL_want_read(stream->tls) && stream->reading;
    return tls_result(stream, count);
}

// ---- Events ----

static void on_ready(uv_poll_t *poll, int status, int events);

static void update_poll(struct tcp_stream *stream) {
    if (stream->state == STREAM_CLOSED) return;
    int events = stream->reading ? UV_READABLE : 0;
    if ((tcp_backlog(stream) > 0 && !stream->write_must_read) || stream->awaits_drain ||
        stream->handshake_must_write)
        events |= UV_WRITABLE;
    if (events == stream->polled_events) return;
    stream->polled_events = events;
    uv_poll_start(&stream->poll, events, on_ready);
}

static void linger(struct tcp_stream *stream) {
    if (stream->tls) tls_result(stream, SSL_shutdown(stream->tls));
    shutdown(stream->socket, SHUT_WR);
    stream->state = STREAM_LINGERING;
    stream->reading = true;
}

void tcp_flush(struct tcp_stream *stream) {
    while (stream->state != STREAM_CLOSED && tcp_backlog(stream) > 0) {
        ssize_t count = write_some(stream);
        if (count == ENDED) tcp_close(stream);
        if (count <= 0) break;
        stream->sent += (size_t)count;
    }
    if (stream->state == STREAM_FINISHING && tcp_backlog(stream) == 0) linger(stream);
    update_poll(stream);
}

// One read a turn, so that no client keeps the loop from the matches.
static void receive(struct tcp_stream *stream) {
    uint8_t bytes[READ_BYTES];
    ssize_t count = read_some(stream, bytes);
    if (count == ENDED) tcp_close(stream);
    if (count > 0 && stream->state == STREAM_OPEN)
        stream->handlers->receive(stream->owner, bytes, (size_t)count);
}

// The other side may have said why, just before it reset the connection.
static void close_after_error(struct tcp_stream *stream) {
    if (stream->reading) receive(stream);
    tcp_close(stream);
}

static void on_ready(uv_poll_t *poll, int status, int events) {
    struct tcp_stream *stream = poll->data;
    if (status < 0) close_after_error(stream);
    if (events & UV_WRITABLE) tcp_flush(stream);
    if (stream->state == STREAM_CLOSED) return;
    if (stream->awaits_drain && tcp_backlog(stream) == 0) {
        stream->awaits_drain = false;
        stream->handlers->drained(stream->owner);
    } else if (stream->reading && (events & UV_READABLE || stream->handshake_must_write)) {
        receive(stream);
    }
    if (stream->write_must_read) tcp_flush(stream);
    update_poll(stream);
}

// ---- For the owner ----

// Takes the socket and `tls`, also if it fails.
static struct tcp_stream *create_stream(uv_loop_t *loop, int socket, SSL *tls) {
    struct tcp_stream *stream = calloc(1, sizeof *stream);
    if (!stream || (tls && !SSL_set_fd(tls, socket)) ||
        uv_poll_init_socket(loop, &stream->poll, socket) != 0) {
        free(stream);
        SSL_free(tls);
        close(socket);
        return NULL;
    }
    uv_timer_init(loop, &stream->deadline);
    stream->poll.data = stream->deadline.data = stream;
    stream->socket = socket;
    stream->tls = tls;
    if (!tls) return stream;
    SSL_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_clear_mode(tls, SSL_MODE_AUTO_RETRY); // So that one read takes one record.
    return stream;
}

struct tcp_stream *tcp_open(uv_loop_t *loop, int socket, uint32_t address, SSL_CTX *context) {
    SSL *tls = context ? SSL_new(context) : NULL;
    if (context && !tls) {
        close(socket);
        return NULL;
    }
    if (tls) SSL_set_accept_state(tls);
    struct tcp_stream *stream = create_stream(loop, socket, tls);
    if (stream) stream->address_group = address % ADDRESS_GROUPS;
    return stream;
}

struct tcp_stream *tcp_dial(uv_loop_t *loop, const struct sockaddr_in *address, SSL *tls) {
    const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0) {
        SSL_free(tls);
        return NULL;
    }
    if (tls) SSL_set_connect_state(tls);
    struct tcp_stream *stream = create_stream(loop, descriptor, tls);
    if (!stream) return NULL;
    stream->has_spoken = true;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(descriptor, (const struct sockaddr *)address, sizeof *address) != 0 &&
        errno != EINPROGRESS) {
        note_system_error(stream, errno);
        tcp_close(stream);
    }
    return stream;
}

void tcp_assign(struct tcp_stream *stream, struct tcp_list *list,
                const struct tcp_handlers *handlers, void *owner) {
    stream->handlers = handlers;
    stream->owner = owner;
    if (list && stream->state != STREAM_CLOSED) move_to_end(stream, list);
    tcp_set_reading(stream, true);
}

bool tcp_is_secure(const struct tcp_stream *stream) {
    return stream->tls != NULL;
}

size_t tcp_backlog(const struct tcp_stream *stream) {
    return stream->queue.size - stream->sent;
}

void tcp_queue(struct tcp_stream *stream, const void *bytes, size_t size) {
    struct buffer *queue = &stream->queue;
    if (stream->state != STREAM_OPEN) return;
    queue->size -= stream->sent;
    if (stream->sent > 0) memmove(queue->bytes, queue->bytes + stream->sent, queue->size);
    stream->sent = 0;
    if (!buffer_append(queue, bytes, size)) tcp_close(stream);
}

void tcp_await_drain(struct tcp_stream *stream) {
    stream->awaits_drain = stream->state == STREAM_OPEN;
    update_poll(stream);
}

void tcp_set_reading(struct tcp_stream *stream, bool reading) {
    if (stream->state == STREAM_OPEN) stream->reading = reading;
    update_poll(stream);
}

void tcp_finish(struct tcp_stream *stream) {
    if (stream->state != STREAM_OPEN) return;
    tcp_set_deadline(stream, FINISH_MS);
    stream->state = STREAM_FINISHING;
    stream->reading = stream->awaits_drain = stream->handshake_must_write = false;
    tcp_flush(stream);
}
