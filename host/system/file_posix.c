// Opens, replaces and removes files, as POSIX does.
#include "host/system/file.h"

#include "host/system/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

FILE *file_open(const char *path, const char *mode) {
    return fopen(path, (char[]){mode[0], 'e', '\0'});
}

bool file_await_input(int timeout_ms) {
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, timeout_ms) != 0;
}

const char *file_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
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

// `old` is the file that is replaced, or NULL.
static bool fill_draft(int descriptor, const struct stat *old, const void *bytes, size_t size) {
    if (old && fchmod(descriptor, old->st_mode & 0777) != 0) return false;
    return write_all(descriptor, bytes, size) && fsync(descriptor) == 0;
}

bool file_write(const char *path, const void *bytes, size_t size, int mode, volley_error *error) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) return write_in_place(path, bytes, size, error);

    char resolved[PATH_MAX], draft[PATH_MAX + 64];
    const char *target = realpath(path, resolved) ? resolved : path;
    // The draft is hidden, so that nothing that lists the folder takes it for a finished file.
    snprintf(draft, sizeof draft, "%.*s.%d-%" PRIu64 ".tmp", (int)(file_base_name(target) - target),
             target, (int)getpid(), clock_now_us());
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0) return file_fail(error, path);
    bool written = fill_draft(descriptor, exists ? &old : NULL, bytes, size);
    if (written) written = rename(draft, target) == 0;
    if (!written) {
        file_fail(error, path);
        unlink(draft);
    }
    close(descriptor);
    return written;
}

bool file_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_find_user_caches(char *path) {
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (caches && caches[0] == '/') return file_join(path, "", caches, NULL);
    return home && home[0] == '/' && file_join(path, home, ".cache", NULL);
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
