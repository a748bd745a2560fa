// The HTTP ports, on a loop: one for players, where WebSockets arrive too, and, if it is asked for,
// one for the admin API and the metrics. What is served there is up to the handlers.
#ifndef SERVER_HTTP_WEB_H
#define SERVER_HTTP_WEB_H

#include "proto/wire/rate_limit.h"
#include "server/common/tcp.h"
#include "server/http/response.h"
#include "server/http/tls.h"
#include "server/http/websocket.h"

#include <limits.h>

struct web_handlers {
    void *context;
    struct response (*answer)(void *context, const struct request *request);
    body_limiter *limit_body;

    // Whether a file below the web root must not be served. It is called on another thread.
    bool (*is_private)(void *context, const char *path);

    struct websocket_handlers websockets;
};

struct web_port {
    struct web *web; // NULL unless the port is open.
    unsigned scopes;
    const struct tls *tls; // NULL for plain HTTP.
    int socket, number;
    uv_poll_t poll;
    uv_timer_t pause;
    struct rate_limit handshakes;
    struct tcp_list connections; // Those that have become WebSockets are not among them.
};

// All zero is closed.
struct web {
    const struct web_options *options;
    struct web_handlers handlers;
    char root[PATH_MAX]; // The folder of the browser client, or "".
    struct web_port public_port, admin_port;
    struct tls tls;
    struct websockets websockets;
    size_t connections_max; // Each port's share of the process's descriptors.
};

// Raises the process's limit on descriptors if it can, and keeps enough of them for `max_players`.
// The options must outlive the ports.
bool web_open(struct web *web, uv_loop_t *loop, const struct web_options *options,
              size_t max_players, struct web_handlers handlers, volley_error *error);

// Adds the ports' addresses to the log's first line.
void web_describe(const struct web *web, cJSON *line);

// Run the loop afterwards, until it is idle.
void web_close(struct web *web);

#endif
