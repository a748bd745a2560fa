// A load's links over WebSocket, as browsers make them. OpenSSL carries the bytes, with or without
// TLS, and wslay does the framing. One call to epoll finds the links that have anything to do.
#include "clients/cli/load/transport.h"
#include "proto/wire/buffer.h"

#include <assert.h>
#include <errno.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>
#include <wslay/wslay.h>

#define ACCEPT_GUID "258EAFA5-E914-47DA-95CA-C5AB0DC85B11" // RFC 6455, section 1.3.

enum {
    MESSAGE_BYTES_MAX = 1 + VOLLEY_MESSAGE_MAX, // With the channel's byte.
    FRESH_BYTES = 16 << 10, // Behind this much, a datagram would be stale before it left.
    HEAD_BYTES_MAX = 16 << 10,
    KEY_RANDOM_BYTES = 16,
    BASE64_BYTES = 32, // Enough for a key, or for a digest.
    DESCRIPTORS_OWN = 32,
};

struct link {
    struct websocket_transport *self;
    BIO *stream;                     // NULL unless it has dialled.
    wslay_event_context_ptr framing; // NULL until the server has accepted the WebSocket.
    struct buffer output;            // What the socket has yet to take.
    struct buffer head;              // Of the server's answer, so far.
    char proof[BASE64_BYTES];        // What that answer must have.
};

struct websocket_transport {
    struct transport transport; // First, so that the one is the other.
    struct transport_handlers handlers;
    SSL_CTX *tls;
    int epoll;
    struct epoll_event *events;
    volley_error failure; // Of the link that is being served. Empty if there is none.
    size_t link_count;
    struct link links[];
};

static struct websocket_transport *self_of(struct transport *transport) {
    return (struct websocket_transport *)transport;
}

static size_t index_of(const struct link *link) {
    return (size_t)(link - link->self->links);
}

// ---- Bytes ----

static const char *take_openssl_error(void) {
    const unsigned long code = ERR_get_error();
    ERR_clear_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    if (reason) return reason;
    return errno ? strerror(errno) : "the server closed the connection";
}

// Takes what a read or a write returned. Gives 0 if it must wait, and -1 if the link is lost.
static int check_transfer(const struct link *link, int size) {
    if (size > 0) return size;
    if (BIO_should_retry(link->stream)) return 0;
    volley_fail(&link->self->failure, "%s", take_openssl_error());
    return -1;
}

static int read_some(const struct link *link, void *bytes, size_t capacity) {
    errno = 0;
    return check_transfer(link, BIO_read(link->stream, bytes, (int)capacity));
}

static bool write_output(struct link *link) {
    if (link->framing && wslay_event_send(link->framing) != 0) return false;
    struct buffer *output = &link->output;
    while (output->size > 0) {
        const int size =
            check_transfer(link, BIO_write(link->stream, output->bytes, (int)output->size));
        if (size <= 0) return size == 0;
        output->size -= (size_t)size;
        memmove(output->bytes, output->bytes + size, output->size);
    }
    return true;
}

// ---- Frames ----

static ssize_t give_input(wslay_event_context_ptr framing, uint8_t *bytes, size_t capacity,
                          int flags, void *link) {
    (void)flags;
    const int size = read_some(link, bytes, capacity);
    if (size > 0) return size;
    wslay_event_set_error(framing, size == 0 ? WSLAY_ERR_WOULDBLOCK : WSLAY_ERR_CALLBACK_FAILURE);
    return -1;
}

static ssize_t take_output(wslay_event_context_ptr framing, const uint8_t *bytes, size_t size,
                           int flags, void *context) {
    (void)flags;
    struct link *link = context;
    if (buffer_append(&link->output, bytes, size)) return (ssize_t)size;
    wslay_event_set_error(framing, WSLAY_ERR_CALLBACK_FAILURE);
    return -1;
}

static int make_mask(wslay_event_context_ptr framing, uint8_t *bytes, size_t size, void *context) {
    (void)framing, (void)context;
    return RAND_bytes(bytes, (int)size) == 1 ? 0 : -1;
}

static void take_message(wslay_event_context_ptr framing,
                         const struct wslay_event_on_msg_recv_arg *message, void *context) {
    (void)framing;
    const struct link *link = context;
    const struct transport_handlers *handlers = &link->self->handlers;
    if (message->opcode != WSLAY_BINARY_FRAME || message->msg_length == 0) return;
    if (message->msg[0] > VOLLEY_RELIABLE) return;
    handlers->received(handlers->context, index_of(link), (volley_channel)message->msg[0],
                       message->msg + 1, message->msg_length - 1);
}

// ---- The opening handshake ----

