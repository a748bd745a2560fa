// Takes up the matches that a stopped or crashed server left in the data folder, or in a fleet.
#include "server/matches/recovery.h"

#include "host/system/clock.h"
#include "host/system/file.h"
#include "server/log.h"
#include "server/matches/reports.h"
#include "server/matches/salvage.h"
#include "server/sandbox/crash_marker.h"
#include "server/sandbox/tasks.h"
#include "server/server.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    RETRY_S = 3600,
    FLEET_MEMORY_S = 86400, // How long Redis remembers that a match has ended.
    HEADER_BYTES_MAX = 4096,
    CRASHES_TO_SET_ASIDE = 2, // One crash may be chance, or another match's doing.
};

enum verdict_on_match {
    NOT_RECOVERED,
    READY,      // `file` and `snapshot` hold it.
    UNSTARTED,  // It was only waiting for its players.
    POISONOUS,  // It crashes its game.
    UNPLAYABLE, // No server of the fleet plays its game.
};

struct resumption {
    struct work work;
    struct resumption *next;
    struct server *server;
    char file_name[STORE_NAME_BYTES];
    struct seats_file saved;
    struct served_game *game;
    bool is_hopeless, is_unplayable;

    // The thread for reruns fills these in.
    enum verdict_on_match verdict;
    struct replay_file file;
    struct snapshot snapshot;
    volley_error error;
};

static void path_of(const struct resumption *resumption, const char *suffix, char path[PATH_MAX]) {
    store_path(&resumption->server->store, resumption->file_name, suffix, path);
}

// ---- On the thread for reruns ----

static off_t size_of(const struct resumption *resumption, const char *suffix) {
    char path[PATH_MAX];
    struct stat status;
    path_of(resumption, suffix, path);
    return stat(path, &status) == 0 ? status.st_size : 0;
}

static enum verdict_on_match examine(struct resumption *resumption) {
    struct server *server = resumption->server;
    const struct replay *replay = &resumption->file.replay;
    volley_error *error = &resumption->error;
    char path[PATH_MAX];
    path_of(resumption, REPLAY_SUFFIX, path);
    bool is_unstarted = !resumption->saved.started && size_of(resumption, REPLAY_SUFFIX) == 0;
    bool is_open = !is_unstarted && replay_file_open(&resumption->file, path, error);

    if (resumption->is_unplayable) return UNPLAYABLE;
    if (resumption->is_hopeless) {
        volley_fail(error, "one server of the fleet after another has failed with it");
        return POISONOUS;
    }
    if (size_of(resumption, CRASHES_SUFFIX) >= CRASHES_TO_SET_ASIDE) {
        volley_fail(error, "the server crashed in it, and again after resuming it");
        return POISONOUS;
    }
    if (is_unstarted) return UNSTARTED;
    if (!is_open) return NOT_RECOVERED;
    if (!salvage_keep_damaged(&server->store, resumption->file_name, &resumption->file, error))
        return NOT_RECOVERED;
    if (replay->tick_count == 0) {
        volley_fail(error, "the replay holds no tick");
        return NOT_RECOVERED;
    }
    enum sandbox_outcome outcome =
        sandbox_rerun(&server->sandbox, resumption->game->rules, path, replay->tick_count,
                      RERUN_FOR_RECOVERY, &resumption->snapshot, error);
    if (outcome != SANDBOX_DONE) return outcome == SANDBOX_CRASHED ? POISONOUS : NOT_RECOVERED;

    size_t size = replay->ended ? replay->whole_size : replay->ticks_size;
    return salvage_cut(&server->store, resumption->file_name, size, error) ? READY : NOT_RECOVERED;
}

static void prepare(struct work *work) {
    struct resumption *resumption = (struct resumption *)work;
    if (!resumption->server->recovery.cancelled) resumption->verdict = examine(resumption);
}

// ---- On the loop ----

