// Makes a bundle of each desync, away from both the loop and the journals' thread.
#include "server/store/bundler.h"

#include "host/records/bundle.h"
#include "host/system/file.h"
#include "server/common/log.h"
#include "server/games/helper_tasks.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct order {
    struct bundler *bundler;
    const struct served_game *game;
    struct bundle_facts facts;
    char name[FILE_NAME_BYTES], replay_name[FILE_NAME_BYTES];
    uint32_t agreed_tick, state_tick; // Of the states that are wanted, or 0.
};

struct pending_bundle {
    struct work work;
    struct order order;
    struct buffer evidence;
    struct bundle_states states;
    struct blob_list files;
    char why_no_state[200];
    bool rerun, settled, saved;
};

static size_t bytes_held(const struct pending_bundle *pending) {
    return sizeof *pending + pending->evidence.capacity + pending->states.agreed.capacity +
           pending->states.server.capacity;
}

static void free_bundle(struct pending_bundle *pending) {
    buffer_free(&pending->evidence);
    buffer_free(&pending->states.agreed);
    buffer_free(&pending->states.server);
    blob_list_free(&pending->files);
    free(pending);
}

// ---- On the thread for reruns ----

// Returns false if the game crashed or hung, as it would again.
static bool rerun_to(struct pending_bundle *pending, const struct buffer *replay, uint32_t tick,
                     struct buffer *state) {
    if (tick == 0) return true;
    struct snapshot snapshot;
    volley_error error;
    enum helper_outcome outcome = helper_rerun(pending->order.bundler->helper, pending->order.game,
                                               replay, tick, RERUN_FOR_EVIDENCE, &snapshot, &error);
    if (outcome == HELPER_DONE) {
        *state = snapshot.state;
        return true;
    }
    buffer_free(&snapshot.state);
    snprintf(pending->why_no_state, sizeof pending->why_no_state,
             "it lacks the server's state: %.160s", error.message);
    return outcome != HELPER_CRASHED;
}

// Returns the replay as the helper can run it, and notes the shared files that it needs.
static struct buffer read_replay(struct pending_bundle *pending, const char *path) {
    struct buffer bytes = {0}, whole = {0};
    struct replay replay;
    bytes.bytes = file_read(path, REPLAY_BYTES_MAX, &bytes.size, NULL);
    replay_open(&replay, bytes.bytes, bytes.size, NULL);
    served_game_supply(pending->order.game, &replay);
    if (replay_missing_file(&replay)) {
        replay_supply_from_beside(&replay, path);
        if (!replay_missing_file(&replay)) replay_write_whole(&replay, bytes.bytes, &whole);
    }
    for (uint32_t i = 0; replay.has_files_apart && i < replay.pack_count; i++)
        blob_list_add_pack(&pending->files, replay.packs[i]);
    replay_close(&replay);
    buffer_free(whole.bytes ? &bytes : &whole);
    return whole.bytes ? whole : bytes;
}

static void save(struct work *work) {
    struct pending_bundle *pending = (struct pending_bundle *)work;
    const struct order *order = &pending->order;
    struct data_folder *folder = order->bundler->store->folder;
    char path[PATH_MAX], replay_path[PATH_MAX];
    folder_path(folder, order->name, "", path);
    folder_path(folder, order->replay_name, REPLAY_SUFFIX, replay_path);
    if (!pending->rerun) {
        struct buffer replay = read_replay(pending, replay_path);
        if (replay.bytes && rerun_to(pending, &replay, order->agreed_tick, &pending->states.agreed))
            rerun_to(pending, &replay, order->state_tick, &pending->states.server);
        buffer_free(&replay);
    }
    pending->rerun = true;

    volley_error error;
    if (!bundle_save(path, &order->facts, &pending->evidence, &pending->states, replay_path,
                     &error) ||
        !shared_files_write(folder, order->name, &pending->files, &error)) {
        file_remove_tree(path, NULL);
        disk_note_failure(&folder->disk, error.message);
        pending->settled = access(replay_path, F_OK) != 0;
        return;
    }
    pending->settled = pending->saved = true;
    cJSON *line = log_begin("bundle");
    json_add_text(line, "path", path);
    if (pending->why_no_state[0]) json_add_text(line, "message", pending->why_no_state);
    log_end(line);
}

// ---- On the loop ----

static void keep_if_refused(struct work *work) {
    struct pending_bundle *pending = (struct pending_bundle *)work;
    struct bundler *bundler = pending->order.bundler;
    if (pending->saved) store_share_bundle(bundler->store, pending->order.name);
    if (pending->settled || bytes_held(pending) > BUNDLES_KEPT_BYTES_MAX - bundler->refused_bytes) {
        free_bundle(pending);
        return;
    }
    bundler->refused_bytes += bytes_held(pending);
    work_list_push(&bundler->refused, work);
}

// One at a time: while the disk is full, each try takes room from the journals.
void bundler_retry(struct bundler *bundler) {
    struct pending_bundle *pending = (struct pending_bundle *)work_list_pop(&bundler->refused);
    if (!pending) return;
    bundler->refused_bytes -= bytes_held(pending);
    if (!work_queue_submit(bundler->reruns, &pending->work)) keep_if_refused(&pending->work);
}

void bundler_close(struct bundler *bundler) {
    for (struct work *work; (work = work_list_pop(&bundler->refused));) {
        save(work);
        free_bundle((struct pending_bundle *)work);
    }
}

// A disk's job for the replay's path, so it runs only once the ticks before it are in the file.
static bool pass_to_reruns(struct disk_job *job, volley_error *error) {
    (void)error;
    const struct order *order = job->details;
    struct pending_bundle *pending = malloc(sizeof *pending);
    if (pending) {
        *pending = (struct pending_bundle){{save, keep_if_refused}, *order, job->bytes};
        pending->work.bytes = bytes_held(pending);
    }
    if (pending && work_queue_submit(order->bundler->reruns, &pending->work)) {
        job->bytes = (struct buffer){0};
        return true;
    }
    free(pending);
    disk_note_failure(&order->bundler->store->folder->disk,
                      "a bundle is lost: too many are waiting");
    return true;
}

void bundler_add(struct bundler *bundler, struct journal *journal, const struct served_game *game,
                 const struct match_desync *desync, char name[FILE_NAME_BYTES]) {
    name[0] = '\0';
    if (!journal->folder) return;
    struct order order = {bundler, game,
                          .facts = {.seat = desync->seat,
                                    .client = *desync->build,
                                    .server = game->build,
                                    .agreed_tick = desync->agreed_tick,
                                    .reported_tick = desync->reported_tick}};
    snprintf(order.facts.player, sizeof order.facts.player, "%s", desync->player);
    folder_new_name(BUNDLE_PREFIX, order.name);
    strcpy(order.replay_name, journal->name);

    char replay_path[PATH_MAX];
    struct disk_job job = {pass_to_reruns, replay_path, .details = &order, sizeof order};
    if (desync->evidence) {
        struct wire wire = wire_appender(&job.bytes);
        wire_evidence(&wire, journal->shape, (struct evidence[]){*desync->evidence});
        if (!wire_done(&wire)) buffer_free(&job.bytes);
        order.agreed_tick = desync->evidence->first_tick - 1;
        order.state_tick = desync->evidence->state_tick;
    }
    journal_flush(journal);
    folder_path(journal->folder, journal->name, REPLAY_SUFFIX, replay_path);
    if (disk_submit(&journal->folder->disk, job)) strcpy(name, order.name);
}
