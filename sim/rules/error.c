// Fills in a `volley_error`.
#include "volley/rules.h"

#include <stdarg.h>
#include <stdio.h>

bool volley_fail(volley_error *error, const char *format, ...) {
    if (!error) return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}
