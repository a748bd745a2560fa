// The tokens of JSON: white space, strings and numbers, with the line count for errors.
#ifndef SIM_RULES_JSON_SCAN_H
#define SIM_RULES_JSON_SCAN_H

#include "volley/rules.h"

typedef struct json_scanner {
    const char *file_name; // NULL for errors with no place.
    const uint8_t *at, *end;
    uint32_t line;
    volley_error *error;
} json_scanner;

enum { JSON_END = -1, JSON_STRING_MAX_BYTES = 255 };

#define JSON_BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef char json_string[JSON_STRING_MAX_BYTES + 1];

// Skips a UTF-8 byte order mark, and refuses UTF-16.
bool json_scan_start(json_scanner *scanner, const volley_file *file, volley_error *error);

// Reports an error at the current line, and returns false.
bool json_scan_fail(json_scanner *scanner, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Reports "expected WHAT, found" whatever comes next.
bool json_scan_expected(json_scanner *scanner, const char *what);

// The next byte that is not white space, or JSON_END.
int json_scan_peek(json_scanner *scanner);

// Takes `text` if it comes next.
bool json_scan_take(json_scanner *scanner, const char *text);

// The result is valid UTF-8 without control characters.
bool json_scan_string(json_scanner *scanner, json_string text);

bool json_scan_is_number(json_scanner *scanner);

// Gives the same bits on every machine, whatever the locale.
bool json_scan_number(json_scanner *scanner, double *number);

typedef enum json_progress { JSON_ANOTHER, JSON_CLOSED, JSON_BROKEN } json_progress;

// Moves to item `index` of an object or a list, past the bracket or the comma before it.
json_progress json_scan_item(json_scanner *scanner, bool object, size_t index, const char *path);

// An object's key, and the colon after it.
bool json_scan_key(json_scanner *scanner, json_string key);

// Checks one value of any kind, and moves past it.
bool json_scan_skip(json_scanner *scanner);

// Adds a name to a list for a message, such as `"a", "b"`.
void json_list_name(char *list, size_t capacity, const char *name);

#endif
