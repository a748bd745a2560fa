// What is stored of an unfinished match. Each version is the one before it with more keys. Versions
// 1 and 2 were the seats file.
#include "server/store/match_record.h"

#include "server/common/wall_clock.h"

#include <stdlib.h>
#include <string.h>

enum { MATCH_RECORD_FORMAT = 3 };

// ---- Participants ----

struct participant *match_record_add_participant(struct match_record *record, int seat,
                                                 uint32_t first_tick) {
    struct participant *all =
        realloc(record->participants, (record->participant_count + 1) * sizeof *all);
    if (!all) return NULL;
    record->participants = all;
    struct participant *predecessor = match_record_last_participant(record, seat);
    if (predecessor) predecessor->holds_seat = false;
    struct participant *added = &all[record->participant_count++];
    *added = (struct participant){.first_tick = first_tick, .seat = seat, .holds_seat = true};
    return added;
}

struct participant *match_record_last_participant(const struct match_record *record, int seat) {
    for (size_t i = record->participant_count; i-- > 0;)
        if (record->participants[i].seat == seat) return &record->participants[i];
    return NULL;
}

void match_record_remove_participant(struct match_record *record, struct participant *participant) {
    const struct participant *end = record->participants + --record->participant_count;
    memmove(participant, participant + 1, (size_t)(end - participant) * sizeof *participant);
}

void match_record_count_tick(struct match_record *record, uint32_t tick,
                             const struct tick_inputs *inputs) {
    for (int seat = 0; seat < (int)record->identity.setup.seats; seat++) {
        if (inputs_presence(inputs, seat) != VOLLEY_SEAT_PLAYING) continue;
        for (size_t i = record->participant_count; i-- > 0;) {
            struct participant *holder = &record->participants[i];
            if (holder->seat != seat || holder->first_tick > tick) continue;
            if (holder->ticks++ == 0) holder->first_tick = tick;
            holder->last_tick = tick;
            break;
        }
    }
}

// One whose ticks were lost with a server begins with the next.
void match_record_recount(struct match_record *record, const struct replay *replay) {
    for (size_t i = 0; i < record->participant_count; i++) {
        struct participant *each = &record->participants[i];
        each->ticks = each->last_tick = 0;
        if (each->first_tick > replay->tick_count) each->first_tick = replay->tick_count + 1;
    }
    for (uint32_t tick = 1; tick <= replay->tick_count; tick++) {
        const struct tick_inputs inputs = replay_inputs(replay, tick);
        match_record_count_tick(record, tick, &inputs);
    }
}

void match_record_take_play(struct match_record *record, struct match_record *newer) {
    memcpy(record->seats, newer->seats, sizeof record->seats);
    free(record->participants);
    record->participants = newer->participants;
    record->participant_count = newer->participant_count;
    record->desyncs = newer->desyncs;
    newer->participants = NULL;
}

cJSON *participant_to_json(const struct participant *participant) {
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddNumberToObject(tree, "seat", participant->seat);
    cJSON_AddStringToObject(tree, "player", participant->player);
    cJSON_AddRawToObject(tree, "data", json_object_text(participant->data));
    cJSON_AddRawToObject(tree, "private", json_object_text(participant->private_data));
    cJSON_AddNumberToObject(tree, "first_tick", participant->first_tick);
    cJSON_AddNumberToObject(tree, "last_tick", participant->last_tick);
    cJSON_AddNumberToObject(tree, "ticks", participant->ticks);
    cJSON_AddBoolToObject(tree, "stayed", participant->holds_seat);
    return tree;
}

// ---- Writing ----

// Settings and players' data are strings here, so that they come back byte for byte.
static void set_text(cJSON *object, const char *key, const char *text) {
    cJSON_ReplaceItemInObjectCaseSensitive(object, key, cJSON_CreateString(text));
}

