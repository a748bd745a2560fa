// JSON by cJSON: the checks that its parser lacks, and the forms of values that many records share.
#include "proto/wire/json.h"

#include "proto/wire/message.h"
#include "proto/wire/setup.h"
#include "proto/wire/text.h"
#include "sim/rules/utf8.h"

#include <math.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>

enum { HEX_BYTES_MAX = 32 };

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

// ---- Values ----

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

void json_add_result(cJSON *object, const volley_result *result) {
    const double scores[] = {(double)result->score[0], (double)result->score[1]};
    cJSON_AddStringToObject(object, "outcome", outcome_label(result->outcome));
    cJSON_AddNumberToObject(object, "team_score", (double)result->team_score);
    cJSON_AddItemToObject(object, "scores", cJSON_CreateDoubleArray(scores, VOLLEY_SEATS));
}

const char *json_get_text(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
    return text ? text : "";
}

bool json_get_hex(const cJSON *object, const char *key, uint8_t *bytes, size_t size) {
    const char *text = json_get_text(object, key);
    return strlen(text) == 2 * size &&
           sodium_hex2bin(bytes, size, text, 2 * size, NULL, NULL, NULL) == 0;
}

bool json_get_hash(const cJSON *object, const char *key, uint64_t *hash) {
    uint8_t bytes[sizeof *hash];
    if (!json_get_hex(object, key, bytes, sizeof bytes)) return false;
    *hash = 0;
    for (size_t i = 0; i < sizeof bytes; i++) *hash = *hash << 8 | bytes[i];
    return true;
}

bool json_get_whole(const cJSON *object, const char *key, uint32_t *whole) {
    double number = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(object, key));
    if (!(number >= 0 && number <= UINT32_MAX) || number != (uint32_t)number) return false;
    *whole = (uint32_t)number;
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
        return volley_fail(error, "\"%s\" must be text of 1 to %d bytes", key, VOLLEY_NAME_MAX);
    strcpy(name, text);
    return true;
}

bool json_get_object(const cJSON *object, const char *key, char *compact, size_t capacity,
                     volley_error *error) {
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    compact[0] = '\0';
    if (!item || cJSON_IsNull(item)) return true;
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
