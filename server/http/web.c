// The HTTP port: takes requests apart for the routes, and sends their answers.
#include "server/http/web.h"

#include "host/system/file.h"
#include "server/http/routes.h"
#include "server/server.h"
#include "server/transport/websocket.h"

#include <stdlib.h>
#include <string.h>

enum {
    HEADERS_BYTES = 1024,
    PIECE_BYTES = 16 << 10,
    SOCKETS_SPARE = 1536, // For spectators, requests and those who have not joined.
    SOCKET_WAIT_S = 15,
    DEFERRED_WAIT_S = 30,
    KEEP_ALIVE_S = 30, // Longer than most clients keep a connection, so that they close it first.
};

// As libwebsockets' callbacks return them.
enum { KEEP_OPEN = 0, HANG_UP = -1 };

struct exchange {
    struct lws *connection;
    struct request request;
    struct response response;
    bool headers_due; // Of a deferred answer that has come.
    size_t sent;
};

// ---- Answering ----

static int finish(struct exchange *exchange) {
    response_free(&exchange->response);
    return lws_http_transaction_completed(exchange->connection) ? HANG_UP : KEEP_OPEN;
}

static int send_headers(struct exchange *exchange) {
    static const char COMMON[] = "x-content-type-options: nosniff\r\ncache-control: no-cache\r\n";
    static const char ANY_ORIGIN[] = "access-control-allow-origin: *\r\n";
    struct lws *connection = exchange->connection;
    const struct response *response = &exchange->response;
    exchange->headers_due = false;
    exchange->sent = 0;
    if (response->file) {
        int status = lws_serve_http_file(connection, response->file, response->type, COMMON,
                                         sizeof COMMON - 1);
        if (status < 0) return HANG_UP;
        return status > 0 ? finish(exchange) : KEEP_OPEN;
    }
    if (!response->body) return HANG_UP;
    uint8_t headers[LWS_PRE + HEADERS_BYTES];
    uint8_t *start = headers + LWS_PRE, *at = start, *end = headers + sizeof headers;
    if (lws_add_http_common_headers(connection, response->status, response->type, response->size,
                                    &at, end))
        return HANG_UP;
    at = mempcpy(at, COMMON, sizeof COMMON - 1);
    if (response->for_any_origin) at = mempcpy(at, ANY_ORIGIN, sizeof ANY_ORIGIN - 1);
    if (lws_finalize_write_http_header(connection, start, &at, end)) return HANG_UP;
    lws_callback_on_writable(connection);
    return KEEP_OPEN;
}

static int send_piece(struct exchange *exchange) {
    if (exchange->headers_due) return send_headers(exchange);
    if (!exchange->response.body) return KEEP_OPEN;
    uint8_t piece[LWS_PRE + PIECE_BYTES];
    size_t left = exchange->response.size - exchange->sent;
    bool is_last = left <= PIECE_BYTES;
    size_t size = is_last ? left : PIECE_BYTES;
    memcpy(piece + LWS_PRE, exchange->response.body + exchange->sent, size);
    exchange->sent += size;
    if (lws_write(exchange->connection, piece + LWS_PRE, size,
                  is_last ? LWS_WRITE_HTTP_FINAL : LWS_WRITE_HTTP) < 0)
        return HANG_UP;
    if (is_last) return finish(exchange);
    lws_callback_on_writable(exchange->connection);
    return KEEP_OPEN;
}

static void take_deferred(void *receiver, struct response response) {
    struct exchange *exchange = receiver;
    exchange->response = response;
    exchange->headers_due = true;
    lws_callback_on_writable(exchange->connection);
}

static int answer(struct exchange *exchange) {
    struct server *server = lws_context_user(lws_get_context(exchange->connection));
    response_free(&exchange->response);
    exchange->response = routes_answer(server, &exchange->request);
    struct deferred_response *deferred = exchange->response.deferred;
    if (!deferred) return send_headers(exchange);
    deferred->deliver = take_deferred;
    deferred->receiver = exchange;
    lws_set_timeout(exchange->connection, PENDING_TIMEOUT_HTTP_CONTENT, DEFERRED_WAIT_S);
    return KEEP_OPEN;
}

// ---- Reading ----

static const char *method_of(struct lws *connection) {
    char *uri;
    int uri_size;
    switch (lws_http_get_uri_and_method(connection, &uri, &uri_size)) {
    case LWSHUMETH_GET: return "GET";
    case LWSHUMETH_POST: return "POST";
    case LWSHUMETH_DELETE: return "DELETE";
    default: return "";
    }
}

static void read_head(struct lws *connection, const char *path, struct request *request) {
    request->method = method_of(connection);
    request->body_size = 0;
    snprintf(request->path, sizeof request->path, "%s", path);
    if (lws_hdr_copy(connection, request->authorization, sizeof request->authorization,
                     WSI_TOKEN_HTTP_AUTHORIZATION) <= 0)
        request->authorization[0] = '\0';
    for (int i = 0; i < QUERY_PARTS_MAX; i++)
        if (lws_hdr_copy_fragment(connection, request->query[i], QUERY_PART_MAX,
                                  WSI_TOKEN_HTTP_URI_ARGS, i) <= 0)
            request->query[i][0] = '\0';
}

