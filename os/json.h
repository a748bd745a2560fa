// Parses JSON that a person or a stranger wrote, refusing what cJSON lets through.
#ifndef OS_JSON_H
#define OS_JSON_H

#include "volley/rules.h"

#include <cJSON.h>

// Returns a tree for `cJSON_Delete`, or NULL with a line and column. Skips a byte order mark.
// Refuses trailing text, invalid UTF-8, NUL in any spelling, and numbers that are not finite.
cJSON *json_parse(const char *text, size_t size, volley_error *error);

#endif
