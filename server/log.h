// The server's log: one JSON object a line, on standard output. Any thread may write to it.
#ifndef SERVER_LOG_H
#define SERVER_LOG_H

#include "records/json.h"

cJSON *log_begin(const char *event);
void log_end(cJSON *line);

void log_message(const char *event, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
