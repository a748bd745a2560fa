// The table of this server's matches: finding, adding, running and stopping them.
#include "server/matches/table.h"

#include "host/system/clock.h"
#include "server/common/log.h"
#include "server/common/wall_clock.h"
#include "server/matches/capacity.h"
#include "server/matches/connection.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    BULK_BYTES_PER_PHASE = 16 << 10,  // 16 MB/s of packs and snapshots, for the whole server.
    RELEASED_KEPT_US = 250000,        // Its clients need this to hear where it has gone.
    UNCONFIRMED_WAIT_US = 10000000,   // A drain waits this long for what is on the disk.
    SAVE_BEFORE_RESTART_US = 1200000, // A victory may be waiting behind a slow sync.

    // A client whose hello crashes the game tries again for a minute.
    FAULTY_NAME_KEPT_S = 120,

    // Redis forgets a result's instance after this long, so an older copy may have ended elsewhere.
    FLEET_MEMORY_S = 7 * 86400,
};

// ---- Finding ----

struct match_entry *matches_find_instance(const struct match_table *table, uint64_t instance) {
    TABLE_EACH(table, entry) {
        if (entry->key.instance == instance && !lifecycle_has_left(&entry->lifecycle)) return entry;
    }
    return NULL;
}

// A stalled match gives way to another of its name.
static int rank_for_name(const struct match_entry *entry) {
    if (lifecycle_is_over(&entry->lifecycle)) return 0;
    return entry_is_stalled(entry) ? 1 : 2;
}

struct match_entry *matches_find_name(const struct match_table *table, const char *name) {
    struct match_entry *best = NULL;
    TABLE_EACH(table, entry) {
        if (lifecycle_has_left(&entry->lifecycle) || strcmp(entry->key.name, name) != 0) continue;
        if (!best || rank_for_name(entry) >= rank_for_name(best)) best = entry;
    }
    return best;
}

uint32_t matches_count(const struct match_table *table) {
    uint32_t count = 0;
    TABLE_EACH(table, entry) {
        count +=
            entry->match || (entry->lifecycle.state <= STATE_RESTORING && !entry_is_stalled(entry));
    }
    return count;
}

uint32_t matches_count_restoring(const struct match_table *table) {
    uint32_t count = 0;
    TABLE_EACH(table, entry) {
        count += entry->lifecycle.state <= STATE_RESTORING && entry->lifecycle.origin != ORIGIN_NEW;
    }
    return count;
}

bool matches_list_file_names(const struct match_table *table, struct buffer *names) {
    if (!buffer_reserve(names, table->count * (size_t)FILE_NAME_BYTES)) return false;
    TABLE_EACH(table, entry) {
        if (entry->record.file_name[0])
            buffer_append(names, entry->record.file_name, FILE_NAME_BYTES);
    }
    return true;
}

// ---- Adding and removing ----

// Entries stay in the order in which they came.
static struct match_entry *add_entry(struct match_table *table, const char *name,
                                     uint64_t instance) {
    struct table_slot *slots = realloc(table->slots, (table->count + 1) * sizeof *slots);
    if (slots) table->slots = slots;
    struct match_entry *entry = slots ? calloc(1, sizeof *entry) : NULL;
    if (!entry) return NULL;
    entry->table = table;
    entry->key.instance = instance;
    snprintf(entry->key.name, sizeof entry->key.name, "%s", name);
    if (table->store->is_replicated) entry->journal.compressor = table->compressor;
    table->slots[table->count++] = (struct table_slot){.entry = entry};
    return entry;
}

static void remove_entry(struct match_table *table, uint32_t index) {
    struct match_entry *entry = table->slots[index].entry;
    entry_destroy_game(entry);
    entry_stop_restoring(entry);
    watchdog_attribute(NULL);
    journal_close(&entry->journal);
    entry_drop_files(entry);
    match_record_free(&entry->record);
    buffer_free(&entry->token_uses);
    cJSON_free(entry->webhook_body);
    free(entry);
    table->count--;
    memmove(table->slots + index, table->slots + index + 1,
            (table->count - index) * sizeof *table->slots);
}

