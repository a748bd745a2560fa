// HTTP requests of the server's own, by libwebsockets.
#include "server/backend/fetch.h"

#include "host/system/clock.h"

#include <libwebsockets.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { WAKE_US = 50000, DESCRIPTORS_MAX = 16, LIBRARY_TIMEOUT_S = 60, ANSWER_BYTES_MAX = 1 << 20 };

// ---- Addresses ----

static bool parse_port(const char *text, const char *end, int *port) {
    char *stop;
    long number = strtol(text, &stop, 10);
    *port = (int)number;
    return stop == end && number >= 1 && number <= UINT16_MAX;
}

bool url_parse(const char *text, struct url *url, volley_error *error) {
    *url = (struct url){.secure = strncmp(text, "https://", strlen("https://")) == 0};
    if (!url->secure && strncmp(text, "http://", strlen("http://")) != 0)
        return volley_fail(error, "the address must begin with http:// or https://");
    for (const char *at = text; *at; at++)
        if (*at <= ' ' || *at > '~')
            return volley_fail(error, "write spaces and accents in the address as %%XX");

    const char *host = strchr(text, '/') + 2, *path = host + strcspn(host, "/?#");
    if (memchr(host, '@', (size_t)(path - host)))
        return volley_fail(error, "the address may not hold a user or a password");
    bool bracketed = host[0] == '[';
    host += bracketed;
    size_t host_size = strcspn(host, bracketed ? "]/?#" : ":/?#"), path_size = strcspn(path, "#");
    const char *port = host + host_size + bracketed;
    if (host_size == 0 || port > path) return volley_fail(error, "the address has no host");
    url->port = url->secure ? 443 : 80;
    if (port < path && (*port != ':' || !parse_port(port + 1, path, &url->port)))
        return volley_fail(error, "the address has a wrong port");
    if (host_size >= sizeof url->host || path_size + 1 >= sizeof url->path)
        return volley_fail(error, "the address is too long");
    memcpy(url->host, host, host_size);
    snprintf(url->path, sizeof url->path, "%s%.*s", *path == '/' ? "" : "/", (int)path_size, path);
    return true;
}

static void write_host_header(const struct url *url, char *text, size_t capacity) {
    int size = snprintf(text, capacity, strchr(url->host, ':') ? "[%s]" : "%s", url->host);
    if (url->port != (url->secure ? 443 : 80))
        snprintf(text + size, capacity - (size_t)size, ":%d", url->port);
}

// ---- One exchange ----

struct exchange {
    lws_sorted_usec_list_t wake; // First, so that the timer leads back here.
    struct lws_context *context;
    const struct fetch_request *request;
    bool body_sent, over;
    unsigned status;
    char failure[128];
};

static int add_header(struct lws *connection, const char *name, const char *value, uint8_t **at,
                      uint8_t *end) {
    return lws_add_http_header_by_name(connection, (const uint8_t *)name, (const uint8_t *)value,
                                       (int)strlen(value), at, end);
}

static int add_headers(struct lws *connection, const struct fetch_request *request, uint8_t **at,
                       size_t room) {
    uint8_t *end = *at + room;
    if (add_header(connection, "user-agent:", "volley/" VOLLEY_VERSION, at, end)) return -1;
    for (size_t i = 0; i < FETCH_HEADERS_MAX && request->headers[i].name; i++)
        if (add_header(connection, request->headers[i].name, request->headers[i].value, at, end))
            return -1;
    if (!request->body) return 0;
    lws_client_http_body_pending(connection, 1);
    lws_callback_on_writable(connection);
    if (add_header(connection, "content-type:", "application/json", at, end)) return -1;
    return lws_add_http_header_content_length(connection, strlen(request->body), at, end);
}

static int send_body(struct lws *connection, struct exchange *exchange) {
    const char *body = exchange->request->body;
    if (!body || exchange->body_sent) return 0;
    size_t size = strlen(body);
    uint8_t *padded = malloc(LWS_PRE + size + 1);
    if (!padded) return -1;
    memcpy(padded + LWS_PRE, body, size + 1);
    exchange->body_sent = true;
    lws_client_http_body_pending(connection, 0);
    int written = lws_write(connection, padded + LWS_PRE, size, LWS_WRITE_HTTP_FINAL);
    free(padded);
    return written < 0 ? -1 : 0;
}

// libwebsockets hands what it reads here to LWS_CALLBACK_RECEIVE_CLIENT_HTTP_READ.
static int read_answer(struct lws *connection) {
    char piece[LWS_PRE + 4096], *start = piece + LWS_PRE;
    int size = sizeof piece - LWS_PRE;
    return lws_http_client_read(connection, &start, &size) < 0 ? -1 : 0;
}

