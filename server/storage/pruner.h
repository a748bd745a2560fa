// Deletes the oldest finished replays and bundles, until the rest is within a limit.
#ifndef SERVER_STORAGE_PRUNER_H
#define SERVER_STORAGE_PRUNER_H

#include "server/storage/store.h"

struct pruner {
    struct work work;
    struct store *store;
    uint64_t limit_bytes;
    bool busy;
};

// Starts a round on the store's thread for scans, unless one is under way.
void pruner_start_round(struct pruner *pruner, struct store *store, uint64_t limit_bytes);

#endif
