// A strict JSON reader that fills a struct as a table of keys directs.
//
// The reader recurses only where the table nests, so no file can make it go deeper than that.
#include "sim/game/json_table.h"

#include "sim/rules/json_scan.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Where a value is, as in "playlist[2].run".
typedef char json_path[2 * sizeof(json_string)];

static bool read_value(json_scanner *scanner, const json_key *key, char *parent, const char *path);

static bool read_number(json_scanner *scanner, const json_key *key, void *field, const char *path) {
    bool numeric = json_scan_is_number(scanner), whole = key->type == JSON_WHOLE;
    double number = 0;
    if (numeric && !json_scan_number(scanner, &number)) return false;
    bool in_range = numeric && number >= key->min && number <= key->max;
    if (!in_range || (whole && number != (uint32_t)number)) {
        return json_scan_fail(scanner, "\"%s\" must be a %snumber from %.10g to %.10g", path,
                              whole ? "whole " : "", key->min, key->max);
    }
    if (whole) {
        *(uint32_t *)field = (uint32_t)number;
    } else {
        *(float *)field = (float)number;
    }
    return true;
}

static bool read_bool(json_scanner *scanner, bool *field, const char *path) {
    *field = json_scan_take(scanner, "true");
    return *field || json_scan_take(scanner, "false") ||
           json_scan_fail(scanner, "\"%s\" must be true or false", path);
}

static bool read_string(json_scanner *scanner, json_string text, const char *path) {
    if (json_scan_peek(scanner) == '"') return json_scan_string(scanner, text);
    return json_scan_fail(scanner, "\"%s\" must be a string", path);
}

static bool read_text(json_scanner *scanner, const json_key *key, char *field, const char *path) {
    json_string text = "";
    if (!read_string(scanner, text, path)) return false;
    size_t length = strlen(text);
    if (length < (size_t)key->min || length > (size_t)key->max)
        return json_scan_fail(scanner, "\"%s\" must have %g to %g bytes", path, key->min, key->max);
    memcpy(field, text, length + 1);
    return true;
}

static bool read_colour(json_scanner *scanner, uint32_t *field, const char *path) {
    json_string text = "";
    if (!read_string(scanner, text, path)) return false;
    if (text[0] != '#' || strspn(text + 1, "0123456789abcdefABCDEF") != 6 || text[7] != '\0')
        return json_scan_fail(scanner, "\"%s\" must be a colour such as \"#ff8040\"", path);
    *field = (uint32_t)strtoul(text + 1, NULL, 16);
    return true;
}

static bool read_choice(json_scanner *scanner, const json_key *key, uint32_t *field,
                        const char *path) {
    json_string text = "", known = "";
    if (!read_string(scanner, text, path)) return false;
    for (*field = 0; key->choices[*field]; ++*field) {
        if (strcmp(text, key->choices[*field]) == 0) return true;
        json_list_name(known, sizeof known, key->choices[*field]);
    }
    return json_scan_fail(scanner, "\"%s\" is \"%s\", and must be one of %s", path, text, known);
}

// ---- Objects, lists and maps ----

static void join_path(json_path joined, const char *parent, const char *name) {
    snprintf(joined, sizeof(json_path), "%.200s%s%s", parent, *parent ? "." : "", name);
}

static bool read_name(json_scanner *scanner, json_string name, const char *parent, json_path path) {
    if (!json_scan_key(scanner, name)) return false;
    join_path(path, parent, name);
    return true;
}

static const json_key *find_key(json_scanner *scanner, const json_key *keys, const char *name,
                                const char *path) {
    json_path known = "";
    for (const json_key *key = keys; key->name; key++) {
        if (key->type == JSON_LINE) continue;
        if (strcmp(key->name, name) == 0) return key;
        json_list_name(known, sizeof known, key->name);
    }
    json_scan_fail(scanner, "unknown key \"%s\"; the keys here are %s", path, known);
    return NULL;
}

// NOLINTBEGIN(misc-no-recursion)

