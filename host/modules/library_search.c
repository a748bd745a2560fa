// Finds a library's file. The loader cannot be asked about a module's own folders: it would take
// their $ORIGIN from the copy, and prefer any library of that name that it has already.
#include "host/modules/library_search.h"

#include "host/system/file.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

// Returns `folders` with $ORIGIN spelt out, and then `more`, for the caller to free; or NULL.
static char *expand_origin(const char *folders, const char *path, const char *more) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) return NULL;
    while (*folders) {
        size_t length = 0;
        if (strncmp(folders, "$ORIGIN", strlen("$ORIGIN")) == 0) length = strlen("$ORIGIN");
        if (strncmp(folders, "${ORIGIN}", strlen("${ORIGIN}")) == 0) length = strlen("${ORIGIN}");
        if (length > 0)
            fprintf(stream, "%.*s.", (int)(file_base_name(path) - path), path);
        else
            fputc(*folders, stream);
        folders += length > 0 ? length : 1;
    }
    if (more[0]) fprintf(stream, "%s%s", ftell(stream) > 0 ? ":" : "", more);
    if (fclose(stream) == 0) return text;
    free(text);
    return NULL;
}

bool search_path_read(struct search_path *search, const struct elf_image *image, const char *path,
                      const struct search_path *inherited) {
    const char *rpath = elf_image_string(image, elf_image_value(image, DT_RPATH));
    const char *runpath = elf_image_string(image, elf_image_value(image, DT_RUNPATH));
    search->before_environment = expand_origin(runpath[0] ? "" : rpath, path,
                                               inherited ? inherited->before_environment : "");
    search->after_environment = expand_origin(runpath, path, "");
    return search->before_environment && search->after_environment;
}

void search_path_free(struct search_path *search) {
    free(search->before_environment);
    free(search->after_environment);
    *search = (struct search_path){0};
}

// As the loader does, this passes over a file that is for another processor.
static bool search_folders(const char *name, const char *folders, char *path) {
    while (folders && *folders) {
        int length = (int)strcspn(folders, ":");
        int written = snprintf(path, PATH_MAX, "%.*s/%s", length, folders, name);
        struct elf_image image;
        if (length > 0 && written < PATH_MAX && elf_image_read(&image, path, NULL)) {
            elf_image_free(&image);
            return true;
        }
        folders += length + (folders[length] == ':');
    }
    return false;
}

// Only the loader knows the system's folders, and it tells only of a library that it has opened.
static bool search_system(const char *name, char *path, volley_error *error) {
    void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    struct link_map *loaded;
    bool found = handle && dlinfo(handle, RTLD_DI_LINKMAP, &loaded) == 0;
    if (found)
        snprintf(path, PATH_MAX, "%s", loaded->l_name);
    else
        volley_fail(error, "%s", dlerror());
    if (handle) dlclose(handle);
    return found;
}

bool library_search(const char *name, const struct search_path *search, char *path,
                    volley_error *error) {
    if (strchr(name, '/')) return file_join(path, "", name, error);
    return search_folders(name, search->before_environment, path) ||
           search_folders(name, secure_getenv("LD_LIBRARY_PATH"), path) ||
           search_folders(name, search->after_environment, path) ||
           search_system(name, path, error);
}
