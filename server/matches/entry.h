// One match, with all that the server has of it.
//
//     entry.c       its game and its record
//     files.c       the shared files that it needs
//     ownership.c   its requests to the store, and what it does in each state
//     restore.c     rebuilding its game from a replay
//     reports.c     what its game reports, and its result
#ifndef SERVER_MATCHES_ENTRY_H
#define SERVER_MATCHES_ENTRY_H

#include "proto/match/match.h"
#include "server/outbound/webhook_message.h"
#include "server/store/journal.h"
#include "server/store/store.h"

// How far a match has come.
struct match_progress {
    uint32_t tick;
    uint64_t hash;
    volley_result result;
};

// Before the match starts, this is the save that it continues. Afterwards it is its large packs'
// files.
struct match_files {
    struct blob_list list;
    size_t written_count; // The data folder has these.
    struct files_job *job;
    uint64_t retry_us;
};

struct match_entry {
    struct match_table *table;
    struct lifecycle lifecycle;
    struct match *match; // NULL until its game is there, and once nobody needs that any more.
    struct served_game *game;
    struct served_pack *pack; // NULL for a resumed match whose pack is no longer served.
    bool record_changed;

    uint64_t last_turn_us;
    uint64_t schedule_us; // When its next tick should run, if the server keeps up.
    uint32_t phase;       // Of a tick, in which it has its turns.
    uint32_t turns_with_ticks;
    double share;      // Of the loop's time that it takes, lately.
    double turn_share; // What that would be if it had a turn in every tick.

    // An end that has been asked for. It comes about as soon as the state allows.
    enum result_kind wanted_end;
    char why_end[FAULT_BYTES];

    bool must_move;           // A peer is to have it, if one has room.
    bool is_announced;        // The backend has been told of its result.
    bool is_wanted_by_player; // It is being taken over for one.
    bool has_come_back;       // It has moved, and a newer entry has its record and its replay.
    uint64_t changed_us;      // When it was decided, or left.

    uint64_t creator; // Stands for the ticket and the wishes of the hello that created it, or is 0.
    struct match_files files;
    struct journal journal;
    struct match_key key;
    struct match_record record;
    struct match_progress progress; // While there is no `match`.
    struct restoration *restoration;
    struct buffer token_uses; // The latest, as `struct used_token`.

    // While `match_admit` runs, on a server with a key.
    const struct claims *joining_claims;
    const struct key *joining_key;

    struct match_write write;
    char new_owner[SERVER_ID_BYTES];
    struct endpoints next_server; // Where its clients go once it has been released.
    char webhook_id[WEBHOOK_ID_BYTES], *webhook_body;
};

// ---- entry.c ----

// Gives the match its game, and takes over the timeline, on failure too.
bool entry_attach_game(struct match_entry *entry, struct timeline *timeline, volley_error *error);

// `save` is NULL unless the match continues one.
bool entry_create_game(struct match_entry *entry, struct blob *save, volley_error *error);
void entry_destroy_game(struct match_entry *entry);

// The match's game, for a call that may run the game's own code, so that a crash is this match's.
struct match *entry_enter_game(const struct match_entry *entry);

void entry_prefetch(const struct match_entry *entry); // What its turn will read.
struct match_progress entry_progress(const struct match_entry *entry);

// Returns the record as it is now, for `cJSON_free`; or NULL when out of memory.
char *entry_write_record(struct match_entry *entry);
void entry_save_record(struct match_entry *entry);

// Makes a match that a backend has set up wait at least this long, unless the backend has said how
// long.
void entry_extend_wait(struct match_entry *entry, uint32_t until_unix_s);

// The use of a token that has got into this match lately, or NULL.
const struct used_token *entry_find_token(const struct match_entry *entry, const uint8_t *id);
void entry_note_token(struct match_entry *entry, const struct used_token *use);
void entry_spend_tokens(struct match_entry *entry); // The match has begun.

// Tells a client where else it may dial. It is for `match_each_connection`, with the entry.
void entry_offer_servers(void *context, void *given);

// Whether it has run for long enough that the smoothed figures of its cost are true.
static inline bool entry_has_cost_estimate(const struct match_entry *entry) {
    return entry->turns_with_ticks >= 3 * VOLLEY_TICK_HZ;
}

// ---- files.c ----

void entry_need_pack(struct match_entry *entry, const struct pack *pack);

// Writes those that the folder may lack, on another thread.
void entry_write_files(struct match_entry *entry);

static inline bool entry_has_unwritten_files(const struct match_entry *entry) {
    return entry->files.written_count < entry->files.list.count;
}

void entry_drop_files(struct match_entry *entry);

// ---- ownership.c ----

// Does what the state calls for, and makes the request that is due.
void entry_update(struct match_entry *entry);

// Begins to hand the match to a peer, now or in a moment. Returns false if none has room for it.
bool entry_hand_over(struct match_entry *entry);

// Has the next update end the match as abandoned, unless it is over.
void entry_want_end(struct match_entry *entry, enum result_kind kind, const char *why);

// Ends the match as abandoned now, if its state allows.
void entry_end(struct match_entry *entry, enum result_kind kind, const char *why);

// ---- restore.c ----

// `taken` is what the store has given, or NULL.
void entry_begin_restoring(struct match_entry *entry, struct write_answer *taken);
void entry_go_on_restoring(struct match_entry *entry);
void entry_stop_restoring(struct match_entry *entry);

// While it is restoring: whether a thread or the store has it, and whether a try has failed.
bool entry_is_being_rerun(const struct match_entry *entry);
bool entry_is_stalled(const struct match_entry *entry);

// ---- reports.c ----

// For `struct match_host`, whose context is the entry.
void report_event(void *context, const struct match_report *report);
void report_desync(void *context, const struct match_desync *desync);

void entry_begin_journal(struct match_entry *entry);

// For a fault of the game that shows only at its end.
void entry_log_warning(const struct match_entry *entry, const char *text);

// Gives the match its result, from its progress. That does not count until the store accepts it.
void entry_decide(struct match_entry *entry, const char *why);
void entry_compose_result_webhook(struct match_entry *entry);

// Posts the result's webhook, once.
void entry_announce_result(struct match_entry *entry);

// Posts, logs and counts a result that the store has accepted.
void entry_publish_result(struct match_entry *entry);

#endif