static bool read_object(json_scanner *scanner, const json_key *keys, char *object,
                        const char *path) {
    json_scan_peek(scanner);
    uint32_t first_line = scanner->line;
    uint64_t seen = 0;
    json_path inner;
    json_progress at;
    for (size_t i = 0; (at = json_scan_item(scanner, true, i, path)) == JSON_ANOTHER; i++) {
        json_string name;
        if (!read_name(scanner, name, path, inner)) return false;
        const json_key *key = find_key(scanner, keys, name, inner);
        if (!key) return false;
        assert(key - keys < 64);
        uint64_t bit = UINT64_C(1) << (key - keys);
        if (seen & bit) return json_scan_fail(scanner, "duplicate key \"%s\"", inner);
        seen |= bit;
        if (!read_value(scanner, key, object, inner)) return false;
    }
    if (at == JSON_BROKEN) return false;

    for (const json_key *key = keys; key->name; key++, seen >>= 1) {
        if (key->type == JSON_LINE) memcpy(object + key->offset, &first_line, sizeof first_line);
        if (!key->required || seen & 1) continue;
        scanner->line = first_line;
        join_path(inner, path, key->name);
        return json_scan_fail(scanner, "missing key \"%s\"", inner);
    }
    return true;
}

// Reads the key of the map's item `index` into that item.
static bool name_item(json_scanner *scanner, const json_key *map, char *items, size_t index,
                      const char *parent, json_path path) {
    json_string name;
    if (!read_name(scanner, name, parent, path)) return false;
    size_t length = strlen(name);
    if (length == 0 || length >= sizeof(json_name))
        return json_scan_fail(scanner, "the key \"%s\" must have 1 to %zu bytes", path,
                              sizeof(json_name) - 1);
    for (size_t i = 0; i < index; i++) {
        if (strcmp(items + i * map->item_size, name) == 0)
            return json_scan_fail(scanner, "duplicate key \"%s\"", path);
    }
    memcpy(items + index * map->item_size, name, length + 1);
    return true;
}

static bool read_items(json_scanner *scanner, const json_key *key, char *parent, const char *path) {
    char *items = parent + key->offset;
    bool named = key->type == JSON_MAP;
    uint32_t count = 0;
    json_progress at;
    for (; (at = json_scan_item(scanner, named, count, path)) == JSON_ANOTHER; count++) {
        if (count >= key->max)
            return json_scan_fail(scanner, "\"%s\" has more than %g items", path, key->max);
        char *item = items + count * key->item_size;
        if (key->blank_item) memcpy(item, key->blank_item, key->item_size);
        json_path inner;
        snprintf(inner, sizeof inner, "%.200s[%u]", path, (unsigned)count);
        if (named && !name_item(scanner, key, items, count, path, inner)) return false;
        if (!read_value(scanner, key->keys, item, inner)) return false;
    }
    if (at == JSON_BROKEN) return false;
    memcpy(parent + key->count_offset, &count, sizeof count);
    return count >= key->min || json_scan_fail(scanner, "\"%s\" must not be empty", path);
}

static bool read_value(json_scanner *scanner, const json_key *key, char *parent, const char *path) {
    void *field = parent + key->offset;
    switch (key->type) {
    case JSON_NUMBER:
    case JSON_WHOLE: return read_number(scanner, key, field, path);
    case JSON_BOOL: return read_bool(scanner, field, path);
    case JSON_TEXT: return read_text(scanner, key, field, path);
    case JSON_COLOUR: return read_colour(scanner, field, path);
    case JSON_CHOICE: return read_choice(scanner, key, field, path);
    case JSON_OBJECT: return read_object(scanner, key->keys, field, path);
    default: return read_items(scanner, key, parent, path);
    }
}

// NOLINTEND(misc-no-recursion)

bool json_read(const volley_file *file, const json_key *keys, void *target, volley_error *error) {
    json_scanner scanner;
    if (!json_scan_start(&scanner, file, error)) return false;
    if (json_scan_peek(&scanner) != '{') return json_scan_expected(&scanner, "'{'");
    if (!read_object(&scanner, keys, target, "")) return false;
    return json_scan_peek(&scanner) == JSON_END ||
           json_scan_expected(&scanner, "the end of the file");
}
