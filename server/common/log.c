// The server's log: one JSON object a line, on standard output.
#include "server/common/log.h"

#include "server/common/work_queue.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { WAITING_BYTES_MAX = 4 << 20, STOP_TIMEOUT_US = 2000000 };

struct waiting_line {
    struct work work;
    size_t size;
    char text[];
};

static struct work_queue writer;
static _Atomic uint64_t dropped_lines;

// Not through stdio, whose lock a stalled write would still hold at exit. Whoever shares the
// descriptor may have made it non-blocking.
static void write_out(const char *text, size_t size) {
    while (size > 0) {
        ssize_t written = write(STDOUT_FILENO, text, size);
        if (written >= 0) {
            text += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){STDOUT_FILENO, POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return;
        }
    }
}

static void report_dropped_lines(void) {
    uint64_t dropped = atomic_exchange(&dropped_lines, 0);
    if (dropped == 0) return;
    char message[80];
    snprintf(message, sizeof message, "%" PRIu64 " lines were dropped: nobody read the log",
             dropped);
    struct buffer text = {0};
    cJSON *line = log_begin("warning");
    cJSON_AddStringToObject(line, "message", message);
    json_append_line(&text, line);
    write_out((const char *)text.bytes, text.size);
    buffer_free(&text);
    cJSON_Delete(line);
}

static void write_line(struct work *work) {
    struct waiting_line *line = (struct waiting_line *)work;
    write_out(line->text, line->size);
    free(line);
    report_dropped_lines();
}

bool log_start(void) {
    tzset(); // The first date would otherwise have the loop's thread read the time zone's file.
    return work_queue_start(&writer, WAITING_BYTES_MAX, WORK_NORMAL_PRIORITY);
}

void log_flush(uint64_t timeout_us) {
    work_queue_wait(&writer, timeout_us);
}

// A thread that a stalled reader holds is left to end with the process.
void log_stop(void) {
    if (work_queue_wait(&writer, STOP_TIMEOUT_US)) work_queue_stop(&writer);
}

void log_add_time(cJSON *object, const char *key) {
    struct timespec now;
    struct tm parts;
    char text[48];
    clock_gettime(CLOCK_REALTIME, &now);
    size_t size = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    snprintf(text + size, sizeof text - size, ".%03dZ", (int)(now.tv_nsec / 1000000));
    cJSON_AddStringToObject(object, key, text);
}

cJSON *log_begin(const char *event) {
    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "event", event);
    log_add_time(line, "time");
    return line;
}

static bool submit(const char *text) {
    size_t size = strlen(text) + 1;
    struct waiting_line *line = malloc(sizeof *line + size);
    if (!line) return false;
    *line = (struct waiting_line){{write_line, .bytes = sizeof *line + size}, size};
    memcpy(line->text, text, size);
    line->text[size - 1] = '\n';
    if (work_queue_submit(&writer, &line->work)) return true;
    free(line);
    return false;
}

void log_end(cJSON *line) {
    char *text = cJSON_PrintUnformatted(line);
    if (!text || !submit(text)) dropped_lines++;
    cJSON_free(text);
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
