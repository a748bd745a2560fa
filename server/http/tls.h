// The server's certificate and key, which are read again when their files change.
#ifndef SERVER_HTTP_TLS_H
#define SERVER_HTTP_TLS_H

#include "server/http/web_options.h"

#include <uv.h>

// All zero is no TLS.
struct tls {
    const struct web_options *options;
    struct ssl_ctx_st *context; // For new connections. Each keeps the one that it began with.
    int64_t expires_unix_s;
    uint64_t failed_reloads;

    // The files are looked at on libuv's threads, which have these meanwhile.
    uv_timer_t timer;
    uv_work_t look;
    uint64_t seen_stamp, tried_stamp;
    struct ssl_ctx_st *loaded;
    volley_error error;
};

// Files that change are taken once they are as they were at the look before: a renewal writes two,
// one after the other. A pair that does not load is logged, and the old one stays.
bool tls_open(struct tls *tls, uv_loop_t *loop, const struct web_options *options,
              volley_error *error);

// Run the loop afterwards, until it is idle.
void tls_close(struct tls *tls);

#endif
