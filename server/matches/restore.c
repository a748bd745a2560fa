// Rebuilds a match's game from its replay, after a restart or when it comes from another server.
//
// The replay is run to its end in the helper process, and the match goes on from that state. It is
// read from the data folder, or is the one that the fleet has sent, whichever is longer. Nothing
// here needs a disk that takes writes.
//
// A match that cannot be restored is *stalled*. That may be this server's fault, so it is tried
// again, and offered to a peer that can serve it. An hour after it last ran, it is abandoned.
#include "server/matches/table.h"

#include "host/records/replay_file.h"
#include "host/system/file.h"
#include "server/common/log.h"
#include "server/common/wall_clock.h"
#include "server/games/helper_tasks.h"
#include "server/matches/describe.h"
#include "server/store/salvage.h"
#include "server/store/supply_job.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    STALLED_KEPT_S = 3600,
    FIRST_RETRY_US = 1000000,
    RETRY_MAX_US = 64000000,
    LOOKUP_INTERVAL_US = 1000000,
};

struct restoration {
    struct supply_job supply;
    struct match_entry *entry;
    bool is_running; // A thread or the store has it.
    bool is_adopted;
    uint64_t retry_us, retry_wait_us; // The wait is 0 until a try has failed.
    struct match_lookup lookup;
    uint64_t lookup_us;

    // The thread for reruns has these while it `is_running`, and reads nothing of the entry.
    const struct data_folder *folder;
    bool has_own_file;
    struct helper *helper;
    char file_name[FILE_NAME_BYTES];
    const struct served_game *game; // NULL if the replay is not to be run.
    bool has_result;           // It is then run only for players who have yet to hear of its end.
    struct buffer bytes;       // At first, the fleet's replay.
    size_t fleet_journal_size; // 0 unless the fleet's replay is the one that is used.
    struct replay replay;      // It has no tick until one has been read.
    enum helper_outcome outcome;
    struct snapshot snapshot;
    volley_error error;

    // A match that has not begun may need its save, and one that has, the files of its packs.
    bool needs_save;
    uint8_t save_digest[DIGEST_BYTES];
    struct blob *save;
    struct buffer whole_bytes; // The replay for the helper, if that would lack files otherwise.

    char *fleet_record;
};

// ---- On the thread for reruns ----

static void read_replay(struct restoration *job) {
    char path[PATH_MAX];
    struct buffer own = {0};
    struct replay own_replay = {0};
    volley_fail(&job->error, "its replay holds no tick");
    replay_close(&job->replay);
    if (job->bytes.size > 0)
        replay_open(&job->replay, job->bytes.bytes, job->bytes.size, &job->error);
    if (!job->has_own_file) return;

    folder_path(job->folder, job->file_name, REPLAY_SUFFIX, path);
    own.bytes = file_read(path, REPLAY_BYTES_MAX, &own.size, &job->error);
    if (own.size > 0) replay_open(&own_replay, own.bytes, own.size, &job->error);
    if (own_replay.tick_count == 0 || own_replay.tick_count < job->replay.tick_count) {
        replay_close(&own_replay);
        buffer_free(&own);
        return;
    }
    salvage_keep_damaged(job->folder, job->file_name, own.bytes, &own_replay);
    replay_close(&job->replay);
    buffer_free(&job->bytes);
    job->replay = own_replay;
    job->bytes = own;
    job->fleet_journal_size = 0;
}

static bool find_pack_files(struct restoration *job) {
    struct replay *replay = &job->replay;
    served_game_supply(job->game, replay);
    if (!replay_missing_file(replay)) return true;
    if (!supply_job_fill_replay(&job->supply, replay, &job->error)) return false;
    return replay_write_whole(replay, job->bytes.bytes, &job->whole_bytes) ||
           volley_fail(&job->error, "out of memory");
}

static void rerun(struct supply_job *supply) {
    struct restoration *job = (struct restoration *)supply;
    job->outcome = HELPER_FAILED;
    if (job->helper->is_interrupted) return;
    if (job->replay.tick_count == 0) read_replay(job);
    if (job->replay.tick_count == 0 && job->needs_save && !job->save)
        job->save = supply_job_find_file(supply, job->save_digest, "its save", &job->error);
    if (job->replay.tick_count == 0 || !find_pack_files(job)) return;
    if (!job->game || (job->has_result && !job->replay.ended)) return;
    buffer_free(&job->snapshot.state);
    const struct buffer *bytes = job->whole_bytes.size > 0 ? &job->whole_bytes : &job->bytes;
    job->outcome = helper_rerun(job->helper, job->game, bytes, job->replay.tick_count,
                                RERUN_FOR_RECOVERY, &job->snapshot, &job->error);
}

