// Finds a library's file where the system's loader would, whatever is loaded already.
#ifndef HOST_MODULES_LIBRARY_SEARCH_H
#define HOST_MODULES_LIBRARY_SEARCH_H

#include "host/modules/elf_image.h"

// Where a library says that those it needs are. Each is a list of folders with colons between them.
struct search_path {
    char *before_environment; // Its RPATH, and those of the libraries that led to it.
    char *after_environment;  // Its RUNPATH.
};

// For the library that was read from `path`, with $ORIGIN spelt out. `inherited` is that of the
// library that needs it, or NULL. Returns false when out of memory.
bool search_path_read(struct search_path *search, const struct elf_image *image, const char *path,
                      const struct search_path *inherited);
void search_path_free(struct search_path *search);

// Writes the file's path to `path`, which has room for PATH_MAX bytes. `search` may be all zero.
bool library_search(const char *name, const struct search_path *search, char *path,
                    volley_error *error);

#endif
