// Passes on what a match reports: to its record, the log, the journal and the webhook.
//
// What a player's token says of them, as `data` or `private`, never goes to the log.
#include "server/matches/table.h"

#include "server/common/log.h"
#include "server/common/wall_clock.h"
#include "server/matches/connection.h"
#include "server/matches/describe.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// ---- Webhooks ----

static void post(const struct match_entry *entry, const char *type, const cJSON *data,
                 const char *id_suffix) {
    const struct match_table *table = entry->table;
    char id[WEBHOOK_ID_BYTES];
    char *body = table->webhooks ? webhook_compose(type, data, id_suffix, id) : NULL;
    const struct stored_webhook webhook = {id, body, wall_clock_us()};
    if (body && webhooks_send(table->webhooks, (struct webhook){id, body, webhook.created_unix_us}))
        store_owe_webhook(table->store, &webhook);
    cJSON_free(body);
}

static void post_player(const struct match_entry *entry, const char *type, cJSON *line,
                        const struct participant *participant) {
    cJSON_AddRawToObject(line, "private", json_object_text(participant->private_data));
    post(entry, type, line, NULL);
    cJSON_DeleteItemFromObjectCaseSensitive(line, "private");
}

// ---- The result ----

void entry_log_warning(const struct match_entry *entry, const char *text) {
    entry->table->shared.warnings++;
    cJSON *line = log_begin("game_warning");
    describe_key(line, &entry->key);
    cJSON_AddNumberToObject(line, "tick", entry_progress(entry).tick);
    json_add_text(line, "message", text);
    log_end(line);
}

static bool is_every_player_here(const struct match_entry *entry) {
    if (!entry->match) return false;
    const struct match_seat_status *seats = match_status(entry->match)->seats;
    int held = 0, connected = 0;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        held += seats[seat].held;
        connected += seats[seat].connected;
    }
    return held > 0 && connected == held;
}

static void save_game(struct match_entry *entry) {
    volley_error error, warning;
    if (!entry->match || match_status(entry->match)->game_has_failed ||
        journal_save(&entry->journal, match_timeline(entry_enter_game(entry)), &error))
        return;
    volley_fail(&warning, "%s: %s",
                entry->journal.has_save ? "the match's save is only a snapshot"
                                        : "the match has no save",
                error.message);
    entry_log_warning(entry, warning.message);
}

// The end comes first, so that the outcome survives a game that crashes in `write_save` or `stats`.
void entry_decide(struct match_entry *entry, const char *why) {
    struct match_record *record = &entry->record;
    const volley_result result = entry_progress(entry).result;
    journal_end(&entry->journal, result);
    save_game(entry);
    if (!record->result) {
        cJSON *tree = describe_result(entry, why);
        record->result = cJSON_PrintUnformatted(tree);
        cJSON_Delete(tree);

        // Out of memory, the server aborts rather than end a match without its result. The next
        // server on this folder resumes the match.
        if (!record->result) abort();
        record->result_kind = entry->wanted_end ? entry->wanted_end : RESULT_ABANDONED;
        if (result.outcome != VOLLEY_ABANDONED) record->result_kind = RESULT_PLAYED;
        record->is_uncontested =
            record->result_kind == RESULT_DELETED || is_every_player_here(entry);
        entry_save_record(entry);
    }
    entry->changed_us = entry->table->now_us;
    const bool is_allowed = lifecycle_apply(&entry->lifecycle, EVENT_DECIDED);
    assert(is_allowed);
    (void)is_allowed;
}

static cJSON *read_result(const struct match_entry *entry) {
    cJSON *tree = json_parse(entry->record.result, strlen(entry->record.result), NULL);
    cJSON_DeleteItemFromObjectCaseSensitive(tree, "format");
    return tree;
}

// A result that replaces another has another id, so that the receiver does not drop it.
void entry_compose_result_webhook(struct match_entry *entry) {
    if (!entry->table->webhooks || entry->webhook_body) return;
    cJSON *data = read_result(entry);
    const char *suffix = result_is_final(entry->record.result_kind) ? "ended" : "abandoned";
    entry->webhook_body = webhook_compose("match.ended", data, suffix, entry->webhook_id);
    cJSON_Delete(data);
    if (entry->webhook_body)
        entry->write.webhook =
            (struct stored_webhook){entry->webhook_id, entry->webhook_body, wall_clock_us()};
}

void entry_announce_result(struct match_entry *entry) {
    entry_compose_result_webhook(entry);
    const struct stored_webhook *owed = &entry->write.webhook;
    if (entry->is_announced || !owed->id) return;
    entry->is_announced = true;
    webhooks_send(entry->table->webhooks,
                  (struct webhook){owed->id, owed->body, owed->created_unix_us});
}

void entry_publish_result(struct match_entry *entry) {
    entry_announce_result(entry);
    cJSON *line = read_result(entry), *participant;
    for (volley_outcome outcome = VOLLEY_VICTORY; outcome <= VOLLEY_ABANDONED; outcome++)
        entry->table->metrics->results[outcome] +=
            strcmp(json_get_text(line, "outcome"), outcome_label(outcome)) == 0;
    cJSON_DeleteItemFromObjectCaseSensitive(line, "player_data");
    cJSON_ArrayForEach(participant, cJSON_GetObjectItemCaseSensitive(line, "participants")) {
        cJSON_DeleteItemFromObjectCaseSensitive(participant, "data");
        cJSON_DeleteItemFromObjectCaseSensitive(participant, "private");
    }
    log_end(line);
}