static int keep_answer(struct buffer *answer, const void *bytes, size_t size) {
    return answer->size + size <= ANSWER_BYTES_MAX && buffer_append(answer, bytes, size) ? 0 : -1;
}

// The connection is closed as soon as all that is wanted has come, which is mostly just the status.
static int serve(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in,
                 size_t size) {
    struct exchange *exchange = user;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
        return add_headers(connection, exchange->request, in, size);
    case LWS_CALLBACK_CLIENT_HTTP_WRITEABLE: return send_body(connection, exchange);
    case LWS_CALLBACK_ESTABLISHED_CLIENT_HTTP:
        exchange->status = lws_http_client_http_response(connection);
        return exchange->request->answer ? 0 : -1;
    case LWS_CALLBACK_RECEIVE_CLIENT_HTTP: return read_answer(connection);
    case LWS_CALLBACK_RECEIVE_CLIENT_HTTP_READ:
        return keep_answer(exchange->request->answer, in, size);
    case LWS_CALLBACK_COMPLETED_CLIENT_HTTP: return -1;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
        if (exchange && in)
            snprintf(exchange->failure, sizeof exchange->failure, "%s", (const char *)in);
        return 0;
    case LWS_CALLBACK_WSI_DESTROY:
        if (exchange) exchange->over = true;
        lws_cancel_service(lws_get_context(connection));
        return 0;
    default: return 0;
    }
}

// Without this, `lws_service` would sleep for as long as it liked.
static void wake(lws_sorted_usec_list_t *timer) {
    struct exchange *exchange = (struct exchange *)timer;
    lws_cancel_service(exchange->context);
    lws_sul_schedule(exchange->context, 0, timer, wake, WAKE_US);
}

// ---- The client ----

// Contexts share some of libwebsockets' globals while they are made and destroyed.
static pthread_mutex_t contexts_mutex = PTHREAD_MUTEX_INITIALIZER;

static struct lws_context *create_context(bool secure) {
    static const struct lws_protocols PROTOCOLS[] = {{"fetch", serve}, {0}};
    const struct lws_context_creation_info info = {
        .options = secure ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0,
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = PROTOCOLS,
        .http_proxy_address = "",
        .fd_limit_per_thread = DESCRIPTORS_MAX,
        .timeout_secs = LIBRARY_TIMEOUT_S,
        .gid = -1,
        .uid = -1,
    };
    pthread_mutex_lock(&contexts_mutex);
    struct lws_context *context = lws_create_context(&info);
    pthread_mutex_unlock(&contexts_mutex);
    return context;
}

void fetch_client_close(struct fetch_client *client) {
    if (!client->context) return;
    pthread_mutex_lock(&contexts_mutex);
    lws_context_destroy(client->context);
    pthread_mutex_unlock(&contexts_mutex);
    client->context = NULL;
}

static bool dial(struct exchange *exchange) {
    const struct url *url = exchange->request->url;
    char host[URL_HOST_BYTES + 16];
    write_host_header(url, host, sizeof host);
    const struct lws_client_connect_info info = {
        .context = exchange->context,
        .address = url->host,
        .host = host,
        .port = url->port,
        .method = exchange->request->method,
        .path = url->path,
        .alpn = "http/1.1",
        .ssl_connection = LCCSCF_HTTP_NO_FOLLOW_REDIRECT | (url->secure ? LCCSCF_USE_SSL : 0),
        .local_protocol_name = "fetch",
        .userdata = exchange,
    };
    return lws_client_connect_via_info(&info) != NULL;
}

bool fetch(struct fetch_client *client, const struct fetch_request *request, volley_error *error) {
    const uint64_t end_us = clock_now_us() + (uint64_t)request->timeout_ms * 1000;
    if (client->cancelled) return volley_fail(error, "the server is stopping");
    if (!client->context) client->context = create_context(request->url->secure);
    if (!client->context) return volley_fail(error, "cannot start HTTP");

    struct exchange exchange = {.context = client->context, .request = request};
    if (!dial(&exchange)) exchange.over = true;
    wake(&exchange.wake);
    while (!exchange.over && !client->cancelled && clock_now_us() < end_us)
        if (lws_service(client->context, 0) < 0) break;
    lws_sul_cancel(&exchange.wake);

    // The connection points to `exchange`, so it may not outlive this call.
    bool timed_out = !exchange.over;
    if (timed_out) fetch_client_close(client);
    if (exchange.status >= 200 && exchange.status < 300) return true;
    if (exchange.status) return volley_fail(error, "status %u", exchange.status);
    if (timed_out) return volley_fail(error, "no answer within %u ms", request->timeout_ms);
    return volley_fail(error, "no answer: %s",
                       exchange.failure[0] ? exchange.failure : "the connection was closed");
}
