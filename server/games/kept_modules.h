// The versions of the `lua` game that a data folder's servers have played. An upgrade changes that
// game's version, and the folder's replays, snapshots and unfinished matches need the earlier ones.
//
//     kept-games/lua-VERSION.so     the module; its time is when a server last began to play it
//     kept-games/lua-VERSION.wasm   the same for the page, and for `volley build`
//
// A module is trusted code. These come only from Volley's own installation, and never from a
// client, a replay or a fleet's Redis. None is ever deleted.
#ifndef SERVER_GAMES_KEPT_MODULES_H
#define SERVER_GAMES_KEPT_MODULES_H

#include "host/modules/module.h"
#include "proto/wire/buffer.h"

#define KEPT_MODULES_FOLDER "kept-games"

// Each version that is open has its own copy of the packs.
enum { KEPT_MODULES_OPEN_MAX = 4 };

// If the list has the installed `lua` game, keeps that, and appends the other versions that were
// played last. New matches need none of this, so whatever fails only adds a `volley_error` to
// `problems`.
void kept_modules_add(struct module_list *list, const char *data_folder, struct buffer *problems);

#endif
