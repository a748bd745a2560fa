// JSON in files and streams.
#include "host/records/json_file.h"

#include "host/system/file.h"

#include <stdlib.h>
#include <string.h>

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
