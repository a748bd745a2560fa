// Reads whole files within a limit, and replaces them atomically.
#include "host/system/file.h"

#include "host/system/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_READ_BYTES = 4096 };

bool file_fail(volley_error *error, const char *path) {
    return volley_fail(error, "%s: %s", path, strerror(errno));
}

FILE *file_open(const char *path, const char *mode) {
    return fopen(path, (char[]){mode[0], 'e', '\0'});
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

static bool write_all(int descriptor, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return false;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

// A device or a pipe, such as /dev/stdout, must be written to and never replaced.
static bool write_in_place(const char *path, const void *bytes, size_t size, volley_error *error) {
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) return file_fail(error, path);
    bool written = write_all(descriptor, bytes, size) || file_fail(error, path);
    close(descriptor);
    return written;
}

bool file_write(const char *path, const void *bytes, size_t size, int mode, volley_error *error) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) return write_in_place(path, bytes, size, error);

    char resolved[PATH_MAX], temporary[PATH_MAX + 64];
    const char *target = realpath(path, resolved) ? resolved : path;
    const char *slash = strrchr(target, '/');
    // Hidden, so that nothing that lists the folder takes it for a finished file.
    snprintf(temporary, sizeof temporary, "%.*s.%d-%" PRIu64 ".tmp",
             slash ? (int)(slash + 1 - target) : 0, target, (int)getpid(), clock_now_us());
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0) return file_fail(error, path);
    bool written = (!exists || fchmod(descriptor, old.st_mode & 0777) == 0) &&
                   write_all(descriptor, bytes, size) && fsync(descriptor) == 0 &&
                   rename(temporary, target) == 0;
    if (!written) {
        file_fail(error, path);
        unlink(temporary);
    }
    close(descriptor);
    return written;
}

bool file_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_join(char *path, const char *folder, const char *name, volley_error *error) {
    size_t length = strlen(folder);
    const char *slash = length == 0 || folder[length - 1] == '/' ? "" : "/";
    if (snprintf(path, PATH_MAX, "%s%s%s", folder, slash, name) < PATH_MAX) return true;
    return volley_fail(error, "%.200s...: the path is too long", path);
}

bool file_make_folder(const char *path, volley_error *error) {
    char prefix[PATH_MAX];
    if (!*path) return volley_fail(error, "a folder's name cannot be empty");
    if (!file_join(prefix, path, "", error)) return false;
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(prefix, 0777) != 0 && errno != EEXIST) return file_fail(error, prefix);
        *slash = '/';
    }
    return file_is_folder(path) || volley_fail(error, "%s: not a folder", path);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

bool file_remove_tree(const char *path, volley_error *error) {
    const int open_folders = 4;
    return nftw(path, remove_entry, open_folders, FTW_PHYS | FTW_DEPTH) == 0 ||
           file_fail(error, path);
}
