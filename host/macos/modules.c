// A game's module on macOS. Its linker binds each import to one library, so `dlopen` is enough.
#include "host/modules/library.h"
#include "host/modules/object_file.h"
#include "host/system/file.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct library {
    void *handle;
    char path[PATH_MAX];
};

static struct library *load(const char *prefix, const char *name, const char *suffix,
                            volley_error *error) {
    struct library *library = calloc(1, sizeof *library);
    if (library) {
        snprintf(library->path, sizeof library->path, "%s%s%s", prefix, name, suffix);
        library->handle = dlopen(library->path, RTLD_NOW | RTLD_LOCAL);
        if (library->handle) return library;
    }
    volley_fail(error, "%s: cannot be loaded: %s", name, library ? dlerror() : "out of memory");
    free(library);
    return NULL;
}

struct library *library_open(const char *path, volley_error *error) {
    return load(strchr(path, '/') ? "" : "./", path, "", error);
}

struct library *library_open_named(const char *name, volley_error *error) {
    return load(strncmp(name, "lib", strlen("lib")) == 0 ? "" : "lib", name,
                strchr(name, '.') ? "" : ".dylib", error);
}

void library_close(struct library *library) {
    if (library) dlclose(library->handle);
    free(library);
}

library_function *library_find(const struct library *library, const char *name) {
    return (library_function *)dlsym(library->handle, name);
}

const char *library_loaded_path(const struct library *library) {
    return library->path;
}

// Volley does not read Mach-O, so a build is not named by its file here.
struct module_identity object_file_identify(uintptr_t code) {
    (void)code;
    return (struct module_identity){""};
}

bool object_file_path(uintptr_t code, char *path) {
    Dl_info holder;
    return dladdr((const void *)code, &holder) && realpath(holder.dli_fname, path);
}
