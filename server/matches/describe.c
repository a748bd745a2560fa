// A match as JSON, for the lobby, the admin API and its result.
#include "server/matches/describe.h"

#include "proto/wire/text.h"
#include "server/common/log.h"
#include "server/matches/table.h"

#include <math.h>
#include <string.h>

enum { RESULT_FORMAT = 1 };

void describe_key(cJSON *object, const struct match_key *key) {
    cJSON_AddStringToObject(object, "match", key->name);
    json_add_hash(object, "instance", key->instance);
}

void describe_players(cJSON *object, const struct match_record *record) {
    cJSON *players = cJSON_AddArrayToObject(object, "players");
    for (int seat = 0; seat < (int)record->identity.setup.seats; seat++) {
        const struct participant *last = match_record_last_participant(record, seat);
        cJSON_AddItemToArray(players,
                             cJSON_CreateString(last ? last->player : record->seats[seat].player));
    }
}

// ---- A match that is there ----

static int count_seats(const struct match_entry *entry) {
    return (int)entry->record.identity.setup.seats;
}

static const struct match_seat_status *seats_of(const struct match_entry *entry) {
    return entry->match ? match_status(entry->match)->seats : entry->record.seats;
}

static cJSON *describe_for_lobby(const struct match_entry *entry) {
    const struct match_seat_status *seats = seats_of(entry);
    const char *phase = entry->record.has_started ? "running" : "waiting";
    cJSON *tree = cJSON_CreateObject(), *names = cJSON_CreateArray();
    for (int seat = 0; seat < count_seats(entry); seat++)
        if (seats[seat].held) cJSON_AddItemToArray(names, cJSON_CreateString(seats[seat].player));
    cJSON_AddStringToObject(tree, "name", entry->key.name);
    cJSON_AddStringToObject(tree, "phase", lifecycle_is_over(&entry->lifecycle) ? "over" : phase);
    cJSON_AddNumberToObject(tree, "tick", entry_progress(entry).tick);
    cJSON_AddNumberToObject(tree, "players", cJSON_GetArraySize(names));
    cJSON_AddItemToObject(tree, "names", names);
    cJSON_AddNumberToObject(tree, "spectators",
                            entry->match ? match_status(entry->match)->spectators : 0);
    identity_add_public(tree, &entry->record.identity);
    return tree;
}

cJSON *describe_open_match(const struct match_entry *entry) {
    const struct match_seat_status *seats = seats_of(entry);
    cJSON *tree = describe_for_lobby(entry), *away = cJSON_AddArrayToObject(tree, "away");
    for (int seat = 0; seat < count_seats(entry); seat++) {
        const bool is_connected = entry->match && seats[seat].connected;
        if (seats[seat].held && !is_connected) cJSON_AddItemToArray(away, cJSON_CreateNumber(seat));
    }
    return tree;
}

static cJSON *describe_seat(const struct match_seat_status *seat, bool may_be_connected) {
    if (!seat->held) return cJSON_CreateNull();
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddStringToObject(entry, "player", seat->player);
    cJSON_AddBoolToObject(entry, "connected", may_be_connected && seat->connected);
    cJSON_AddNumberToObject(entry, "round_trip_ms", seat->round_trip_us / 1000.0);
    cJSON_AddNumberToObject(entry, "replaced_inputs", seat->replaced_inputs);
    cJSON_AddNumberToObject(entry, "desyncs", seat->desyncs);
    cJSON_AddNumberToObject(entry, "resyncs", seat->resyncs);
    return entry;
}

static cJSON *describe_details(const struct match_entry *entry) {
    const struct match_progress progress = entry_progress(entry);
    cJSON *tree = cJSON_CreateObject(), *seats = cJSON_AddArrayToObject(tree, "seats");
    for (int seat = 0; seat < count_seats(entry); seat++)
        cJSON_AddItemToArray(seats, describe_seat(&seats_of(entry)[seat], entry->match != NULL));
    json_add_hash(tree, "hash", progress.hash);
    json_add_result(tree, &progress.result, entry->record.identity.setup.seats);
    cJSON_AddBoolToObject(tree, "paused",
                          entry->match && match_status(entry->match)->inputs.flags & TICK_PAUSED);
    const char *result_text = entry->record.result;
    cJSON *result = result_text ? json_parse(result_text, strlen(result_text), NULL) : NULL;
    cJSON_AddItemToArray(tree, cJSON_DetachItemFromObjectCaseSensitive(result, "message"));
    cJSON_Delete(result);
    return tree;
}

static cJSON *read_details(const char *summary) {
    const char *second_line = summary + strcspn(summary, "\n");
    return json_parse(second_line, strlen(second_line), NULL);
}

