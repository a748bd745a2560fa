// The calls on files that are the same on every platform: reading within a limit, and paths.
#include "host/system/file.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_READ_BYTES = 4096 };

bool file_fail(volley_error *error, const char *path) {
    return volley_fail(error, "%s: %s", path, strerror(errno));
}

static void *too_large(const char *path, size_t max_bytes, volley_error *error) {
    volley_fail(error, "%s: larger than the limit of %zu bytes", path, max_bytes);
    return NULL;
}

void *file_read_stream(FILE *stream, const char *name, size_t max_bytes, size_t *size,
                       volley_error *error) {
    struct stat status;
    size_t capacity = FIRST_READ_BYTES, used = 0;
    if (fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode)) {
        if ((uint64_t)status.st_size > max_bytes) return too_large(name, max_bytes, error);
        capacity = (size_t)status.st_size + 1;
    }
    char *bytes = NULL;
    for (; used <= max_bytes; capacity *= 2) {
        char *grown = realloc(bytes, capacity);
        if (!grown) break;
        bytes = grown;
        used += fread(bytes + used, 1, capacity - used, stream);
        if (ferror(stream)) break;
        if (used < capacity && used <= max_bytes) {
            bytes[used] = '\0';
            *size = used;
            return bytes;
        }
    }
    file_fail(error, name);
    free(bytes);
    return used > max_bytes ? too_large(name, max_bytes, error) : NULL;
}

void *file_read(const char *path, size_t max_bytes, size_t *size, volley_error *error) {
    FILE *stream = file_open(path, "r");
    if (!stream) {
        file_fail(error, path);
        return NULL;
    }
    void *bytes = file_read_stream(stream, path, max_bytes, size, error);
    fclose(stream);
    return bytes;
}

bool file_has_bytes(const char *path, const void *bytes, size_t size) {
    size_t found_size = 0;
    void *found = file_read(path, size, &found_size, NULL);
    const bool is_same = found && found_size == size && memcmp(found, bytes, size) == 0;
    free(found);
    return is_same;
}

bool file_join(char *path, const char *folder, const char *name, volley_error *error) {
    size_t length = strlen(folder);
    const char *slash = length == 0 || folder[length - 1] == '/' ? "" : "/";
    if (snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX) return true;
    return volley_fail(error, "%.200s...: the path is too long", path);
}

bool file_make_folder(const char *path, volley_error *error) {
    if (!*path) return volley_fail(error, "a folder's name cannot be empty");
    if (file_is_folder(path)) return true;
    char parent[PATH_MAX];
    if (!file_join(parent, "", path, error)) return false;
    size_t parent_length = (size_t)(file_base_name(path) - path);
    if (parent_length > 1) {
        parent[parent_length - 1] = '\0';
        if (!file_make_folder(parent, error)) return false;
    }
    if (mkdir(path, 0777) != 0 && errno != EEXIST) return file_fail(error, path);
    return file_is_folder(path) || volley_fail(error, "%s: not a folder", path);
}

bool file_make_temporary_folder(char *path, const char *prefix, volley_error *error) {
    const char *parent = getenv("TMPDIR");
    snprintf(path, PATH_MAX, "%s/%s-XXXXXX", parent && parent[0] ? parent : "/tmp", prefix);
    return mkdtemp(path) || file_fail(error, path);
}

bool file_make_folder_of(const char *path, volley_error *error) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(file_base_name(path) - path), path);
    return !folder[0] || file_make_folder(folder, error);
}
