// The system's loader of shared libraries: dlopen.
#include "host/modules/library.h"

#include "host/system/file.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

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

void library_close(void *library) {
    if (library) dlclose(library);
}

library_function *library_find(void *library, const char *name) {
    return (library_function *)dlsym(library, name);
}
