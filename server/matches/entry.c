// A match's game and its record.
#include "server/matches/table.h"

#include "host/system/clock.h"
#include "proto/timeline/save.h"
#include "server/common/wall_clock.h"
#include "server/matches/capacity.h"
#include "server/matches/connection.h"
#include "sim/rules/prefetch.h"

#include <string.h>

enum {
    ROUND_TRIP_EVERY_TICKS = 60,
    RECORD_EVERY_TICKS = 60 * VOLLEY_TICK_HZ, // The record says when the match last ran.
    EARLY_US = 20,
    TURN_US = 8000, // After this long, a match that is catching up lets the others go on.

    // By the time that this many later ones have come, the store has a token's use.
    TOKEN_USES_KEPT = 256,
};

// ---- What a match calls ----

static void send_to_connection(void *context, volley_channel channel, const uint8_t *bytes,
                               size_t size) {
    struct connection *connection = context;
    connection->table->metrics->bytes_out += size;
    connection->methods->send(connection, channel, bytes, size);
}

static void close_connection(void *context) {
    connection_close(context);
}

static void note_round_trips(const struct match_entry *entry) {
    const struct match_seat_status *seats = match_status(entry->match)->seats;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
        if (seats[seat].connected)
            histogram_add(&entry->table->metrics->round_trip, seats[seat].round_trip_us);
}

static void note_tick(void *context, struct timeline *timeline, const struct tick_inputs *inputs,
                      const struct snapshot *snapshot) {
    struct match_entry *entry = context;
    struct match_table *table = entry->table;
    const uint64_t began_us = table->tick_began_us, ended_us = clock_now_us();
    histogram_add(&table->metrics->lateness,
                  began_us > entry->schedule_us ? began_us - entry->schedule_us : 0);
    entry->schedule_us += (uint64_t)tick_to_us(1);
    table->tick_began_us = ended_us;
    table->shared.time_is_up = ended_us - table->turn_began_us >= TURN_US;
    journal_tick(&entry->journal, timeline, inputs, snapshot, ended_us - began_us);
    if (inputs->flags & TICK_RELOAD) entry_need_pack(entry, timeline->packs[timeline->revision]);
    match_record_count_tick(&entry->record, snapshot->tick, inputs);
    if (snapshot->tick % ROUND_TRIP_EVERY_TICKS == 0) note_round_trips(entry);
    entry->record_changed |= snapshot->tick % RECORD_EVERY_TICKS == 0;
}

// ---- The game ----

struct match *entry_enter_game(const struct match_entry *entry) {
    watchdog_attribute(&entry->key);
    return entry->match;
}

void entry_prefetch(const struct match_entry *entry) {
    PREFETCH_MEMBERS(entry, table, why_end);
    PREFETCH_MEMBERS(entry, must_move, journal.batch.inputs);
    prefetch_bytes(&entry->journal.batch.inputs[entry->journal.batch.count], 2 * CACHE_LINE_BYTES);
    __builtin_prefetch(&entry->journal.batch.hashes[entry->journal.batch.count]);
    __builtin_prefetch(&entry->record.identity.setup.seats);
    for (size_t i = 0; i < entry->record.participant_count && i < VOLLEY_SEATS_MAX; i++)
        __builtin_prefetch(&entry->record.participants[i]);
    if (entry->match) match_prefetch(entry->match);
}

bool entry_attach_game(struct match_entry *entry, struct timeline *timeline, volley_error *error) {
    struct match_table *table = entry->table;
    const struct match_host host = {.context = entry,
                                    .shared = &table->shared,
                                    .send = send_to_connection,
                                    .close = close_connection,
                                    .report = report_event,
                                    .ticked = note_tick,
                                    .desync = report_desync};
    struct match_options options = table->policy.options;
    options.withholds_end = true;
    if (entry->record.waits_until_unix_s) options.empty_ms = UINT32_MAX;

    // A match falls due just before its phase.
    entry->phase = capacity_choose_phase(table);
    const uint64_t phase = table->phase - (table->phase - entry->phase) % PHASES_PER_TICK;
    table->opened++;
    entry->last_turn_us = entry->schedule_us = table->now_us;
    entry->match =
        match_create(timeline, &options, &host, matches_phase_us(table, phase) - EARLY_US, error);
    return entry->match != NULL;
}

static bool open_game(struct match_entry *entry, struct blob *save, struct timeline *timeline,
                      volley_error *error) {
    const struct match_setup *setup = &entry->record.identity.setup;
    const volley_rules *rules = entry->game->rules;
    struct save opened;
    if (!save) return timeline_open_with(timeline, rules, entry->pack->pack, setup, error);
    if (!blob_list_add(&entry->files.list, save)) return volley_fail(error, "out of memory");
    return save_read(&opened, save->bytes, save->size, error) &&
           save_continue(&opened, timeline, rules, entry->pack->pack, setup, error);
}

