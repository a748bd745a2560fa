// Finds one value in a JSON object by its path, and checks it.
#include "volley/json.h"

#include "sim/rules/json_scan.h"

#include <stdio.h>
#include <string.h>

typedef enum search { FOUND, ABSENT, FAILED } search;

static json_scanner scanner_for(const char *json, volley_error *error) {
    const uint8_t *bytes = (const uint8_t *)json;
    json_scanner scanner = {.at = bytes, .end = bytes + strlen(json), .error = error};
    json_scan_take(&scanner, JSON_BYTE_ORDER_MARK); // The text may be a file of a pack.
    return scanner;
}

// Moves into the object or list that comes next, to the item that `length` bytes of `name` name.
static search enter(json_scanner *scanner, const char *name, size_t length, const char *path) {
    int opening = json_scan_peek(scanner);
    if (opening != '{' && opening != '[') {
        json_scan_fail(scanner, "\"%s\" must be inside an {object} or a [list]", path);
        return FAILED;
    }
    for (size_t index = 0;; index++) {
        json_progress progress = json_scan_item(scanner, opening == '{', index, path);
        if (progress != JSON_ANOTHER) return progress == JSON_CLOSED ? ABSENT : FAILED;
        json_string key;
        snprintf(key, sizeof key, "%u", (unsigned)index);
        if (opening == '{' && !json_scan_key(scanner, key)) return FAILED;
        if (strlen(key) == length && memcmp(key, name, length) == 0) return FOUND;
        if (!json_scan_skip(scanner)) return FAILED;
    }
}

static search find(json_scanner *scanner, const char *path) {
    for (const char *name = path;; name++) {
        size_t length = strcspn(name, ".");
        search result = enter(scanner, name, length, path);
        name += length;
        if (result != FOUND || *name == '\0') return result;
    }
}

bool volley_json_bool(const char *json, const char *path, bool *value, volley_error *error) {
    json_scanner scanner = scanner_for(json, error);
    search result = find(&scanner, path);
    if (result != FOUND) return result == ABSENT;
    bool is_true = json_scan_take(&scanner, "true");
    if (!is_true && !json_scan_take(&scanner, "false"))
        return volley_fail(error, "\"%s\" must be true or false", path);
    *value = is_true;
    return true;
}

static bool read_number(const char *json, const char *path, double min, double max, bool whole,
                        double *value, volley_error *error) {
    json_scanner scanner = scanner_for(json, error);
    search result = find(&scanner, path);
    if (result != FOUND) return result == ABSENT;
    double number = 0;
    bool in_range = json_scan_is_number(&scanner) && json_scan_number(&scanner, &number) &&
                    number >= min && number <= max;
    if (!in_range || (whole && number != (int32_t)number))
        return volley_fail(error, "\"%s\" must be a %snumber from %.10g to %.10g", path,
                           whole ? "whole " : "", min, max);
    *value = number;
    return true;
}

bool volley_json_number(const char *json, const char *path, double min, double max, double *value,
                        volley_error *error) {
    return read_number(json, path, min, max, false, value, error);
}

bool volley_json_integer(const char *json, const char *path, int32_t min, int32_t max,
                         int32_t *value, volley_error *error) {
    double number = *value;
    if (!read_number(json, path, min, max, true, &number, error)) return false;
    *value = (int32_t)number;
    return true;
}

// Reads the digits of a number or a string, up to `max`, or after a minus sign up to
// `negative_max`.
static bool scan_integer(json_scanner *scanner, uint64_t max, uint64_t negative_max, bool *negative,
                         uint64_t *magnitude) {
    const bool quoted = json_scan_take(scanner, "\"");
    const char *text = (const char *)scanner->at;
    *negative = *text == '-';
    text += *negative;
    const uint64_t limit = *negative ? negative_max : max;
    const char *first = text;
    for (*magnitude = 0; *text >= '0' && *text <= '9'; text++) {
        const uint64_t digit = (uint64_t)(*text - '0');
        if (digit > limit || *magnitude > (limit - digit) / 10) return false;
        *magnitude = *magnitude * 10 + digit;
    }
    return text > first && *text && strchr(quoted ? "\"" : ",]} \t\r\n", *text);
}

bool volley_json_u64(const char *json, const char *path, uint64_t *value, volley_error *error) {
    json_scanner scanner = scanner_for(json, error);
    search result = find(&scanner, path);
    if (result != FOUND) return result == ABSENT;
    bool negative;
    uint64_t magnitude;
    if (!scan_integer(&scanner, UINT64_MAX, 0, &negative, &magnitude))
        return volley_fail(
            error, "\"%s\" must be a whole number from 0 to 2^64 - 1, in plain digits", path);
    *value = magnitude;
    return true;
}

bool volley_json_i64(const char *json, const char *path, int64_t *value, volley_error *error) {
    json_scanner scanner = scanner_for(json, error);
    search result = find(&scanner, path);
    if (result != FOUND) return result == ABSENT;
    bool negative;
    uint64_t magnitude;
    if (!scan_integer(&scanner, INT64_MAX, (uint64_t)INT64_MAX + 1, &negative, &magnitude))
        return volley_fail(
            error, "\"%s\" must be a whole number from -2^63 to 2^63 - 1, in plain digits", path);
    *value = negative && magnitude > 0 ? -(int64_t)(magnitude - 1) - 1 : (int64_t)magnitude;
    return true;
}

static search find_string(const char *json, const char *path, json_string text,
                          volley_error *error) {
    json_scanner scanner = scanner_for(json, error);
    search result = find(&scanner, path);
    if (result != FOUND) return result;
    if (json_scan_peek(&scanner) != '"') {
        volley_fail(error, "\"%s\" must be a string", path);
        return FAILED;
    }
    return json_scan_string(&scanner, text) ? FOUND : FAILED;
}

bool volley_json_text(const char *json, const char *path, char *text, size_t capacity,
                      volley_error *error) {
    json_string found;
    search result = find_string(json, path, found, error);
    if (result != FOUND) return result == ABSENT;
    if (strlen(found) >= capacity)
        return volley_fail(error, "\"%s\" must be shorter than %u bytes", path, (unsigned)capacity);
    strcpy(text, found);
    return true;
}

// Returns -1 if `name` is not among them, with `known` listing them all.
static int32_t find_name(const char *const *names, const char *name, json_string known) {
    known[0] = '\0';
    for (int32_t index = 0; names[index]; index++) {
        if (strcmp(names[index], name) == 0) return index;
        json_list_name(known, sizeof(json_string), names[index]);
    }
    return -1;
}

bool volley_json_choice(const char *json, const char *path, const char *const *choices,
                        int32_t *index, volley_error *error) {
    json_string found, known;
    search result = find_string(json, path, found, error);
    if (result != FOUND) return result == ABSENT;
    int32_t chosen = find_name(choices, found, known);
    if (chosen < 0)
        return volley_fail(error, "\"%s\" is \"%s\", and must be one of %s", path, found, known);
    *index = chosen;
    return true;
}

bool volley_json_only_keys(const char *json, const char *const *keys, volley_error *error) {
    json_scanner scanner = scanner_for(json, error);
    for (size_t index = 0;; index++) {
        json_progress progress = json_scan_item(&scanner, true, index, "the text");
        if (progress != JSON_ANOTHER) return progress == JSON_CLOSED;
        json_string key, known;
        if (!json_scan_key(&scanner, key)) return false;
        if (find_name(keys, key, known) < 0)
            return volley_fail(error, "unknown key \"%s\"; the keys are %s", key, known);
        if (!json_scan_skip(&scanner)) return false;
    }
}