// A match that will never go on gets a result, so that its backend does not wait for ever.
static void report_abandoned(const struct resumption *resumption, const char *why) {
    struct server *server = resumption->server;
    const struct seats_file *saved = &resumption->saved;
    const struct replay *replay = &resumption->file.replay;
    struct match_ending ending = {.identity = &saved->identity,
                                  .result = {VOLLEY_ABANDONED},
                                  .desyncs = saved->desyncs,
                                  .replay_name = saved->started ? resumption->file_name : NULL};
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        ending.players[seat] = saved->seats[seat].player;
        ending.player_data[seat] = saved->seats[seat].data;
    }
    ending_take_joins(&ending, &replay->joins, replay->tick_count);
    if (replay->tick_count > 0) ending.hash = replay_tick(replay, replay->tick_count)->hash;
    if (replay->ended) ending.result = replay->result;
    report_ending(server, &ending, replay->tick_count, why, replay->ended);
}

static time_t seats_age_s(const struct resumption *resumption) {
    char path[PATH_MAX];
    struct stat status;
    path_of(resumption, SEATS_SUFFIX, path);
    return stat(path, &status) == 0 ? time(NULL) - status.st_mtime : 0;
}

// Another start soon after, by the right version say, may still save the match. So may another
// server of a fleet.
static void give_up(const struct resumption *resumption) {
    struct server *server = resumption->server;
    log_message("not_recovered", "%s: %s", resumption->file_name, resumption->error.message);
    struct holding *holding = holdings_find(server, resumption->saved.identity.setup.instance);
    if (holding && !holding->room && !holding->result.line) {
        holding_give_up(holding);
        room_remove_files(&server->store, resumption->file_name, true);
        return;
    }
    if (seats_age_s(resumption) <= RETRY_S) return;
    char path[PATH_MAX];
    path_of(resumption, SEATS_SUFFIX, path);
    if (resumption->saved.identity.setup.instance != 0)
        report_abandoned(resumption, "it could not be resumed");
    disk_submit(&server->store.disk, (struct disk_job){disk_remove, path});
}

static bool rename_seats(struct disk_job *job, volley_error *error) {
    if (rename(job->path, job->details) == 0 || access(job->path, F_OK) != 0) return true;
    return file_fail(error, job->path);
}

static void set_aside(struct resumption *resumption) {
    struct server *server = resumption->server;
    const struct seats_file *saved = &resumption->saved;
    report_abandoned(resumption, "it crashes its game");

    char seats[PATH_MAX], aside[PATH_MAX], path[PATH_MAX];
    struct disk *disk = &server->store.disk;
    path_of(resumption, SEATS_SUFFIX, seats);
    path_of(resumption, ASIDE_SUFFIX, aside);
    disk_submit(disk, (struct disk_job){rename_seats, seats, .details = aside, strlen(aside) + 1});
    path_of(resumption, CRASHES_SUFFIX, path);
    disk_submit(disk, (struct disk_job){disk_remove, path});

    cJSON *line = log_begin("set_aside");
    cJSON_AddStringToObject(line, "match", saved->identity.name);
    json_add_hash(line, "instance", saved->identity.setup.instance);
    path_of(resumption, REPLAY_SUFFIX, path);
    if (saved->started) json_add_text(line, "replay", strrchr(path, '/') + 1);
    json_add_text(line, "message", resumption->error.message);
    log_end(line);
}

static struct room *reopen(struct resumption *resumption) {
    const struct match_identity *identity = &resumption->saved.identity;
    struct room_plan plan = {identity->name, resumption->game, .reserved = true,
                             .file_name = resumption->file_name};
    plan.pack = catalog_find_pack(resumption->game, identity->pack, &resumption->error);
    if (!plan.pack) return NULL;
    return room_open(resumption->server, &plan, &identity->setup, &resumption->error);
}

static bool restore_timeline(struct resumption *resumption, const struct served_pack *served,
                             struct timeline *timeline) {
    struct replay *replay = &resumption->file.replay;

    // Matches of a pack that is being served share its compiled code.
    if (served && served->pack->hash == replay->packs[0]->hash) {
        pack_release(replay->packs[0]);
        replay->packs[0] = pack_retain(served->pack);
    }
    if (!replay_start(replay, resumption->game->rules, timeline, &resumption->error)) return false;
    if (!timeline_restore(timeline, &resumption->snapshot, &resumption->error)) {
        timeline_close(timeline);
        return false;
    }
    // A reload or a join whose tick was lost goes too, as it has from the file.
    while (timeline->pack_count > timeline->revision + 1)
        pack_release(timeline->packs[--timeline->pack_count]);
    joins_truncate(&timeline->joins, timeline->tick);
    return true;
}