// ---- Players ----

// A new token for the seat's holder goes on with their time in it, unless it names another account.
static struct participant *note_arrival(struct match_entry *entry, int seat, uint32_t tick) {
    const struct claims *claims = entry->joining_claims;
    const struct match_seat_status *holder = &match_status(entry->match)->seats[seat];
    const char *private_data = claims ? claims_private_data(claims, seat) : "";
    struct participant *participant = match_record_last_participant(&entry->record, seat);
    if (!participant || !participant->holds_seat ||
        strcmp(participant->private_data, private_data) != 0)
        participant = match_record_add_participant(&entry->record, seat, tick + 1);
    if (!participant) return NULL;
    strcpy(participant->player, holder->player);
    strcpy(participant->data, holder->data);
    strcpy(participant->private_data, private_data);
    strcpy(participant->key_id, claims ? entry->joining_key->fingerprint : "");
    entry->record_changed = true;
    return participant;
}

// One who leaves before the start has had no part in the match.
static void note_departure(struct match_entry *entry, struct participant *participant) {
    struct match_record *record = &entry->record;
    participant->holds_seat = false;
    entry->record_changed = true;
    if (!record->has_started) match_record_remove_participant(record, participant);
}

// ---- Events ----

void entry_begin_journal(struct match_entry *entry) {
    const struct timeline *timeline = match_timeline(entry->match);
    struct replay_header header = replay_header_for(timeline, entry->key.name, wall_clock_s());
    header.build = entry->game->build;
    if (timeline->tick == 0) {
        entry_drop_files(entry);
        entry_need_pack(entry, timeline->packs[0]);
    }
    journal_begin(&entry->journal, entry->table->store->folder, entry->record.file_name, &header,
                  timeline, entry->table->policy.logs_hashes);
}

static void note_start(struct match_entry *entry, cJSON *line) {
    lifecycle_apply(&entry->lifecycle, EVENT_STARTED);
    entry->record.has_started = entry->record_changed = true;
    entry_begin_journal(entry);
    entry_spend_tokens(entry);
    cJSON_DeleteItemFromObjectCaseSensitive(line, "instance");
    identity_add(line, &entry->record.identity);
    describe_players(line, &entry->record);
    post(entry, "match.started", line, "started");
}

static cJSON *begin_line(const struct match_entry *entry, cJSON *line, int seat,
                         const char *player) {
    describe_key(line, &entry->key);
    if (seat >= 0) cJSON_AddNumberToObject(line, "seat", seat);
    if (seat == VOLLEY_SPECTATOR) cJSON_AddStringToObject(line, "seat", "spectator");
    if (player[0]) cJSON_AddStringToObject(line, "player", player);
    return line;
}

void report_event(void *context, const struct match_report *report) {
    struct match_entry *entry = context;
    if (report->event == MATCH_ENDED) {
        entry_decide(entry, report->detail);
        return;
    }
    cJSON *line = begin_line(entry, log_begin(match_event_label(report->event)), report->seat,
                             report->player);
    cJSON_AddNumberToObject(line, "tick", report->tick);
    if (report->detail[0]) json_add_text(line, "message", report->detail);

    const bool is_of_player = report->seat >= 0;
    struct participant *participant = NULL;
    switch (report->event) {
    case MATCH_STARTED: note_start(entry, line); break;
    case MATCH_JOINED:
        if (is_of_player) participant = note_arrival(entry, report->seat, report->tick);
        if (participant) post_player(entry, "player.joined", line, participant);
        break;
    case MATCH_LEFT:
        if (is_of_player) participant = match_record_last_participant(&entry->record, report->seat);
        if (participant) post_player(entry, "player.left", line, participant);
        if (participant) note_departure(entry, participant);
        break;
    case MATCH_DESYNC:
        entry->record.desyncs += is_of_player;
        entry->record_changed |= is_of_player;
        break;
    case MATCH_EXPELLED:
        entry->table->metrics->refusals[report->refusal]++;
        cJSON_AddStringToObject(line, "reason", refusal_label(report->refusal));
        break;
    default: break;
    }
    log_end(line);
}

void report_desync(void *context, const struct match_desync *desync) {
    struct match_entry *entry = context;
    char bundle[FILE_NAME_BYTES];
    bundler_add(entry->table->bundler, &entry->journal, entry->game, desync, bundle);
    cJSON *line = begin_line(entry, log_begin("evidence"), desync->seat, desync->player);
    cJSON_AddNumberToObject(line, "agreed_tick", desync->agreed_tick);
    cJSON_AddNumberToObject(line, "reported_tick", desync->reported_tick);
    if (desync->evidence) cJSON_AddNumberToObject(line, "first_tick", desync->evidence->first_tick);
    json_add_build(line, "build", desync->build);
    if (bundle[0]) cJSON_AddStringToObject(line, "bundle", bundle);
    post(entry, "match.desync", line, NULL);
    log_end(line);
}