static int begin(struct lws *connection, struct exchange *exchange, const char *path) {
    char length[32] = "";
    response_free(&exchange->response);
    exchange->connection = connection;
    exchange->headers_due = false;
    read_head(connection, path, &exchange->request);
    lws_hdr_copy(connection, length, sizeof length, WSI_TOKEN_HTTP_CONTENT_LENGTH);
    unsigned long long body_size = strtoull(length, NULL, 10);
    if (body_size > REQUEST_BODY_MAX) {
        lws_return_http_status(connection, HTTP_STATUS_REQ_ENTITY_TOO_LARGE, NULL);
        return HANG_UP;
    }
    return body_size > 0 ? KEEP_OPEN : answer(exchange);
}

static int read_body(struct request *request, const void *bytes, size_t size) {
    if (size > REQUEST_BODY_MAX - request->body_size) return HANG_UP;
    if (size > 0) memcpy(request->body + request->body_size, bytes, size);
    request->body_size += size;
    return KEEP_OPEN;
}

static int serve(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in,
                 size_t size) {
    struct exchange *exchange = user;
    switch (reason) {
    case LWS_CALLBACK_HTTP: return begin(connection, exchange, in);
    case LWS_CALLBACK_HTTP_BODY: return read_body(&exchange->request, in, size);
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        return exchange->request.body_size > 0 ? answer(exchange) : KEEP_OPEN;
    case LWS_CALLBACK_HTTP_WRITEABLE: return exchange ? send_piece(exchange) : KEEP_OPEN;
    case LWS_CALLBACK_HTTP_FILE_COMPLETION: return finish(exchange);
    case LWS_CALLBACK_CLOSED_HTTP:
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL:
        if (exchange) response_free(&exchange->response);
        return KEEP_OPEN;
    case LWS_CALLBACK_FILTER_PROTOCOL_CONNECTION: return HANG_UP; // A WebSocket with no protocol.
    default: return KEEP_OPEN;
    }
}

// ---- The port ----

// The folder is found from the program's own place, so an installed tree can be moved.
static void find_installed_root(char root[PATH_MAX]) {
    static const char *const PLACES[] = {"../share/volley/web", "clients/web"};
    char program[PATH_MAX];
    size_t size = sizeof program;
    char *slash = uv_exepath(program, &size) == 0 ? strrchr(program, '/') : NULL;
    if (slash) *slash = '\0';
    for (size_t i = 0; slash && i < sizeof PLACES / sizeof *PLACES; i++)
        if (file_join(root, program, PLACES[i], NULL) && file_is_folder(root)) return;
    root[0] = '\0';
}

bool web_open(struct server *server, int *port, volley_error *error) {
    static struct lws_protocols protocols[3] = {{"http", serve, sizeof(struct exchange)}};
    protocols[1] = WEBSOCKET_PROTOCOL;
    const struct settings *settings = &server->settings;
    struct web *web = &server->web;
    if (settings->web_root && !file_is_folder(settings->web_root))
        return volley_fail(error, "--web-root: %s is not a folder", settings->web_root);
    if (settings->web_root)
        snprintf(web->root, sizeof web->root, "%s", settings->web_root);
    else
        find_installed_root(web->root);

    // With a vhost made for it, the context would hang on a port that is in use.
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_DISABLE_IPV6 | LWS_SERVER_OPTION_FAIL_UPON_UNABLE_TO_BIND |
                   LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN,
        .foreign_loops = (void *[]){&server->loop},
        .pcontext = &web->context,
        .user = server,
        .port = (int)settings->http_port,
        .iface = strcmp(settings->bind, "0.0.0.0") == 0 ? NULL : settings->bind,
        .protocols = protocols,
        .http_proxy_address = "",
        .fd_limit_per_thread = (unsigned)(settings->max_matches * VOLLEY_SEATS + SOCKETS_SPARE),
        .timeout_secs = SOCKET_WAIT_S,
        .timeout_secs_ah_idle = SOCKET_WAIT_S,
        .keepalive_timeout = KEEP_ALIVE_S,
        .gid = -1,
        .uid = -1,
    };
    web->context = lws_create_context(&info);
    if (!web->context)
        return volley_fail(error, "cannot start HTTP; is libwebsockets' libuv plug-in installed?");
    struct lws_vhost *vhost = lws_create_vhost(web->context, &info);
    *port = vhost ? lws_get_vhost_listen_port(vhost) : 0;
    if (*port > 0) return true;
    return volley_fail(error, "--http-port: cannot listen on TCP %s:%d; is it in use?",
                       settings->bind, (int)settings->http_port);
}

void web_close(struct web *web) {
    if (web->context) lws_context_destroy(web->context);
}
