// Sets options from a JSON file.
#include "host/options/option_value.h"

#include "host/system/file.h"
#include "proto/wire/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Past this a double no longer holds every whole number.
#define EXACT_INTEGER_MAX 9007199254740991.0

static bool set_from_json(const option *row, const char *label, const cJSON *item,
                          volley_error *error) {
    if (row->flag) {
        if (!cJSON_IsBool(item)) return volley_fail(error, "%s must be true or false", label);
        return option_set(row, label, cJSON_IsTrue(item) ? "true" : "false", error);
    }
    if (row->text || row->each || (row->u64 && cJSON_IsString(item))) {
        if (!cJSON_IsString(item)) return volley_fail(error, "%s must be a string", label);
        return option_set(row, label, item->valuestring, error);
    }
    if (!json_is_number(item)) return volley_fail(error, "%s must be a number", label);

    // An integer goes by its own digits. Any other form, such as 1e3, goes by its value.
    if (cJSON_IsRaw(item) && !strpbrk(item->valuestring, ".eE"))
        return option_set(row, label, item->valuestring, error);
    if (fabs(item->valuedouble) > EXACT_INTEGER_MAX)
        return volley_fail(error, "%s must be written in plain digits", label);
    char text[32];
    snprintf(text, sizeof text, "%.16g", item->valuedouble);
    return option_set(row, label, text, error);
}

// A value that a flag overrides today is still checked: it would stop tomorrow's start.
static bool check_only(const option *row, const char *label, const cJSON *item,
                       volley_error *error) {
    if (row->each) return true;
    bool flag;
    const char *text;
    int64_t integer;
    uint64_t u64;
    double number;
    option scratch = *row;
    if (row->flag) scratch.flag = &flag;
    if (row->text) scratch.text = &text;
    if (row->integer) scratch.integer = &integer;
    if (row->u64) scratch.u64 = &u64;
    if (row->number) scratch.number = &number;
    return set_from_json(&scratch, label, item, error);
}

// An option that may be repeated takes an array too.
static bool set_from_key(const option *row, const char *label, const cJSON *item,
                         volley_error *error) {
    if (!row->each || !cJSON_IsArray(item)) return set_from_json(row, label, item, error);
    for (const cJSON *element = item->child; element; element = element->next)
        if (!set_from_json(row, label, element, error)) return false;
    return true;
}

static bool read_keys(const options *spec, bool *taken, volley_error *error) {
    if (!cJSON_IsObject(spec->config)) return volley_fail(error, "must hold one JSON object");
    bool seen[OPTIONS_MAX] = {false};
    for (const cJSON *item = spec->config->child; item; item = item->next) {
        char label[OPTION_NAME_MAX + 3];
        snprintf(label, sizeof label, "\"%.*s\"", OPTION_NAME_MAX, item->string);
        const option *row = option_find(spec->table, item->string);
        if (!row) {
            const char *near = option_suggest(spec->table, item->string);
            if (!near) return volley_fail(error, "unknown key %s", label);
            return volley_fail(error, "unknown key %s; did you mean \"%s\"?", label, near);
        }
        if (row->config) return volley_fail(error, "%s cannot be set from the file", label);
        size_t index = (size_t)(row - spec->table);
        if (seen[index]) return volley_fail(error, "%s appears twice", label);
        if (!(taken[index] ? check_only : set_from_key)(row, label, item, error)) return false;
        seen[index] = taken[index] = true;
    }
    return true;
}

bool options_read_config(options *spec, const char *path, bool *taken, volley_error *error) {
    size_t size;
    char *text = file_read(path, OPTIONS_CONFIG_MAX_BYTES, &size, error);
    if (!text) return false;
    volley_error cause;
    spec->config = json_parse_input(text, size, &cause);
    free(text);
    if (spec->config && read_keys(spec, taken, &cause)) return true;
    return volley_fail(error, "%s: %s", path, cause.message);
}

void options_free(options *spec) {
    cJSON_Delete(spec->config);
    cJSON_Delete(spec->pieces);
    spec->config = spec->pieces = NULL;
}
