// The store: what decides who owns a match, which result it has, and whether a token is used.
//
// There are two, behind one table of functions. A lone server's is its own database. A fleet's is
// Redis, which can lose its data, so each server also keeps what it has seen in its own database
// and puts that back. Both answer the same requests: a lone server is a fleet of one.
//
// A request belongs to the store from the call until its `done`, which comes exactly once, on the
// loop, and never within the call. What the request points to is read only during the call, but
// where a field says otherwise.
#ifndef SERVER_STORE_STORE_H
#define SERVER_STORE_STORE_H

#include "proto/fleet/lifecycle.h"
#include "proto/fleet/route.h"
#include "proto/match/admission.h"
#include "server/games/watchdog.h"
#include "server/store/database.h"
#include "server/store/match_record.h"
#include "server/store/peers.h"
#include "server/store/shared_files.h"

enum { INSTANCE_TEXT_BYTES = 17, LIST_NAME_BYTES = 512 };

#define DISK_REFUSES "the server cannot write to its data folder"

struct used_token {
    uint8_t id[TOKEN_ID_SIZE];
    struct token_history history;
    uint32_t expires_unix_s;
};

struct stored_webhook {
    const char *id, *body; // The id is NULL if there is none.
    uint64_t created_unix_us;
};

// The first member of each request.
struct store_request {
    struct work work;
    void (*done)(struct store_request *request);
    void *context;
    struct store *store;
    enum store_verdict verdict;
    const char *why; // Unless the verdict is STORE_ACCEPTED, a static text for a person.
};

// One request of a match's lifecycle.
struct match_write {
    struct store_request request;
    struct match_key key;
    struct lifecycle_request what;
    bool has_players; // One is connected, or is waiting to be let in.
    const struct match_record *record;
    const char *record_text; // NULL unless `what` has that part.
    const char *summary;     // The match as the admin API shows it.
    const struct buffer *journal, *keyframe;

    // The shared files that the match needs, all of them in each request. For ACTION_CREATE, they
    // and the record are read until `done`.
    const struct blob_list *files;

    bool must_be_durable;          // For ACTION_CREATE.
    uint64_t displaced_instance;   // For ACTION_CREATE: a match that may lose its name, or 0.
    bool has_copy;                 // For ACTION_TAKE: this server has the match in its database.
    const char *new_owner;         // For ACTION_HAND_OVER.
    struct stored_webhook webhook; // For ACTION_END. It and the record are read until `done`.

    struct write_answer {
        uint64_t fence;
        size_t stored_size;
        bool must_end;               // A backend has deleted the match through another server.
        uint32_t waits_until_unix_s; // Another server has minted a token that lives this long.
        struct endpoints owner;      // With STORE_REFUSED, if the match has one.

        // With ACTION_TAKE, what the fleet has. Each is NULL or empty if there is none. The replay
        // is the journal, and then a keyframe.
        char *record_text;
        char file_name[FILE_NAME_BYTES];
        struct buffer replay;
        size_t journal_size;
    } answer;
};

// What is known of a name, a token, and the match that another server has under that name.
struct match_lookup {
    struct store_request request;
    struct match_key key; // The instance is 0, or is preferred to whichever has the name.
    bool wants_instance;  // No other match of the name will do.
    bool has_token;
    uint8_t token_id[TOKEN_ID_SIZE];

    // These are passed on to the match's owner.
    bool must_end;
    uint32_t waits_until_unix_s;

    // What this server's own database has is here with any verdict.
    struct lookup_answer {
        struct token_history token;
        bool instance_began;                 // The key's instance has ended, and had begun.
        bool is_set_up_name, is_faulty_name; // See `store_remember_name`.
        bool must_end;                       // A backend has deleted the match.
        struct match_standing standing;
        uint64_t instance, over_ms;
        struct endpoints owner;
        char *record_text, *summary; // NULL without a match. One that is over has no record.
    } answer;
};

enum list_kind {
    LIST_MATCHES,
    LIST_RESULTS,
    LIST_REPLAYS,
    LIST_BUNDLES,
    LIST_FILE,
    LIST_SHARED_FILE,
    LIST_RESULT
};

struct list_request {
    struct store_request request;
    enum list_kind kind;
    // The name to list after. For LIST_FILE it is a path in the folder, for LIST_SHARED_FILE a
    // hash, and for LIST_RESULT an instance.
    char name[LIST_NAME_BYTES];
    bool has_cursor; // Without one, a page of results is the newest.
    uint64_t cursor;
    size_t limit;

    // The answer, for the caller to free. The matches are those of other servers, each three texts:
    // its summary, its record and, if that lives, its owner's advert. The last three kinds give
    // bytes. A file has none if it should be looked for in this server's folder, and an instance
    // has none if it has no result.
    cJSON *items;
    struct buffer bytes;
};

