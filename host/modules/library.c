// The system's loader of shared libraries: dlopen.
#include "host/modules/library.h"

#include "host/system/file.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { COPY_BYTES_MAX = 1 << 30 };

static void explain_failure(const char *path, const char *opened, volley_error *error) {
    const char *reason = dlerror();
    size_t length = strlen(opened);
    if (strncmp(reason, opened, length) == 0 && reason[length] == ':') reason += length + 2;

    const char *advice = "";
    if (strstr(reason, "undefined symbol: volley_") || strstr(reason, "undefined symbol: bs_"))
        advice = "; if it was built for a newer Volley, upgrade this program";
    volley_fail(error, "%s: cannot be loaded: %s%s", path, reason, advice);
}

void *library_open(const char *path, volley_error *error) {
    char opened[PATH_MAX];
    if (!file_join(opened, strchr(path, '/') ? "" : ".", path, error)) return NULL;
    void *library = dlopen(opened, RTLD_NOW | RTLD_LOCAL);
    if (!library) explain_failure(path, opened, error);
    return library;
}

// The loader knows a file that it has already, so it is given another with the same bytes.
void *library_open_copy(const char *path) {
    size_t size = 0;
    void *bytes = file_read(path, COPY_BYTES_MAX, &size, NULL), *library = NULL;
    int copy = bytes ? memfd_create("module", MFD_CLOEXEC) : -1;
    if (copy >= 0 && write(copy, bytes, size) == (ssize_t)size) {
        char copy_path[32];
        snprintf(copy_path, sizeof copy_path, "/proc/self/fd/%d", copy);
        library = library_open(copy_path, NULL);
    }
    // The loader also knows a library by its path, so the number must not be used again.
    if (copy >= 0 && !library) close(copy);
    free(bytes);
    return library;
}

void library_close(void *library) {
    if (library) dlclose(library);
}

library_function *library_find(void *library, const char *name) {
    return (library_function *)dlsym(library, name);
}
