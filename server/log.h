// The server's log: one JSON object a line, on standard output. Any thread may write to it.
#ifndef SERVER_LOG_H
#define SERVER_LOG_H

#include "host/records/json_file.h"

// A thread of its own writes the lines, so that a reader that stalls holds up no match. Those that
// find no room are dropped, and a later line says how many.
bool log_start(void);
void log_stop(void);

cJSON *log_begin(const char *event);
void log_end(cJSON *line);

void log_message(const char *event, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
