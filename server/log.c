// The server's log: one JSON object a line, on standard output.
#include "server/log.h"

#include <stdarg.h>
#include <time.h>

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
    json_print_line(stdout, line);
    fflush(stdout);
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
