// What the parts of a fleet's store share:
//
//     redis_store.c      the connection, the lease, and what dead servers leave
//     redis_calls.c      calling fleet.lua
//     redis_writes.c     the requests of a match's lifecycle
//     redis_requests.c   lookups and lists
//     redis_files.c      copying the files that matches share to Redis
//     redis_copy.c       copying this server's database and bundles to Redis
#ifndef SERVER_STORE_REDIS_INTERNAL_H
#define SERVER_STORE_REDIS_INTERNAL_H

#include "server/store/redis.h"
#include "server/store/redis_store.h"

#define FLEET_IS_DOWN "the fleet's Redis cannot be reached"
#define FLEET_IS_REFILLING "the fleet's Redis has lost its data, and is being filled again"
#define FLEET_IS_FULL "the fleet's Redis is full: it has reached its maxmemory"
#define FLEET_REFUSES "the fleet's Redis refuses a command; the server's log says why"

enum { FLEET_PREFIX_BYTES = FLEET_NAME_MAX + sizeof "volley:{}:" };

// A lease with more than this left has been renewed lately.
enum { LEASE_FRESH_MS = (LEASE_US - LEASE_SILENT_US) / 1000 };

// Rows go to Redis in the order of their sequence numbers, and both sides note how far that has
// come. If Redis's note is behind this one, it has lost rows, and the copy goes back to there.
struct row_copy {
    struct work work;
    char database_id[SERVER_ID_BYTES];
    uint64_t position, read_after; // The disk's thread reads the second.
    uint64_t lost_through;         // Rows up to here are being put back.
    uint64_t cursors_epoch; // Redis last had them in this epoch; 0 if this server has not seen it.
    uint64_t not_before_us;
    bool is_busy,
        is_outdated; // What is on its way is void if the position has gone back meanwhile.
    struct row *rows;
};

// Writes of matches, which go to Redis in one call of the script.
struct write_batch {
    struct redis_command command;
    struct work_list writes;
    size_t count;
    uint64_t sent_us; // When the last batch went.
};

struct file_copy {
    TAILQ_HEAD(, file_list) lists; // The one whose turn is next comes first.
    struct file_list *busy_list;   // A command for it is on its way.
    uint64_t sent_us;
    uint64_t refused_list; // The id of the last for which Redis has answered with an error.
};

struct redis_store {
    struct store *store;
    struct fleet_options options;
    char id[SERVER_ID_BYTES];        // It is new with each process.
    char prefix[FLEET_PREFIX_BYTES]; // Of every key.
    struct redis redis;
    struct lease lease;

    uint64_t epoch, renewals, last_cursor; // As of the last renewal.
    bool knows_epoch;                      // Nothing but a renewal is sent without this.
    bool is_refilling, is_migrated, is_full;
    uint64_t
        may_lack_data_until_us; // Until then, Redis may have lost data without anyone's noticing.

    // The keys of 0.1.0 are looked for, and moved, before the first renewal.
    enum { OLD_KEYS_UNKNOWN, OLD_KEYS_FOUND, OLD_KEYS_NONE } old_keys;
    char old_keys_cursor[24];

    bool is_renewing, is_sweeping, is_pruning, is_releasing_lease, told_of_drain;
    bool refuses_renewals; // The last failure was Redis's own answer.
    bool is_logged_down;
    uint64_t renewal_sent_us, swept_us, next_prune_us, next_refusal_log_us, next_full_log_us;

    struct write_batch appends, other_writes;
    struct work_list creations; // These wait until Redis has their files.
    struct file_copy files;
    struct row_copy copy;
    struct work_list bundles; // They are read, and wait for Redis.
    size_t bundle_bytes;
};

// The first has only the keys of the tables, and the second begins an operation of fleet.lua.
struct redis_command fleet_command_on_tables(const struct redis_store *fleet);
struct redis_command fleet_command(const struct redis_store *fleet, const char *operation);

// Adds the key KIND:NAME. One that the script asks for is added without this, at the cost of a
// round trip.
void fleet_declare_key(const struct redis_store *fleet, struct redis_command *command,
                       const char *kind, const char *name);

// Each takes the command over, and leaves it empty. It returns false, and will not call `answer`,
// unless Redis is connected; the second also unless the epoch is known.
bool fleet_send(struct redis_store *fleet, struct redis_command *command, redis_answer *answer,
                void *context);
bool fleet_ask(struct redis_store *fleet, struct redis_command *command, redis_answer *answer,
               void *context);

// Counts a command that Redis has refused, and logs it unless another has been logged lately.
void fleet_note_refusal(struct redis_store *fleet, const char *why);

// `reply` is NULL if none came. An error counts as that, and one that shows a new epoch or a full
// Redis as STORE_DEFERRED.
enum store_verdict fleet_verdict(struct redis_store *fleet, const redisReply *reply);

// Gives a request the verdict of a reply, or of a command that was not sent or not answered.
// Returns whether that is STORE_ACCEPTED.
bool fleet_take_verdict(struct store_request *request, const redisReply *reply, bool was_sent);

void fleet_write(struct store *store, struct match_write *write);

// Sends the writes that wait, if their time has come or `must_go`.
void fleet_send_writes(struct redis_store *fleet, bool must_go);

void fleet_find(struct store *store, struct match_lookup *lookup);
void fleet_list(struct store *store, struct list_request *list);

// Notes that a match needs these files, which may be NULL. Returns the id of their list, or 0 for
// none.
uint64_t file_copy_use(struct redis_store *fleet, const struct blob_list *files);
bool file_copy_has(struct redis_store *fleet, uint64_t id); // Whether Redis has them all.
void file_copy_update(struct redis_store *fleet);
bool file_copy_is_idle(const struct redis_store *fleet);
void file_copy_close(struct redis_store *fleet);

bool row_copy_open(struct redis_store *fleet, volley_error *error);

// A renewal has said how far Redis has the rows. `old_epoch` is that of the renewal before.
void row_copy_check(struct redis_store *fleet, uint64_t position, uint64_t old_epoch);
void row_copy_update(struct redis_store *fleet);
bool row_copy_is_idle(const struct redis_store *fleet);

void fleet_share_bundle(struct store *store, const char *name);
void fleet_drop_bundles(struct redis_store *fleet);

#endif
