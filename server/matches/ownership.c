// Drives a match's lifecycle: makes its requests to the store, and acts on each state.
#include "server/matches/table.h"

#include "host/system/clock.h"
#include "server/common/log.h"
#include "server/common/wall_clock.h"
#include "server/matches/connection.h"
#include "server/matches/describe.h"

#include <string.h>

enum {
    // Of one pass, for stopping matches that move. The rest wait their turn, and play on until
    // then.
    HAND_OVER_SHARE_US = 8000,

    // Players hear of the end once the store has answered for the result, or after this long.
    END_WITHHELD_US = 3000000,
};

// ---- Leaving ----

// Without an address, the client looks for the match by itself.
static void send_on(void *entry, void *given) {
    struct connection *connection = given;
    const char *address =
        connection_address_of(connection, &((struct match_entry *)entry)->next_server);
    if (address[0]) match_send_on(connection->peer, address);
}

static void log_release(struct match_entry *entry) {
    const bool is_handed_over = entry->write.request.verdict == STORE_ACCEPTED;
    struct metrics *metrics = entry->table->metrics;
    ++*(is_handed_over ? &metrics->handed_over : &metrics->fenced);
    cJSON *line = is_handed_over ? log_begin("handed_over") : log_begin("fenced");
    describe_key(line, &entry->key);
    cJSON_AddNumberToObject(line, "tick", entry_progress(entry).tick);
    json_add_text(line, "to", entry->next_server.address);
    log_end(line);
}

static void remove_copy(struct match_entry *entry) {
    struct store *store = entry->table->store;
    store_keep_record(store, entry->key.instance, NULL);
    if (store->is_replicated) folder_remove_replay(store->folder, entry->record.file_name);
}

static void leave(struct match_entry *entry) {
    const struct lifecycle *lifecycle = &entry->lifecycle;
    const enum store_action action = lifecycle->request.action;
    entry->changed_us = entry->table->now_us;
    if (action == ACTION_TAKE && lifecycle->origin == ORIGIN_FLEET) return;
    if (entry->write.request.verdict != STORE_ACCEPTED)
        entry->next_server = entry->write.answer.owner;
    if (action != ACTION_CREATE) log_release(entry);
    if (lifecycle->state == STATE_MOVED) entry_save_record(entry);
    if (entry->match) match_each_connection(entry->match, send_on, entry);
    entry_destroy_game(entry);
    entry_stop_restoring(entry);
    if (lifecycle->state == STATE_RELEASED) remove_copy(entry);
}

// The replay here is not the match's history if that goes on elsewhere.
static void end_move(struct match_entry *entry) {
    if (entry->has_come_back) return;
    if (entry->write.request.verdict == STORE_ACCEPTED)
        remove_copy(entry);
    else
        matches_reclaim(entry);
}

// ---- Requests and answers ----

static void take_acceptance(struct match_entry *entry) {
    const struct write_answer *answer = &entry->write.answer;
    const struct match_record *record = &entry->record;
    if (entry->lifecycle.request.action == ACTION_CREATE && record->waits_until_unix_s)
        store_remember_name(entry->table->store, ROW_SET_UP_NAME, entry->key.name,
                            record->waits_until_unix_s + SET_UP_NAME_KEPT_S);
    entry_extend_wait(entry, answer->waits_until_unix_s);
    if (!entry->lifecycle.is_replicated || record->fence == answer->fence) return;
    entry->record.fence = answer->fence;
    entry->record_changed = true;

    // The copy in the database would be refused under its old fence, if the server restarted now.
    if (entry->lifecycle.origin == ORIGIN_DATABASE && entry->lifecycle.state == STATE_RESTORING)
        entry_save_record(entry);
}

