// The HTTP port, on the server's loop, by libwebsockets. WebSockets arrive on it too.
#ifndef SERVER_HTTP_WEB_H
#define SERVER_HTTP_WEB_H

#include "volley/rules.h"

#include <limits.h>

struct server;

// All zero is closed.
struct web {
    struct lws_context *context; // Its user pointer is the server.
    char root[PATH_MAX];         // Of the browser client, or "".
    uint32_t unjoined_websockets;
};

bool web_open(struct server *server, int *port, volley_error *error);

// Call it, run the loop until it is idle, and call it again.
void web_close(struct web *web);

#endif