static void restore_seats(struct room *room, const struct seats_file *saved) {
    room->desyncs = saved->desyncs;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        if (saved->seats[seat].held)
            match_restore_seat(room->match, seat, &saved->seats[seat], room->server->now_us);
}

// A match that had ended stays for a while, to tell its players so. Its result may not have reached
// the disk, so that is made again.
static void repeat_ending(struct room *room, const struct replay *replay) {
    const struct match_status *status = match_status(room->match);
    room->ended_before = replay->ended;
    if (status->phase == MATCH_OVER)
        report_event(room, &(struct match_report){MATCH_ENDED, status->tick, .detail = ""});
    else if (replay->ended)
        match_end(room->match, "it had ended when the server stopped", room->server->now_us);
}

static struct room *resume(struct resumption *resumption) {
    const struct replay *replay = &resumption->file.replay;
    assert(replay->tick_count > 0 && replay->pack_count > 0);
    const struct room_plan plan = {
        replay->header.match, resumption->game,
        catalog_find_pack(resumption->game, replay->packs[0]->files.name, NULL),
        .file_name = resumption->file_name};
    struct timeline timeline;
    if (!restore_timeline(resumption, plan.pack, &timeline)) return NULL;
    struct room *room = room_adopt(resumption->server, &plan, &timeline, &resumption->error);
    if (!room) return NULL;
    if (room->holding && room->holding->ownership.state == OWNERSHIP_FOUNDING)
        holding_add_records(room->holding, resumption->file.bytes,
                            replay->ended ? replay->whole_size : replay->ticks_size);
    match_resume_from(room->match, replay);
    restore_seats(room, &resumption->saved);
    report_begin_journal(room);
    repeat_ending(room, replay);
    return room;
}

static void take_up(struct resumption *resumption) {
    char crash_path[PATH_MAX];
    struct room *room = NULL;
    path_of(resumption, CRASHES_SUFFIX, crash_path);
    resumption->server->now_us = clock_now_us();
    crash_marker_blame(crash_path);
    if (resumption->verdict == READY) room = resume(resumption);
    if (resumption->verdict == UNSTARTED) room = reopen(resumption);
    crash_marker_blame(NULL);

    if (room) {
        cJSON *line = log_begin("recovered");
        cJSON_AddStringToObject(line, "match", room->identity.name);
        json_add_hash(line, "instance", room->identity.setup.instance);
        cJSON_AddNumberToObject(line, "tick", match_status(room->match)->tick);
        log_end(line);
    } else if (resumption->verdict == POISONOUS) {
        set_aside(resumption);
    } else if (resumption->verdict == UNPLAYABLE) {
        report_abandoned(resumption, "no server plays its game and version");
    } else {
        give_up(resumption);
    }
}

static void finish(struct work *work) {
    struct resumption *resumption = (struct resumption *)work;
    struct recovery *recovery = &resumption->server->recovery;
    struct resumption **place = &recovery->pending;
    while (*place != resumption) place = &(*place)->next;
    *place = resumption->next;
    recovery->count--;
    if (!recovery->cancelled) take_up(resumption);
    replay_file_close(&resumption->file);
    buffer_free(&resumption->snapshot.state);
    free(resumption);
}

// ---- At the start ----

// A seats file of version 1 does not say which match it is of. The start of the replay does.
static bool read_identity_from_replay(struct resumption *resumption) {
    char path[PATH_MAX];
    uint8_t bytes[HEADER_BYTES_MAX];
    path_of(resumption, REPLAY_SUFFIX, path);
    FILE *file = file_open(path, "r");
    if (!file) return file_fail(&resumption->error, path);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);

    struct replay replay;
    struct match_identity *identity = &resumption->saved.identity;
    bool good = replay_open(&replay, bytes, size, &resumption->error);
    *identity = (struct match_identity){.version = replay.header.rules_version,
                                        .setup = replay.header.setup};
    strcpy(identity->name, replay.header.match);
    strcpy(identity->game, replay.header.rules);
    replay_close(&replay);
    return good;
}

