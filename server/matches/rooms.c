// The server's matches: opening them, giving each its turn, saving their seats, and freeing them.
#include "server/matches/rooms.h"

#include "host/system/clock.h"
#include "server/matches/reports.h"
#include "server/sandbox/crash_marker.h"
#include "server/server.h"
#include "server/transport/connection.h"

#include <assert.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    RESERVED_EMPTY_MS = 120000, // How long a backend's match waits for its first player.
    ROUND_TRIP_EVERY_TICKS = 60,
    EARLY_US = 20,
    TURN_US = 8000, // After this long, a match that is catching up lets the others go on.

    // While the loop is this busy, no match gets more than one part in SHARES of its time.
    CROWDED_PERCENT = 80,
    SHARES = 20,
    REST_MAX_US = 400000,

    PACK_COST_SAMPLES = 256, // Turns over which what a pack's matches cost is averaged.
};

// The timetable has one for each room.
struct appointment {
    uint64_t due_us;
    struct room *room;
};

static struct appointment *appointments(const struct rooms *rooms) {
    assert(rooms->timetable.size == rooms->count * sizeof(struct appointment));
    return (struct appointment *)rooms->timetable.bytes;
}

// ---- What a match calls ----

static void send_to_connection(void *context, volley_channel channel, const uint8_t *bytes,
                               size_t size) {
    struct connection *connection = context;
    connection->server->metrics.bytes_out += size;
    connection->methods->send(connection, channel, bytes, size);
}

static void close_connection(void *context) {
    connection_close(context);
}

static void note_round_trips(struct room *room) {
    const struct match_seat_status *seats = match_status(room->match)->seats;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        if (seats[seat].connected)
            histogram_add(&room->server->metrics.round_trip, seats[seat].round_trip_us);
}

static void note_tick(void *context, struct timeline *timeline, const struct tick_inputs *inputs,
                      const struct snapshot *snapshot) {
    struct room *room = context;
    struct rooms *rooms = &room->server->rooms;
    const uint64_t began_us = rooms->tick_began_us, ended_us = clock_now_us();
    histogram_add(&room->server->metrics.lateness,
                  began_us > room->schedule_us ? began_us - room->schedule_us : 0);
    room->schedule_us += (uint64_t)tick_to_us(1);
    rooms->tick_began_us = ended_us;
    rooms->shared.time_is_up = ended_us - rooms->turn_began_us >= TURN_US;
    journal_tick(&room->journal, timeline, inputs, snapshot, ended_us - began_us);
    if (snapshot->tick % ROUND_TRIP_EVERY_TICKS == 0) note_round_trips(room);
}

// ---- Opening ----

struct room *room_find(const struct server *server, const char *name) {
    struct room *over = NULL;
    for (struct room *room = server->rooms.first; room; room = room->next) {
        if (strcmp(room->identity.name, name) != 0) continue;
        if (match_status(room->match)->phase < MATCH_OVER) return room;
        if (!over) over = room;
    }
    return over;
}

struct match_setup room_default_setup(const struct server *server) {
    struct match_setup setup = {.seed = server->settings.seed};
    while (setup.instance == 0) randombytes_buf(&setup.instance, sizeof setup.instance);
    if (!server->settings.seeded) randombytes_buf(&setup.seed, sizeof setup.seed);
    return setup;
}

static struct match_options options_for(const struct settings *settings, bool reserved) {
    struct match_options chosen = MATCH_DEFAULTS;
    chosen.min_players = (uint32_t)settings->min_players;
    chosen.deadline_ticks = (uint32_t)settings->deadline_ticks;
    chosen.grace_ms = (uint32_t)settings->grace_s * 1000;
    chosen.pause_limit_ms = (uint32_t)settings->max_pause_s * 1000;
    chosen.waiting_limit_ms = (uint32_t)settings->max_wait_s * 1000;
    chosen.max_spectators = (uint32_t)settings->max_spectators;
    if (reserved) chosen.empty_ms = RESERVED_EMPTY_MS;
    return chosen;
}

static struct room *allocate_room(struct server *server, const struct room_plan *plan) {
    char file_name[STORE_NAME_BYTES], crash_path[PATH_MAX] = "";
    if (plan->file_name)
        snprintf(file_name, sizeof file_name, "%s", plan->file_name);
    else
        store_new_name("match", file_name);
    if (server->store.folder) store_path(&server->store, file_name, CRASHES_SUFFIX, crash_path);
    struct room *room = malloc(sizeof *room + strlen(crash_path) + 1);
    if (!room) return NULL;
    *room = (struct room){.server = server,
                          .game = plan->game,
                          .pack = plan->pack,
                          .last_turn_us = server->now_us,
                          .schedule_us = server->now_us,
                          .reserved = plan->reserved,
                          .seats_saved = plan->file_name != NULL};
    strcpy(room->file_name, file_name);
    strcpy(room->crash_path, crash_path);
    return room;
}

