// Writes one match's replay, hash log and bundles, through the disk's thread.
#include "server/storage/journal.h"

#include "host/records/bundle.h"
#include "host/records/hash_log.h"
#include "server/log.h"

#include <string.h>
#include <time.h>

static void add_line(struct journal *journal, cJSON *line) {
    json_append_line(&journal->lines, line);
    cJSON_Delete(line);
}

static void hand_over(struct journal *journal, const char *suffix, struct buffer *bytes) {
    char path[PATH_MAX];
    if (bytes->size == 0) return;
    store_path(journal->store, journal->name, suffix, path);
    disk_submit(journal->store->disk, (struct disk_job){disk_append, path, *bytes});
    *bytes = (struct buffer){0};
}

static void flush(struct journal *journal) {
    if (journal->batch.count > 0)
        record_ticks(&journal->records, journal->input_size, &journal->batch);
    journal->batch.count = 0;
    hand_over(journal, REPLAY_SUFFIX, &journal->records);
    hand_over(journal, HASH_LOG_SUFFIX, &journal->lines);
}

void journal_begin(struct journal *journal, struct store *store, const char *name,
                   const char *match, const struct timeline *timeline, bool logs_hashes) {
    if (!store->folder) return;
    *journal = (struct journal){
        .store = store, .logs_hashes = logs_hashes, .input_size = timeline->rules->input_size};
    struct replay_header header = replay_header_for(timeline, match, (uint64_t)time(NULL));
    if (logs_hashes) add_line(journal, hash_log_header(&header, timeline->packs[0], "server"));
    if (name) {
        snprintf(journal->name, sizeof journal->name, "%s", name);
        return;
    }
    store_new_name("match", journal->name);
    record_header(&journal->records, &header);
    record_pack(&journal->records, timeline->packs[0]);
}

// Compressing is left to the disk's thread too.
static bool append_keyframe(const struct disk_job *job, volley_error *error) {
    struct snapshot snapshot = *(const struct snapshot *)job->details;
    struct disk_job append = {.path = job->path, .appends = job->appends};
    snapshot.state = job->bytes;
    bool done = record_keyframe(&append.bytes, &snapshot) ? disk_append(&append, error)
                                                          : volley_fail(error, "out of memory");
    buffer_free(&append.bytes);
    return done;
}

void journal_tick(struct journal *journal, const struct timeline *timeline,
                  const struct tick_inputs *inputs, const struct snapshot *snapshot) {
    if (!journal->store) return;
    struct tick_batch *batch = &journal->batch;
    if (inputs->commands & COMMAND_RELOAD)
        record_pack(&journal->records, timeline->packs[timeline->revision]);
    if (batch->count == 0) batch->first_tick = snapshot->tick;
    batch->inputs[batch->count] = *inputs;
    batch->hashes[batch->count++] = snapshot->hash;
    if (journal->logs_hashes) {
        struct section_hashes sections;
        sections_hash(&sections, timeline->rules, timeline->game, &snapshot->state);
        add_line(journal, hash_log_line(snapshot->tick, 0, inputs, journal->input_size,
                                        snapshot->hash, &sections));
    }

    bool key = snapshot->tick % KEYFRAME_TICKS == 0;
    if (key || snapshot->tick == 1 || batch->count == RECORD_TICKS_MAX) flush(journal);
    char path[PATH_MAX];
    struct disk_job job = {append_keyframe, path, .details = snapshot,
                           .details_size = sizeof *snapshot};
    if (!key || !buffer_assign(&job.bytes, snapshot->state.bytes, snapshot->state.size)) return;
    store_path(journal->store, journal->name, REPLAY_SUFFIX, path);
    disk_submit(journal->store->disk, job);
}

void journal_end(struct journal *journal, volley_result result) {
    if (!journal->store) return;
    flush(journal);
    record_end(&journal->records, result);
    flush(journal);
}

struct bundle_order {
    const volley_rules *rules;
    struct bundle_facts facts;
    char replay[PATH_MAX];
};

static bool write_bundle(const struct disk_job *job, volley_error *error) {
    const struct bundle_order *order = job->details;
    if (!bundle_write(job->path, order->rules, &order->facts, &job->bytes, order->replay, error))
        return false;
    cJSON *line = log_begin("bundle");
    json_add_text(line, "path", job->path);
    log_end(line);
    return true;
}

void journal_bundle(struct journal *journal, const volley_rules *rules,
                    const struct match_desync *desync, char name[STORE_NAME_BYTES]) {
    name[0] = '\0';
    if (!journal->store) return;
    struct bundle_order order = {rules,
                                 {"", desync->seat, *desync->build, build_current(),
                                  desync->agreed_tick, desync->reported_tick}};
    snprintf(order.facts.player, sizeof order.facts.player, "%s", desync->player);
    store_path(journal->store, journal->name, REPLAY_SUFFIX, order.replay);

    char path[PATH_MAX];
    struct disk_job job = {write_bundle, path, .details = &order, .details_size = sizeof order};
    struct wire wire = wire_appender(&job.bytes);
    if (desync->evidence)
        wire_evidence(&wire, journal->input_size, (struct evidence[]){*desync->evidence});
    if (!wire_done(&wire)) buffer_free(&job.bytes);
    store_new_name("desync", name);
    store_path(journal->store, name, "", path);
    flush(journal);
    if (!disk_submit(journal->store->disk, job)) name[0] = '\0';
}

void journal_close(struct journal *journal) {
    if (journal->store) flush(journal);
    buffer_free(&journal->records);
    buffer_free(&journal->lines);
}
