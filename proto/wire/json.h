// JSON by cJSON: the checks that its parser lacks, and the forms of values that many records share.
#ifndef PROTO_WIRE_JSON_H
#define PROTO_WIRE_JSON_H

#include "proto/wire/build.h"
#include "proto/wire/tick_inputs.h"

#include <cJSON.h>

// Returns a tree for `cJSON_Delete`, or NULL with a line and column. Skips a byte order mark.
// Refuses trailing text, invalid UTF-8, NUL in any spelling, and numbers that are not finite.
//
// Every number prints again as it was written. One that cJSON would round or respell is a cJSON_Raw
// item with its text, and with the nearest `valuedouble`. So test for a number with
// `json_is_number`.
cJSON *json_parse(const char *text, size_t size, volley_error *error);
bool json_is_number(const cJSON *item);

// The same for what a user or a backend has written. It also refuses an object that has a key
// twice, since readers differ on which counts. What is stored may have such objects, and must still
// open.
cJSON *json_parse_input(const char *text, size_t size, volley_error *error);

// A number with all its digits.
cJSON *json_create_u64(uint64_t value);
void json_add_u64(cJSON *object, const char *key, uint64_t value);

// Hashes and seeds are 16 hex digits, since many readers of JSON would round them as numbers.
void json_add_hash(cJSON *object, const char *key, uint64_t hash);
bool json_parse_hash(const char *text, uint64_t *hash);

void json_add_hex(cJSON *object, const char *key, const uint8_t *bytes, size_t size);
void json_add_text(cJSON *object, const char *key, const char *text); // Mends what is not UTF-8.
void json_add_build(cJSON *object, const char *key, const struct build *build);
void json_add_result(cJSON *object, const volley_result *result, uint32_t seats);

// Each returns false, or "", if the key is missing or of another type.
bool json_get_hash(const cJSON *object, const char *key, uint64_t *hash);
bool json_get_hex(const cJSON *object, const char *key, uint8_t *bytes, size_t size);
bool json_get_u64(const cJSON *object, const char *key, uint64_t *value);
bool json_get_whole(const cJSON *object, const char *key, uint32_t *whole);
const char *json_get_text(const cJSON *object, const char *key);
struct build json_get_build(const cJSON *object, const char *key);

// The name of a match or a player. `name` has room for VOLLEY_NAME_MAX bytes and a NUL.
bool json_get_name(const cJSON *object, const char *key, char *name, volley_error *error);

// An object as `json_object_compact` leaves it. A missing key, or null, gives "".
bool json_get_object(const cJSON *object, const char *key, char *compact, size_t capacity,
                     volley_error *error);

// A whole line, or when out of memory, nothing.
void json_append_line(struct buffer *lines, const cJSON *tree);

#endif
