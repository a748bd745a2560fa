// HTTP requests of the server's own, by libcurl.
#include "server/outbound/fetch.h"

#include <stdlib.h>
#include <string.h>

enum { ANSWER_BYTES_MAX = 1 << 20, CONNECTIONS_MAX = 8, IDLE_WAIT_MS = 60000 };

bool fetch_check_url(const char *url, volley_error *error) {
    if (strncmp(url, "http://", strlen("http://")) != 0 &&
        strncmp(url, "https://", strlen("https://")) != 0)
        return volley_fail(error, "the address must begin with http:// or https://");
    CURLU *parts = curl_url();
    char *port = NULL;
    CURLUcode code = curl_url_set(parts, CURLUPART_URL, url, CURLU_DISALLOW_USER);
    if (curl_url_get(parts, CURLUPART_PORT, &port, 0) == CURLUE_OK && strcmp(port, "0") == 0)
        code = CURLUE_BAD_PORT_NUMBER;
    curl_free(port);
    curl_url_cleanup(parts);
    return code == CURLUE_OK ||
           volley_fail(error, "the address is wrong: %s", curl_url_strerror(code));
}

// ---- One request ----

static size_t keep_answer(char *bytes, size_t one, size_t size, void *context) {
    (void)one;
    struct buffer *answer = context;
    return answer->size + size <= ANSWER_BYTES_MAX && buffer_append(answer, bytes, size) ? size : 0;
}

static void add_header(struct fetch *fetch, const char *header) {
    struct curl_slist *longer = header ? curl_slist_append(fetch->headers, header) : NULL;
    if (longer) fetch->headers = longer;
}

// libcurl refuses a NULL handle in every call, so a lack of memory is reported as an outcome.
static void prepare(struct fetch *fetch, const struct fetch_request *request) {
    CURL *handle = curl_easy_init();
    *fetch = (struct fetch){.handle = handle, .timeout_ms = request->timeout_ms};
    for (size_t i = 0; i < FETCH_HEADERS_MAX; i++) add_header(fetch, request->headers[i]);
    if (request->body) {
        add_header(fetch, "content-type: application/json");
        add_header(fetch, "expect:"); // The body goes at once.
        curl_easy_setopt(handle, CURLOPT_COPYPOSTFIELDS, request->body);
    }
    curl_easy_setopt(handle, CURLOPT_PRIVATE, fetch);
    curl_easy_setopt(handle, CURLOPT_URL, request->url);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, fetch->headers);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "volley/" VOLLEY_VERSION);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, request->timeout_ms);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, fetch->details);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, keep_answer);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, &fetch->answer);
    if (!request->may_use_proxy) curl_easy_setopt(handle, CURLOPT_PROXY, "");

    // These are OpenSSL's variables, which libcurl does not read by itself.
    const char *file = getenv("SSL_CERT_FILE"), *folder = getenv("SSL_CERT_DIR");
    if (file && file[0]) curl_easy_setopt(handle, CURLOPT_CAINFO, file);
    if (folder && folder[0]) curl_easy_setopt(handle, CURLOPT_CAPATH, folder);
}

static void finish(struct fetch *fetch, CURLcode code) {
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(fetch->handle, CURLINFO_RESPONSE_CODE, &fetch->status);
    curl_easy_getinfo(fetch->handle, CURLINFO_RETRY_AFTER, &retry_after_s);
    curl_easy_cleanup(fetch->handle);
    curl_slist_free_all(fetch->headers);
    fetch->retry_after_s = retry_after_s > 0 ? (uint64_t)retry_after_s : 0;
    if (fetch->status < 200) fetch->status = 0;
    fetch->succeeded = fetch->status / 100 == 2;
    if (fetch->status)
        volley_fail(&fetch->error, "status %ld", fetch->status);
    else if (code == CURLE_OPERATION_TIMEDOUT)
        volley_fail(&fetch->error, "no answer within %ld ms", fetch->timeout_ms);
    else
        volley_fail(&fetch->error, "no answer: %s",
                    fetch->details[0] ? fetch->details : curl_easy_strerror(code));
}

bool fetch_blocking(const struct fetch_request *request, volley_error *error) {
    struct fetch fetch;
    prepare(&fetch, request);
    finish(&fetch, curl_easy_perform(fetch.handle));
    buffer_free(&fetch.answer);
    return fetch.succeeded || volley_fail(error, "%s", fetch.error.message);
}

