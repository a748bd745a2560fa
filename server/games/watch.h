// With --watch, brings changes of the packs' folders to the server and to its matches.
#ifndef SERVER_GAMES_WATCH_H
#define SERVER_GAMES_WATCH_H

#include "server/common/work_queue.h"
#include "server/games/catalog.h"

enum { WATCH_INTERVAL_US = 250000 };

// Set the catalog and the callback, and leave the rest zero.
struct pack_watch {
    struct work work;
    struct catalog *catalog;

    // Called on the loop. `notice` is why the folder does not load, or "".
    void (*changed)(void *context, const struct served_pack *pack, bool is_new, const char *notice);
    void *context;

    struct buffer readings;
    bool is_looking;
};

// Reads the folders on the queue's thread, unless that is still going on.
void watch_look(struct pack_watch *watch, struct work_queue *queue);

#endif