struct match_setup matches_default_setup(const struct match_table *table) {
    struct match_setup setup = {.seed = table->policy.seed};
    while (setup.instance == 0) randombytes_buf(&setup.instance, sizeof setup.instance);
    if (!table->policy.has_seed) randombytes_buf(&setup.seed, sizeof setup.seed);
    return setup;
}

bool matches_complete_setup(const struct match_table *table, const struct served_game *game,
                            struct match_setup *setup, volley_error *error) {
    const struct match_policy *policy = &table->policy;
    const uint32_t most = rules_most_seats(game->rules);
    setup->is_watched = policy->is_watched;
    if (setup->seats == 0) setup->seats = policy->seats < most ? policy->seats : most;
    if (setup->min_players == 0 && policy->min_players < setup->seats)
        setup->min_players = policy->min_players;
    return setup_complete(setup, game->rules, error);
}

void matches_fill_record(const struct match_table *table, const struct match_plan *plan,
                         struct match_record *record) {
    const struct keyring *keyring = table->keyring;
    struct match_identity *identity = &record->identity;
    *identity =
        (struct match_identity){.version = plan->game->rules->version, .setup = plan->setup};
    snprintf(identity->name, sizeof identity->name, "%s", plan->name);
    snprintf(identity->game, sizeof identity->game, "%s", plan->game->rules->name);
    snprintf(identity->pack, sizeof identity->pack, "%s", plan->pack->pack->files.name);
    folder_new_name(MATCH_PREFIX, record->file_name);
    record->saved_unix_s = wall_clock_s();
    record->waits_until_unix_s = plan->waits_until_unix_s;
    record->wait_is_fixed = plan->wait_is_fixed;
    if (plan->save) memcpy(record->save_digest, plan->save->digest, DIGEST_BYTES);
    record->knows_keys = true;
    if (keyring->count > 0) strcpy(record->key_id, keyring->keys[keyring->count - 1].fingerprint);
}

// The record is saved before the game's code runs, so that a crash there has a match to end.
struct match_entry *matches_create(struct match_table *table, const struct match_plan *plan,
                                   volley_error *error) {
    struct match_entry *entry = add_entry(table, plan->name, plan->setup.instance);
    if (!entry) {
        volley_fail(error, "out of memory");
        return NULL;
    }
    table->created++;
    entry->lifecycle = lifecycle_begin(ORIGIN_NEW, 0, false, false, table->store->is_replicated);
    entry->game = plan->game;
    entry->pack = plan->pack;
    entry->creator = plan->creator;
    entry->write.displaced_instance = plan->displaced_instance;
    matches_fill_record(table, plan, &entry->record);
    entry_save_record(entry);
    if (entry_create_game(entry, plan->save, error)) {
        entry_update(entry);
        return entry;
    }
    store_keep_record(table->store, entry->key.instance, NULL);
    remove_entry(table, table->count - 1);
    return NULL;
}

static struct match_entry *find_moved_copy(const struct match_table *table, uint64_t instance) {
    TABLE_EACH(table, entry) {
        if (entry->key.instance == instance && entry->lifecycle.state == STATE_MOVED &&
            !entry->has_come_back)
            return entry;
    }
    return NULL;
}

// A server that still has its copy of a match claims the match with that, since a store that has
// gone back to older data has less of it. The copy stays in the database if this cannot be done.
static void claim(struct match_table *table, const struct match_key *key, struct match_entry *moved,
                  bool has_player) {
    if (*table->server_state == SERVER_STOPPING || matches_find_instance(table, key->instance))
        return;
    struct match_entry *entry = add_entry(table, key->name, key->instance);
    if (!entry) return;
    if (moved) {
        entry->record = moved->record;
        moved->record = (struct match_record){0};
        moved->has_come_back = true;
    }
    entry->lifecycle =
        lifecycle_begin(moved ? ORIGIN_DATABASE : ORIGIN_FLEET, moved ? moved->lifecycle.fence : 0,
                        entry->record.has_started, false, true);
    entry->is_wanted_by_player = has_player;
    entry_update(entry);
}

