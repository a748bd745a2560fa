// Keeps a holding's keyframe fresh.
#include "server/fleet/keyframes.h"

#include "server/server.h"

#include <stdlib.h>

struct keyframe_job {
    struct work work;
    struct server *server;
    uint64_t instance;
    uint32_t fence;
    struct snapshot snapshot;
    struct buffer record;
};

// Takes over the record.
static void keep(struct holding *holding, uint32_t tick, struct buffer *record) {
    if (record->size == 0 || tick <= holding->keyframe_tick || holding->journal_has_gap) {
        buffer_free(record);
        return;
    }
    buffer_free(&holding->keyframe);
    holding->keyframe = *record;
    holding->keyframe_tick = tick;
    ownership_note_change(&holding->ownership, PART_KEYFRAME);
}

static void compress_job(struct work *work) {
    struct keyframe_job *job = (struct keyframe_job *)work;
    if (!record_keyframe(&job->record, &job->snapshot)) buffer_free(&job->record);
    buffer_free(&job->snapshot.state);
}

// The match may have left, or even left and come back with another history.
static void finish_job(struct work *work) {
    struct keyframe_job *job = (struct keyframe_job *)work;
    struct holding *holding = holdings_find(job->server, job->instance);
    if (holding && holding->ownership.fence == job->fence)
        keep(holding, job->snapshot.tick, &job->record);
    else
        buffer_free(&job->record);
    free(job);
}

void keyframe_make_later(struct holding *holding, const struct snapshot *snapshot) {
    struct keyframe_job *job = malloc(sizeof *job);
    if (!job) return;
    *job = (struct keyframe_job){.work = {compress_job, finish_job, snapshot->state.size},
                                 .server = holding->server,
                                 .instance = holding->key.instance,
                                 .fence = holding->ownership.fence,
                                 .snapshot = {snapshot->tick, snapshot->revision}};
    if (buffer_assign(&job->snapshot.state, snapshot->state.bytes, snapshot->state.size) &&
        work_queue_submit(&holding->server->fleet.compressor, &job->work))
        return;
    buffer_free(&job->snapshot.state);
    free(job);
}

void keyframe_make_now(struct holding *holding) {
    struct snapshot *snapshot = &holding->server->rooms.shared.scratch;
    struct buffer record = {0};
    if (!match_save(holding->room->match, snapshot)) return;
    if (!record_keyframe(&record, snapshot)) buffer_free(&record);
    keep(holding, snapshot->tick, &record);
}
