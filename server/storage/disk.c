// The one thread that touches the data folder.
#include "server/storage/disk.h"

#include "host/system/clock.h"
#include "host/system/file.h"
#include "proto/wire/rate_limit.h"
#include "server/log.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

enum { LOG_INTERVAL_US = 10000000, LOG_BURST = 5 };

struct entry {
    struct entry *next;
    struct disk_job job;
    size_t cost;
    max_align_t copies[];
};

struct disk {
    uv_thread_t thread;
    uv_mutex_t mutex;
    uv_cond_t wake;
    struct entry *first, **last;
    size_t queued_bytes;
    bool stopping;
    struct rate_limit logged;
    struct appends appends;
    _Atomic uint64_t failures;
};

// Call it with the mutex held.
static void note_failure(struct disk *disk, const char *message) {
    disk->failures++;
    if (rate_limit_take(&disk->logged, clock_now_us(), LOG_INTERVAL_US, LOG_BURST))
        log_message("disk_error", "%s", message);
}

static void work(void *context) {
    struct disk *disk = context;
    uv_mutex_lock(&disk->mutex);
    while (disk->first || !disk->stopping) {
        struct entry *entry = disk->first;
        if (!entry) {
            uv_cond_wait(&disk->wake, &disk->mutex);
            continue;
        }
        disk->first = entry->next;
        if (!disk->first) disk->last = &disk->first;
        uv_mutex_unlock(&disk->mutex);

        volley_error error;
        bool done = entry->job.run(&entry->job, &error);
        buffer_free(&entry->job.bytes);

        uv_mutex_lock(&disk->mutex);
        if (!done) note_failure(disk, error.message);
        disk->queued_bytes -= entry->cost;
        free(entry);
    }
    uv_mutex_unlock(&disk->mutex);
}

struct disk *disk_start(void) {
    struct disk *disk = calloc(1, sizeof *disk);
    if (!disk) return NULL;
    disk->last = &disk->first;
    if (uv_mutex_init(&disk->mutex) == 0 && uv_cond_init(&disk->wake) == 0 &&
        uv_thread_create(&disk->thread, work, disk) == 0)
        return disk;
    free(disk);
    return NULL;
}

void disk_stop(struct disk *disk) {
    if (!disk) return;
    uv_mutex_lock(&disk->mutex);
    disk->stopping = true;
    uv_cond_signal(&disk->wake);
    uv_mutex_unlock(&disk->mutex);
    uv_thread_join(&disk->thread);
    appends_close(&disk->appends);
    free(disk);
}

bool disk_submit(struct disk *disk, struct disk_job job) {
    size_t size = sizeof(struct entry) + job.details_size + strlen(job.path) + 1,
           cost = size + job.bytes.capacity;
    uv_mutex_lock(&disk->mutex);
    struct entry *entry = disk->queued_bytes + cost <= DISK_QUEUE_BYTES_MAX ? malloc(size) : NULL;
    if (entry) {
        if (job.details) job.details = memcpy(entry->copies, job.details, job.details_size);
        job.path = strcpy((char *)entry->copies + job.details_size, job.path);
        job.appends = &disk->appends;
        *entry = (struct entry){.job = job, .cost = cost};
        *disk->last = entry;
        disk->last = &entry->next;
        disk->queued_bytes += cost;
        uv_cond_signal(&disk->wake);
    } else {
        note_failure(disk, "the disk is too slow, and its queue is full");
        buffer_free(&job.bytes);
    }
    uv_mutex_unlock(&disk->mutex);
    return entry != NULL;
}

uint64_t disk_failures(const struct disk *disk) {
    return disk ? disk->failures : 0;
}

bool disk_append(const struct disk_job *job, volley_error *error) {
    return appends_add(job->appends, job->path, &job->bytes, error);
}

bool disk_retry_appends(const struct disk_job *job, volley_error *error) {
    return appends_retry(job->appends, error);
}

bool disk_replace_privately(const struct disk_job *job, volley_error *error) {
    return file_write(job->path, job->bytes.bytes, job->bytes.size, FILE_PRIVATE, error);
}

bool disk_remove(const struct disk_job *job, volley_error *error) {
    return unlink(job->path) == 0 || errno == ENOENT || file_fail(error, job->path);
}
