// Finds an option's row, and turns text into its value.
#include "host/options/option_value.h"

#include "host/options/suggest.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool same_name(const char *name, const char *typed) {
    for (; *name; name++, typed++)
        if (*name != (*typed == '_' ? '-' : *typed)) return false;
    return *typed == '\0';
}

const option *option_find(const option *table, const char *name) {
    for (const option *row = table; row->help; row++)
        if (row->name && same_name(row->name, name)) return row;
    return NULL;
}

const char *option_suggest(const option *table, const char *name) {
    suggestion nearest = {.typed = name};
    for (const option *row = table; row->help; row++)
        if (row->name) suggestion_offer(&nearest, row->name);
    return nearest.best;
}

static bool in_range(const option *row, double value) {
    return value >= row->min && (row->max == 0 || value <= row->max);
}

static bool set_flag(bool *flag, const char *text) {
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) != 0) continue;
        *flag = i % 2 == 1;
        return true;
    }
    return false;
}

static bool set_number(const option *row, const char *text) {
    // The C library would skip white space, and wrap a negative number into an unsigned one.
    if (!*text || isspace((unsigned char)*text) || (row->u64 && *text == '-')) return false;
    char *end = NULL;
    errno = 0;
    if (row->u64) *row->u64 = strtoull(text, &end, 10);
    if (row->integer) *row->integer = strtoll(text, &end, 10);
    if (row->number) *row->number = strtod(text, &end);
    if (errno || !end || *end) return false;
    if (row->integer) return in_range(row, (double)*row->integer);
    return !row->number || (isfinite(*row->number) && in_range(row, *row->number));
}

static bool set_text(const option *row, const char *text) {
    *row->text = text;
    if (!row->choices) return *text != '\0';
    for (const char *const *choice = row->choices; *choice; choice++)
        if (strcmp(*choice, text) == 0) return true;
    return false;
}

static bool set_value(const option *row, const char *text) {
    if (row->flag) return set_flag(row->flag, text);
    if (row->text) return set_text(row, text);
    return set_number(row, text);
}

static void describe_values(const option *row, char *text, size_t capacity) {
    const char *noun = row->number ? "a number" : "a whole number";
    if (row->flag) {
        snprintf(text, capacity, "true or false");
    } else if (row->u64) {
        snprintf(text, capacity, "%s from 0 to %" PRIu64, noun, UINT64_MAX);
    } else if (row->choices) {
        size_t used = 0;
        for (size_t i = 0; row->choices[i] && used < capacity; i++) {
            const char *joint = row->choices[i + 1] ? ", " : " or ";
            used += snprintf(text + used, capacity - used, "%s%s", i ? joint : "", row->choices[i]);
        }
    } else if (row->text) {
        snprintf(text, capacity, "some text");
    } else if (row->max != 0) {
        snprintf(text, capacity, "%s from %.16g to %.16g", noun, row->min, row->max);
    } else {
        snprintf(text, capacity, "%s, %.16g or more", noun, row->min);
    }
}

bool option_set(const option *row, const char *label, const char *text, volley_error *error) {
    if (row->given) *row->given = true;
    if (row->each) {
        volley_error cause = {""};
        return row->each(row->context, text, &cause) ||
               volley_fail(error, "%s: %s", label, cause.message);
    }
    if (set_value(row, text)) return true;

    char values[256] = "";
    describe_values(row, values, sizeof values);
    if (row->secret) return volley_fail(error, "%s must be %s", label, values);
    return volley_fail(error, "%s must be %s, not '%.100s'", label, values, text);
}
