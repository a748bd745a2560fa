// The server's log: one JSON object a line, on standard output.
#include "server/log.h"

#include "proto/wire/buffer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

enum { WAITING_BYTES_MAX = 4 << 20, FAREWELL_NS = 2000000000 };

static struct {
    uv_thread_t thread;
    uv_mutex_t mutex;
    uv_cond_t changed;
    struct buffer waiting;
    uint64_t dropped;
    bool stopping, stopped;
} queue;

// ---- The writer ----

// Not through stdio, whose lock a stalled write would still hold at exit.
static void write_out(const struct buffer *lines) {
    size_t done = 0;
    for (ssize_t written = 1; done < lines->size && written > 0; done += (size_t)written)
        written = write(STDOUT_FILENO, lines->bytes + done, lines->size - done);
}

static void work(void *unused) {
    (void)unused;
    uv_mutex_lock(&queue.mutex);
    while (queue.waiting.size > 0 || !queue.stopping) {
        if (queue.waiting.size == 0) {
            uv_cond_wait(&queue.changed, &queue.mutex);
            continue;
        }
        struct buffer lines = queue.waiting;
        uint64_t dropped = queue.dropped;
        queue.waiting = (struct buffer){0};
        queue.dropped = 0;
        uv_mutex_unlock(&queue.mutex);
        write_out(&lines);
        buffer_free(&lines);
        if (dropped > 0)
            log_message("warning", "%" PRIu64 " lines were dropped: nobody read the log", dropped);
        uv_mutex_lock(&queue.mutex);
    }
    queue.stopped = true;
    uv_cond_broadcast(&queue.changed);
    uv_mutex_unlock(&queue.mutex);
}

bool log_start(void) {
    queue.stopping = queue.stopped = false;
    return uv_mutex_init(&queue.mutex) == 0 && uv_cond_init(&queue.changed) == 0 &&
           uv_thread_create(&queue.thread, work, NULL) == 0;
}

void log_stop(void) {
    uv_mutex_lock(&queue.mutex);
    queue.stopping = true;
    uv_cond_broadcast(&queue.changed);
    while (!queue.stopped && uv_cond_timedwait(&queue.changed, &queue.mutex, FAREWELL_NS) == 0)
        continue;
    bool stopped = queue.stopped;
    uv_mutex_unlock(&queue.mutex);
    if (stopped) uv_thread_join(&queue.thread);
}

// ---- Lines ----

cJSON *log_begin(const char *event) {
    struct timespec now;
    struct tm parts;
    char text[48];
    clock_gettime(CLOCK_REALTIME, &now);
    size_t size = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    snprintf(text + size, sizeof text - size, ".%03dZ", (int)(now.tv_nsec / 1000000));

    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "event", event);
    cJSON_AddStringToObject(line, "time", text);
    return line;
}

void log_end(cJSON *line) {
    uv_mutex_lock(&queue.mutex);
    if (queue.waiting.size < WAITING_BYTES_MAX)
        json_append_line(&queue.waiting, line);
    else
        queue.dropped++;
    uv_cond_broadcast(&queue.changed);
    uv_mutex_unlock(&queue.mutex);
    cJSON_Delete(line);
}

void log_message(const char *event, const char *format, ...) {
    char text[2 * sizeof(volley_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cJSON *line = log_begin(event);
    json_add_text(line, "message", text);
    log_end(line);
}