static bool queue_request(struct link *link, const struct server_address *address) {
    uint8_t random[KEY_RANDOM_BYTES], digest[SHA_DIGEST_LENGTH];
    char key[BASE64_BYTES], salted[sizeof key + sizeof ACCEPT_GUID], request[1024];
    if (RAND_bytes(random, sizeof random) != 1) return false;
    EVP_EncodeBlock((uint8_t *)key, random, sizeof random);
    snprintf(salted, sizeof salted, "%s" ACCEPT_GUID, key);
    SHA1((const uint8_t *)salted, strlen(salted), digest);
    EVP_EncodeBlock((uint8_t *)link->proof, digest, sizeof digest);
    snprintf(request, sizeof request,
             "GET /%s HTTP/1.1\r\nHost: %s:%d\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
             "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n"
             "Sec-WebSocket-Protocol: volley\r\n\r\n",
             address->path, address->name, address->resolved.port, key);
    return buffer_append(&link->output, request, strlen(request));
}

static bool head_has(const struct link *link, const char *text) {
    return memmem(link->head.bytes, link->head.size, text, strlen(text)) != NULL;
}

static bool accept_answer(struct link *link) {
    static const struct wslay_event_callbacks CALLBACKS = {.recv_callback = give_input,
                                                           .send_callback = take_output,
                                                           .genmask_callback = make_mask,
                                                           .on_msg_recv_callback = take_message};
    struct websocket_transport *self = link->self;
    int status = 0;
    if (buffer_append(&link->head, "", 1) && head_has(link, "HTTP/1.1 "))
        status = (int)strtol((const char *)link->head.bytes + strlen("HTTP/1.1 "), NULL, 10);
    if (status == 400 && !BIO_find_type(link->stream, BIO_TYPE_SSL))
        return volley_fail(&self->failure, "the WebSocket was not accepted: status 400; a server "
                                           "that has TLS takes wss://");
    if (status != 101 || !head_has(link, link->proof))
        return volley_fail(&self->failure, "the WebSocket was not accepted: status %d", status);
    buffer_free(&link->head);
    if (wslay_event_context_client_init(&link->framing, &CALLBACKS, link) != 0) return false;
    wslay_event_config_set_max_recv_msg_length(link->framing, MESSAGE_BYTES_MAX);
    self->handlers.opened(self->handlers.context, index_of(link));
    return true;
}

// A server sends no message before it has had the hello, so no frame comes with the head.
static bool read_answer(struct link *link) {
    do {
        uint8_t bytes[1024];
        const int size = read_some(link, bytes, sizeof bytes);
        if (size <= 0) return size == 0;
        if (link->head.size > HEAD_BYTES_MAX || !buffer_append(&link->head, bytes, (size_t)size))
            return volley_fail(&link->self->failure, "the server's answer is too long");
    } while (!head_has(link, "\r\n\r\n"));
    return accept_answer(link);
}

// ---- Links ----

static void release(struct link *link) {
    BIO_free_all(link->stream);
    ERR_clear_error();
    wslay_event_context_free(link->framing);
    buffer_free(&link->output);
    buffer_free(&link->head);
    *link = (struct link){0};
}

// epoll reports only changes, so this goes on until the socket has nothing more.
static bool serve(struct link *link) {
    if (!link->framing && !read_answer(link)) return false;
    if (link->framing && wslay_event_recv(link->framing) != 0) return false;
    return write_output(link) && (!link->framing || wslay_event_get_read_enabled(link->framing));
}

static void lose(struct link *link) {
    struct websocket_transport *self = link->self;
    const size_t index = index_of(link);
    SSL *tls = NULL;
    BIO_get_ssl(link->stream, &tls);
    const long verdict = tls ? SSL_get_verify_result(tls) : X509_V_OK;
    if (verdict != X509_V_OK)
        volley_fail(&self->failure, "the certificate is not trusted: %s; see --ca-file",
                    X509_verify_cert_error_string(verdict));
    else if (tls && !SSL_is_init_finished(tls) && BIO_number_read(SSL_get_rbio(tls)) > 0)
        volley_fail(&self->failure, "the TLS handshake failed; a server without TLS takes ws://");
    const struct link_failure failure = {link->framing ? NULL : self->failure.message,
                                         verdict != X509_V_OK};
    release(link);
    self->handlers.closed(self->handlers.context, index, failure);
}

static bool add_tls(struct link *link, const char *name) {
    BIO *filter = BIO_new_ssl(link->self->tls, true);
    if (!filter) return false;
    link->stream = BIO_push(filter, link->stream);
    SSL *tls = NULL;
    BIO_get_ssl(filter, &tls);
    const bool is_dotted = address_parse_dotted(name).count > 0;
    return SSL_set1_host(tls, name) && (is_dotted || SSL_set_tlsext_host_name(tls, name));
}

