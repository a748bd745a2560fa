// The data folder: its lock and its names. No name in it comes from a client.
//
//     match-TIME-RANDOM.vrp     a replay; .jsonl beside it is a hash log
//     match-TIME-RANDOM.seats   while this is there, the match is unfinished
//     match-TIME-RANDOM.aside   the seats of a match that crashes its game
//     desync-TIME-RANDOM/       a bundle; partial-desync-* while it is written
//     results/  webhooks/  used-tokens  lock
#ifndef SERVER_STORAGE_STORE_H
#define SERVER_STORAGE_STORE_H

#include "server/storage/disk.h"

#include <limits.h>

enum { STORE_NAME_BYTES = 96 };

#define REPLAY_SUFFIX ".vrp"
#define HASH_LOG_SUFFIX ".jsonl"
#define SEATS_SUFFIX ".seats"
#define ASIDE_SUFFIX ".aside"
#define CRASHES_SUFFIX ".crashes"
#define RESULTS_FOLDER "results"
#define WEBHOOKS_FOLDER "webhooks"
#define USED_TOKENS_FILE "used-tokens"

struct store {
    const char *folder; // NULL on a server with no --data, whose threads run all the same.
    int lock;
    struct disk disk;
    struct work_queue scans; // For work that grows with the number of files.
};

// Takes the lock, and deletes the half-written files of a server that was killed.
bool store_open(struct store *store, const char *folder, volley_error *error);
void store_close(struct store *store);

void store_new_name(const char *prefix, char name[STORE_NAME_BYTES]);
void store_path(const struct store *store, const char *name, const char *suffix,
                char path[PATH_MAX]);

// Whether the server would give this name to something in its data folder.
bool store_owns_name(const char *name);

// The caller frees `names`.
struct listing {
    char (*names)[STORE_NAME_BYTES];
    size_t count;
};

// The names that match a shell pattern, in order. `subfolder` is "" for the data folder itself.
struct listing store_list(const struct store *store, const char *subfolder, const char *pattern);

#endif
