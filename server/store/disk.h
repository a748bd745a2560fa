// The thread that writes journals and the database, so that no match waits for a disk.
//
// Jobs run in the order given. A job that fails, as on a full disk, is kept and tried again, and
// later jobs for its path wait behind it: a gap would end a replay. Every journal waits for this
// thread, so nothing slow belongs on it: no game's code, and no scan of a folder.
#ifndef SERVER_STORE_DISK_H
#define SERVER_STORE_DISK_H

#include "proto/wire/buffer.h"
#include "server/common/work_queue.h"
#include "volley/rules.h"

// Past either limit, a job is dropped and counted.
enum { DISK_QUEUE_BYTES_MAX = 64 << 20, DISK_KEPT_BYTES_MAX = 32 << 20 };

struct disk_job {
    // A job that fails leaves things as they were. It may take `bytes` for its own.
    bool (*run)(struct disk_job *job, volley_error *error);
    const char *path;
    struct buffer bytes;
    const void *details;
    size_t details_size;
    bool supersedes; // The jobs that are kept for this path no longer matter.
    bool can_wait;   // For up to WORK_NAP_US.
};

struct disk {
    struct work_queue queue;
    _Atomic uint64_t failures, dropped_jobs;
    _Atomic uint64_t failed_us, logged_us; // When a write last failed, and when one was logged.

    // These belong to the disk's thread.
    struct backlog *backlogs;
    size_t kept_bytes;
};

bool disk_start(struct disk *disk);

// Finishes the jobs that are queued, and tries those that are kept once more.
void disk_stop(struct disk *disk);

// From any thread. Takes over the job's bytes, and copies its path and details. Returns false if
// the queue is full.
bool disk_submit(struct disk *disk, struct disk_job job);

// On the disk's thread: tries the jobs that are kept again.
void disk_retry(struct disk *disk);

// From any thread: counts a write that failed, and logs it unless one was logged just now.
void disk_note_failure(struct disk *disk, const char *message);

// Appends all of the bytes or none.
bool disk_append_whole(const char *path, const struct buffer *bytes, volley_error *error);

// Jobs for `run`.
bool disk_append(struct disk_job *job, volley_error *error);
bool disk_remove(struct disk_job *job, volley_error *error);

#endif
