// Work on another thread that needs shared files, which this server may have to get from the store.
#include "server/store/supply_job.h"

#include "host/records/replay_file.h"

#include <string.h>

// ---- On the queue's thread ----

static bool note_missing(struct supply_job *job, const uint8_t *digest, const char *what,
                         volley_error *error) {
    digest_to_text(digest, job->missing);
    return volley_fail(error, "the file %s, which is %s, cannot be had", job->missing, what);
}

struct blob *supply_job_find_file(struct supply_job *job, const uint8_t *digest, const char *what,
                                  volley_error *error) {
    struct buffer *bytes = &job->fetch.bytes;
    if (bytes->size == 0) *bytes = shared_file_read(job->store->folder->path, digest);
    struct blob *file = blob_create(bytes->bytes, bytes->size);
    if (file && digests_are_equal(file->digest, digest)) return file;
    blob_release(file);
    note_missing(job, digest, what, error);
    return NULL;
}

bool supply_job_fill_replay(struct supply_job *job, struct replay *replay, volley_error *error) {
    if (job->fetch.bytes.size > 0) replay_supply_bytes(replay, &job->fetch.bytes);
    replay_supply_from_data_folder(replay, job->store->folder->path);
    const struct pack_entry *missing = replay_missing_file(replay);
    return !missing || note_missing(job, missing->digest, missing->name, error);
}

static void run(struct work *work) {
    struct supply_job *job = (struct supply_job *)work;
    job->missing[0] = '\0';
    job->run(job);
}

// ---- On the loop ----

static void forget_fetch(struct supply_job *job) {
    cJSON_Delete(job->fetch.items);
    buffer_free(&job->fetch.bytes);
    job->fetch = (struct list_request){0};
}

static void take_file(struct store_request *request) {
    struct supply_job *job = request->context;
    if (supply_job_start(job)) return;
    forget_fetch(job);
    job->done(job);
}

static void take_run(struct work *work) {
    struct supply_job *job = (struct supply_job *)work;
    const bool misses_another = job->missing[0] && strcmp(job->missing, job->fetch.name) != 0;
    forget_fetch(job);
    if (!misses_another) {
        job->done(job);
        return;
    }
    job->fetch = (struct list_request){{.done = take_file, .context = job}, LIST_SHARED_FILE};
    strcpy(job->fetch.name, job->missing);
    store_list(job->store, &job->fetch);
}

bool supply_job_start(struct supply_job *job) {
    job->work = (struct work){run, take_run};
    return work_queue_submit(job->queue, &job->work);
}