void matches_take(struct match_table *table, const struct match_key *key, bool has_player) {
    claim(table, key, find_moved_copy(table, key->instance), has_player);
}

void matches_reclaim(struct match_entry *moved) {
    claim(moved->table, &moved->key, moved, false);
}

// ---- What the store asks and tells ----

static void count_for_store(void *context, uint32_t *room, uint32_t *owned) {
    const struct match_table *table = context;
    *room = capacity_spare_matches(table);
    *owned = 0;
    TABLE_EACH(table, entry) {
        *owned += entry->lifecycle.state > STATE_CLAIMING && entry->lifecycle.state < STATE_ENDING;
    }
}

static void take_offered_match(void *table, const struct match_key *key) {
    matches_take(table, key, false);
}

static void send_owed_webhook(void *context, const struct stored_webhook *owed) {
    const struct match_table *table = context;
    if (table->webhooks)
        webhooks_send(table->webhooks,
                      (struct webhook){owed->id, owed->body, owed->created_unix_us});
}

static void renew_offers(void *context) {
    TABLE_EACH((struct match_table *)context, entry) {
        if (entry->match) match_each_connection(entry->match, entry_offer_servers, entry);
    }
}

// ---- Starting ----

static void load_record(void *context, const char *text) {
    struct match_table *table = context;
    struct match_record record;
    volley_error error = {"out of memory"};
    struct match_entry *entry = NULL;
    if (match_record_read(text, &record, &error))
        entry = add_entry(table, record.identity.name, record.identity.setup.instance);
    if (entry) {
        entry->record = record;
        return;
    }
    log_message("not_recovered", "a match of the database: %s", error.message);
    match_record_free(&record);
}

// A match that has been in a fleet may have ended there so long ago that Redis no longer knows.
static bool may_have_ended_elsewhere(const struct match_entry *entry) {
    const struct match_record *record = &entry->record;
    return entry->table->store->is_replicated && record->fence > 0 && !record->result &&
           wall_clock_s() >
               record->saved_unix_s + FLEET_MEMORY_S + WAIT_MAX_S * !record->has_started;
}

static void blame(struct match_table *table, const struct restart_note *note) {
    struct match_entry *entry = matches_find_instance(table, note->blamed.instance);
    if (!entry || !entry->record.has_started)
        store_remember_name(table->store, ROW_FAULTY_NAME, note->blamed.name,
                            wall_clock_s() + FAULTY_NAME_KEPT_S);
    if (!entry) return;
    snprintf(entry->record.fault, FAULT_BYTES, "its game %s", note->cause);
    entry_save_record(entry);
    store_flush(table->store);
}

bool matches_start(struct match_table *table, const struct restart_note *note,
                   volley_error *error) {
    struct store *store = table->store;
    store->listener = (struct store_listener){table, count_for_store, take_offered_match,
                                              send_owed_webhook, renew_offers};
    peers_add_own_games(&store->peers, table->catalog);
    for (size_t i = 0; i < table->keyring->count; i++)
        peers_add_own_key(&store->peers, table->keyring->keys[i].fingerprint);
    if (!matches_has_key(table)) peers_add_own_key(&store->peers, "");

    // The clock starts a tick ago, since a new match's clock starts up to a tick in the past.
    table->now_us = clock_now_us();
    table->started_us = table->now_us - (uint64_t)tick_to_us(1);
    table->phase = PHASES_PER_TICK;
    if (!store_load(store, load_record, error)) return false;
    if (note->blamed.instance) blame(table, note);
    TABLE_EACH(table, entry) {
        const struct match_record *record = &entry->record;
        entry->lifecycle =
            lifecycle_begin(ORIGIN_DATABASE, record->fence, record->has_started,
                            record->result || record->fault[0], store->is_replicated);
        if (entry->lifecycle.state == STATE_RESTORING) entry_begin_restoring(entry, NULL);
        if (entry->lifecycle.state == STATE_RESTORING || !may_have_ended_elsewhere(entry)) continue;
        log_message("not_recovered", "%s: it is so old that it may have ended elsewhere",
                    record->file_name);
        store_keep_record(store, entry->key.instance, NULL);
        lifecycle_apply(&entry->lifecycle, EVENT_DROPPED);
    }
    return true;
}

