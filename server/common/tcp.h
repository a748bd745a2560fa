// One TCP connection on the loop, with or without TLS.
//
// No handler is called from inside one of these functions, so an owner outlives its own calls.
#ifndef SERVER_COMMON_TCP_H
#define SERVER_COMMON_TCP_H

#include <stdbool.h>
#include <sys/queue.h>
#include <uv.h>

struct tcp_stream;
struct ssl_ctx_st;
struct ssl_st;

// Open streams, in the order in which their deadlines were last set.
struct tcp_list {
    TAILQ_HEAD(, tcp_stream) streams;
    size_t count;
};

struct tcp_handlers {
    void (*receive)(void *owner, const uint8_t *bytes, size_t size);
    void (*drained)(void *owner); // Once for each `tcp_await_drain`.
    void (*closed)(void *owner);  // The last call, whoever closed it.
};

void tcp_list_init(struct tcp_list *list);
void tcp_list_close(struct tcp_list *list);

// Closes one of the streams whose deadlines were set at least this long ago, if there is one: the
// first from the address that has the most streams in the list.
bool tcp_list_evict(struct tcp_list *list, uint64_t idle_ms);

// Takes the socket, also if it fails and returns NULL. With `context`, the stream has TLS unless
// the client begins in plain text. Call `tcp_assign` before the loop runs again.
struct tcp_stream *tcp_open(uv_loop_t *loop, int socket, uint32_t address,
                            struct ssl_ctx_st *context);

// Connects in the background, and takes `tls`, which may be NULL. What is queued meanwhile is sent
// only after a handshake that has succeeded. Call `tcp_assign` next, unless it returns NULL.
struct tcp_stream *tcp_dial(uv_loop_t *loop, const struct sockaddr_in *address, struct ssl_st *tls);

// Gives the stream to an owner. An owner that it had before hears no more of it. A stream that is
// in no list can have no deadline.
void tcp_assign(struct tcp_stream *stream, struct tcp_list *list,
                const struct tcp_handlers *handlers, void *owner);

bool tcp_is_secure(const struct tcp_stream *stream);

// The stream is closed after this long, unless it is called again. 0 is never.
void tcp_set_deadline(struct tcp_stream *stream, uint64_t wait_ms);

// The queue has no bound but its owner's. `tcp_flush` sends what the socket takes now, and the
// rest follows by itself.
void tcp_queue(struct tcp_stream *stream, const void *bytes, size_t size);
void tcp_flush(struct tcp_stream *stream);
size_t tcp_backlog(const struct tcp_stream *stream);
void tcp_await_drain(struct tcp_stream *stream);

void tcp_set_reading(struct tcp_stream *stream, bool reading);

// Sends what is queued, and gives the client a few seconds to read it and to close.
void tcp_finish(struct tcp_stream *stream);

void tcp_close(struct tcp_stream *stream);

// Closes it, and calls no handler any more.
void tcp_abandon(struct tcp_stream *stream);

// A static text that says why it has closed, for the handler `closed`.
const char *tcp_failure(const struct tcp_stream *stream);

#endif