// ---- Taking over a replay that has been read ----

// A record of an earlier version has no participants. The replay's joins say who they were.
static void list_participants(struct match_record *record, const struct joins *joins) {
    for (size_t i = 0; i < joins->count; i++) {
        const struct join *join = &joins->items[i];
        struct participant *added =
            match_record_add_participant(record, (int)join->seat, join->tick);
        if (!added) return;
        strcpy(added->player, join->player);
        strcpy(added->data, join->data);
    }
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        const struct match_seat_status *holder = &record->seats[seat];
        struct participant *last = match_record_last_participant(record, seat);
        if (last) last->holds_seat = holder->held;
        if (last || !holder->held || !(last = match_record_add_participant(record, seat, 1)))
            continue;
        strcpy(last->player, holder->player);
        strcpy(last->data, holder->data);
    }
}

// The local file becomes the replay up to where a writer goes on, and so does the replica.
static void adopt_files(struct match_entry *entry, const struct restoration *job) {
    struct data_folder *folder = entry->table->store->folder;
    struct replica *replica = &entry->journal.replica;
    const size_t size = job->replay.ended ? job->replay.whole_size : job->replay.ticks_size;
    const size_t shared = job->fleet_journal_size <= size ? job->fleet_journal_size : 0;
    if (job->fleet_journal_size == 0) {
        salvage_cut(folder, entry->record.file_name, size);
    } else {
        char path[PATH_MAX];
        struct disk_job copy = {disk_append, path};
        folder_path(folder, entry->record.file_name, REPLAY_SUFFIX, path);
        folder_remove_replay(folder, entry->record.file_name);
        if (buffer_assign(&copy.bytes, job->bytes.bytes, size)) disk_submit(&folder->disk, copy);
    }
    if (!entry->lifecycle.is_replicated) return;
    if (shared == 0) {
        replica_assign(replica, job->bytes.bytes, size);
        return;
    }
    replica->has_gap = !buffer_assign(&replica->records, job->bytes.bytes, shared);
    if (replica->has_gap) return;
    entry->lifecycle.stored_size = shared;
    if (size > shared) buffer_assign(&replica->keyframe, job->bytes.bytes + shared, size - shared);
}

static void adopt_replay(struct match_entry *entry, struct restoration *job) {
    struct match_record *record = &entry->record, newer;
    const struct replay *replay = &job->replay;
    if (job->fleet_record && job->fleet_journal_size > 0) {
        if (match_record_read(job->fleet_record, &newer, NULL))
            match_record_take_play(record, &newer);
        match_record_free(&newer);
    }
    record->identity = identity_of_replay(replay);
    record->has_started = entry->lifecycle.has_started = true;
    if (record->participant_count == 0) list_participants(record, &replay->joins);
    match_record_recount(record, replay);
    entry->progress =
        (struct match_progress){replay->tick_count, replay_hash(replay, replay->tick_count)};
    if (replay->ended) entry->progress.result = replay->result;
    entry->journal.has_ended = replay->ended;
    entry->journal.has_save = replay->save.bytes != NULL;
    adopt_files(entry, job);
    job->is_adopted = entry->record_changed = true;
}

// ---- Giving the match its game ----

static bool restore_timeline(const struct match_entry *entry, struct restoration *job,
                             struct timeline *timeline) {
    struct replay *replay = &job->replay;

    // Matches of a pack that is being served share its compiled code.
    if (entry->pack) replay_supply_from(replay, entry->pack->pack);
    if (!replay->packs[0]->game_calls) replay->packs[0]->game_calls = &watchdog_game_calls;
    if (!replay_start(replay, entry->game->rules, timeline, &job->error)) return false;
    if (!timeline_restore(timeline, &job->snapshot, &job->error)) {
        timeline_close(timeline);
        return false;
    }
    timeline_drop_future(timeline); // What belongs to lost ticks goes too, as it has from the file.
    return true;
}

static bool resume_game(struct match_entry *entry, struct restoration *job) {
    struct timeline timeline;
    entry->pack = catalog_find_pack(entry->game, entry->record.identity.pack, NULL);
    entry_enter_game(entry);
    if (!restore_timeline(entry, job, &timeline) ||
        !entry_attach_game(entry, &timeline, &job->error))
        return false;
    match_resume_from(entry->match, &job->replay);
    for (int seat = 0; seat < (int)job->replay.header.setup.seats; seat++)
        if (entry->record.seats[seat].held)
            match_restore_seat(entry->match, seat, &entry->record.seats[seat],
                               entry->table->now_us);
    entry_begin_journal(entry);
    return true;
}