struct room *room_adopt(struct server *server, const struct room_plan *plan,
                        struct timeline *timeline, volley_error *error) {
    struct rooms *rooms = &server->rooms;
    const size_t timetable_size = rooms->timetable.size + sizeof(struct appointment);
    struct room *room =
        buffer_reserve(&rooms->timetable, timetable_size) ? allocate_room(server, plan) : NULL;
    if (!room) {
        timeline_close(timeline);
        volley_fail(error, "out of memory");
        return NULL;
    }
    room->identity = identity_of(plan->name, timeline);
    const struct match_options chosen = options_for(&server->settings, plan->reserved);
    const struct match_host host = {.context = room,
                                    .shared = &rooms->shared,
                                    .send = send_to_connection,
                                    .close = close_connection,
                                    .report = report_event,
                                    .ticked = note_tick,
                                    .desync = report_desync};

    // Matches take turns at the passes of a tick, and fall due just before theirs.
    uint64_t pass = server->pass - (server->pass - rooms->opened++) % PASSES_PER_TICK;
    room->match =
        match_create(timeline, &chosen, &host, server_pass_us(server, pass) - EARLY_US, error);
    if (!room->match) {
        free(room);
        return NULL;
    }
    if (server->fleet.on && !holdings_attach(room)) {
        match_destroy(room->match);
        free(room);
        volley_fail(error, "the fleet cannot hold this match");
        return NULL;
    }
    if (match_status(room->match)->tick > 0)
        started_instances_add(&rooms->started, room->identity.setup.instance);
    room->next = rooms->first;
    rooms->first = room;
    rooms->count++;
    buffer_append(&rooms->timetable, &(struct appointment){.room = room},
                  sizeof(struct appointment));
    return room;
}

struct room *room_open(struct server *server, const struct room_plan *plan,
                       const struct match_setup *setup, volley_error *error) {
    struct timeline timeline;
    if (!timeline_open_with(&timeline, plan->game->rules, plan->pack->pack, setup, error))
        return NULL;
    return room_adopt(server, plan, &timeline, error);
}

// ---- In a fleet ----

bool room_may_run(const struct room *room) {
    return !room->holding || ownership_lets_match_run(&room->holding->ownership);
}

void room_share_token_use(struct room *room, const struct used_token *use) {
    if (use && room->holding) holding_add_token_use(room->holding, use);
}

// ---- The start ----

void room_note_waiting_token(struct room *room, const uint8_t *token_id) {
    struct buffer *ids = &room->waiting_token_ids;
    for (size_t at = 0; at < ids->size; at += TOKEN_ID_SIZE)
        if (memcmp(ids->bytes + at, token_id, TOKEN_ID_SIZE) == 0) return;
    buffer_append(ids, token_id, TOKEN_ID_SIZE);
}

void room_note_start(struct room *room) {
    struct server *server = room->server;
    const uint64_t instance = room->identity.setup.instance;
    struct buffer *ids = &room->waiting_token_ids;
    started_instances_add(&server->rooms.started, instance);
    for (size_t at = 0; at < ids->size; at += TOKEN_ID_SIZE)
        room_share_token_use(room, used_tokens_note_start(&server->used_tokens, ids->bytes + at));
    buffer_free(ids);
}

// ---- The seats file ----

void room_save_seats(struct room *room) {
    struct store *store = &room->server->store;
    if (!room->seats_changed) return;
    room->seats_changed = false;
    bool started = room->journal.store != NULL;
    bool is_for_disk = store->folder && (started || room->reserved);
    if (!is_for_disk && !room->holding) return;

    struct seats_file file = {room->identity, started, room->desyncs};
    if (started) memcpy(file.seats, match_status(room->match)->seats, sizeof file.seats);
    char path[PATH_MAX];
    struct disk_job job = {disk_replace_privately, path, .supersedes = true};
    if (!seats_file_write(&file, &job.bytes)) return;
    if (room->holding) holding_set_seats(room->holding, &job.bytes);
    if (!is_for_disk) {
        buffer_free(&job.bytes);
        return;
    }
    store_path(store, room->file_name, SEATS_SUFFIX, path);
    disk_submit(&store->disk, job);
    room->seats_saved = true;
}

// While the seats file is there, a restart would make the result again. So it outlasts a result
// that the disk has not taken.
static bool remove_after_result(struct disk_job *job, volley_error *error) {
    return results_flush(*(struct results *const *)job->details, error) && disk_remove(job, error);
}

