// The server's matches: opening them, running them, logging what they report, and freeing them.
#include "host/system/clock.h"
#include "server/server.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUND_TRIP_EVERY_TICKS = 60,
    EARLY_US = 20,
    TURN_US = 8000, // After this long, a match that is catching up lets the others go on.

    // While the loop is this busy, no match gets more than one part in SHARES of its time.
    CROWDED_PERCENT = 80,
    SHARES = 20,
    REST_MAX_US = 400000,
};

// ---- What a match calls ----

static void send_to_connection(void *context, volley_channel channel, const uint8_t *bytes,
                               size_t size) {
    struct connection *connection = context;
    connection->server->metrics.bytes_out += size;
    connection->methods->send(connection, channel, bytes, size);
}

static size_t backlog_of_connection(void *context) {
    const struct connection *connection = context;
    return connection->methods->backlog(connection);
}

static void close_connection(void *context) {
    connection_close(context);
}

static cJSON *begin_line(const struct room *room, const char *event, int seat, const char *player) {
    cJSON *line = log_begin(event);
    cJSON_AddStringToObject(line, "match", room->name);
    if (seat >= 0) cJSON_AddNumberToObject(line, "seat", seat);
    if (seat == VOLLEY_SPECTATOR) cJSON_AddStringToObject(line, "seat", "spectator");
    if (player[0]) cJSON_AddStringToObject(line, "player", player);
    return line;
}

static void add_result(struct room *room, cJSON *line) {
    struct server *server = room->server;
    const struct match_status *status = match_status(room->match);
    const char *players[] = {status->seats[0].player, status->seats[1].player};
    char replay[STORE_NAME_BYTES + sizeof REPLAY_SUFFIX];
    snprintf(replay, sizeof replay, "%s" REPLAY_SUFFIX, room->journal.name);
    json_add_hash(line, "hash", status->hash);
    json_add_result(line, &status->result);
    cJSON_AddItemToObject(line, "players", cJSON_CreateStringArray(players, VOLLEY_SEATS));
    if (room->journal.store) cJSON_AddStringToObject(line, "replay", replay);

    server->metrics.results[status->result.outcome]++;
    cJSON_AddItemToArray(server->results, cJSON_Duplicate(line, true));
    if (cJSON_GetArraySize(server->results) > RESULTS_KEPT)
        cJSON_DeleteItemFromArray(server->results, 0);
}

static void report(void *context, const struct match_report *r) {
    struct room *room = context;
    struct server *server = room->server;
    cJSON *line = begin_line(room, match_event_label(r->event), r->seat, r->player);
    cJSON_AddNumberToObject(line, "tick", r->tick);
    if (r->detail[0]) json_add_text(line, "message", r->detail);
    if (r->event == MATCH_EXPELLED) {
        server->metrics.refusals[r->refusal]++;
        cJSON_AddStringToObject(line, "reason", refusal_label(r->refusal));
    }
    if (r->event == MATCH_STARTED)
        journal_begin(&room->journal, &server->store, NULL, room->name, match_timeline(room->match),
                      server->settings.hash_logs);
    if (r->event == MATCH_ENDED) {
        journal_end(&room->journal, match_status(room->match)->result);
        add_result(room, line);
    }
    room->seats_changed |= r->event == MATCH_STARTED ||
                           (r->seat >= 0 && (r->event == MATCH_JOINED || r->event == MATCH_LEFT));
    log_end(line);
}

static void ticked(void *context, struct timeline *timeline, const struct tick_inputs *inputs,
                   const struct snapshot *snapshot) {
    struct room *room = context;
    struct server *server = room->server;
    journal_tick(&room->journal, timeline, inputs, snapshot);
    server->shared.time_is_up = clock_now_us() - server->turn_us >= TURN_US;
    const struct match_seat_status *seats = match_status(room->match)->seats;
    for (int seat = 0; snapshot->tick % ROUND_TRIP_EVERY_TICKS == 0 && seat < VOLLEY_SEATS; seat++)
        if (seats[seat].connected)
            histogram_add(&server->metrics.round_trip, seats[seat].round_trip_us);
}

static void desync(void *context, const struct match_desync *found) {
    struct room *room = context;
    char bundle[STORE_NAME_BYTES];
    journal_bundle(&room->journal, room->server->rules, found, bundle);
    cJSON *line = begin_line(room, "evidence", found->seat, found->player);
    cJSON_AddNumberToObject(line, "agreed_tick", found->agreed_tick);
    if (found->evidence) cJSON_AddNumberToObject(line, "first_tick", found->evidence->first_tick);
    json_add_build(line, "build", found->build);
    if (bundle[0]) cJSON_AddStringToObject(line, "bundle", bundle);
    log_end(line);
}

