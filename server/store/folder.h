// The data folder: its lock, its names and its threads. No name in it comes from a client.
//
//     volley.db                 the database, with volley.db-wal; see database.h
//     match-TIME-RANDOM.vrp     a replay; .jsonl beside it is a hash log
//     match-TIME-RANDOM.files   the hashes of the shared files that it needs; so too for a bundle
//     files/HASH                such a file: see shared_files.h
//     desync-TIME-RANDOM/       a bundle; partial-desync-* while it is written
//     kept-games/               versions of the `lua` game: see server/games/kept_modules.h
//     lock
#ifndef SERVER_STORE_FOLDER_H
#define SERVER_STORE_FOLDER_H

#include "server/store/disk.h"

#include <limits.h>
#include <time.h>

enum { FILE_NAME_BYTES = 96 };

#define DATABASE_NAME "volley.db"
#define MATCH_PREFIX "match-"
#define BUNDLE_PREFIX "desync-"
#define REPLAY_SUFFIX ".vrp"
#define HASH_LOG_SUFFIX ".jsonl"
#define FILE_LIST_SUFFIX ".files"

struct data_folder {
    const char *path; // NULL until it is open.
    int lock;
    time_t opened_s; // By the clock that dates its files.
    struct disk disk;
    struct work_queue scans; // For work that grows with the number of files.
};

// Takes the lock, and deletes the half-written files of a server that was killed.
bool folder_open(struct data_folder *folder, const char *path, volley_error *error);
void folder_close(struct data_folder *folder);

// On the disk's thread: tries whether a file can be written, and makes a deleted folder again.
bool folder_probe(struct data_folder *folder, volley_error *error);

void folder_new_name(const char *prefix, char name[FILE_NAME_BYTES]);
void folder_path(const struct data_folder *folder, const char *name, const char *suffix,
                 char path[PATH_MAX]);

// Whether the server would give this name to something in its data folder.
bool folder_owns_name(const char *name);

// The caller frees `names`.
struct listing {
    char (*names)[FILE_NAME_BYTES];
    size_t count;
    bool is_complete; // No error has left a name out.
};

// For `qsort` and `bsearch`, of things that begin with their name.
int folder_compare_names(const void *left, const void *right);

// The names that match a shell pattern, in order. `subfolder` is "" for the data folder itself.
struct listing folder_list(const struct data_folder *folder, const char *subfolder,
                           const char *pattern);

// Has the disk's thread delete a match's replay and hash log.
void folder_remove_replay(struct data_folder *folder, const char *name);

#endif
