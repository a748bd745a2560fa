// JSON in files and streams.
#ifndef HOST_RECORDS_JSON_FILE_H
#define HOST_RECORDS_JSON_FILE_H

#include "proto/wire/json.h"

#include <stdio.h>

// Both delete the tree.
bool json_print_line(FILE *stream, cJSON *tree);
bool json_write_file(const char *path, cJSON *tree, int mode, volley_error *error);

cJSON *json_read_file(const char *path, size_t max_bytes, volley_error *error);

#endif
