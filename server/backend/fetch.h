// HTTP requests of the server's own: webhooks, the Agones sidecar and the health check.
//
// A request blocks its thread, for the name's lookup and for TLS too, so the loop never makes one.
#ifndef SERVER_BACKEND_FETCH_H
#define SERVER_BACKEND_FETCH_H

#include "proto/wire/buffer.h"
#include "volley/rules.h"

enum { URL_HOST_BYTES = 256, URL_PATH_BYTES = 1024, FETCH_HEADERS_MAX = 3 };

struct url {
    bool secure;
    char host[URL_HOST_BYTES];
    int port;
    char path[URL_PATH_BYTES]; // With its query.
};

// Takes http:// and https://. The error does not repeat the text, which may hold a secret.
bool url_parse(const char *text, struct url *url, volley_error *error);

// For one thread at a time. All zero is ready for use.
struct fetch_client {
    struct lws_context *context;
    _Atomic bool cancelled; // Any thread may set this, to end the request and refuse later ones.
};

struct fetch_request {
    const char *method;
    const struct url *url;
    const char *body; // JSON, or NULL.
    uint32_t timeout_ms;
    struct {
        const char *name; // With its colon.
        const char *value;
    } headers[FETCH_HEADERS_MAX];
    struct buffer *answer; // The body is appended to this, up to a limit, unless it is NULL.
};

// Returns true for a status of 200 to 299. Redirects are not followed.
bool fetch(struct fetch_client *client, const struct fetch_request *request, volley_error *error);

void fetch_client_close(struct fetch_client *client);

#endif