static void forget_seats(const struct room *room) {
    struct store *store = &room->server->store;
    struct results *results = &room->server->results;
    char path[PATH_MAX];
    if (!room->seats_saved) return;
    store_path(store, room->file_name, SEATS_SUFFIX, path);
    disk_submit(&store->disk, (struct disk_job){remove_after_result, path, .details = &results,
                                                sizeof results, .supersedes = true});
    disk_submit(&store->disk, (struct disk_job){disk_remove, room->crash_path});
}

// ---- Turns ----

static void note_cost(struct room *room, uint64_t began_us, uint64_t ended_us) {
    histogram_add(&room->server->metrics.tick, ended_us - began_us);
    share_update(&room->share, ended_us - began_us, ended_us - room->last_turn_us);
    room->last_turn_us = ended_us;
    if (room->pack && room_has_settled(room) && match_status(room->match)->phase == MATCH_RUNNING)
        room->pack->seen_share += (room->share - room->pack->seen_share) / PACK_COST_SAMPLES;
}

// Returns the time at which the turn has ended. No room opens or closes meanwhile.
static uint64_t take_turn(struct appointment *turn, uint64_t began_us) {
    struct room *room = turn->room;
    struct server *server = room->server;
    struct rooms *rooms = &server->rooms;
    const uint32_t tick_before = match_status(room->match)->tick;
    rooms->turn_began_us = rooms->tick_began_us = began_us;
    rooms->shared.time_is_up = false;
    crash_marker_blame(server->store.folder ? room->crash_path : NULL);
    turn->due_us = match_update(room->match, server->now_us);
    crash_marker_blame(NULL);
    room_save_seats(room);

    // A match that stopped of its own accord is on schedule: a wait for an input is not lateness.
    // Any other still owes the ticks that it did not run, however the loop then puts it off.
    const uint32_t ticks = match_status(room->match)->tick - tick_before;
    if (ticks <= 1 && !rooms->shared.time_is_up) room->schedule_us = turn->due_us;
    room->turns_with_ticks += ticks > 0;

    const uint64_t ended_us = clock_now_us(), rest_us = (ended_us - began_us) * SHARES;
    const uint64_t rested_us = server->now_us + (rest_us < REST_MAX_US ? rest_us : REST_MAX_US);
    note_cost(room, began_us, ended_us);
    if (server->metrics.busy * 100 > CROWDED_PERCENT && turn->due_us < rested_us)
        turn->due_us = rested_us;
    return ended_us;
}

// The last appointment takes the place of the room's.
static void unlist(struct rooms *rooms, const struct room *room) {
    struct room **place = &rooms->first;
    while (*place != room) place = &(*place)->next;
    *place = room->next;

    struct appointment *own = appointments(rooms), *last = own + rooms->count - 1;
    while (own->room != room) own++;
    *own = *last;
    rooms->timetable.size -= sizeof *last;
    rooms->count--;
}

static void destroy(struct room *room) {
    unlist(&room->server->rooms, room);
    journal_flush(&room->journal);
    if (room->holding) holding_detach(room->holding);
    match_destroy(room->match);
    journal_close(&room->journal);
    buffer_free(&room->waiting_token_ids);
    free(room);
}

void room_remove_files(struct store *store, const char *file_name, bool with_replay) {
    static const char *const SUFFIXES[] = {SEATS_SUFFIX, CRASHES_SUFFIX, REPLAY_SUFFIX,
                                           HASH_LOG_SUFFIX};
    for (size_t i = 0; i < (with_replay ? 4 : 2); i++) {
        char path[PATH_MAX];
        store_path(store, file_name, SUFFIXES[i], path);
        disk_submit(&store->disk, (struct disk_job){disk_remove, path, .supersedes = true});
    }
}

void room_discard(struct room *room, bool goes_on_elsewhere) {
    struct server *server = room->server;
    char file_name[STORE_NAME_BYTES];
    strcpy(file_name, room->file_name);
    destroy(room);
    room_remove_files(&server->store, file_name, goes_on_elsewhere);
}

void rooms_update(struct server *server) {
    uint64_t now_us = clock_now_us();

    // Backwards, so that a room that is freed leaves its place to one that has had its turn.
    for (uint32_t index = server->rooms.count; index-- > 0;) {
        struct appointment *turn = &appointments(&server->rooms)[index];
        if (turn->due_us > server->now_us || !room_may_run(turn->room)) continue;
        now_us = take_turn(turn, now_us);
        if (match_status(turn->room->match)->phase != MATCH_FINISHED) continue;
        forget_seats(turn->room);
        destroy(turn->room);
    }
}

void rooms_close(struct server *server) {
    while (server->rooms.first) {
        room_save_seats(server->rooms.first);
        destroy(server->rooms.first);
    }
    buffer_free(&server->rooms.timetable);
    buffer_free(&server->rooms.shared.scratch.state);
}