bool describe_why_over(const char *summary, volley_error *text) {
    cJSON *details = read_details(summary);
    const char *outcome = json_get_text(details, "outcome");
    const char *message = json_get_text(details, "message");
    const bool has_reason = message[0] != '\0';
    if (strcmp(outcome, outcome_label(VOLLEY_ABANDONED)) == 0)
        volley_fail(text, "%s: %s", refusal_text(REFUSAL_OVER), message);
    else
        volley_fail(text, "%s: it was a %s, and then %s", refusal_text(REFUSAL_OVER), outcome,
                    message);
    cJSON_Delete(details);
    return has_reason;
}

char *describe_summary(const struct match_entry *entry) {
    const struct match_record *record = &entry->record;
    cJSON *listed = describe_for_lobby(entry), *details = describe_details(entry);
    identity_add_seed(listed, &record->identity);
    if (record->waits_until_unix_s && !record->has_started)
        cJSON_AddNumberToObject(listed, "waits_until", record->waits_until_unix_s);
    struct buffer lines = {0};
    json_append_line(&lines, listed);
    json_append_line(&lines, details);
    cJSON_Delete(listed);
    cJSON_Delete(details);
    if (!buffer_append(&lines, "", 1)) buffer_free(&lines);
    return (char *)lines.bytes;
}

// ---- For the admin API ----

static void add_address(cJSON *addresses, cJSON *urls, const struct endpoints *endpoints) {
    const cJSON *listed;
    cJSON_ArrayForEach(listed, addresses) {
        if (strcmp(listed->valuestring, endpoints->address) == 0) return;
    }
    cJSON_AddItemToArray(addresses, cJSON_CreateString(endpoints->address));
    cJSON_AddItemToArray(urls, cJSON_CreateString(endpoints->url));
}

// Any server that can serve a match sends its players on to the owner, or takes it over for them.
static void add_addresses(cJSON *tree, const struct peers *peers, const struct match_record *record,
                          const struct endpoints *owner) {
    const struct match_needs needs = record ? needs_of_match(record) : (struct match_needs){0};
    const struct endpoints *servers[2 + FALLBACKS_MAX];
    size_t count = 0;
    if (owner && owner->address[0]) servers[count++] = owner;
    if (peers_can_serve_here(peers, &needs)) servers[count++] = &peers->own;
    count += peers_choose_fallbacks(peers, &needs, record ? record->identity.setup.instance : 0,
                                    servers + count);
    endpoints_describe(tree, count > 0 ? servers[0] : &peers->own);
    cJSON *addresses = cJSON_AddArrayToObject(tree, "addresses");
    cJSON *urls = cJSON_AddArrayToObject(tree, "urls");
    for (size_t i = 0; i < count; i++) add_address(addresses, urls, servers[i]);
}

cJSON *describe_for_admin(const struct peers *peers, const char *summary, bool in_detail,
                          const struct match_record *record, const struct endpoints *owner) {
    cJSON *tree = json_parse(summary, strcspn(summary, "\n"), NULL);
    cJSON *details = in_detail ? read_details(summary) : NULL;
    while (tree && details && details->child) {
        cJSON *member = cJSON_DetachItemViaPointer(details, details->child);
        cJSON_AddItemToArray(tree, member);
    }
    cJSON_Delete(details);
    if (tree && peers->own.address[0]) add_addresses(tree, peers, record, owner);
    return tree;
}

// ---- A game's own stats ----

struct stats {
    cJSON *team, *seats;
    int count, refused, most_seats;
    volley_error first_fault, rounding; // The latter is of the last stat that may be rounded.
};

// The game's word is not trusted to make valid JSON.
static bool check_stat(const char *name, int seat, double value, int seats, volley_error *error) {
    if (!name || !name[0]) return volley_fail(error, "a stat has no name");
    if (strnlen(name, VOLLEY_STAT_NAME_MAX + 1) > VOLLEY_STAT_NAME_MAX)
        return volley_fail(error, "the name of the stat \"%.32s...\" is longer than %d bytes", name,
                           VOLLEY_STAT_NAME_MAX);
    char mended[VOLLEY_STAT_NAME_MAX + 1];
    text_mend(strcpy(mended, name));
    if (strcmp(mended, name) != 0)
        return volley_fail(error, "the name of the stat \"%s\" is not UTF-8", mended);
    if (seat < VOLLEY_TEAM || seat >= seats)
        return volley_fail(error, "the stat \"%s\" is for seat %d", name, seat);
    return isfinite(value) || volley_fail(error, "the stat \"%s\" is %f", name, value);
}