static void take_answer(struct store_request *request) {
    struct match_entry *entry = request->context;
    struct write_answer *answer = &entry->write.answer;
    struct lifecycle *lifecycle = &entry->lifecycle;
    const enum match_state before = lifecycle->state;
    lifecycle_take_answer(
        lifecycle, (struct lifecycle_answer){request->verdict, answer->fence, answer->stored_size},
        entry->table->now_us);
    if (before == STATE_CLAIMING && lifecycle->state == STATE_RESTORING)
        entry_begin_restoring(entry, request->verdict == STORE_ACCEPTED ? answer : NULL);
    if (request->verdict == STORE_ACCEPTED && !lifecycle_has_left(lifecycle))
        take_acceptance(entry);
    if (answer->must_end &&
        (request->verdict == STORE_ACCEPTED || request->verdict == STORE_DEFERRED))
        entry_want_end(entry, RESULT_DELETED, ENDED_BY_ADMIN);
    if (lifecycle->request.action == ACTION_END && entry->match) match_tell_end(entry->match);
    if (lifecycle->state == STATE_ENDED) entry_publish_result(entry);
    if (before != STATE_MOVED && lifecycle_has_left(lifecycle)) leave(entry);
    if (before == STATE_MOVED && lifecycle->state == STATE_RELEASED) end_move(entry);
    write_answer_free(answer);
    entry_update(entry);
}

static bool has_players(const struct match_entry *entry) {
    if (!entry->match)
        return entry->lifecycle.state == STATE_CLAIMING && entry->is_wanted_by_player;
    const struct match_seat_status *seats = match_status(entry->match)->seats;
    bool found = false;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) found |= seats[seat].connected;
    return found;
}

static void make_request(struct match_entry *entry) {
    struct store *store = entry->table->store;
    struct lifecycle *lifecycle = &entry->lifecycle;
    struct replica *replica = &entry->journal.replica;
    if (lifecycle->is_replicated) {
        lifecycle->journal_size = replica->records.size;
        if (replica->has_new_keyframe) lifecycle->changed_parts |= PART_KEYFRAME;
        replica->has_new_keyframe = false;
    }
    const struct lifecycle_request *what = lifecycle_next_request(lifecycle, entry->table->now_us);
    if (!what) return;

    struct match_write *write = &entry->write;
    const bool is_for_fleet = lifecycle->is_replicated && store->is_reachable &&
                              what->action != ACTION_TAKE && what->action != ACTION_CONFIRM;
    char *record = is_for_fleet && what->parts & PART_RECORD ? entry_write_record(entry) : NULL;
    char *summary = is_for_fleet || what->action == ACTION_END ? describe_summary(entry) : NULL;
    if (what->action == ACTION_END) entry_compose_result_webhook(entry);
    write->request = (struct store_request){.done = take_answer, .context = entry};
    write->key = entry->key;
    write->what = *what;
    write->has_players = has_players(entry);
    write->record = &entry->record;
    write->record_text = record;
    write->summary = summary;
    write->journal = &replica->records;
    write->keyframe = &replica->keyframe;
    write->files = &entry->files.list;
    write->must_be_durable = entry->record.waits_until_unix_s != 0;
    write->has_copy = lifecycle->origin == ORIGIN_DATABASE;
    write->new_owner = entry->new_owner;
    store_write(store, write);
    cJSON_free(record);
    cJSON_free(summary);
}

// ---- Handing over ----

bool entry_hand_over(struct match_entry *entry) {
    struct match_table *table = entry->table;
    const struct match_needs needs = needs_of_match(&entry->record);
    struct peer *peer = peers_find_room(&table->store->peers, &needs);
    if (!peer || table->store->why_no_match) return false;
    if (table->now_us < entry->lifecycle.not_before_us) return true;
    if (table->hand_over_us > HAND_OVER_SHARE_US) return true;

    const uint64_t began_us = clock_now_us();
    peer->room--;
    strcpy(entry->new_owner, peer->id);
    entry->next_server = peer->endpoints;
    journal_flush(&entry->journal);
    struct snapshot *snapshot = &table->shared.scratch;
    if (entry->match && entry->record.has_started && match_save(entry_enter_game(entry), snapshot))
        journal_replicate_state(&entry->journal, snapshot);
    table->hand_over_us += clock_now_us() - began_us;
    return lifecycle_apply(&entry->lifecycle, EVENT_HAND_OVER);
}

static void retire(struct match_entry *entry) {
    struct match_table *table = entry->table;
    if (table->now_us < table->retirement_hand_over_us + RETIREMENT_HAND_OVER_US) return;
    if (table->now_us < table->retires_until_us &&
        !peers_have_room_to_spare(&table->store->peers, table->policy.max_matches))
        return;
    entry_hand_over(entry);
    if (entry->lifecycle.state == STATE_HANDING_OVER)
        table->retirement_hand_over_us = table->now_us;
}

