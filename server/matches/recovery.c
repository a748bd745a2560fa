// Takes up the matches that a stopped or crashed server left in the data folder.
//
// The replay has all but who holds the seats. Tickets are secrets and replays get shared, so those
// are in a file of their own, which also marks the match as unfinished.
#include "host/records/replay_file.h"
#include "host/system/file.h"
#include "server/server.h"

#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { SEATS_FORMAT = 1, SEATS_BYTES_MAX = 16 << 10, RETRY_S = 3600 };

void recovery_save_seats(struct room *room) {
    room->seats_changed = false;
    if (!room->journal.store) return;
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddNumberToObject(tree, "version", SEATS_FORMAT);
    cJSON *seats = cJSON_AddArrayToObject(tree, "seats");
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        const struct match_seat_status *status = &match_status(room->match)->seats[seat];
        cJSON *entry = cJSON_CreateObject();
        cJSON_AddItemToArray(seats, entry);
        if (!status->held) continue;
        cJSON_AddStringToObject(entry, "player", status->player);
        json_add_hex(entry, "ticket", status->ticket, VOLLEY_TICKET_SIZE);
        json_add_hex(entry, "token", room->token_ids[seat], TOKEN_ID_BYTES);
    }
    char path[PATH_MAX], *text = cJSON_PrintUnformatted(tree);
    struct disk_job job = {disk_replace_privately, path};
    store_path(room->journal.store, room->journal.name, SEATS_SUFFIX, path);
    if (text && buffer_assign(&job.bytes, text, strlen(text)))
        disk_submit(room->journal.store->disk, job);
    cJSON_free(text);
    cJSON_Delete(tree);
}

void recovery_forget(struct room *room) {
    char path[PATH_MAX];
    if (!room->journal.store) return;
    store_path(room->journal.store, room->journal.name, SEATS_SUFFIX, path);
    disk_submit(room->journal.store->disk, (struct disk_job){disk_remove, path});
}

static void hold_seats(struct room *room, const cJSON *tree) {
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        const cJSON *entry =
            cJSON_GetArrayItem(cJSON_GetObjectItemCaseSensitive(tree, "seats"), seat);
        uint8_t ticket[VOLLEY_TICKET_SIZE];
        if (!json_get_hex(entry, "ticket", ticket, sizeof ticket)) continue;
        json_get_hex(entry, "token", room->token_ids[seat], TOKEN_ID_BYTES);
        match_hold_seat(room->match, seat, ticket, json_get_text(entry, "player"),
                        room->server->now_us);
    }
}

// Matches of the server's own pack share its compiled code.
static bool run_to_end(struct server *server, struct replay *replay, struct timeline *timeline,
                       volley_error *error) {
    if (replay->pack_count > 0 && replay->packs[0]->hash == server->pack->hash) {
        pack_release(replay->packs[0]);
        replay->packs[0] = pack_retain(server->pack);
    }
    if (!replay_start(replay, server->rules, timeline, error)) return false;
    if (replay->tick_count == 0) return volley_fail(error, "the replay holds no tick");
    struct snapshot last = {0};
    bool good = replay_seek(replay, timeline, replay->tick_count, error) &&
                timeline_save(timeline, &last, error) &&
                (last.hash == replay_tick(replay, last.tick)->hash ||
                 volley_fail(error, "running it again gives another hash at tick %u", last.tick));
    buffer_free(&last.state);
    return good;
}

static bool resume(struct server *server, const char *name, const cJSON *seats,
                   volley_error *error) {
    char path[PATH_MAX];
    struct replay_file file;
    struct replay *replay = &file.replay;
    struct timeline timeline = {0};
    store_path(&server->store, name, REPLAY_SUFFIX, path);
    bool good =
        replay_file_open(&file, path, error) &&
        (replay->result.outcome != VOLLEY_ABANDONED || volley_fail(error, "it was abandoned")) &&
        run_to_end(server, replay, &timeline, error) &&
        (truncate(path, (off_t)replay->ticks_size) == 0 || file_fail(error, path));

    // A pack whose reload was lost goes too, from the file and from the timeline.
    while (good && timeline.pack_count > timeline.revision + 1)
        pack_release(timeline.packs[--timeline.pack_count]);
    struct room *room = good ? room_adopt(server, replay->header.match, &timeline, 0) : NULL;
    if (room) {
        const struct match_status *status = match_status(room->match);
        hold_seats(room, seats);
        journal_begin(&room->journal, &server->store, name, room->name, match_timeline(room->match),
                      server->settings.hash_logs);
        if (status->phase == MATCH_OVER) journal_end(&room->journal, status->result);
        cJSON *line = log_begin("recovered");
        cJSON_AddStringToObject(line, "match", room->name);
        cJSON_AddNumberToObject(line, "tick", status->tick);
        log_end(line);
    } else if (good) {
        volley_fail(error, "out of memory");
    }
    timeline_close(&timeline);
    replay_file_close(&file);
    return room != NULL;
}

// A hash log may end in half a line, which would spoil the next.
static void trim_hash_log(const struct server *server, const char *name) {
    char path[PATH_MAX];
    store_path(&server->store, name, HASH_LOG_SUFFIX, path);
    FILE *file = fopen(path, "r+e");
    if (!file) return;
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    while (size > 0 && fseek(file, size - 1, SEEK_SET) == 0 && fgetc(file) != '\n') size--;
    if (ftruncate(fileno(file), size) != 0) log_message("disk_error", "%s: cannot trim it", path);
    fclose(file);
}

static void resume_one(void *context, const char *name) {
    struct server *server = context;
    char path[PATH_MAX];
    volley_error error;
    uint32_t version = 0;
    store_path(&server->store, name, SEATS_SUFFIX, path);
    trim_hash_log(server, name);
    cJSON *seats = json_read_file(path, SEATS_BYTES_MAX, &error);
    bool known =
        seats && ((json_get_whole(seats, "version", &version) && version == SEATS_FORMAT) ||
                  volley_fail(&error, "its seats are in format %u", version));
    if (!known || !resume(server, name, seats, &error)) {
        log_message("not_recovered", "%s: %s", name, error.message);
        // Another start soon after, by the right version say, may still save it.
        struct stat status;
        if (stat(path, &status) == 0 && time(NULL) - status.st_mtime > RETRY_S) unlink(path);
    }
    cJSON_Delete(seats);
}

void recovery_resume_all(struct server *server) {
    store_list(&server->store, "match-", SEATS_SUFFIX, resume_one, server);
}