static bool reopen_game(struct match_entry *entry, struct restoration *job) {
    entry->record.participant_count = 0;
    if (job->needs_save && !job->save) return false;
    entry->pack = catalog_find_pack(entry->game, entry->record.identity.pack, &job->error);
    return entry->pack &&
           matches_complete_setup(entry->table, entry->game, &entry->record.identity.setup,
                                  &job->error) &&
           entry_create_game(entry, job->save, &job->error);
}

// A match that had ended stays for a while, to tell its players so.
static void finish_restoring(struct match_entry *entry) {
    const bool had_ended = entry->restoration->replay.ended;
    const struct match_needs needs = needs_of_match(&entry->record);
    cJSON *line = log_begin("recovered");
    describe_key(line, &entry->key);
    cJSON_AddNumberToObject(line, "tick", entry_progress(entry).tick);
    log_end(line);
    entry_stop_restoring(entry);
    lifecycle_apply(&entry->lifecycle, EVENT_RESTORED);
    entry->record_changed = true;
    entry->must_move = !peers_can_serve_here(&entry->table->store->peers, &needs);
    if (match_status(entry->match)->phase == MATCH_OVER)
        entry_decide(entry, "");
    else if (had_ended)
        match_end(entry->match, "it had ended when its server stopped", entry->table->now_us);
}

// ---- A match that cannot be restored ----

static void stall(struct match_entry *entry, struct restoration *job) {
    const struct match_identity *identity = &entry->record.identity;
    const struct match_needs needs = needs_of_game(identity->game, identity->version);
    const bool has_no_replay =
        !identity->game[0] || (entry->record.has_started && !job->is_adopted);
    if (!entry->game && !has_no_replay)
        volley_fail(&job->error, "it is of %s version %u, which this server does not play",
                    identity->game, identity->version);
    if (job->retry_wait_us == 0) {
        cJSON *line = log_begin("not_recovered");
        describe_key(line, &entry->key);
        json_add_text(line, "message", job->error.message);
        log_end(line);
    }
    job->retry_wait_us += job->retry_wait_us == 0 ? FIRST_RETRY_US : job->retry_wait_us;
    if (job->retry_wait_us > RETRY_MAX_US) job->retry_wait_us = RETRY_MAX_US;
    job->retry_us = entry->table->now_us + job->retry_wait_us;

    // A data folder may yet be repaired, or be given the right version. What a fleet has is final.
    if (entry->lifecycle.origin != ORIGIN_FLEET) return;
    if (has_no_replay)
        entry_want_end(entry, RESULT_ABANDONED, "the fleet has lost its journal");
    else if (!entry->game && !peers_find(&entry->table->store->peers, &needs))
        entry_want_end(entry, RESULT_ABANDONED, "no server plays its game and version");
}

static void take_lookup(struct store_request *request) {
    struct restoration *job = request->context;
    job->is_running = false;
    if (job->lookup.answer.must_end) entry_want_end(job->entry, RESULT_DELETED, ENDED_BY_ADMIN);
    lookup_answer_free(&job->lookup.answer);
    entry_update(job->entry);
}

// A live match learns from the answers to its writes that it has been deleted through another
// server. A stalled one has nothing to write, so it asks.
static void look_up_when_due(struct match_entry *entry, struct restoration *job) {
    if (!entry->lifecycle.is_replicated || entry->table->now_us < job->lookup_us) return;
    job->lookup_us = entry->table->now_us + LOOKUP_INTERVAL_US;
    job->lookup = (struct match_lookup){
        {.done = take_lookup, .context = job}, entry->key, .wants_instance = true};
    job->is_running = true;
    store_find(entry->table->store, &job->lookup);
}

static void take_rerun(struct supply_job *supply) {
    struct restoration *job = (struct restoration *)supply;
    struct match_entry *entry = job->entry;
    const struct match_record *record = &entry->record;
    job->is_running = false;
    if (*entry->table->server_state == SERVER_STOPPING) return;
    if (job->replay.tick_count > 0 && !job->is_adopted) adopt_replay(entry, job);
    for (uint32_t i = 0; job->is_adopted && i < job->replay.pack_count; i++)
        entry_need_pack(entry, job->replay.packs[i]);

    const bool may_reopen = job->game && !record->has_started && !record->result;
    if (job->outcome == HELPER_DONE ? resume_game(entry, job)
                                    : may_reopen && reopen_game(entry, job))
        finish_restoring(entry);
    else if (record->result || record->fault[0] || job->outcome == HELPER_CRASHED)
        entry_want_end(entry, RESULT_FAULT, record->fault[0] ? record->fault : job->error.message);
    else
        stall(entry, job);
    entry_update(entry);
}

