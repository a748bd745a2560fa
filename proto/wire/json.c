// JSON by cJSON: the checks that its parser lacks, and the forms of values that many records share.
#include "proto/wire/json.h"

#include "proto/wire/message.h"
#include "proto/wire/setup.h"
#include "proto/wire/text.h"
#include "sim/rules/utf8.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

enum {
    HEX_BYTES_MAX = VOLLEY_COMMAND_MAX,
    JSON_NUMBER_MAX = 63, // Characters. cJSON 1.7.15 reads no more, so no later one may.
};

// ---- Parsing ----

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

// A walk over the numbers of a text that has parsed, in step with a walk over its tree.
struct number_cursor {
    const char *text, *at, *end;
    volley_error *error;
};

// Returns the next number's length, with `at` on its first byte.
static size_t find_number(struct number_cursor *cursor) {
    for (bool in_string = false; in_string || !strchr("-" DIGITS, *cursor->at); cursor->at++) {
        if (*cursor->at == '"') in_string = !in_string;
        if (*cursor->at == '\\') cursor->at++;
    }
    const char *after = cursor->at;
    while (after < cursor->end && strchr("+-.eE" DIGITS, *after)) after++;
    return (size_t)(after - cursor->at);
}

// cJSON also takes "01", "1." and "-.5", which no other reader would if we passed them on.
static bool is_json_number(const char *number) {
    number += *number == '-';
    const size_t digits = strspn(number, DIGITS);
    if (digits == 0 || (digits > 1 && number[0] == '0')) return false;
    return number[digits] != '.' || strspn(number + digits + 1, DIGITS) > 0;
}

static bool prints_as(cJSON *item, const char *number) {
    enum {
        PRINTED_DIGITS = 15
    }; // cJSON prints 15 significant digits, and more only if it sees a need.
    char printed[32];
    if (number[strspn(number, DIGITS)] == '\0') return strlen(number) <= PRINTED_DIGITS;
    return cJSON_PrintPreallocated(item, printed, sizeof printed, false) &&
           strcmp(printed, number) == 0;
}

static bool keep_number(cJSON *item, struct number_cursor *cursor) {
    const size_t length = find_number(cursor);
    char number[JSON_NUMBER_MAX + 1] = "";
    if (length <= JSON_NUMBER_MAX) memcpy(number, cursor->at, length);
    if (!is_json_number(number))
        return refuse(cursor->text, cursor->at, "not valid JSON", cursor->error);
    if (!isfinite(item->valuedouble))
        return volley_fail(cursor->error, "\"%.64s\" is too large",
                           item->string ? item->string : "");
    cursor->at += length;
    if (prints_as(item, number)) return true;

    item->valuestring = cJSON_malloc(length + 1);
    if (!item->valuestring) return volley_fail(cursor->error, "out of memory");
    strcpy(item->valuestring, number);
    item->type = cJSON_Raw;
    return true;
}

// The recursion is as deep as cJSON's own, which CJSON_NESTING_LIMIT bounds.
static bool keep_numbers(cJSON *item, struct number_cursor *cursor) {
    if (cJSON_IsNumber(item)) return keep_number(item, cursor);
    for (cJSON *child = item->child; child; child = child->next)
        if (!keep_numbers(child, cursor)) return false;
    return true;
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
    if (at < end)
        refuse(text, at, "more text after the JSON value", error);
    else if (keep_numbers(root, &(struct number_cursor){text, text, end, error}))
        return root;
    cJSON_Delete(root);
    return NULL;
}