static bool identify(struct resumption *resumption) {
    const struct match_identity *identity = &resumption->saved.identity;
    char path[PATH_MAX];
    path_of(resumption, SEATS_SUFFIX, path);
    if (!seats_file_read(path, &resumption->saved, &resumption->error)) return false;
    if (!identity->name[0] && !read_identity_from_replay(resumption)) return false;
    resumption->game =
        catalog_find_game(&resumption->server->catalog, identity->game, identity->version);
    if (resumption->game) return true;
    return volley_fail(&resumption->error,
                       "it is of %s version %u, which this server does not play", identity->game,
                       identity->version);
}

static void begin(struct server *server, const char *seats_name) {
    struct resumption *resumption = malloc(sizeof *resumption);
    if (!resumption) return;
    *resumption = (struct resumption){{prepare, finish}, server->recovery.pending, server};
    snprintf(resumption->file_name, sizeof resumption->file_name, "%.*s",
             (int)(strlen(seats_name) - strlen(SEATS_SUFFIX)), seats_name);
    if (server->fleet.on && seats_age_s(resumption) > FLEET_MEMORY_S) {
        log_message("not_recovered", "%s: it is so old that it may have ended elsewhere",
                    resumption->file_name);
        room_remove_files(&server->store, resumption->file_name, false);
        free(resumption);
        return;
    }
    if (!identify(resumption) || !work_queue_submit(&server->reruns, &resumption->work)) {
        give_up(resumption);
        free(resumption);
        return;
    }
    server->recovery.pending = resumption;
    server->recovery.count++;
}

void recovery_start(struct server *server) {
    struct listing found = store_list(&server->store, "", "match-*" SEATS_SUFFIX);
    for (size_t i = 0; i < found.count; i++) begin(server, found.names[i]);
    free(found.names);
}

// ---- From a fleet ----

static void pass_to_reruns(struct work *work) {
    struct resumption *resumption = (struct resumption *)work;
    *work = (struct work){prepare, finish};
    if (work_queue_submit(&resumption->server->reruns, work)) return;
    volley_fail(&resumption->error, "the server is stopping");
    finish(work);
}

static void identify_adopted(struct resumption *resumption, const struct adoption *adoption) {
    struct match_identity *identity = &resumption->saved.identity;
    if (seats_file_parse(adoption->seats, &resumption->saved, &resumption->error))
        resumption->game =
            catalog_find_game(&resumption->server->catalog, identity->game, identity->version);
    snprintf(identity->name, sizeof identity->name, "%s", adoption->name);
    identity->setup.instance = adoption->instance;
    resumption->is_hopeless = adoption->is_hopeless;
    resumption->is_unplayable = adoption->is_unplayable;
}

// The disk's thread goes first. It may also still be deleting the files of this very match, from
// when it last left this server.
bool recovery_adopt(struct server *server, struct adoption *adoption) {
    struct disk *disk = &server->store.disk;
    struct resumption *resumption = malloc(sizeof *resumption);
    if (!resumption) return false;
    *resumption =
        (struct resumption){{work_nothing, pass_to_reruns}, server->recovery.pending, server};
    snprintf(resumption->file_name, sizeof resumption->file_name, "%s", adoption->file_name);
    identify_adopted(resumption, adoption);

    char path[PATH_MAX];
    path_of(resumption, REPLAY_SUFFIX, path);
    disk_submit(disk, (struct disk_job){disk_remove, path, .supersedes = true});
    if (adoption->replay.size > 0)
        disk_submit(disk, (struct disk_job){disk_append, path, adoption->replay});
    adoption->replay = (struct buffer){0};
    const bool can_try = resumption->game || resumption->is_hopeless || resumption->is_unplayable;
    if (!can_try || !work_queue_submit(&disk->queue, &resumption->work)) {
        free(resumption);
        return false;
    }
    server->recovery.pending = resumption;
    server->recovery.count++;
    return true;
}

bool recovery_has_match(const struct recovery *recovery, const char *name) {
    for (const struct resumption *each = recovery->pending; each; each = each->next)
        if (strcmp(each->saved.identity.name, name) == 0) return true;
    return false;
}
