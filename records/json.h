// The JSON forms of values that logs, bundles and reports have in common.
#ifndef RECORDS_JSON_H
#define RECORDS_JSON_H

#include "os/json.h"
#include "proto/buffer.h"
#include "proto/build.h"
#include "proto/frame.h"

#include <stdio.h>

// Hashes and seeds are 16 hex digits, since a JSON number cannot hold them.
void json_add_hash(cJSON *object, const char *key, uint64_t hash);
void json_add_hex(cJSON *object, const char *key, const uint8_t *bytes, size_t size);
void json_add_text(cJSON *object, const char *key, const char *text); // Mends what is not UTF-8.
void json_add_build(cJSON *object, const char *key, const struct build *build);
void json_add_result(cJSON *object, const volley_result *result);

// Each returns false, or "", if the key is missing or of another type.
bool json_get_hash(const cJSON *object, const char *key, uint64_t *hash);
bool json_get_hex(const cJSON *object, const char *key, uint8_t *bytes, size_t size);
bool json_get_whole(const cJSON *object, const char *key, uint32_t *whole);
const char *json_get_text(const cJSON *object, const char *key);
struct build json_get_build(const cJSON *object, const char *key);

// Both delete the tree.
bool json_print_line(FILE *stream, cJSON *tree);
bool json_write_file(const char *path, cJSON *tree, int mode, volley_error *error);

cJSON *json_read_file(const char *path, size_t max_bytes, volley_error *error);

// The name of a match or a player. `name` has room for VOLLEY_NAME_MAX bytes and a NUL.
bool json_get_name(const cJSON *object, const char *key, char *name, volley_error *error);

// A whole line, or when out of memory, nothing.
void json_append_line(struct buffer *lines, const cJSON *tree);

#endif
