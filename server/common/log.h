// The server's log: one JSON object a line, on standard output. Any thread may write to it.
//
// docs/monitoring.md lists every event, and a test holds it to that.
#ifndef SERVER_COMMON_LOG_H
#define SERVER_COMMON_LOG_H

#include "host/records/json_file.h"

// A thread of its own writes the lines, so that a reader that stalls holds up no match. Lines that
// find no room are dropped, and a later line says how many.
bool log_start(void);
void log_flush(uint64_t timeout_us);
void log_stop(void);

// A new line with its event and the time. `log_end` writes and deletes it.
cJSON *log_begin(const char *event);
void log_end(cJSON *line);

void log_message(const char *event, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Adds the time of day, in ISO 8601 with milliseconds.
void log_add_time(cJSON *object, const char *key);

#endif
