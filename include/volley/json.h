// Reads a match's settings and a player's data, which are JSON objects, alike on every machine.
//
//     static const char *const HEROES[] = {"knight", "archer", NULL};
//     volley_json_choice(player->data, "hero", HEROES, &ship->hero, NULL);
//     volley_json_integer(player->data, "loadout.potions", 0, 9, &ship->potions, NULL);
//
// A path is a key, or keys and list indexes with dots between them: "items.0.name". Where nothing
// is at the path, a function leaves the value as it was and returns true, so set the default first.
// Where the wrong thing is, it leaves the value too, and returns false with a message for a person.
#ifndef VOLLEY_JSON_H
#define VOLLEY_JSON_H

#include "rules.h"

#ifdef __cplusplus
extern "C" {
#endif

VOLLEY_API bool volley_json_bool(const char *json, const char *path, bool *value,
                                 volley_error *error);

// Ranges include both ends.
VOLLEY_API bool volley_json_integer(const char *json, const char *path, int32_t min, int32_t max,
                                    int32_t *value, volley_error *error);
VOLLEY_API bool volley_json_number(const char *json, const char *path, double min, double max,
                                   double *value, volley_error *error);

// Exact in every digit, as an id or a score must be. Each also takes its digits in a string, which
// is how many backends write a long number.
VOLLEY_API bool volley_json_u64(const char *json, const char *path, uint64_t *value,
                                volley_error *error);
VOLLEY_API bool volley_json_i64(const char *json, const char *path, int64_t *value,
                                volley_error *error);

// A string of up to 255 bytes of UTF-8 with no control character, which fits `capacity` with its
// NUL.
VOLLEY_API bool volley_json_text(const char *json, const char *path, char *text, size_t capacity,
                                 volley_error *error);

// A string that is one of `choices`, which ends in NULL. Gives its index.
VOLLEY_API bool volley_json_choice(const char *json, const char *path, const char *const *choices,
                                   int32_t *index, volley_error *error);

// Refuses an object that has a key other than `keys`, which ends in NULL: a misspelt setting.
VOLLEY_API bool volley_json_only_keys(const char *json, const char *const *keys,
                                      volley_error *error);

#ifdef __cplusplus
}
#endif

#endif
