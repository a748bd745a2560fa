// The JSON forms of values that logs, bundles and reports have in common.
#include "records/json.h"

#include "os/file.h"
#include "proto/message.h"
#include "proto/text.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum { HEX_BYTES_MAX = 32 };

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
    snprintf(build.version, sizeof build.version, "%s", json_get_text(found, "version"));
    snprintf(build.compiler, sizeof build.compiler, "%s", json_get_text(found, "compiler"));
    snprintf(build.cpu, sizeof build.cpu, "%s", json_get_text(found, "cpu"));
    return build;
}

bool json_print_line(FILE *stream, cJSON *tree) {
    char *text = cJSON_PrintUnformatted(tree);
    bool printed = text && fprintf(stream, "%s\n", text) > 0;
    cJSON_free(text);
    cJSON_Delete(tree);
    return printed;
}

bool json_write_file(const char *path, cJSON *tree, int mode, volley_error *error) {
    char *text = cJSON_Print(tree);
    bool written = text ? file_write(path, text, strlen(text), mode, error)
                        : volley_fail(error, "out of memory");
    cJSON_free(text);
    cJSON_Delete(tree);
    return written;
}

cJSON *json_read_file(const char *path, size_t max_bytes, volley_error *error) {
    size_t size;
    volley_error why;
    char *text = file_read(path, max_bytes, &size, error);
    cJSON *tree = text ? json_parse(text, size, &why) : NULL;
    if (text && !tree) volley_fail(error, "%s: %s", path, why.message);
    free(text);
    return tree;
}

bool json_get_name(const cJSON *object, const char *key, char *name, volley_error *error) {
    const char *text = json_get_text(object, key);
    if (!text[0] || strlen(text) > VOLLEY_NAME_MAX || !text_is_plain(text))
        return volley_fail(error, "\"%s\" must be text of 1 to %d bytes", key, VOLLEY_NAME_MAX);
    strcpy(name, text);
    return true;
}

void json_append_line(struct buffer *lines, const cJSON *tree) {
    char *text = cJSON_PrintUnformatted(tree);
    if (text && buffer_reserve(lines, lines->size + strlen(text) + 1)) {
        buffer_append(lines, text, strlen(text));
        buffer_append(lines, "\n", 1);
    }
    cJSON_free(text);
}
