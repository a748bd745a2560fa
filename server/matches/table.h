// The table of this server's matches, and their schedule.
//
// Each match is one entry with one state, from the moment that it is asked for until it has left:
// see proto/fleet/lifecycle.h. All of it belongs to the loop's thread.
#ifndef SERVER_MATCHES_TABLE_H
#define SERVER_MATCHES_TABLE_H

#include "server/common/keyring.h"
#include "server/common/metrics.h"
#include "server/matches/entry.h"
#include "server/outbound/webhooks.h"
#include "server/store/bundler.h"

// Each match has its turn in one phase of a tick. The loop wakes for every phase that has a match,
// to read inputs and give turns. In every fourth it makes a pass, and sees to all else as well.
enum {
    PASSES_PER_TICK = 4,
    PHASES_PER_PASS = 4,
    PHASES_PER_TICK = PASSES_PER_TICK * PHASES_PER_PASS
};

enum server_state {
    SERVER_STARTING,
    SERVER_SERVING,
    SERVER_DRAINING, // It takes no new match, and hands over those that it can.
    SERVER_STOPPING, // Its matches have stopped, and their last writes are on their way.
};

// What an operator has set for matches.
struct match_policy {
    struct match_options options;
    uint32_t seats, min_players; // For a match that does not say. The latter is 0 for all.
    uint32_t max_matches, busy_percent;
    bool has_seed, logs_hashes, is_watched;
    uint64_t seed;
    bool drain_ends_waiting; // A drain ends a match that has not begun and has nowhere to go.
};

// A phase looks only at these, and at the entries that are due.
struct table_slot {
    uint64_t due_us;
    struct match_entry *entry;
};

struct match_table {
    // Set these, and leave the rest zero.
    struct match_policy policy;
    const enum server_state *server_state;
    const struct keyring *keyring;
    struct catalog *catalog;
    struct store *store;
    struct bundler *bundler; // Its helper and its thread also restore matches.
    struct work_queue *compressor;
    struct webhooks *webhooks; // NULL if there is no receiver.
    struct metrics *metrics;

    uint64_t started_us, now_us;
    uint64_t phase;   // Counted from the start.
    uint64_t next_us; // When the first turn or pass after this phase is due.
    struct table_slot *slots;
    uint32_t count, opened;
    uint32_t created; // Matches that began on this server.
    struct pending_join *joins;
    struct match_shared shared;
    uint64_t turn_began_us, tick_began_us; // Of the match that is having its turn.
    uint64_t hand_over_us;                 // What hand-overs have taken of this pass.
    struct rate_limit refusals_logged;

    // A server that *retires* drains with no deadline. Until this time it spares its peers' room.
    // Its user sets this, and 0 is any other drain.
    uint64_t retires_until_us, retirement_hand_over_us;
    bool is_closed;
};

// Goes through the entries. None may be freed meanwhile, and only `matches_update` frees any.
#define TABLE_EACH(table, name)                                                    \
    for (uint32_t name##_index = 0; name##_index < (table)->count; name##_index++) \
        for (struct match_entry *name = (table)->slots[name##_index].entry; name; name = NULL)

// When the phase of this number begins.
static inline uint64_t matches_phase_us(const struct match_table *table, uint64_t phase) {
    return table->started_us + phase * 1000000 / (VOLLEY_TICK_HZ * PHASES_PER_TICK);
}

static inline bool matches_has_key(const struct match_table *table) {
    return table->keyring->count > 0;
}

// Takes up the matches and webhooks of the database. `note` names a match whose game has crashed.
bool matches_start(struct match_table *table, const struct restart_note *note, volley_error *error);

// Notes the time, and returns whether a pass is due.
bool matches_begin_pass(struct match_table *table, uint64_t now_us);

// For a pass: goes on with the joins that wait, gives turns, and frees the entries that are over.
void matches_update(struct match_table *table);

// Gives each match that is due its turn, and sets `next_us`.
void matches_give_turns(struct match_table *table);

// For `struct pack_watch`.
void matches_reload_pack(void *table, const struct served_pack *pack, bool is_new,
                         const char *notice);

// ---- Finding ----

// Neither finds a match that has been released. By name, it is the one that is not over; else the
// newest that is over, and is still saying so.
struct match_entry *matches_find_instance(const struct match_table *table, uint64_t instance);
struct match_entry *matches_find_name(const struct match_table *table, const char *name);

// The matches that take up a place: those that have a game, or are about to.
uint32_t matches_count(const struct match_table *table);
uint32_t matches_count_restoring(const struct match_table *table);

// Gives each match's `file_name`, for the pruner. Returns false when out of memory.
bool matches_list_file_names(const struct match_table *table, struct buffer *names);

// ---- Adding ----

struct match_plan {
    const char *name;
    struct served_game *game;
    struct served_pack *pack;
    struct match_setup setup;
    uint32_t waits_until_unix_s; // For a match that a backend sets up.
    bool wait_is_fixed;
    uint64_t displaced_instance, creator;
    struct blob *save; // That it continues, or NULL.
};

// A new instance, the server's seed or a random one, and no settings.
struct match_setup matches_default_setup(const struct match_table *table);

// Gives a setup the server's numbers of seats and players, where it has none, and checks them.
bool matches_complete_setup(const struct match_table *table, const struct served_game *game,
                            struct match_setup *setup, volley_error *error);

// Fills in a record that is all zero, as a new match of the plan would have it.
void matches_fill_record(const struct match_table *table, const struct match_plan *plan,
                         struct match_record *record);

// Creates a match, which then claims its name. Fails if the game refuses the settings or the save.
// Whether the server has room for it is the caller's question: see capacity.h.
struct match_entry *matches_create(struct match_table *table, const struct match_plan *plan,
                                   volley_error *error);

// Asks the store for another server's match, unless it is here already. If this server has kept a
// copy since the match moved, it claims the match with that.
void matches_take(struct match_table *table, const struct match_key *key, bool has_player);

// Claims a match again from the copy that its entry has kept since it moved.
void matches_reclaim(struct match_entry *moved);

// ---- Stopping, in this order ----

// Whether a drain has nothing left to wait for.
bool matches_is_drained(const struct match_table *table);

// Stops every match. Those that are unfinished stay in the store, for the next server.
void matches_stop(struct match_table *table);
bool matches_is_stored(const struct match_table *table);

// From then on the table makes no request. Free it once the store and the threads have stopped.
void matches_close(struct match_table *table);
void matches_free(struct match_table *table);

// For the watchdog: hands what has not been written to the disk, and waits a moment for that.
void matches_save_before_restart(void *context, const struct match_key *blamed);

#endif
