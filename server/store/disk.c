// The thread that writes journals and the database, and keeps what a full disk refuses.
#include "server/store/disk.h"

#include "host/system/clock.h"
#include "host/system/file.h"
#include "server/common/log.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LOG_INTERVAL_US = 5000000 };

struct queued_job {
    struct work work;
    struct disk *disk;
    struct disk_job job;
    max_align_t copies[]; // Of its details, then its path.
};

// The jobs that are kept for one path, of which the first has failed. Never empty.
struct backlog {
    struct backlog *next;
    struct work_list jobs;
};

void disk_note_failure(struct disk *disk, const char *message) {
    const uint64_t now_us = clock_now_us();
    disk->failed_us = now_us;
    if (disk->failures++ > 0 && now_us < disk->logged_us + LOG_INTERVAL_US) return;
    disk->logged_us = now_us;
    log_message("disk_error", "%s", message);
}

static void free_job(struct queued_job *queued) {
    buffer_free(&queued->job.bytes);
    free(queued);
}

// ---- Jobs that are kept ----

static struct queued_job *first_job(const struct backlog *backlog) {
    return (struct queued_job *)backlog->jobs.first;
}

// Where the path's backlog is linked, or where it would be.
static struct backlog **find_backlog(struct disk *disk, const char *path) {
    struct backlog **place = &disk->backlogs;
    while (*place && strcmp(first_job(*place)->job.path, path) != 0) place = &(*place)->next;
    return place;
}

// Runs the backlog's jobs, or with `discard` only frees them. Returns whether the backlog is gone.
static bool clear_backlog(struct disk *disk, struct backlog **place, bool discard) {
    struct backlog *backlog = *place;
    for (struct queued_job *queued; (queued = first_job(backlog));) {
        volley_error error;
        if (!discard && !queued->job.run(&queued->job, &error)) {
            disk_note_failure(disk, error.message);
            return false;
        }
        assert(disk->kept_bytes >= queued->work.bytes);
        disk->kept_bytes -= queued->work.bytes;
        work_list_pop(&backlog->jobs);
        free_job(queued);
    }
    *place = backlog->next;
    free(backlog);
    return true;
}

static void keep(struct disk *disk, struct queued_job *queued) {
    struct backlog **place = find_backlog(disk, queued->job.path);
    bool fits = queued->work.bytes <= DISK_KEPT_BYTES_MAX - disk->kept_bytes;
    if (fits && !*place) *place = calloc(1, sizeof **place);
    if (!fits || !*place) {
        disk->dropped_jobs++;
        free_job(queued);
        return;
    }
    disk->kept_bytes += queued->work.bytes;
    work_list_push(&(*place)->jobs, &queued->work);
}

void disk_retry(struct disk *disk) {
    for (struct backlog **place = &disk->backlogs; *place;)
        if (!clear_backlog(disk, place, false)) place = &(*place)->next;
}

// ---- The queue ----

static void run_job(struct work *work) {
    struct queued_job *queued = (struct queued_job *)work;
    struct disk *disk = queued->disk;
    struct backlog **place = find_backlog(disk, queued->job.path);
    if (*place && !clear_backlog(disk, place, queued->job.supersedes)) {
        keep(disk, queued);
        return;
    }
    volley_error error;
    if (queued->job.run(&queued->job, &error)) {
        free_job(queued);
        return;
    }
    disk_note_failure(disk, error.message);
    keep(disk, queued);
}

bool disk_start(struct disk *disk) {
    return work_queue_start(&disk->queue, DISK_QUEUE_BYTES_MAX, WORK_LOW_PRIORITY);
}

void disk_stop(struct disk *disk) {
    work_queue_stop(&disk->queue);
    disk_retry(disk);
    while (disk->backlogs) clear_backlog(disk, &disk->backlogs, true);
}

bool disk_submit(struct disk *disk, struct disk_job job) {
    size_t size = sizeof(struct queued_job) + job.details_size + strlen(job.path) + 1;
    struct queued_job *queued = malloc(size);
    if (queued) {
        if (job.details) job.details = memcpy(queued->copies, job.details, job.details_size);
        job.path = strcpy((char *)queued->copies + job.details_size, job.path);
        const struct work work = {run_job, .bytes = size + job.bytes.capacity,
                                  .can_wait = job.can_wait};
        *queued = (struct queued_job){work, disk, job};
        if (work_queue_submit(&disk->queue, &queued->work)) return true;
    }
    disk->dropped_jobs++;
    disk_note_failure(disk, "the disk is too slow, and its queue is full");
    buffer_free(&job.bytes);
    free(queued);
    return false;
}

// ---- Jobs ----

bool disk_append_whole(const char *path, const struct buffer *bytes, volley_error *error) {
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, FILE_SHARED);
    if (file < 0) return file_fail(error, path);
    size_t done = 0;
    while (done < bytes->size) {
        ssize_t written = write(file, bytes->bytes + done, bytes->size - done);
        if (written < 0 && errno != EINTR) break;
        if (written > 0) done += (size_t)written;
    }
    bool whole = done == bytes->size;
    if (!whole) file_fail(error, path);
    if (!whole && done > 0 && ftruncate(file, lseek(file, 0, SEEK_END) - (off_t)done) != 0)
        file_fail(error, path);
    close(file);
    return whole;
}

bool disk_append(struct disk_job *job, volley_error *error) {
    return disk_append_whole(job->path, &job->bytes, error);
}

bool disk_remove(struct disk_job *job, volley_error *error) {
    return unlink(job->path) == 0 || errno == ENOENT || file_fail(error, job->path);
}