// ---- Turns ----

// Returns the time at which the turn has ended.
static uint64_t run_game(struct table_slot *slot, uint64_t began_us) {
    struct match_entry *entry = slot->entry;
    struct match_table *table = entry->table;
    const uint32_t tick_before = match_status(entry->match)->tick;
    table->turn_began_us = table->tick_began_us = began_us;
    table->shared.time_is_up = false;
    slot->due_us = match_update(entry_enter_game(entry), table->now_us);

    // A match that stopped of its own accord is on schedule: a wait for an input is not lateness.
    // Any other still owes the ticks that it did not run, however the loop then puts it off.
    const uint32_t ticks = match_status(entry->match)->tick - tick_before;
    if (ticks <= 1 && !table->shared.time_is_up) entry->schedule_us = slot->due_us;
    entry->turns_with_ticks += ticks > 0;

    const uint64_t ended_us = clock_now_us();
    const uint64_t rested_us = table->now_us + capacity_note_turn(entry, began_us, ended_us);
    if (slot->due_us < rested_us) slot->due_us = rested_us;
    if (match_status(entry->match)->phase == MATCH_FINISHED) entry_destroy_game(entry);
    return ended_us;
}

// A replay is of no use without its files, and the entry may hold the only copy of those.
static bool is_gone(const struct match_entry *entry) {
    if (entry->lifecycle.state == STATE_ENDED)
        return !entry->match && !entry_has_unwritten_files(entry);
    return entry->lifecycle.state == STATE_RELEASED &&
           entry->table->now_us > entry->changed_us + RELEASED_KEPT_US;
}

void matches_reload_pack(void *table, const struct served_pack *pack, bool is_new,
                         const char *notice) {
    TABLE_EACH((struct match_table *)table, entry) {
        if (entry->pack != pack || !entry->match) continue;
        match_notice(entry->match, notice);
        if (is_new) match_reload(entry->match, pack->pack);
    }
}

// `matches_phase_us` rounds down, by less than the microsecond that this adds.
static uint64_t phase_at(const struct match_table *table, uint64_t time_us) {
    return (time_us - table->started_us + 1) * VOLLEY_TICK_HZ * PHASES_PER_TICK / 1000000;
}

// The first phase that begins at this time or later. A match's own clock may be a microsecond off.
static uint64_t first_phase_from(const struct match_table *table, uint64_t time_us) {
    return phase_at(table, time_us - 2) + 1;
}

// Each phase's matches get their share of the bulk bytes, whichever phases ran before.
bool matches_begin_pass(struct match_table *table, uint64_t now_us) {
    const uint64_t last_phase = table->phase;
    table->now_us = now_us;
    table->phase = phase_at(table, now_us);
    int64_t *bulk = &table->shared.bulk_bytes;
    *bulk += (int64_t)(table->phase - last_phase) * BULK_BYTES_PER_PHASE;
    if (*bulk > BULK_BYTES_MAX) *bulk = BULK_BYTES_MAX;
    if (table->phase / PHASES_PER_PASS == last_phase / PHASES_PER_PASS) return false;
    table->hand_over_us = 0;
    return true;
}

// Returns the index of the last slot before `end` that is due, or `end` if there is none.
static uint32_t find_due(const struct match_table *table, uint32_t end) {
    for (uint32_t index = end; index-- > 0;)
        if (table->slots[index].due_us <= table->now_us) return index;
    return end;
}

