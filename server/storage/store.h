// The data folder: its lock, its names, and its size.
//
// match-TIME-RANDOM.vrp is a replay, and .jsonl beside it a hash log. While .seats is beside them
// too, the match is unfinished. desync-TIME-RANDOM is a bundle. No name comes from a client.
#ifndef SERVER_STORAGE_STORE_H
#define SERVER_STORAGE_STORE_H

#include "server/storage/disk.h"

#include <limits.h>

enum { STORE_NAME_BYTES = 64 };

#define REPLAY_SUFFIX ".vrp"
#define HASH_LOG_SUFFIX ".jsonl"
#define SEATS_SUFFIX ".seats"

// All zero is a server with no data folder.
struct store {
    const char *folder;
    uint64_t limit_bytes;
    struct disk *disk;
    int lock;
};

bool store_open(struct store *store, const char *folder, uint64_t limit_bytes, volley_error *error);
void store_close(struct store *store);

void store_new_name(const char *prefix, char name[STORE_NAME_BYTES]);
void store_path(const struct store *store, const char *name, const char *suffix,
                char path[PATH_MAX]);

// Visits, in order, the names that have this prefix and suffix. They come without the suffix.
void store_list(const struct store *store, const char *prefix, const char *suffix,
                void (*visit)(void *context, const char *name), void *context);

// Has the disk's thread delete the oldest finished data, until the rest is within the limit.
void store_prune(struct store *store);

#endif