// cJSON would round a whole number of 16 digits.
static cJSON *create_stat(double value) {
    char digits[24];
    if (value != floor(value) || fabs(value) >= 0x1p64) return cJSON_CreateNumber(value);
    snprintf(digits, sizeof digits, "%.0f", value);
    return cJSON_CreateRaw(digits);
}

// A name that comes again takes the new value.
static void add_stat(void *context, const char *name, int seat, double value) {
    struct stats *stats = context;
    volley_error *error = stats->refused == 0 ? &stats->first_fault : NULL;
    if (!check_stat(name, seat, value, stats->most_seats, error)) {
        stats->refused++;
        return;
    }
    cJSON *owner = seat == VOLLEY_TEAM ? stats->team : cJSON_GetArrayItem(stats->seats, seat);
    if (!owner) return; // A game may report on all its seats, whichever the match has.
    if (fabs(value) >= 0x1p53)
        volley_fail(&stats->rounding,
                    "the stat \"%s\" has reached 2^53, past which a double may have rounded it",
                    name);
    if (cJSON_GetObjectItemCaseSensitive(owner, name)) {
        cJSON_ReplaceItemInObjectCaseSensitive(owner, name, create_stat(value));
    } else if (stats->count < VOLLEY_STATS_MAX) {
        stats->count++;
        cJSON_AddItemToObject(owner, name, create_stat(value));
    } else {
        stats->refused++;
        volley_fail(error, "the stat \"%s\" is past the first %d", name, VOLLEY_STATS_MAX);
    }
}

// Returns whether the result has every stat that the game would have given.
static bool describe_stats(cJSON *result, const struct match_entry *entry) {
    cJSON *tree = cJSON_AddObjectToObject(result, "stats");
    struct stats stats = {.team = cJSON_AddObjectToObject(tree, "team")};
    stats.seats = cJSON_AddArrayToObject(tree, "seats");
    for (int seat = 0; seat < count_seats(entry); seat++)
        cJSON_AddItemToArray(stats.seats, cJSON_CreateObject());
    if (!entry->match) return false;
    stats.most_seats = (int)rules_most_seats(entry->game->rules);
    volley_error trap, warning;
    const bool has_returned =
        timeline_stats(match_timeline(entry_enter_game(entry)), add_stat, &stats, &trap);
    if (stats.rounding.message[0]) entry_log_warning(entry, stats.rounding.message);
    if (!has_returned) {
        volley_fail(&warning, "the result lacks stats: %s", trap.message);
        entry_log_warning(entry, warning.message);
    }
    if (stats.refused > 0) {
        volley_fail(&warning, "%d of the game's stats cannot be in its result. The first: %s",
                    stats.refused, stats.first_fault.message);
        entry_log_warning(entry, warning.message);
    }
    return has_returned && stats.refused == 0;
}

// ---- A match that has ended ----

cJSON *describe_result(const struct match_entry *entry, const char *why) {
    const struct match_record *record = &entry->record;
    const struct match_progress progress = entry_progress(entry);
    cJSON *tree = log_begin("ended");
    cJSON_AddNumberToObject(tree, "format", RESULT_FORMAT);
    cJSON_AddStringToObject(tree, "match", entry->key.name);
    cJSON_AddNumberToObject(tree, "tick", progress.tick);
    if (why[0]) json_add_text(tree, "message", why);
    identity_add(tree, &record->identity);
    json_add_hash(tree, "hash", progress.hash);
    json_add_result(tree, &progress.result, entry->record.identity.setup.seats);
    describe_players(tree, record);
    cJSON *data = cJSON_AddArrayToObject(tree, "player_data");
    for (int seat = 0; seat < count_seats(entry); seat++) {
        const struct participant *last = match_record_last_participant(record, seat);
        cJSON_AddItemToArray(
            data, cJSON_CreateRaw(json_object_text(last ? last->data : record->seats[seat].data)));
    }
    cJSON *participants = cJSON_AddArrayToObject(tree, "participants");
    for (size_t i = 0; i < record->participant_count; i++)
        cJSON_AddItemToArray(participants, participant_to_json(&record->participants[i]));
    cJSON_AddNumberToObject(tree, "desyncs", record->desyncs);
    cJSON_AddBoolToObject(tree, "has_all_stats", describe_stats(tree, entry));
    char replay[FILE_NAME_BYTES + sizeof REPLAY_SUFFIX];
    snprintf(replay, sizeof replay, "%s" REPLAY_SUFFIX, record->file_name);
    if (record->has_started) cJSON_AddStringToObject(tree, "replay", replay);
    cJSON_AddBoolToObject(tree, "has_save", entry->journal.has_save);
    return tree;
}
