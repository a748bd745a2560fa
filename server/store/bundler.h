// Makes a bundle of each desync, away from both the loop and the journals' thread.
//
// A bundle waits until its replay is on the disk, has the helper run that for the server's states,
// and is saved. A game that crashes or hangs costs the bundle those states and nothing more. A
// bundle that the disk refuses is kept and tried again.
#ifndef SERVER_STORE_BUNDLER_H
#define SERVER_STORE_BUNDLER_H

#include "proto/match/match.h"
#include "server/games/catalog.h"
#include "server/games/helper.h"
#include "server/store/journal.h"
#include "server/store/store.h"

enum { BUNDLES_KEPT_BYTES_MAX = 64 << 20 };

struct bundler {
    // These do not change after the start.
    struct store *store;
    struct helper *helper;
    struct work_queue *reruns; // The one thread that uses the helper.

    struct work_list refused; // Belongs to the loop.
    size_t refused_bytes;
};

// Gives the bundle's name, or "" if none will be written.
void bundler_add(struct bundler *bundler, struct journal *journal, const struct served_game *game,
                 const struct match_desync *desync, char name[FILE_NAME_BYTES]);

void bundler_retry(struct bundler *bundler);

// Call it once `reruns` has stopped. Tries what was refused once more, and lets go of the rest.
void bundler_close(struct bundler *bundler);

#endif
