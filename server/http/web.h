// The HTTP ports, on the server's loop: one for players, where WebSockets arrive too, and, if it is
// asked for, one for the admin API and the metrics.
#ifndef SERVER_HTTP_WEB_H
#define SERVER_HTTP_WEB_H

#include "proto/wire/rate_limit.h"
#include "server/http/response.h"
#include "server/http/tcp.h"
#include "server/http/tls.h"

#include <limits.h>

struct server;

struct web_port {
    struct server *server; // NULL unless it is open.
    unsigned scopes;
    const struct tls *tls; // NULL for plain HTTP.
    int socket, number;
    uv_poll_t poll;
    uv_timer_t pause;
    struct rate_limit handshakes;
    struct tcp_list connections; // But for those that have become WebSockets.
};

// All zero is closed.
struct web {
    const struct web_options *options;
    char root[PATH_MAX]; // Of the browser client, or "".
    struct web_port public_port, admin_port;
    struct tls tls;
    uv_timer_t tls_timer;

    struct tcp_list websockets;
    uint32_t unjoined_websockets;

    // The shares of the process's descriptors.
    size_t connections_max; // For each port.
    size_t websockets_max, websockets_kept_for_players;
};

// Raises the process's limit on descriptors, if it can.
bool web_open(struct server *server, int *port, volley_error *error);

// Adds to the log's first line.
void web_describe(const struct web *web, cJSON *line);

// Whether a WebSocket that is open may stay as a spectator's.
bool web_takes_spectator(const struct web *web);

// Run the loop afterwards, until it is idle.
void web_close(struct web *web);

#endif
