// The results of matches, in the order in which they ended, for a backend to page through.
//
// Each has a cursor: the time in microseconds, or one more than the last if that is later. So
// cursors rise across restarts too, and one that a backend holds never hides a newer result. With a
// data folder they are lines in results/CURSOR.jsonl, a thousand to a file, each file named after
// its first. What a page shows has been synced to the disk, unless the disk is refusing writes.
#ifndef SERVER_BACKEND_RESULTS_H
#define SERVER_BACKEND_RESULTS_H

#include "proto/wire/json.h"
#include "server/storage/store.h"

enum {
    RESULTS_PER_FILE = 1000,
    RESULT_FILES_MAX = 100,
    RESULTS_IN_MEMORY_MAX = 10000, // Without a data folder, or while its disk is full.
};

// Once open, all of it belongs to the disk's thread.
struct results {
    struct store *store;
    uint64_t last_cursor;
    uint64_t files[RESULT_FILES_MAX]; // By their first cursors, oldest first.
    size_t file_count, lines_in_last_file;
    bool unsynced;
    struct work_list unwritten; // All are newer than those in the files.
    size_t unwritten_count;
};

bool results_open(struct results *results, struct store *store, volley_error *error);

// Call it once the disk's thread has stopped.
void results_close(struct results *results);

// Adds a copy of the result. If it `may_repeat` one from before a restart, it is left out when the
// newest results hold its "instance".
void results_add(struct results *results, const cJSON *result, bool may_repeat);

// Has the disk's thread write what the disk refused before, and sync.
void results_maintain(struct results *results);

// ---- On the disk's thread ----

// Returns false while the disk refuses a result.
bool results_flush(struct results *results, volley_error *error);

// Gives a JSON array of the first `limit` results after a cursor, or with no cursor of the newest.
bool results_read_page(struct results *results, const uint64_t *after, size_t limit,
                       struct buffer *page, volley_error *error);

#endif