static int compare_keys(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// The keys are sorted, so that a large object takes no quadratic time.
static bool check_own_keys(const cJSON *object, volley_error *error) {
    size_t count = (size_t)cJSON_GetArraySize(object), at = 0;
    if (count < 2) return true;
    const char **keys = malloc(count * sizeof *keys);
    if (!keys) return volley_fail(error, "out of memory");
    for (const cJSON *item = object->child; item; item = item->next) keys[at++] = item->string;
    qsort(keys, count, sizeof *keys, compare_keys);
    for (at = 1; at < count && strcmp(keys[at - 1], keys[at]) != 0;) at++;
    if (at < count) volley_fail(error, "the key \"%.64s\" appears twice", keys[at]);
    free(keys);
    return at == count;
}

static bool check_keys(const cJSON *item, volley_error *error) {
    for (const cJSON *child = item->child; child; child = child->next)
        if (!check_keys(child, error)) return false;
    return !cJSON_IsObject(item) || check_own_keys(item, error);
}

cJSON *json_parse_input(const char *text, size_t size, volley_error *error) {
    cJSON *root = json_parse(text, size, error);
    if (!root || check_keys(root, error)) return root;
    cJSON_Delete(root);
    return NULL;
}

// ---- Values ----

cJSON *json_create_u64(uint64_t value) {
    if (value <= INT32_MAX) return cJSON_CreateNumber((double)value);
    char digits[sizeof "18446744073709551615"];
    snprintf(digits, sizeof digits, "%" PRIu64, value);
    cJSON *item = cJSON_CreateRaw(digits);
    if (item) item->valuedouble = (double)value;
    return item;
}

void json_add_u64(cJSON *object, const char *key, uint64_t value) {
    cJSON *item = json_create_u64(value);
    if (!cJSON_AddItemToObject(object, key, item)) cJSON_Delete(item);
}

void json_add_hex(cJSON *object, const char *key, const uint8_t *bytes, size_t size) {
    char text[2 * HEX_BYTES_MAX + 1];
    cJSON_AddStringToObject(object, key, sodium_bin2hex(text, sizeof text, bytes, size));
}

void json_add_hash(cJSON *object, const char *key, uint64_t hash) {
    uint8_t bytes[sizeof hash];
    for (size_t i = 0; i < sizeof hash; i++) bytes[i] = (uint8_t)(hash >> (56 - 8 * i));
    json_add_hex(object, key, bytes, sizeof bytes);
}

void json_add_text(cJSON *object, const char *key, const char *text) {
    cJSON *added = cJSON_AddStringToObject(object, key, text);
    if (added) text_mend(added->valuestring);
}

void json_add_build(cJSON *object, const char *key, const struct build *build) {
    cJSON *added = cJSON_AddObjectToObject(object, key);
    cJSON_AddStringToObject(added, "version", build->version);
    cJSON_AddStringToObject(added, "compiler", build->compiler);
    cJSON_AddStringToObject(added, "cpu", build->cpu);
    if (build->game_build[0]) cJSON_AddStringToObject(added, "game_build", build->game_build);
    if (build->game_compiler[0])
        cJSON_AddStringToObject(added, "game_compiler", build->game_compiler);
    if (build->module[0]) cJSON_AddStringToObject(added, "module", build->module);
}

void json_add_result(cJSON *object, const volley_result *result, uint32_t seats) {
    cJSON_AddStringToObject(object, "outcome", outcome_label(result->outcome));
    json_add_u64(object, "team_score", result->team_score);
    cJSON *scores = cJSON_AddArrayToObject(object, "scores");
    for (uint32_t seat = 0; scores && seat < seats; seat++)
        cJSON_AddItemToArray(scores, json_create_u64(result->score[seat]));
}

bool json_is_number(const cJSON *item) {
    return cJSON_IsNumber(item) || (cJSON_IsRaw(item) && strspn(item->valuestring, "-" DIGITS) > 0);
}

const char *json_get_text(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
    return text ? text : "";
}

static bool parse_hex(const char *text, uint8_t *bytes, size_t size) {
    return strlen(text) == 2 * size &&
           sodium_hex2bin(bytes, size, text, 2 * size, NULL, NULL, NULL) == 0;
}

bool json_get_hex(const cJSON *object, const char *key, uint8_t *bytes, size_t size) {
    return parse_hex(json_get_text(object, key), bytes, size);
}

bool json_parse_hash(const char *text, uint64_t *hash) {
    uint8_t bytes[sizeof *hash];
    if (!parse_hex(text, bytes, sizeof bytes)) return false;
    *hash = 0;
    for (size_t i = 0; i < sizeof bytes; i++) *hash = *hash << 8 | bytes[i];
    return true;
}

bool json_get_hash(const cJSON *object, const char *key, uint64_t *hash) {
    return json_parse_hash(json_get_text(object, key), hash);
}

bool json_get_u64(const cJSON *object, const char *key, uint64_t *value) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    if (!json_is_number(item)) return false;
    if (cJSON_IsRaw(item) && item->valuestring[strspn(item->valuestring, DIGITS)] == '\0') {
        errno = 0;
        const uint64_t exact = strtoull(item->valuestring, NULL, 10);
        if (errno == 0) *value = exact;
        return errno == 0;
    }

    // A form such as 1e3 or 60.0 counts only in the range where a double holds every integer.
    const double number = item->valuedouble;
    if (!(number >= 0 && number < 0x1p53) || number != (double)(uint64_t)number) return false;
    *value = (uint64_t)number;
    return true;
}

bool json_get_whole(const cJSON *object, const char *key, uint32_t *whole) {
    uint64_t value;
    if (!json_get_u64(object, key, &value) || value > UINT32_MAX) return false;
    *whole = (uint32_t)value;
    return true;
}

struct build json_get_build(const cJSON *object, const char *key) {
    const cJSON *found = cJSON_GetObjectItemCaseSensitive(object, key);
    struct build build;
    text_copy_plain(build.version, sizeof build.version, json_get_text(found, "version"));
    text_copy_plain(build.compiler, sizeof build.compiler, json_get_text(found, "compiler"));
    text_copy_plain(build.cpu, sizeof build.cpu, json_get_text(found, "cpu"));
    text_copy_plain(build.game_build, sizeof build.game_build, json_get_text(found, "game_build"));
    text_copy_plain(build.game_compiler, sizeof build.game_compiler,
                    json_get_text(found, "game_compiler"));
    text_copy_plain(build.module, sizeof build.module, json_get_text(found, "module"));
    return build;
}

bool json_get_name(const cJSON *object, const char *key, char *name, volley_error *error) {
    const char *text = json_get_text(object, key);
    if (!text[0] || strlen(text) > VOLLEY_NAME_MAX || !text_is_plain(text))
        return volley_fail(error, "\"%s\" must be text of 1 to %d bytes, with no control character",
                           key, VOLLEY_NAME_MAX);
    strcpy(name, text);
    return true;
}

bool json_get_object(const cJSON *object, const char *key, char *compact, size_t capacity,
                     volley_error *error) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    compact[0] = '\0';
    if (!item || cJSON_IsNull(item)) return true;
    if (!cJSON_IsObject(item) && !cJSON_IsRaw(item))
        return volley_fail(error, "\"%s\" must be a JSON object", key);
    char what[VOLLEY_NAME_MAX], *text = cJSON_PrintUnformatted(item);
    if (!text) return volley_fail(error, "out of memory");
    snprintf(what, sizeof what, "\"%s\"", key);
    bool good = json_object_compact(text, what, compact, capacity, error);
    cJSON_free(text);
    return good;
}

void json_append_line(struct buffer *lines, const cJSON *tree) {
    char *text = cJSON_PrintUnformatted(tree);
    if (text && buffer_reserve(lines, lines->size + strlen(text) + 1)) {
        buffer_append(lines, text, strlen(text));
        buffer_append(lines, "\n", 1);
    }
    cJSON_free(text);
}