bool entry_create_game(struct match_entry *entry, struct blob *save, volley_error *error) {
    struct timeline timeline;
    entry_enter_game(entry);
    return open_game(entry, save, &timeline, error) && entry_attach_game(entry, &timeline, error);
}

struct match_progress entry_progress(const struct match_entry *entry) {
    if (!entry->match) return entry->progress;
    const struct match_status *status = match_status(entry->match);
    return (struct match_progress){status->tick, status->hash, status->result};
}

void entry_destroy_game(struct match_entry *entry) {
    if (!entry->match) return;
    entry->progress = entry_progress(entry);
    journal_flush(&entry->journal);
    match_destroy(entry_enter_game(entry));
    entry->match = NULL;
}

// ---- The record ----

// The seats of a match that has not begun are held only while their players are connected.
char *entry_write_record(struct match_entry *entry) {
    struct match_record *record = &entry->record;
    if (entry->match) record->saved_unix_s = wall_clock_s();
    if (entry->match && record->has_started)
        memcpy(record->seats, match_status(entry->match)->seats, sizeof record->seats);
    return match_record_write(record);
}

void entry_save_record(struct match_entry *entry) {
    char *text = entry_write_record(entry);
    if (!text) return;
    store_keep_record(entry->table->store, entry->key.instance, text);
    entry->lifecycle.changed_parts |= PART_RECORD;
    entry->record_changed = false;
    cJSON_free(text);
}

void entry_extend_wait(struct match_entry *entry, uint32_t until_unix_s) {
    struct match_record *record = &entry->record;
    const uint32_t latest_unix_s = wall_clock_s() + WAIT_MAX_S;
    if (!record->waits_until_unix_s || record->wait_is_fixed || record->has_started) return;
    if (until_unix_s > latest_unix_s) until_unix_s = latest_unix_s;
    if (until_unix_s <= record->waits_until_unix_s) return;
    record->waits_until_unix_s = until_unix_s;
    entry->record_changed = true;
    store_remember_name(entry->table->store, ROW_SET_UP_NAME, entry->key.name,
                        until_unix_s + SET_UP_NAME_KEPT_S);
}

// ---- Tokens ----

static size_t count_token_uses(const struct match_entry *entry) {
    return entry->token_uses.size / sizeof(struct used_token);
}

const struct used_token *entry_find_token(const struct match_entry *entry, const uint8_t *id) {
    const struct used_token *uses = (const void *)entry->token_uses.bytes;
    for (size_t i = 0; i < count_token_uses(entry); i++)
        if (memcmp(uses[i].id, id, TOKEN_ID_SIZE) == 0) return &uses[i];
    return NULL;
}

void entry_note_token(struct match_entry *entry, const struct used_token *use) {
    struct buffer *uses = &entry->token_uses;
    if (entry_find_token(entry, use->id)) return;
    if (entry->record.has_started && count_token_uses(entry) >= TOKEN_USES_KEPT) {
        uses->size -= sizeof *use;
        memmove(uses->bytes, uses->bytes + sizeof *use, uses->size);
    }
    buffer_append(uses, use, sizeof *use);
    store_note_token_use(entry->table->store, use);
}

void entry_spend_tokens(struct match_entry *entry) {
    struct used_token *uses = (void *)entry->token_uses.bytes;
    for (size_t i = 0; i < count_token_uses(entry); i++) {
        uses[i].history.match_began = true;
        store_note_token_use(entry->table->store, &uses[i]);
    }
}

// ---- Other servers ----

// This server comes last, for a client that was sent here and has only lost its link for a moment.
void entry_offer_servers(void *context, void *given) {
    const struct match_entry *entry = context;
    const struct connection *connection = given;
    const struct peers *peers = &entry->table->store->peers;
    const char *own = connection_address_of(connection, &peers->own);
    if (!own[0]) return;

    const struct match_needs needs = needs_of_match(&entry->record);
    const struct endpoints *fallbacks[FALLBACKS_MAX];
    const size_t count = peers_choose_fallbacks(peers, &needs, entry->key.instance, fallbacks);
    char text[NOTICE_BYTES], *end = text;
    for (size_t i = 0; i < count; i++) {
        const char *address = connection_address_of(connection, fallbacks[i]);
        if ((size_t)(end - text) + strlen(address) + 1 + strlen(own) < sizeof text)
            end = stpcpy(stpcpy(end, address), " ");
    }
    strcpy(end, own);
    match_offer_servers(connection->peer, text);
}
