// The HTTP port: takes requests apart for the routes, and sends their answers.
#include "server/http/web.h"

#include "host/system/file.h"
#include "server/http/api.h"

#include <stdlib.h>
#include <string.h>

enum { HEADERS_BYTES = 1024, PIECE_BYTES = 4096, SOCKETS_SPARE = 512, SOCKET_WAIT_S = 5 };

struct exchange {
    struct request request;
    struct response response;
    size_t sent;
};

static void end_exchange(struct exchange *exchange) {
    if (!exchange) return;
    free(exchange->response.body);
    free(exchange->response.file);
    exchange->response = (struct response){0};
}

static int finish(struct lws *connection, struct exchange *exchange) {
    end_exchange(exchange);
    return lws_http_transaction_completed(connection) ? -1 : 0;
}

static int answer(struct lws *connection, struct exchange *exchange) {
    static const char COMMON[] = "x-content-type-options: nosniff\r\ncache-control: no-cache\r\n";
    struct web *web = web_of(connection);
    struct response *response = &exchange->response;
    if (response->status == 0)
        *response = api_answer(web->server, web->root[0] ? web->root : NULL, &exchange->request);
    exchange->sent = 0;
    if (response->file) {
        int status = lws_serve_http_file(connection, response->file, response->type, COMMON,
                                         sizeof COMMON - 1);
        return status < 0 ? -1 : status > 0 ? finish(connection, exchange) : 0;
    }
    uint8_t headers[LWS_PRE + HEADERS_BYTES], *start = headers + LWS_PRE, *at = start,
                                              *end = headers + sizeof headers;
    if (!response->body || lws_add_http_common_headers(connection, response->status, response->type,
                                                       response->size, &at, end))
        return -1;
    at = mempcpy(at, COMMON, sizeof COMMON - 1);
    if (lws_finalize_write_http_header(connection, start, &at, end)) return -1;
    lws_callback_on_writable(connection);
    return 0;
}

static int send_piece(struct lws *connection, struct exchange *exchange) {
    uint8_t piece[LWS_PRE + PIECE_BYTES];
    size_t left = exchange->response.size - exchange->sent,
           size = left < PIECE_BYTES ? left : PIECE_BYTES;
    if (!exchange->response.body) return 0;
    memcpy(piece + LWS_PRE, exchange->response.body + exchange->sent, size);
    exchange->sent += size;
    if (lws_write(connection, piece + LWS_PRE, size,
                  size == left ? LWS_WRITE_HTTP_FINAL : LWS_WRITE_HTTP) < 0)
        return -1;
    if (size == left) return finish(connection, exchange);
    lws_callback_on_writable(connection);
    return 0;
}

static int begin(struct lws *connection, struct exchange *exchange, const char *path) {
    struct request *request = &exchange->request;
    char *uri, length[32] = "";
    int uri_size, method = lws_http_get_uri_and_method(connection, &uri, &uri_size);
    end_exchange(exchange);
    request->method = method == LWSHUMETH_GET      ? "GET"
                      : method == LWSHUMETH_POST   ? "POST"
                      : method == LWSHUMETH_DELETE ? "DELETE"
                                                   : "";
    request->body_size = 0;
    snprintf(request->path, sizeof request->path, "%s", path);
    if (lws_hdr_copy(connection, request->authorization, sizeof request->authorization,
                     WSI_TOKEN_HTTP_AUTHORIZATION) <= 0)
        request->authorization[0] = '\0';

    lws_hdr_copy(connection, length, sizeof length, WSI_TOKEN_HTTP_CONTENT_LENGTH);
    unsigned long long body_size = strtoull(length, NULL, 10);
    if (body_size > REQUEST_BODY_MAX) {
        lws_return_http_status(connection, HTTP_STATUS_REQ_ENTITY_TOO_LARGE, NULL);
        return -1;
    }
    return body_size > 0 ? 0 : answer(connection, exchange);
}