// Returns the first fetch in this state, if there is one. A new one is then running, and a finished
// one has left the list.
static struct fetch *take(struct fetcher *fetcher, enum fetch_state state) {
    uv_mutex_lock(&fetcher->mutex);
    struct fetch *fetch = TAILQ_FIRST(&fetcher->fetches);
    while (fetch && fetch->state != state) fetch = TAILQ_NEXT(fetch, link);
    if (fetch && state == FETCH_NEW) fetch->state = FETCH_RUNNING;
    if (fetch && state == FETCH_FINISHED) TAILQ_REMOVE(&fetcher->fetches, fetch, link);
    uv_mutex_unlock(&fetcher->mutex);
    return fetch;
}

// ---- On the fetcher's thread ----

// The mutex is not held around libcurl's calls, which may wait for a name server.
static void hand_back(struct fetcher *fetcher, struct fetch *fetch, CURLcode code) {
    curl_multi_remove_handle(fetcher->multi, fetch->handle);
    finish(fetch, code);
    uv_mutex_lock(&fetcher->mutex);
    fetch->state = FETCH_FINISHED;
    uv_mutex_unlock(&fetcher->mutex);
    uv_async_send(&fetcher->finished);
}

static void run(void *context) {
    struct fetcher *fetcher = context;
    while (!fetcher->is_stopping) {
        struct fetch *fetch;
        while ((fetch = take(fetcher, FETCH_NEW)))
            if (curl_multi_add_handle(fetcher->multi, fetch->handle) != CURLM_OK)
                hand_back(fetcher, fetch, CURLE_OUT_OF_MEMORY);
        curl_multi_perform(fetcher->multi, &(int){0});
        for (const CURLMsg *message; (message = curl_multi_info_read(fetcher->multi, &(int){0}));) {
            curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &fetch);
            hand_back(fetcher, fetch, message->data.result);
        }
        curl_multi_poll(fetcher->multi, NULL, 0, IDLE_WAIT_MS, NULL);
    }
}

// ---- On the loop ----

static void on_finished(uv_async_t *finished) {
    for (struct fetch *fetch; (fetch = take(finished->data, FETCH_FINISHED));) {
        struct buffer answer = fetch->answer; // `done` may send the fetch again.
        fetch->done(fetch);
        buffer_free(&answer);
    }
}

bool fetcher_start(struct fetcher *fetcher, uv_loop_t *loop, volley_error *error) {
    TAILQ_INIT(&fetcher->fetches);
    CURLM *multi = curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? curl_multi_init() : NULL;
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)CONNECTIONS_MAX);
    fetcher->multi = multi;
    if (!multi || uv_mutex_init(&fetcher->mutex) != 0 ||
        uv_thread_create(&fetcher->thread, run, fetcher) != 0) {
        curl_multi_cleanup(multi);
        fetcher->multi = NULL;
        return volley_fail(error, "cannot start libcurl and its thread");
    }
    uv_async_init(loop, &fetcher->finished, on_finished);
    fetcher->finished.data = fetcher;
    return true;
}

void fetcher_send(struct fetcher *fetcher, struct fetch *fetch, const struct fetch_request *request,
                  void (*done)(struct fetch *fetch)) {
    prepare(fetch, request);
    fetch->done = done;
    uv_mutex_lock(&fetcher->mutex);
    TAILQ_INSERT_TAIL(&fetcher->fetches, fetch, link);
    uv_mutex_unlock(&fetcher->mutex);
    curl_multi_wakeup(fetcher->multi);
}

void fetcher_stop(struct fetcher *fetcher) {
    if (!fetcher->multi) return;
    fetcher->is_stopping = true;
    curl_multi_wakeup(fetcher->multi);
    uv_thread_join(&fetcher->thread);

    struct fetch *fetch;
    TAILQ_FOREACH(fetch, &fetcher->fetches, link) {
        if (fetch->state != FETCH_FINISHED) hand_back(fetcher, fetch, CURLE_ABORTED_BY_CALLBACK);
        buffer_free(&fetch->answer);
    }
    curl_multi_cleanup(fetcher->multi);
    fetcher->multi = NULL;
    uv_close((uv_handle_t *)&fetcher->finished, NULL);
}
