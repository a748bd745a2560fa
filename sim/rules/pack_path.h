// Finds the file of a pack that a script's `import` means.
#ifndef SIM_RULES_PACK_PATH_H
#define SIM_RULES_PACK_PATH_H

#include "bs.h"
#include "volley/rules.h"

#include <stdio.h>
#include <string.h>

// `path` is relative to the importer's folder, and may climb within the pack.
static inline void pack_path_resolve(char *name, size_t capacity, const char *importer,
                                     const char *path) {
    size_t folder = strlen(importer);
    for (int levels = 1; levels > 0;) {
        while (folder > 0 && importer[folder - 1] != '/') folder--;
        while (strncmp(path, "./", 2) == 0) path += 2;
        levels = folder > 0 && strncmp(path, "../", 3) == 0;
        path += 3 * levels;
        folder -= (size_t)levels;
    }
    snprintf(name, capacity, "%.*s%s", (int)folder, importer, path);
}

// Where a pack's files come from: the pack itself, or the folder that it is gathered from.
struct source_of_files {
    volley_ask *ask;
    void *folder;
};

// A resolver for `bs_set_resolver`, whose context is a `source_of_files`.
static inline bool pack_resolve_import(void *context, const char *path, const char *importer,
                                       bs_source *source) {
    char name[BS_MAX_NAME_BYTES + 1];
    pack_path_resolve(name, sizeof name, importer, path);
    const struct source_of_files *files = context;
    const volley_file *file = files->ask(files->folder, name);
    source->problem = "the pack has no such file";
    if (file)
        *source = (bs_source){file->name, file->size ? (const char *)file->bytes : "", file->size};
    return file != NULL;
}

#endif
