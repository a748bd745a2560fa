// Finds the `lua` game, which is installed with Volley.
//
// Each build of it has a version of its own, and only that version runs its replays, snapshots and
// unfinished matches. So a server keeps a copy of each that it has played, under a name that
// `stock_is_kept_path` knows. Of such a copy only the translated wasm runs, on the installed
// module's runtime, so it outlives any change to `volley_rules`: see host/sandbox/translated.h.
#ifndef HOST_MODULES_STOCK_H
#define HOST_MODULES_STOCK_H

#include "volley/script.h"

// The format takes a version, and then "so" or "wasm".
#define KEPT_NAME_FORMAT VOLLEY_SCRIPT_GAME "-%u.%s"
#define KEPT_MODULE_PATTERN VOLLEY_SCRIPT_GAME "-[0-9]*.so"

// Writes up to PATH_MAX bytes. Fails, and says how to get the game, if this Volley has none.
bool stock_find_lua(char *path, volley_error *error);

bool stock_is_kept_path(const char *path);

#endif
