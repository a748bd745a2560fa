// Writes one match's replay and hash log as it runs, through the disk's thread.
#include "server/store/journal.h"

#include "host/records/hash_log.h"
#include "proto/timeline/save.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEYFRAME_COST_US = 100000,

    // Compressing a keyframe takes time too, which should stay a small part of what the ticks took.
    STATE_BYTES_PER_COST_US = 2,
};

static void add_line(struct journal *journal, cJSON *line) {
    json_append_line(&journal->lines, line);
    cJSON_Delete(line);
}

static void submit(struct journal *journal, const char *suffix, struct buffer *bytes,
                   bool can_wait) {
    char path[PATH_MAX];
    if (bytes->size == 0) return;
    folder_path(journal->folder, journal->name, suffix, path);
    disk_submit(&journal->folder->disk,
                (struct disk_job){disk_append, path, *bytes, .can_wait = can_wait});
    *bytes = (struct buffer){0};
}

static void flush(struct journal *journal, bool can_wait) {
    if (journal->batch.count > 0) record_ticks(&journal->records, journal->shape, &journal->batch);
    journal->batch.count = 0;
    struct replica *replica = &journal->replica;
    if (journal->compressor && !replica->has_gap)
        replica->has_gap =
            !buffer_append(&replica->records, journal->records.bytes, journal->records.size);
    submit(journal, REPLAY_SUFFIX, &journal->records, can_wait);
    submit(journal, HASH_LOG_SUFFIX, &journal->lines, can_wait);
}

void journal_flush(struct journal *journal) {
    if (journal->folder) flush(journal, false);
}

void journal_begin(struct journal *journal, struct data_folder *folder, const char *name,
                   const struct replay_header *header, const struct timeline *timeline,
                   bool logs_hashes) {
    journal->folder = folder;
    journal->logs_hashes = logs_hashes;
    journal->shape = timeline_shape(timeline);
    snprintf(journal->name, sizeof journal->name, "%s", name);
    if (logs_hashes) add_line(journal, hash_log_header(header, timeline->packs[0], "server"));

    // A resumed match may have come a long way since its last keyframe, so it gets one at once.
    if (timeline->tick > 0) {
        journal->cost_since_keyframe_us = UINT32_MAX;
        return;
    }
    record_start(&journal->records, header, timeline, LARGE_PACKS_APART);
}

// ---- The replica's keyframe, which must not wait for a disk that fails ----

struct keyframe_job {
    struct work work;
    struct replica *replica; // NULL once the keyframe is no longer wanted.
    struct snapshot snapshot;
    struct buffer record;
};

static void forget_keyframe_job(struct replica *replica) {
    if (replica->job) replica->job->replica = NULL;
    replica->job = NULL;
}

static void compress_keyframe(struct work *work) {
    struct keyframe_job *job = (struct keyframe_job *)work;
    if (!record_keyframe(&job->record, &job->snapshot)) buffer_free(&job->record);
}

static void keep_keyframe(struct replica *replica, struct buffer *record) {
    forget_keyframe_job(replica);
    if (record->size == 0 || replica->has_gap) return;
    buffer_free(&replica->keyframe);
    replica->keyframe = *record;
    replica->has_new_keyframe = true;
    *record = (struct buffer){0};
}

static void finish_keyframe_job(struct work *work) {
    struct keyframe_job *job = (struct keyframe_job *)work;
    if (job->replica) keep_keyframe(job->replica, &job->record);
    buffer_free(&job->snapshot.state);
    buffer_free(&job->record);
    free(job);
}

static void replicate_state_later(struct journal *journal, const struct snapshot *snapshot) {
    struct keyframe_job *job = malloc(sizeof *job);
    if (!job) return;
    *job = (struct keyframe_job){{compress_keyframe, finish_keyframe_job, snapshot->state.size},
                                 &journal->replica};
    forget_keyframe_job(&journal->replica);
    journal->replica.job = job;
    if (!snapshot_copy(&job->snapshot, snapshot) ||
        !work_queue_submit(journal->compressor, &job->work))
        finish_keyframe_job(&job->work);
}

void journal_replicate_state(struct journal *journal, const struct snapshot *snapshot) {
    struct buffer record = {0};
    if (record_keyframe(&record, snapshot)) keep_keyframe(&journal->replica, &record);
    buffer_free(&record);
}

