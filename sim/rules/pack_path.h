// Finds the name in a pack that a script's `import` means.
#ifndef SIM_RULES_PACK_PATH_H
#define SIM_RULES_PACK_PATH_H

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

#endif
