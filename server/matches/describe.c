// A match as JSON, for the lobby, the admin API and its result.
#include "server/matches/describe.h"

#include "proto/wire/text.h"
#include "sim/rules/float_mode.h"

#include <math.h>
#include <stdio.h>

// ---- A match that is there ----

cJSON *describe_for_lobby(const struct room *room) {
    static const char *const PHASES[] = {[MATCH_WAITING] = "waiting",
                                         [MATCH_RUNNING] = "running",
                                         [MATCH_OVER] = "over",
                                         [MATCH_FINISHED] = "over"};
    const struct match_status *status = match_status(room->match);
    cJSON *tree = cJSON_CreateObject(), *names = cJSON_CreateArray();
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        if (status->seats[seat].held)
            cJSON_AddItemToArray(names, cJSON_CreateString(status->seats[seat].player));
    cJSON_AddStringToObject(tree, "name", room->identity.name);
    cJSON_AddStringToObject(tree, "phase", PHASES[status->phase]);
    cJSON_AddNumberToObject(tree, "tick", status->tick);
    cJSON_AddNumberToObject(tree, "players", cJSON_GetArraySize(names));
    cJSON_AddItemToObject(tree, "names", names);
    cJSON_AddNumberToObject(tree, "spectators", status->spectators);
    identity_add_public(tree, &room->identity);
    return tree;
}

cJSON *describe_for_admin(const struct room *room) {
    cJSON *tree = describe_for_lobby(room);
    identity_add_seed(tree, &room->identity);
    return tree;
}

static cJSON *describe_seat(const struct match_seat_status *seat) {
    if (!seat->held) return cJSON_CreateNull();
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddStringToObject(entry, "player", seat->player);
    cJSON_AddBoolToObject(entry, "connected", seat->connected);
    cJSON_AddNumberToObject(entry, "round_trip_ms", seat->round_trip_us / 1000.0);
    cJSON_AddNumberToObject(entry, "replaced_inputs", seat->replaced_inputs);
    cJSON_AddNumberToObject(entry, "desyncs", seat->desyncs);
    cJSON_AddNumberToObject(entry, "resyncs", seat->resyncs);
    return entry;
}

void describe_details(cJSON *tree, const struct room *room) {
    const struct match_status *status = match_status(room->match);
    cJSON *seats = cJSON_AddArrayToObject(tree, "seats");
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        cJSON_AddItemToArray(seats, describe_seat(&status->seats[seat]));
    json_add_hash(tree, "hash", status->hash);
    json_add_result(tree, &status->result);
    cJSON_AddBoolToObject(tree, "paused", status->inputs.commands & COMMAND_PAUSED);
}

cJSON *describe_in_detail(const struct room *room) {
    cJSON *tree = describe_for_admin(room);
    describe_details(tree, room);
    return tree;
}

// ---- A game's own stats ----

struct stats {
    cJSON *team, *seats;
    int count;
};

// The game's word is not trusted to make valid JSON. A name that comes again takes the new value.
static void add_stat(void *context, const char *name, int seat, double value) {
    struct stats *stats = context;
    if (!name || !name[0] || !isfinite(value) || seat < VOLLEY_TEAM || seat >= VOLLEY_SEATS) return;
    char key[VOLLEY_STAT_NAME_MAX + 1];
    snprintf(key, sizeof key, "%s", name);
    text_mend(key);
    cJSON *owner = seat == VOLLEY_TEAM ? stats->team : cJSON_GetArrayItem(stats->seats, seat);
    bool is_new = !cJSON_GetObjectItemCaseSensitive(owner, key);
    if (is_new && stats->count == VOLLEY_STATS_MAX) return;
    stats->count += is_new;
    cJSON_DeleteItemFromObjectCaseSensitive(owner, key);

    // cJSON would round a whole number of 16 digits.
    if (value != floor(value) || fabs(value) > 0x1p53) {
        cJSON_AddNumberToObject(owner, key, value);
        return;
    }
    char digits[24];
    snprintf(digits, sizeof digits, "%.0f", value);
    cJSON_AddRawToObject(owner, key, digits);
}

static void describe_stats(cJSON *object, const struct timeline *timeline) {
    cJSON *tree = cJSON_AddObjectToObject(object, "stats");
    struct stats stats = {.team = cJSON_AddObjectToObject(tree, "team")};
    stats.seats = cJSON_AddArrayToObject(tree, "seats");
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        cJSON_AddItemToArray(stats.seats, cJSON_CreateObject());
    if (!timeline || !timeline->rules->stats) return;
    float_mode mode;
    float_mode_enter(&mode);
    timeline->rules->stats(timeline->game, add_stat, &stats);
    float_mode_leave(&mode);
}

// ---- A match that has ended ----

void ending_take_joins(struct match_ending *ending, const struct joins *joins, uint32_t tick) {
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        const struct join *join = joins_latest(joins, seat, tick);
        if (!join) continue;
        ending->players[seat] = join->player;
        ending->player_data[seat] = join->data;
    }
}

struct match_ending ending_of(const struct room *room) {
    const struct match_status *status = match_status(room->match);
    struct match_ending ending = {.identity = &room->identity,
                                  .result = status->result,
                                  .hash = status->hash,
                                  .desyncs = room->desyncs,
                                  .replay_name = room->journal.store ? room->file_name : NULL,
                                  .timeline = match_timeline(room->match)};
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        ending.players[seat] = status->seats[seat].player;
        ending.player_data[seat] = status->seats[seat].data;
    }
    ending_take_joins(&ending, &ending.timeline->joins, status->tick);
    return ending;
}

static void add_players(cJSON *object, const struct match_ending *ending) {
    cJSON_AddItemToObject(object, "players",
                          cJSON_CreateStringArray(ending->players, VOLLEY_SEATS));
}

void describe_players(cJSON *object, const struct room *room) {
    const struct match_ending so_far = ending_of(room);
    add_players(object, &so_far);
}

void describe_ending(cJSON *object, const struct match_ending *ending) {
    identity_add(object, ending->identity);
    json_add_hash(object, "hash", ending->hash);
    json_add_result(object, &ending->result);
    add_players(object, ending);
    cJSON *data = cJSON_AddArrayToObject(object, "player_data");
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        cJSON_AddItemToArray(data, cJSON_CreateRaw(json_object_text(ending->player_data[seat])));
    cJSON_AddNumberToObject(object, "desyncs", ending->desyncs);
    describe_stats(object, ending->timeline);
    if (!ending->replay_name) return;
    char replay[STORE_NAME_BYTES + sizeof REPLAY_SUFFIX];
    snprintf(replay, sizeof replay, "%s" REPLAY_SUFFIX, ending->replay_name);
    cJSON_AddStringToObject(object, "replay", replay);
}