static cJSON *write_seat(const struct match_seat_status *seat) {
    cJSON *entry = cJSON_CreateObject();
    if (!seat->held) return entry;
    cJSON_AddStringToObject(entry, "player", seat->player);
    json_add_hex(entry, "ticket", seat->ticket, sizeof seat->ticket);
    json_add_hex(entry, "token", seat->token_id, sizeof seat->token_id);
    cJSON_AddStringToObject(entry, "data", seat->data);
    return entry;
}

static cJSON *write_participant(const struct participant *participant) {
    cJSON *entry = participant_to_json(participant);
    set_text(entry, "data", participant->data);
    set_text(entry, "private", participant->private_data);
    cJSON_AddStringToObject(entry, "key", participant->key_id);
    return entry;
}

char *match_record_write(const struct match_record *record) {
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddNumberToObject(tree, "version", MATCH_RECORD_FORMAT);
    cJSON *match = cJSON_AddObjectToObject(tree, "match");
    cJSON_AddStringToObject(match, "name", record->identity.name);
    identity_add(match, &record->identity);
    set_text(match, "settings", record->identity.setup.settings);
    cJSON_AddStringToObject(tree, "file", record->file_name);
    json_add_hash(tree, "fence", record->fence);
    cJSON_AddNumberToObject(tree, "saved", record->saved_unix_s);
    cJSON_AddBoolToObject(tree, "started", record->has_started);
    cJSON_AddNumberToObject(tree, "desyncs", record->desyncs);
    cJSON_AddNumberToObject(tree, "waits_until", record->waits_until_unix_s);
    cJSON_AddBoolToObject(tree, "wait_is_fixed", record->wait_is_fixed);
    if (record->identity.setup.continues)
        json_add_hex(tree, "save", record->save_digest, DIGEST_BYTES);
    if (record->knows_keys) cJSON_AddStringToObject(tree, "key", record->key_id);
    cJSON *seats = cJSON_AddArrayToObject(tree, "seats");
    for (uint32_t seat = 0; seat < record->identity.setup.seats; seat++)
        cJSON_AddItemToArray(seats, write_seat(&record->seats[seat]));
    cJSON *participants = cJSON_AddArrayToObject(tree, "participants");
    for (size_t i = 0; i < record->participant_count; i++)
        cJSON_AddItemToArray(participants, write_participant(&record->participants[i]));
    if (record->fault[0]) cJSON_AddStringToObject(tree, "fault", record->fault);
    if (record->result) {
        cJSON_AddStringToObject(tree, "result", record->result);
        cJSON_AddStringToObject(tree, "result_kind", (char[]){(char)record->result_kind, '\0'});
        cJSON_AddBoolToObject(tree, "uncontested", record->is_uncontested);
    }
    char *text = cJSON_PrintUnformatted(tree);
    cJSON_Delete(tree);
    return text;
}

// ---- Reading ----

static const cJSON *member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static void read_text(const cJSON *object, const char *key, char *text, size_t capacity) {
    snprintf(text, capacity, "%s", json_get_text(object, key));
}

static void read_object(const cJSON *object, const char *key, char *compact, size_t capacity) {
    json_object_compact(json_get_text(object, key), key, compact, capacity, NULL);
}

static bool read_identity(const cJSON *match, struct match_identity *identity) {
    struct match_setup *setup = &identity->setup;
    read_text(match, "game", identity->game, sizeof identity->game);
    read_text(match, "pack", identity->pack, sizeof identity->pack);
    read_object(match, "settings", setup->settings, sizeof setup->settings);
    json_get_whole(match, "seat_count", &setup->seats);
    json_get_whole(match, "min_players", &setup->min_players);
    json_get_hash(match, "continues", &setup->continues);
    return setup->seats <= VOLLEY_SEATS_MAX && json_get_name(match, "name", identity->name, NULL) &&
           json_get_whole(match, "version", &identity->version) &&
           json_get_hash(match, "instance", &setup->instance) && setup->instance != 0 &&
           seed_parse(json_get_text(match, "seed"), &setup->seed);
}