// ---- For the lifecycle ----

// A match whose record the fleet has lost is known only by its key, and gets its result as that.
static void read_fleet_record(struct match_entry *entry, const struct write_answer *taken) {
    struct match_record *record = &entry->record;
    if (!match_record_read(taken->record_text ? taken->record_text : "", record, NULL))
        match_record_free(record);
    strcpy(record->identity.name, entry->key.name);
    record->identity.setup.instance = entry->key.instance;
    if (record->identity.setup.seats == 0) record->identity.setup.seats = VOLLEY_SEATS;
    if (record->saved_unix_s == 0) record->saved_unix_s = wall_clock_s();
    if (taken->file_name[0])
        strcpy(record->file_name, taken->file_name);
    else
        folder_new_name(MATCH_PREFIX, record->file_name);
    entry->lifecycle.has_started = record->has_started;
    entry->table->metrics->taken++;
}

void entry_begin_restoring(struct match_entry *entry, struct write_answer *taken) {
    const struct match_table *table = entry->table;
    const struct match_record *record = &entry->record;
    const bool is_from_fleet = entry->lifecycle.origin == ORIGIN_FLEET;
    if (is_from_fleet) read_fleet_record(entry, taken);
    struct restoration *job = entry->restoration = malloc(sizeof *job);
    if (!job) {
        entry_want_end(entry, RESULT_ABANDONED, "the server is out of memory");
        return;
    }
    entry->game =
        catalog_find_game(table->catalog, record->identity.game, record->identity.version);
    *job = (struct restoration){
        .supply = {.store = table->store, table->bundler->reruns, rerun, take_rerun},
        .entry = entry,
        .folder = table->store->folder,
        .has_own_file = !is_from_fleet,
        .needs_save = record->identity.setup.continues && !record->has_started,
        .helper = table->bundler->helper,
        .game = record->fault[0] ? NULL : entry->game,
        .has_result = record->result != NULL};
    strcpy(job->file_name, record->file_name);
    memcpy(job->save_digest, record->save_digest, DIGEST_BYTES);
    if (taken) {
        job->bytes = taken->replay;
        job->fleet_journal_size = taken->journal_size;
        taken->replay = (struct buffer){0};
        if (!is_from_fleet && taken->record_text) job->fleet_record = strdup(taken->record_text);
    }
    job->is_running = supply_job_start(&job->supply);
}

void entry_go_on_restoring(struct match_entry *entry) {
    struct restoration *job = entry->restoration;
    const struct match_record *record = &entry->record;
    if (!job || job->is_running || entry->wanted_end) return;
    const uint32_t last_unix_s =
        record->has_started || record->saved_unix_s > record->waits_until_unix_s
            ? record->saved_unix_s
            : record->waits_until_unix_s;
    if (wall_clock_s() > last_unix_s + STALLED_KEPT_S) {
        entry_want_end(entry, RESULT_ABANDONED, "it could not be resumed");
        return;
    }
    const bool is_draining = *entry->table->server_state == SERVER_DRAINING;
    const bool is_due = entry->table->now_us >= job->retry_us;
    const bool may_move = job->is_adopted || !record->has_started;
    if ((is_due || is_draining) && may_move && entry_hand_over(entry)) return;
    if (is_due && !is_draining)
        job->is_running = supply_job_start(&job->supply);
    else
        look_up_when_due(entry, job);
}

void entry_stop_restoring(struct match_entry *entry) {
    struct restoration *job = entry->restoration;
    if (!job) return;
    assert(!job->is_running);
    entry_enter_game(entry);
    replay_close(&job->replay);
    buffer_free(&job->bytes);
    buffer_free(&job->snapshot.state);
    buffer_free(&job->whole_bytes);
    blob_release(job->save);
    free(job->fleet_record);
    free(job);
    entry->restoration = NULL;
}

bool entry_is_being_rerun(const struct match_entry *entry) {
    return entry->restoration && entry->restoration->is_running;
}

bool entry_is_stalled(const struct match_entry *entry) {
    return entry->restoration && entry->restoration->retry_wait_us > 0;
}
