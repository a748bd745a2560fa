// A strict JSON reader that fills a struct as a table of keys directs.
#ifndef SIM_GAME_JSON_TABLE_H
#define SIM_GAME_JSON_TABLE_H

#include "volley/rules.h"

typedef enum json_type {
    JSON_NUMBER, // A float from `min` to `max`.
    JSON_WHOLE,  // A uint32_t from `min` to `max`.
    JSON_BOOL,   // A bool.
    JSON_TEXT,   // A char array, holding from `min` to `max` bytes and a NUL.
    JSON_COLOUR, // A uint32_t, written "#rrggbb".
    JSON_CHOICE, // A uint32_t: the index of one of `choices`.
    JSON_LINE,   // Not a key: a uint32_t that receives the line on which its object starts.
    JSON_OBJECT, // A struct, described by `keys`.
    JSON_LIST,   // An array of from `min` to `max` items, each described by `keys[0]`.
    JSON_MAP     // The same from an object. Each item starts with a json_name, which is its key.
} json_type;

typedef char json_name[32];

// A table of keys ends with a row that has no name. A key that is absent leaves its field alone.
typedef struct json_key {
    const char *name;
    json_type type;
    size_t offset;
    double min, max;
    bool required;
    const char *const *choices; // Ends in NULL.
    const struct json_key *keys;

    // Lists and maps: where their uint32_t count is, beside them, and what each item starts as.
    size_t count_offset, item_size;
    const void *blank_item;
} json_key;

// Reads one object into `target`. An error starts with "FILE:LINE: " and names the key at fault.
bool json_read(const volley_file *file, const json_key *keys, void *target, volley_error *error);

#endif