static uint64_t find_next_us(const struct match_table *table) {
    const uint64_t next_pass = (table->phase / PHASES_PER_PASS + 1) * PHASES_PER_PASS;
    uint64_t due_us = matches_phase_us(table, next_pass);
    for (uint32_t index = 0; index < table->count; index++) {
        const uint64_t slot_us = table->slots[index].due_us;
        if (slot_us > table->now_us && slot_us < due_us) due_us = slot_us;
    }
    return matches_phase_us(table, first_phase_from(table, due_us));
}

// A match has left the cache since its last turn, so it is prefetched during the turn before its
// own.
void matches_give_turns(struct match_table *table) {
    uint64_t now_us = clock_now_us();
    for (uint32_t end = table->count, index; (index = find_due(table, end)) < end; end = index) {
        const uint32_t next = find_due(table, index);
        if (next < index) entry_prefetch(table->slots[next].entry);
        struct table_slot *slot = &table->slots[index];
        struct match_entry *entry = slot->entry;
        if (entry->match &&
            (lifecycle_is_live(&entry->lifecycle) || lifecycle_is_over(&entry->lifecycle)))
            now_us = run_game(slot, now_us);
        entry_update(entry);
    }
    table->next_us = find_next_us(table);
}

void matches_update(struct match_table *table) {
    joins_update(table);
    matches_give_turns(table);
    for (uint32_t end = table->count, index; (index = find_due(table, end)) < end; end = index)
        if (is_gone(table->slots[index].entry)) remove_entry(table, index);
}

// ---- Stopping ----

// What is in a database that outlives the server is safe there, and is not waited for for long.
static bool holds_up_drain(const struct match_entry *entry) {
    const struct match_table *table = entry->table;
    if (entry->lifecycle.state == STATE_RESTORING) return !entry_is_stalled(entry);
    if (entry->lifecycle.state != STATE_MOVED &&
        (entry->lifecycle.state != STATE_ENDING || table->store->is_temporary))
        return true;
    return table->now_us < entry->changed_us + UNCONFIRMED_WAIT_US;
}

// A lone server whose disk is full has the only copy of a result in its memory.
bool matches_is_drained(const struct match_table *table) {
    const struct store *store = table->store;
    if (!store->is_replicated && !store->is_temporary && store->database.has_uncommitted_result)
        return false;
    TABLE_EACH(table, entry) {
        if (holds_up_drain(entry)) return false;
    }
    return store->has_fresh_peers || !store->is_reachable;
}

// A match that no later server could find is given its result now.
void matches_stop(struct match_table *table) {
    joins_dismiss(table);
    for (uint32_t index = 0; index < table->count; index++) {
        struct match_entry *entry = table->slots[index].entry;
        table->slots[index].due_us = 0;
        if (store_ends_with_server(table->store))
            entry_end(entry, RESULT_ABANDONED, refusal_text(REFUSAL_DRAINING));
        if (entry->match && lifecycle_is_live(&entry->lifecycle)) entry_save_record(entry);
        entry_destroy_game(entry);
    }
}

bool matches_is_stored(const struct match_table *table) {
    TABLE_EACH(table, entry) {
        if (table->store->is_reachable && !lifecycle_is_stored(&entry->lifecycle)) return false;
    }
    return true;
}

void matches_close(struct match_table *table) {
    table->is_closed = true;
    joins_dismiss(table);
    TABLE_EACH(table, entry) {
        entry_destroy_game(entry);
    }
}

void matches_free(struct match_table *table) {
    joins_dismiss(table);
    while (table->count > 0) remove_entry(table, table->count - 1);
    free(table->slots);
    buffer_free(&table->shared.scratch.state);
}

// The other matches lose what a kill would cost them, since their memory may be damaged.
void matches_save_before_restart(void *context, const struct match_key *blamed) {
    struct match_table *table = context;
    struct match_entry *entry = matches_find_instance(table, blamed->instance);
    if (entry) journal_flush(&entry->journal);
    if (entry && !entry->record.result) entry_save_record(entry);
    store_flush(table->store);
    work_queue_wait(&table->store->folder->disk.queue, SAVE_BEFORE_RESTART_US);
    log_flush(SAVE_BEFORE_RESTART_US / 6);
}