static bool connect_link(struct link *link, const struct server_address *address) {
    const int descriptor = enet_socket_create(ENET_SOCKET_TYPE_STREAM);
    if (descriptor < 0) return false;
    link->stream = BIO_new_socket(descriptor, BIO_CLOSE);
    if (!link->stream) {
        close(descriptor);
        return false;
    }
    struct epoll_event wanted = {EPOLLIN | EPOLLOUT | EPOLLET, {.ptr = link}};
    return enet_socket_set_option(descriptor, ENET_SOCKOPT_NONBLOCK, 1) == 0 &&
           enet_socket_set_option(descriptor, ENET_SOCKOPT_NODELAY, 1) == 0 &&
           enet_socket_connect(descriptor, &address->resolved) == 0 &&
           epoll_ctl(link->self->epoll, EPOLL_CTL_ADD, descriptor, &wanted) == 0 &&
           (address->scheme == SCHEME_WS || add_tls(link, address->name));
}

// ---- The transport ----

static bool dial(struct transport *transport, size_t index, const struct server_address *address,
                 const char *token, volley_error *error) {
    (void)token;
    struct link *link = &self_of(transport)->links[index];
    assert(!link->stream);
    link->self = self_of(transport);
    if (connect_link(link, address) && queue_request(link, address)) return true;
    volley_fail(error, "%s", take_openssl_error());
    release(link);
    return false;
}

// If a write fails, epoll reports the socket, and the link is lost then.
static void send_message(struct transport *transport, size_t index, volley_channel channel,
                         const uint8_t *bytes, size_t size) {
    struct link *link = &self_of(transport)->links[index];
    assert(link->framing && size <= VOLLEY_MESSAGE_MAX);
    if (channel == VOLLEY_UNRELIABLE && link->output.size > FRESH_BYTES) return;
    uint8_t payload[MESSAGE_BYTES_MAX];
    payload[0] = (uint8_t)channel;
    memcpy(payload + 1, bytes, size);
    wslay_event_queue_msg(link->framing,
                          &(struct wslay_event_msg){WSLAY_BINARY_FRAME, payload, 1 + size});
    write_output(link);
}

static void hang_up(struct transport *transport, size_t index) {
    struct link *link = &self_of(transport)->links[index];
    if (link->framing) {
        wslay_event_queue_close(link->framing, WSLAY_CODE_NORMAL_CLOSURE, NULL, 0);
        write_output(link);
    }
    release(link);
}

static void receive(struct transport *transport) {
    struct websocket_transport *self = self_of(transport);
    const int count = epoll_wait(self->epoll, self->events, (int)self->link_count, 0);
    for (int i = 0; i < count; i++) {
        struct link *link = self->events[i].data.ptr;
        self->failure.message[0] = '\0';
        if (!serve(link)) lose(link);
    }
}

// Each message has left as it was sent, as a browser's does.
static void flush(struct transport *transport) {
    (void)transport;
}

static void close_transport(struct transport *transport) {
    struct websocket_transport *self = self_of(transport);
    for (size_t index = 0; index < self->link_count; index++) hang_up(transport, index);
    SSL_CTX_free(self->tls);
    if (self->epoll >= 0) close(self->epoll);
    free(self->events);
    free(self);
}

static bool reserve_descriptors(size_t count, volley_error *error) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_cur < count) limit.rlim_cur = count;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0 ||
           volley_fail(error, "so many players need %zu open files; raise `ulimit -n`", count);
}

static bool prepare(struct websocket_transport *self, const char *ca_file, volley_error *error) {
    self->epoll = epoll_create1(EPOLL_CLOEXEC);
    self->events = calloc(self->link_count, sizeof *self->events);
    self->tls = SSL_CTX_new(TLS_client_method());
    if (self->epoll < 0 || !self->events || !self->tls) return volley_fail(error, "out of memory");
    SSL_CTX_set_verify(self->tls, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_read_ahead(self->tls, true);
    SSL_CTX_set_mode(self->tls,
                     SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    if (!ca_file)
        SSL_CTX_set_default_verify_paths(self->tls);
    else if (!SSL_CTX_load_verify_file(self->tls, ca_file))
        return volley_fail(error, "%s: %s", ca_file, take_openssl_error());
    signal(SIGPIPE, SIG_IGN);
    return reserve_descriptors(self->link_count + DESCRIPTORS_OWN, error);
}

struct transport *websocket_transport_open(size_t link_count, const char *ca_file,
                                           struct transport_handlers handlers,
                                           volley_error *error) {
    struct websocket_transport *self = calloc(1, sizeof *self + link_count * sizeof *self->links);
    if (!self) {
        volley_fail(error, "out of memory");
        return NULL;
    }
    self->transport =
        (struct transport){true, dial, send_message, hang_up, receive, flush, close_transport};
    self->handlers = handlers;
    self->link_count = link_count;
    if (prepare(self, ca_file, error)) return &self->transport;
    close_transport(&self->transport);
    return NULL;
}