static void read_seat(const cJSON *entry, struct match_seat_status *seat) {
    seat->held = json_get_hex(entry, "ticket", seat->ticket, sizeof seat->ticket);
    json_get_hex(entry, "token", seat->token_id, sizeof seat->token_id);
    read_text(entry, "player", seat->player, sizeof seat->player);
    read_object(entry, "data", seat->data, sizeof seat->data);
}

static bool read_participant(const cJSON *entry, struct match_record *record) {
    uint32_t seat;
    if (!json_get_whole(entry, "seat", &seat) || seat >= VOLLEY_SEATS_MAX) return false;
    struct participant *added = match_record_add_participant(record, (int)seat, 0);
    if (!added) return false;
    json_get_whole(entry, "first_tick", &added->first_tick);
    added->holds_seat = cJSON_IsTrue(member(entry, "stayed"));
    read_text(entry, "key", added->key_id, sizeof added->key_id);
    read_text(entry, "player", added->player, sizeof added->player);
    read_object(entry, "data", added->data, sizeof added->data);
    read_object(entry, "private", added->private_data, sizeof added->private_data);
    return true;
}

static bool read_version_3(const cJSON *tree, struct match_record *record) {
    read_text(tree, "file", record->file_name, sizeof record->file_name);
    json_get_hash(tree, "fence", &record->fence);
    json_get_whole(tree, "saved", &record->saved_unix_s);
    json_get_whole(tree, "waits_until", &record->waits_until_unix_s);
    record->wait_is_fixed = cJSON_IsTrue(member(tree, "wait_is_fixed"));
    json_get_hex(tree, "save", record->save_digest, DIGEST_BYTES);
    read_text(tree, "key", record->key_id, sizeof record->key_id);
    record->knows_keys = member(tree, "key") != NULL;
    read_text(tree, "fault", record->fault, sizeof record->fault);
    const cJSON *entry;
    cJSON_ArrayForEach(entry, member(tree, "participants")) {
        if (!read_participant(entry, record)) return false;
    }
    if (!member(tree, "result")) return true;
    record->result_kind = (enum result_kind)json_get_text(tree, "result_kind")[0];
    record->is_uncontested = cJSON_IsTrue(member(tree, "uncontested"));
    record->result = strdup(json_get_text(tree, "result"));
    return record->result != NULL;
}

static bool read_tree(const cJSON *tree, struct match_record *record, volley_error *error) {
    uint32_t version = 0;
    json_get_whole(tree, "version", &version);
    if (version < 1 || version > MATCH_RECORD_FORMAT)
        return volley_fail(error, "its record is in format %u", version);
    record->identity.setup.seats = VOLLEY_SEATS;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
        read_seat(cJSON_GetArrayItem(member(tree, "seats"), seat), &record->seats[seat]);
    record->has_started = !cJSON_IsFalse(member(tree, "started"));
    json_get_whole(tree, "desyncs", &record->desyncs);
    if (version < 3 && !record->has_started)
        record->waits_until_unix_s = wall_clock_s() + DEFAULT_WAIT_S;
    if (version >= 2 && !read_identity(member(tree, "match"), &record->identity))
        return volley_fail(error, "its record is damaged");
    return version < 3 || read_version_3(tree, record) ||
           volley_fail(error, "its record is damaged");
}

bool match_record_read(const char *text, struct match_record *record, volley_error *error) {
    *record = (struct match_record){0};
    if (!text[0]) return volley_fail(error, "its record is missing");
    cJSON *tree = json_parse(text, strlen(text), error);
    const bool good = tree && read_tree(tree, record, error);
    cJSON_Delete(tree);
    return good;
}

void match_record_free(struct match_record *record) {
    free(record->participants);
    free(record->result);
    *record = (struct match_record){0};
}
