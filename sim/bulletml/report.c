// Words an import's errors and warnings.
#include "sim/bulletml/report.h"

#include <stdarg.h>
#include <stdio.h>

enum { MESSAGE_BYTES = 512 };

bool report_error(const struct bulletml_report *report, unsigned long line, const char *format,
                  ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return volley_fail(report->error, "%s:%lu: %s", report->name, line, message);
}

void report_warning(const struct bulletml_report *report, unsigned long line, const char *format,
                    ...) {
    if (!report->warn) return;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    volley_error placed;
    volley_fail(&placed, "%s:%lu: warning: %s", report->name, line, message);
    report->warn(placed.message);
}