static int serve(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in,
                 size_t size) {
    struct exchange *exchange = user;
    switch (reason) {
    case LWS_CALLBACK_HTTP: return begin(connection, exchange, in);
    case LWS_CALLBACK_HTTP_BODY:
        if (size > REQUEST_BODY_MAX - exchange->request.body_size) return -1;
        memcpy(exchange->request.body + exchange->request.body_size, in, size);
        exchange->request.body_size += size;
        return 0;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        return exchange->request.body_size > 0 ? answer(connection, exchange) : 0;
    case LWS_CALLBACK_HTTP_WRITEABLE: return exchange ? send_piece(connection, exchange) : 0;
    case LWS_CALLBACK_HTTP_FILE_COMPLETION: return finish(connection, exchange);
    case LWS_CALLBACK_CLOSED_HTTP:
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL: end_exchange(exchange); return 0;
    case LWS_CALLBACK_FILTER_PROTOCOL_CONNECTION: return -1; // A WebSocket that named no protocol.
    default: return 0;
    }
}

// The folder is found from the program's own place, so an installed tree can be moved.
static bool find_root(struct web *web, volley_error *error) {
    const char *given = web->server->settings.web_root;
    if (given) {
        snprintf(web->root, sizeof web->root, "%s", given);
        return file_is_folder(given) || volley_fail(error, "--web-root: %s is not a folder", given);
    }
    static const char *const PLACES[] = {"../share/volley/web", "../clients/web"};
    char program[PATH_MAX];
    size_t size = sizeof program;
    char *slash = uv_exepath(program, &size) == 0 ? strrchr(program, '/') : NULL;
    if (slash) *slash = '\0';
    for (size_t i = 0; slash && i < sizeof PLACES / sizeof *PLACES; i++)
        if (file_join(web->root, program, PLACES[i], NULL) && file_is_folder(web->root))
            return true;
    web->root[0] = '\0';
    return true;
}

bool web_open(struct server *server, int *port, volley_error *error) {
    static struct lws_protocols protocols[4] = {{"http", serve, sizeof(struct exchange)}};
    protocols[1] = WEBSOCKET_PROTOCOL;
    protocols[2] = FETCH_PROTOCOL;
    const struct settings *s = &server->settings;
    struct web *web = server->web = calloc(1, sizeof *web);
    if (!web) return volley_fail(error, "out of memory");
    web->server = server;
    if (!find_root(web, error)) return false;

    // With a vhost made for it, the context would hang on a port that is in use.
    struct lws_context_creation_info info = {
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_DISABLE_IPV6 | LWS_SERVER_OPTION_FAIL_UPON_UNABLE_TO_BIND |
                   LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN,
        .foreign_loops = (void *[]){&server->loop},
        .pcontext = &web->context,
        .user = web,
        .port = (int)s->http_port,
        .iface = strcmp(s->bind, "0.0.0.0") == 0 ? NULL : s->bind,
        .protocols = protocols,
        .http_proxy_address = "",
        .fd_limit_per_thread = (unsigned)(s->max_matches * VOLLEY_SEATS + SOCKETS_SPARE),
        .timeout_secs = SOCKET_WAIT_S,
        .timeout_secs_ah_idle = SOCKET_WAIT_S,
        .gid = -1,
        .uid = -1,
    };
    lws_set_log_level(0, NULL);
    web->context = lws_create_context(&info);
    if (!web->context)
        return volley_fail(error, "cannot start HTTP; is libwebsockets' libuv plug-in installed?");
    web->vhost = lws_create_vhost(web->context, &info);
    *port = web->vhost ? lws_get_vhost_listen_port(web->vhost) : 0;
    return *port > 0 || volley_fail(error, "--http-port: cannot listen on TCP %s:%d; is it in use?",
                                    s->bind, (int)s->http_port);
}

void web_close(struct web *web) {
    if (web && web->context) lws_context_destroy(web->context);
}
