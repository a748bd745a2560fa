// Wraps cJSON's parser in the checks that it lacks.
#include "os/json.h"

#include "sim/rules/utf8.h"

#include <math.h>
#include <string.h>

static cJSON *refuse(const char *text, const char *at, const char *why, volley_error *error) {
    int line = 1, column = 1;
    for (; text < at; text++) {
        column += (*text & 0xC0) != 0x80;
        if (*text != '\n') continue;
        line++;
        column = 1;
    }
    volley_fail(error, "line %d, column %d: %s", line, column, why);
    return NULL;
}

// cJSON would end the string there, and so read "a\u0000b" as "a".
static const char *find_nul(const char *text, const char *end) {
    for (; text < end; text++) {
        if (!*text || (end - text >= 6 && memcmp(text, "\\u0000", 6) == 0)) return text;
        if (*text == '\\' && text + 1 < end && text[1] == '\\') text++;
    }
    return NULL;
}

// The recursion is as deep as cJSON's own, which CJSON_NESTING_LIMIT bounds.
static const cJSON *find_infinity(const cJSON *item) {
    if (cJSON_IsNumber(item) && !isfinite(item->valuedouble)) return item;
    for (const cJSON *child = item->child; child; child = child->next) {
        const cJSON *found = find_infinity(child);
        if (found) return found;
    }
    return NULL;
}

cJSON *json_parse(const char *text, size_t size, volley_error *error) {
    const char *end = text + size;
    if (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
    const char *at = text + utf8_valid_length(text, (size_t)(end - text));
    if (at < end) return refuse(text, at, "not UTF-8; save the file in that encoding", error);
    at = find_nul(text, end);
    if (at) return refuse(text, at, "a NUL character; is the text UTF-16, not UTF-8?", error);

    at = text;
    cJSON *root = cJSON_ParseWithLengthOpts(text, (size_t)(end - text), &at, false);
    if (!root) return refuse(text, at, "not valid JSON", error);
    while (at < end && strchr(" \t\r\n", *at)) at++;
    const cJSON *infinity = find_infinity(root);
    if (at == end && !infinity) return root;

    if (infinity)
        volley_fail(error, "\"%.64s\" is too large", infinity->string ? infinity->string : "");
    else
        refuse(text, at, "more text after the JSON value", error);
    cJSON_Delete(root);
    return NULL;
}