struct store_methods {
    void (*write)(struct store *store, struct match_write *write);
    void (*find)(struct store *store, struct match_lookup *lookup);
    void (*list)(struct store *store, struct list_request *list);

    // These are optional.
    void (*share_bundle)(struct store *store, const char *name);
    void (*update)(struct store *store);
    void (*disconnect)(struct store *store);
};

// What the store asks and tells its user, on the loop.
struct store_listener {
    void *context;

    // Gives the matches that the server has room for, and those that it believes that it owns.
    void (*count)(void *context, uint32_t *room, uint32_t *owned);

    void (*offer_match)(void *context, const struct match_key *key); // It should be taken.
    void (*owe_webhook)(void *context, const struct stored_webhook *webhook);
    void (*peers_changed)(void *context);
};

struct store {
    const struct store_methods *methods;
    void *state; // The methods' own, from malloc.
    struct data_folder *folder;
    struct database database;
    struct store_listener listener;
    struct peers peers;

    bool is_replicated; // Other servers can go on with this one's matches.
    bool is_temporary;  // The data folder does not outlive the server.
    bool is_unwanted;   // Its user sets this, and peers are then offered no room.
    bool is_draining;   // Its user sets this, and then waits for `has_fresh_peers`.
    bool is_leaving;    // Its user sets this, and then waits for `has_left`.
    bool has_tried;     // The first attempt to reach it has succeeded or failed.
    bool is_reachable, is_full;
    bool has_fresh_peers, has_left;
    const char *why_no_match; // Why it would take no new match now, or NULL.
    uint64_t fleet_errors, dropped_bundles, files_dropped_early;

    struct row *changes, **changes_end; // These go to the database together, after each pass.
    bool has_unshared_rows, is_maintaining;
    uint64_t maintained_us;
    struct work maintenance;
    struct work_list finished; // Requests that need no thread.
};

// Whether no later server could find what this one has.
static inline bool store_ends_with_server(const struct store *store) {
    return store->is_temporary && !store->is_replicated;
}

// Opens the database, moves an older folder's files into it, and makes this a lone server's store.
// Close it on failure too.
bool store_open(struct store *store, struct data_folder *folder, volley_error *error);

// Calls `take` with each record of an unfinished match, and the listener with each webhook that is
// owed. Call it once, before the first update.
bool store_load(struct store *store, void (*take)(void *context, const char *record_text),
                volley_error *error);

// Call it in each pass. It completes requests, and commits the changes that have been made since.
void store_update(struct store *store);
void store_flush(struct store *store);

// Whether the data folder has lately refused a write, or has long given no answer.
bool store_disk_is_failing(const struct store *store);

// Stops the data folder's threads, and completes every request.
void store_close(struct store *store);

void store_write(struct store *store, struct match_write *write);
void store_find(struct store *store, struct match_lookup *lookup);
void store_list(struct store *store, struct list_request *list);
void write_answer_free(struct write_answer *answer);
void lookup_answer_free(struct lookup_answer *answer);

// ---- Changes that nobody waits for ----

// With NULL, forgets the match.
void store_keep_record(struct store *store, uint64_t instance, const char *record_text);
void store_note_token_use(struct store *store, const struct used_token *token);
void store_owe_webhook(struct store *store, const struct stored_webhook *webhook);
void store_settle_webhook(struct store *store, const char *id);
void store_share_bundle(struct store *store, const char *name);

// Keeps players from creating a match of the name: with ROW_SET_UP_NAME because a backend has set
// one up, and with ROW_FAULTY_NAME because creating one has crashed a server.
void store_remember_name(struct store *store, enum row_kind kind, const char *name,
                         uint32_t until_unix_s);

// ---- For the two stores, and the migration ----

// Takes over a list of rows, to be committed with this pass's other changes.
void store_add_rows(struct store *store, struct row *rows);

// Completes the request in the next update.
void store_queue_answer(struct store_request *request, enum store_verdict verdict, const char *why);

// Has the disk's thread call `run` after the changes so far, and the loop then call `done`.
void store_run(struct store *store, struct work *work, void (*run)(struct work *work),
               void (*done)(struct work *work));

// A `done` for that, which completes a request.
void store_call_done(struct work *work);

// The rows that an accepted result changes, in one transaction: itself, its webhook and its match.
struct row *store_rows_of_result(const struct match_write *write, uint64_t cursor);

// On the disk's thread: fills in what the database knows.
void sqlite_store_look_up(struct work *work);
extern const struct store_methods SQLITE_STORE;

void instance_to_text(uint64_t instance, char text[INSTANCE_TEXT_BYTES]);

// Gives the row of a token's use, which Redis keeps in the same form, or NULL when out of memory.
struct row *token_use_to_row(const struct used_token *token);
struct token_history token_use_read(const char *text);

#endif