// A drain first learns which peers have room now.
static void drain(struct match_entry *entry) {
    const struct match_table *table = entry->table;
    if (!table->store->has_fresh_peers && table->store->is_reachable) return;
    if (entry_hand_over(entry) || entry->lifecycle.state != STATE_WAITING) return;
    if (table->policy.drain_ends_waiting)
        entry_want_end(entry, RESULT_ABANDONED, refusal_text(REFUSAL_DRAINING));
}

// ---- Ending ----

void entry_want_end(struct match_entry *entry, enum result_kind kind, const char *why) {
    if (!result_replaces(kind, entry->wanted_end) || lifecycle_is_over(&entry->lifecycle)) return;
    entry->wanted_end = kind;
    snprintf(entry->why_end, sizeof entry->why_end, "%s", why);
}

static void end_if_wanted(struct match_entry *entry) {
    const bool is_restoring = entry->lifecycle.state == STATE_RESTORING;
    if (!entry->wanted_end || entry_is_being_rerun(entry)) return;
    if (!is_restoring && !lifecycle_is_live(&entry->lifecycle)) return;
    if (entry->match) {
        match_end(entry_enter_game(entry), entry->why_end, entry->table->now_us);
        return;
    }
    if (entry->progress.result.outcome == VOLLEY_RUNNING)
        entry->progress.result.outcome = VOLLEY_ABANDONED;
    entry_decide(entry, entry->why_end);
    entry_stop_restoring(entry);
}

// ---- Each turn ----

static void update_live(struct match_entry *entry) {
    const struct match_record *record = &entry->record;
    const struct replica *replica = &entry->journal.replica;
    if (entry->lifecycle.is_replicated &&
        (replica->has_gap || replica->records.size > REPLICA_BYTES_MAX))
        entry_want_end(entry, RESULT_ABANDONED, "its journal has grown too long for a fleet");
    if (entry->lifecycle.state == STATE_WAITING && record->waits_until_unix_s &&
        wall_clock_s() > record->waits_until_unix_s && !has_players(entry))
        entry_want_end(entry, RESULT_ABANDONED, "nobody came");
    if (entry->wanted_end) return;
    const bool is_draining = *entry->table->server_state == SERVER_DRAINING;
    if (is_draining && !entry->table->retires_until_us)
        drain(entry);
    else if (is_draining && !entry->must_move)
        retire(entry);
    else if (entry->must_move)
        entry->must_move = entry_hand_over(entry);
}

// A server that stops without an answer may never come back. It tells the backend of a result that
// no other server can have contradicted.
static void update_ending(struct match_entry *entry) {
    const struct match_table *table = entry->table;
    if (entry->match && table->now_us > entry->changed_us + END_WITHHELD_US)
        match_tell_end(entry->match);
    if (*table->server_state == SERVER_STOPPING && !table->store->is_reachable &&
        entry->record.is_uncontested)
        entry_announce_result(entry);
}

// The record says which servers can serve the match. More can once it has begun, for instance.
static void take_changed_record(struct match_entry *entry) {
    entry_save_record(entry);
    if (entry->match) match_each_connection(entry->match, entry_offer_servers, entry);
}

void entry_update(struct match_entry *entry) {
    const struct lifecycle *lifecycle = &entry->lifecycle;
    if (entry->table->is_closed) return;
    if (lifecycle->state == STATE_ENDED) entry_write_files(entry);
    if (lifecycle_is_final(lifecycle)) return;
    if (lifecycle->state == STATE_MOVED) {
        if (*entry->table->server_state != SERVER_STOPPING) make_request(entry);
        return;
    }
    if (*entry->table->server_state != SERVER_STOPPING) {
        if (lifecycle->state == STATE_RESTORING) entry_go_on_restoring(entry);
        if (lifecycle_is_live(lifecycle)) update_live(entry);
        end_if_wanted(entry);
    }
    if (lifecycle->state == STATE_ENDING)
        update_ending(entry);
    else if (entry->record_changed && !entry_is_being_rerun(entry))
        take_changed_record(entry);
    entry_write_files(entry);
    make_request(entry);
}

void entry_end(struct match_entry *entry, enum result_kind kind, const char *why) {
    entry_want_end(entry, kind, why);
    end_if_wanted(entry);
    entry_update(entry);
}
