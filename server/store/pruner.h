// Deletes the oldest finished replays and bundles, until the rest is within a limit.
#ifndef SERVER_STORE_PRUNER_H
#define SERVER_STORE_PRUNER_H

#include "server/store/folder.h"

// All zero is idle.
struct pruner {
    struct work work;
    struct data_folder *folder;
    uint64_t limit_bytes;
    struct buffer names_in_use;
    int64_t began_unix_ns;
    bool busy;
};

// Runs a round on the folder's thread for scans. It takes over the names of the matches that the
// server has, of FILE_NAME_BYTES each, whose files stay. The pruner must not be busy.
void pruner_start_round(struct pruner *pruner, struct data_folder *folder, uint64_t limit_bytes,
                        struct buffer names_in_use);

#endif
