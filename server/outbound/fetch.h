// HTTP requests of the server's own, by libcurl: webhooks, the Agones sidecar and the health check.
//
// libcurl reads certificates and resolves names as it goes, so a fetcher runs it on a thread of its
// own, and hands each outcome back to the loop.
#ifndef SERVER_OUTBOUND_FETCH_H
#define SERVER_OUTBOUND_FETCH_H

#include "proto/wire/buffer.h"
#include "volley/rules.h"

#include <curl/curl.h>
#include <sys/queue.h>
#include <uv.h>

enum { FETCH_HEADERS_MAX = 3 };
enum fetch_state { FETCH_NEW, FETCH_RUNNING, FETCH_FINISHED };

// Its strings are copied. Redirects are not followed.
struct fetch_request {
    const char *method, *url;
    const char *body; // JSON, or NULL.
    long timeout_ms;
    bool may_use_proxy;                     // As http_proxy, https_proxy and no_proxy say.
    const char *headers[FETCH_HEADERS_MAX]; // Each is "name: value", or NULL.
};

// One request and its outcome. It must not move or be touched until `done` is called.
struct fetch {
    void (*done)(struct fetch *fetch);

    bool succeeded;         // The status is from 200 to 299, even if the body then broke off.
    long status;            // 0 if no final answer came.
    uint64_t retry_after_s; // From that header, or 0.
    struct buffer answer;   // Up to 1 MiB of the body. It is freed once `done` has returned.
    volley_error error;     // Why it did not succeed.

    // Private.
    CURL *handle;
    struct curl_slist *headers;
    long timeout_ms;
    char details[CURL_ERROR_SIZE];
    enum fetch_state state;
    TAILQ_ENTRY(fetch) link;
};

// All zero has not started, and may be stopped.
struct fetcher {
    CURLM *multi;
    uv_thread_t thread;
    uv_async_t finished;
    _Atomic bool is_stopping;
    uv_mutex_t mutex; // Guards the list, and the state of each fetch.
    TAILQ_HEAD(, fetch) fetches;
};

// Takes http:// and https://. The error does not repeat the text, which may hold a secret.
bool fetch_check_url(const char *url, volley_error *error);

bool fetcher_start(struct fetcher *fetcher, uv_loop_t *loop, volley_error *error);

// `done` is called later, on the loop.
void fetcher_send(struct fetcher *fetcher, struct fetch *fetch, const struct fetch_request *request,
                  void (*done)(struct fetch *fetch));

// Abandons what is unfinished, with no call of `done`. Run the loop afterwards, until it is idle.
void fetcher_stop(struct fetcher *fetcher);

// Waits for the answer, and so is only for a process that runs no loop.
bool fetch_blocking(const struct fetch_request *request, volley_error *error);

#endif
