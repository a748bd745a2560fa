// Finds the `lua` game from the place of the program or library that holds this code, so that an
// installed tree can be moved.
#include "host/modules/stock.h"

#include "host/modules/object_file.h"
#include "host/system/file.h"

#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

// By the folder of that program or library, so that no place outside of its own tree is tried.
static const struct {
    const char *folder, *module;
} PLACES[] = {
    {"*/bin/", "../lib/volley/lua.so"},
    {"*/lib/", "volley/lua.so"},
    {"*/lib64/", "../lib/volley/lua.so"},
    {"*/lib/*-linux-*/", "../volley/lua.so"},
    {"*bin?", "../lib/volley/lua.dll"},

    // In a build folder.
    {"*", "sim/lua/lua.so"},
    {"*/clients/desktop/", "../../sim/lua/lua.so"},
};

bool stock_find_lua(char *path, volley_error *error) {
    char folder[PATH_MAX];
    if (object_file_path((uintptr_t)stock_find_lua, folder)) {
        folder[file_base_name(folder) - folder] = '\0';
        for (size_t i = 0; i < sizeof PLACES / sizeof *PLACES; i++)
            if (fnmatch(PLACES[i].folder, folder, 0) == 0 &&
                file_join(path, folder, PLACES[i].module, NULL) && access(path, F_OK) == 0)
                return true;
    }
    return volley_fail(error, VOLLEY_SCRIPT_GAME ": this Volley was built without that game; build "
                                                 "it with -Dlua=enabled, as `./run install` does");
}

bool stock_is_kept_path(const char *path) {
    return fnmatch(KEPT_MODULE_PATTERN, file_base_name(path), 0) == 0;
}
