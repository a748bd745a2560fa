// Work on another thread that needs shared files, which this server may have to get from the store.
//
// The work runs, and stops at a file that it finds nowhere. The store is asked for that, and the
// work runs again. The job is done once the work misses no file, or the same one twice in a row.
#ifndef SERVER_STORE_SUPPLY_JOB_H
#define SERVER_STORE_SUPPLY_JOB_H

#include "server/store/store.h"

struct supply_job {
    struct work work;

    // Set these, and leave the rest zero.
    struct store *store;
    struct work_queue *queue;
    void (*run)(struct supply_job *job); // On the queue's thread.
    void (*done)(
        struct supply_job *job); // On the loop. The job may then be freed, or started again.

    char missing[DIGEST_TEXT_BYTES]; // The hash of the file at which the last run stopped, or "".
    struct list_request fetch;
};

// Returns false, and never calls `done`, if the queue has stopped.
bool supply_job_start(struct supply_job *job);

// These two are for `run`. Each looks at what the store has sent, and in the data folder. If that
// is not enough, it says which file is missing, and `run` should return.
struct blob *supply_job_find_file(struct supply_job *job, const uint8_t *digest, const char *what,
                                  volley_error *error);
bool supply_job_fill_replay(struct supply_job *job, struct replay *replay, volley_error *error);

#endif
