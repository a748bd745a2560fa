// Words an import's errors and warnings.
#ifndef SIM_BULLETML_REPORT_H
#define SIM_BULLETML_REPORT_H

#include "sim/bulletml/bulletml.h"

// Returns false.
bool report_error(const struct bulletml_report *report, unsigned long line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

void report_warning(const struct bulletml_report *report, unsigned long line, const char *format,
                    ...) __attribute__((format(printf, 3, 4)));

#endif
