// One thread does all jobs in the data folder, in order, so that no match waits for a disk.
#ifndef SERVER_STORAGE_DISK_H
#define SERVER_STORAGE_DISK_H

#include "server/storage/appends.h"

enum { DISK_QUEUE_BYTES_MAX = 64 << 20 };

struct disk;

struct disk_job {
    bool (*run)(const struct disk_job *job, volley_error *error);
    const char *path;
    struct buffer bytes;
    const void *details;
    size_t details_size;
    struct appends *appends; // The disk sets it.
};

struct disk *disk_start(void);

// Finishes the jobs that are queued. NULL is fine.
void disk_stop(struct disk *disk);

// Takes over the job's bytes, and copies its path and details. Returns false if the queue is full.
bool disk_submit(struct disk *disk, struct disk_job job);

// Jobs that failed, or that found the queue full.
uint64_t disk_failures(const struct disk *disk);

// Jobs for `run`.
bool disk_append(const struct disk_job *job, volley_error *error);
bool disk_retry_appends(const struct disk_job *job, volley_error *error);
bool disk_replace_privately(const struct disk_job *job, volley_error *error);
bool disk_remove(const struct disk_job *job, volley_error *error);

#endif
