// HTTP and WebSocket on the server's loop, by libwebsockets.
#ifndef SERVER_HTTP_WEB_H
#define SERVER_HTTP_WEB_H

#include "server/server.h"

#include <libwebsockets.h>

struct web {
    struct server *server;
    struct lws_context *context;
    struct lws_vhost *vhost;
    char root[PATH_MAX]; // Of the browser client, or "".
    uint32_t unjoined;   // WebSockets.
};

bool web_open(struct server *server, int *port, volley_error *error);

// Call it, run the loop until it is idle, and call it again.
void web_close(struct web *web);

// For a container's health check, which has no shell and no other program.
bool web_probe(const char *address, int port, volley_error *error);

static inline struct web *web_of(struct lws *connection) {
    return lws_context_user(lws_get_context(connection));
}

// ---- websocket.c ----

extern const struct lws_protocols WEBSOCKET_PROTOCOL;

// ---- fetch.c ----

// One request at a time. `done` gets the status, or 0 if there was no answer.
struct fetch {
    const char *host, *method, *path;
    int port;
    char body[128];
    void (*done)(struct fetch *fetch, unsigned status);
    bool busy;
    unsigned status;
};

extern const struct lws_protocols FETCH_PROTOCOL;

void fetch_start(struct lws_context *context, struct fetch *fetch);

#endif
