// Small HTTP requests of the server's own: to the Agones sidecar, and for the health check.
#include "server/http/web.h"

#include <string.h>

static void finish(struct fetch *fetch) {
    if (!fetch || !fetch->busy) return;
    fetch->busy = false;
    fetch->done(fetch, fetch->status);
}

static int add_headers(struct lws *connection, const struct fetch *fetch, uint8_t **at,
                       size_t room) {
    static const char TYPE[] = "application/json";
    uint8_t *end = *at + room;
    if (!fetch->body[0]) return 0;
    lws_client_http_body_pending(connection, 1);
    lws_callback_on_writable(connection);
    return lws_add_http_header_by_token(connection, WSI_TOKEN_HTTP_CONTENT_TYPE,
                                        (const uint8_t *)TYPE, sizeof TYPE - 1, at, end) ||
           lws_add_http_header_content_length(connection, strlen(fetch->body), at, end);
}

static int send_body(struct lws *connection, const struct fetch *fetch) {
    uint8_t body[LWS_PRE + sizeof fetch->body];
    memcpy(body + LWS_PRE, fetch->body, sizeof fetch->body);
    lws_client_http_body_pending(connection, 0);
    return lws_write(connection, body + LWS_PRE, strlen(fetch->body), LWS_WRITE_HTTP_FINAL) < 0;
}

// Only the status matters, so the connection is closed as soon as that has come.
static int serve(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in,
                 size_t size) {
    struct fetch *fetch = user;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
        return add_headers(connection, fetch, in, size);
    case LWS_CALLBACK_CLIENT_HTTP_WRITEABLE: return send_body(connection, fetch);
    case LWS_CALLBACK_ESTABLISHED_CLIENT_HTTP:
        fetch->status = lws_http_client_http_response(connection);
        return -1;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
    case LWS_CALLBACK_CLOSED_CLIENT_HTTP: finish(fetch); return 0;
    default: return 0;
    }
}

const struct lws_protocols FETCH_PROTOCOL = {"fetch", serve};

void fetch_start(struct lws_context *context, struct fetch *fetch) {
    const struct lws_client_connect_info info = {.context = context,
                                                 .address = fetch->host,
                                                 .host = fetch->host,
                                                 .port = fetch->port,
                                                 .method = fetch->method,
                                                 .path = fetch->path,
                                                 .alpn = "http/1.1",
                                                 .ssl_connection = LCCSCF_HTTP_NO_FOLLOW_REDIRECT,
                                                 .local_protocol_name = FETCH_PROTOCOL.name,
                                                 .userdata = fetch};
    fetch->busy = true;
    fetch->status = 0;
    if (!lws_client_connect_via_info(&info)) finish(fetch);
}

static void probed(struct fetch *fetch, unsigned status) {
    (void)fetch, (void)status;
}

bool web_probe(const char *address, int port, volley_error *error) {
    const struct lws_protocols protocols[] = {FETCH_PROTOCOL, {0}};
    struct lws_context_creation_info info = {.port = CONTEXT_PORT_NO_LISTEN,
                                             .protocols = protocols,
                                             .http_proxy_address = "",
                                             .timeout_secs = 3,
                                             .gid = -1,
                                             .uid = -1};
    struct fetch fetch = {strcmp(address, "0.0.0.0") == 0 ? "127.0.0.1" : address, "GET",
                          "/healthz", port, .done = probed};
    lws_set_log_level(0, NULL);
    struct lws_context *context = lws_create_context(&info);
    if (!context) return volley_fail(error, "cannot start HTTP");
    fetch_start(context, &fetch);
    while (fetch.busy && lws_service(context, 0) >= 0) continue;
    lws_context_destroy(context);
    return fetch.status == 200 ||
           volley_fail(error, "no healthy server answers at %s:%d", fetch.host, port);
}
