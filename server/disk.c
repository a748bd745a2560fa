// The one thread that touches the data folder.
#include "server/disk.h"

#include "os/clock.h"
#include "os/file.h"
#include "proto/rate.h"
#include "server/log.h"

#include <fcntl.h>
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
    struct rate logged;
    _Atomic uint64_t failures;
};

// Call it with the mutex held.
static void note_failure(struct disk *disk, const char *message) {
    disk->failures++;
    if (rate_take(&disk->logged, clock_now_us(), LOG_INTERVAL_US, LOG_BURST))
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
    int file = open(job->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, FILE_SHARED);
    if (file < 0) return file_fail(error, job->path);
    size_t done = 0;
    for (ssize_t written = 1; done < job->bytes.size && written > 0;
         done += written > 0 ? (size_t)written : 0)
        written = write(file, job->bytes.bytes + done, job->bytes.size - done);
    bool whole = done == job->bytes.size || file_fail(error, job->path);
    if (!whole && done > 0 && ftruncate(file, lseek(file, 0, SEEK_END) - (off_t)done) != 0)
        file_fail(error, job->path);
    close(file);
    return whole;
}

bool disk_replace_privately(const struct disk_job *job, volley_error *error) {
    return file_write(job->path, job->bytes.bytes, job->bytes.size, FILE_PRIVATE, error);
}

bool disk_remove(const struct disk_job *job, volley_error *error) {
    return unlink(job->path) == 0 || errno == ENOENT || file_fail(error, job->path);
}