void replica_assign(struct replica *replica, const uint8_t *replay, size_t size) {
    struct wire wire = wire_reader(replay, size);
    wire_signature(&wire, &(uint32_t){0});
    bool is_whole = buffer_assign(&replica->records, replay, wire.at);
    while (is_whole && wire_has_more(&wire)) {
        const size_t start = wire.at;
        uint8_t type = 0;
        wire_record(&wire, &type, &(const uint8_t *){NULL}, &(size_t){0});
        assert(!wire.failed);
        is_whole = type == RECORD_KEYFRAME
                       ? buffer_assign(&replica->keyframe, replay + start, wire.at - start)
                       : buffer_append(&replica->records, replay + start, wire.at - start);
    }
    replica->has_gap = !is_whole;
}

// ---- Ticks ----

// Compressing is left to the disk's thread.
static bool append_keyframe(struct disk_job *job, volley_error *error) {
    struct snapshot snapshot = *(const struct snapshot *)job->details;
    struct buffer record = {0};
    snapshot.state = job->bytes;
    bool done = record_keyframe(&record, &snapshot) ? disk_append_whole(job->path, &record, error)
                                                    : volley_fail(error, "out of memory");
    buffer_free(&record);
    return done;
}

static void add_keyframe(struct journal *journal, const struct snapshot *snapshot) {
    char path[PATH_MAX];
    struct snapshot copy;
    journal_flush(journal);
    journal->cost_since_keyframe_us = 0;
    if (!snapshot_copy(&copy, snapshot)) return;
    if (journal->compressor) replicate_state_later(journal, &copy);
    folder_path(journal->folder, journal->name, REPLAY_SUFFIX, path);
    disk_submit(&journal->folder->disk,
                (struct disk_job){append_keyframe, path, copy.state, &copy, sizeof copy});
}

// A sandboxed game's size must be counted, so it is not asked for in every tick.
static bool is_keyframe_due(const struct journal *journal, const struct snapshot *snapshot) {
    const uint64_t cost_us = journal->cost_since_keyframe_us;
    if (snapshot->tick % KEYFRAME_TICKS == 0) return true;
    return cost_us >= KEYFRAME_COST_US &&
           cost_us >= KEYFRAME_COST_US + snapshot_size(snapshot) / STATE_BYTES_PER_COST_US;
}

void journal_tick(struct journal *journal, const struct timeline *timeline,
                  const struct tick_inputs *inputs, const struct snapshot *snapshot,
                  uint64_t cost_us) {
    if (!journal->folder) return;
    struct tick_batch *batch = &journal->batch;
    assert(batch->count < RECORD_TICKS_MAX);
    assert(batch->count == 0 || batch->first_tick + batch->count == snapshot->tick);
    record_tick_entries(&journal->records, timeline, inputs, LARGE_PACKS_APART);
    if (batch->count == 0) batch->first_tick = snapshot->tick;
    batch->inputs[batch->count] = *inputs;
    batch->hashes[batch->count++] = snapshot->hash;
    if (journal->logs_hashes) {
        struct section_hashes sections;
        pack_mark_game_call(timeline->packs[0]);
        sections_hash(&sections, timeline->rules, timeline->game, &snapshot->state);
        pack_mark_game_call(timeline->packs[0]);
        add_line(journal,
                 hash_log_line(logged_tick_of_timeline(timeline, inputs, snapshot), 0, &sections));
    }

    // A pause is flushed at once, so that it outlasts a crash.
    bool paused = inputs->flags & TICK_PAUSED, pause_changed = paused != journal->paused;
    journal->paused = paused;
    journal->cost_since_keyframe_us += cost_us;
    if (is_keyframe_due(journal, snapshot))
        add_keyframe(journal, snapshot);
    else if (snapshot->tick == 1 || pause_changed)
        journal_flush(journal);
    else if (batch->count == RECORD_TICKS_MAX)
        flush(journal, true);
}

void journal_end(struct journal *journal, volley_result result) {
    if (!journal->folder || journal->has_ended) return;
    journal->has_ended = true;
    journal_flush(journal);
    record_end(&journal->records, journal->shape.seats, result);
    journal_flush(journal);
}

bool journal_save(struct journal *journal, const struct timeline *timeline, volley_error *error) {
    if (!journal->folder || journal->has_save) return true;
    assert(journal->has_ended);
    struct buffer save = {0};
    const bool is_as_wanted = save_write(timeline, &save, error);
    journal->has_save =
        (is_as_wanted || save_write_state(timeline, &save, error)) &&
        (record_save(&journal->records, &save) || volley_fail(error, "out of memory"));
    buffer_free(&save);
    journal_flush(journal);
    return is_as_wanted && journal->has_save;
}

void journal_close(struct journal *journal) {
    journal_flush(journal);
    buffer_free(&journal->records);
    buffer_free(&journal->lines);
    forget_keyframe_job(&journal->replica);
    buffer_free(&journal->replica.records);
    buffer_free(&journal->replica.keyframe);
}