// ---- Opening and closing ----

// The newest of that name: one that is over may still be saying so.
struct room *room_find(const struct server *server, const char *name) {
    struct room *room = server->rooms;
    while (room && strcmp(room->name, name) != 0) room = room->next;
    return room;
}

bool rooms_have_space(const struct server *server, enum refusal *refusal) {
    *refusal = server->draining ? REFUSAL_DRAINING : REFUSAL_BUSY;
    return !server->draining && server->room_count < server->settings.max_matches &&
           server->busy * 100 <= (double)server->settings.busy_percent;
}

// ENet has only so many peers, and spectators may not take those that players will need.
bool rooms_take_spectator(const struct server *server) {
    int64_t left = PEERS_MAX - UNJOINED_MAX - server->settings.max_matches * VOLLEY_SEATS;
    for (const struct room *room = server->rooms; room; room = room->next)
        left -= match_status(room->match)->spectators;
    return left > 0;
}

struct room *room_adopt(struct server *server, const char *name, struct timeline *timeline,
                        uint32_t empty_ms) {
    const struct settings *s = &server->settings;
    const struct match_options chosen = {(uint32_t)s->min_players, (uint32_t)s->deadline_ticks,
                                         (uint32_t)s->grace_s * 1000, empty_ms,
                                         (uint32_t)s->max_spectators};
    struct room *room = calloc(1, sizeof *room);
    const struct match_host host = {room,
                                    &server->shared,
                                    send_to_connection,
                                    backlog_of_connection,
                                    close_connection,
                                    report,
                                    ticked,
                                    desync};

    // Matches take turns at the passes of a tick, and fall due just before theirs.
    uint64_t pass = server->pass - (server->pass - server->rooms_opened++) % PASSES_PER_TICK;
    if (room)
        room->match =
            match_create(timeline, &chosen, &host, server_pass_us(server, pass) - EARLY_US, NULL);
    if (!room || !room->match) {
        timeline_close(timeline);
        free(room);
        return NULL;
    }
    snprintf(room->name, sizeof room->name, "%s", name);
    room->server = server;
    room->next = server->rooms;
    server->rooms = room;
    server->room_count++;
    return room;
}

struct room *room_open(struct server *server, const char *name, uint32_t empty_ms,
                       enum refusal *refusal) {
    if (!rooms_have_space(server, refusal)) return NULL;
    uint64_t seed = server->settings.seed;
    struct timeline timeline;
    if (!server->settings.seeded) randombytes_buf(&seed, sizeof seed);
    *refusal = REFUSAL_INTERNAL;
    return timeline_open(&timeline, server->rules, server->pack, seed, NULL)
               ? room_adopt(server, name, &timeline, empty_ms)
               : NULL;
}

static void destroy(struct room **place) {
    struct room *room = *place;
    *place = room->next;
    room->server->room_count--;
    match_destroy(room->match);
    journal_close(&room->journal);
    free(room);
}

// Returns the time at which the turn has ended.
static uint64_t take_turn(struct room *room, uint64_t began_us) {
    struct server *server = room->server;
    server->turn_us = began_us;
    if (room->due_us) histogram_add(&server->metrics.lateness, began_us - room->due_us);
    room->due_us = match_update(room->match, server->now_us);
    if (room->seats_changed) recovery_save_seats(room);

    uint64_t ended_us = clock_now_us(), rest_us = (ended_us - began_us) * SHARES;
    histogram_add(&server->metrics.tick, ended_us - began_us);
    uint64_t rested_us = server->now_us + (rest_us < REST_MAX_US ? rest_us : REST_MAX_US);
    if (server->busy * 100 > CROWDED_PERCENT && room->due_us < rested_us) room->due_us = rested_us;
    return ended_us;
}

void rooms_update(struct server *server) {
    uint64_t now_us = clock_now_us();
    for (struct room **place = &server->rooms; *place;) {
        struct room *room = *place;
        if (room->due_us <= server->now_us) {
            now_us = take_turn(room, now_us);
            if (match_status(room->match)->phase == MATCH_FINISHED) {
                recovery_forget(room);
                destroy(place);
                continue;
            }
        }
        place = &room->next;
    }
}

void rooms_close(struct server *server) {
    while (server->rooms) {
        struct room *room = server->rooms;
        if (room->seats_changed) recovery_save_seats(room);
        destroy(&server->rooms);
    }
}
