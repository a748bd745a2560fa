// What the parts of a fleet's store share:
//
//     redis_store.c      the connection, the lease, and what dead servers leave
//     redis_requests.c   the store's requests
//     redis_copy.c       copying this server's database and bundles to Redis
#ifndef SERVER_STORE_REDIS_INTERNAL_H
#define SERVER_STORE_REDIS_INTERNAL_H

#include "server/store/redis.h"
#include "server/store/redis_store.h"

#define FLEET_IS_DOWN "the fleet's Redis cannot be reached"
#define FLEET_IS_REFILLING "the fleet's Redis has lost its data, and is being filled again"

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

struct redis_store {
    struct store *store;
    struct fleet_options options;
    char id[SERVER_ID_BYTES]; // It is new with each process.
    struct redis redis;
    struct lease lease;

    uint64_t epoch, renewals, last_cursor; // As of the last renewal.
    bool knows_epoch;                      // Nothing but a renewal is sent without this.
    bool is_refilling, is_migrated;
    uint64_t
        may_lack_data_until_us; // Until then, Redis may have lost data without anyone's noticing.

    bool is_renewing, is_sweeping, is_releasing_lease, told_of_drain, is_logged_down;
    uint64_t renewal_sent_us, swept_us;

    struct row_copy copy;
    struct work_list bundles; // They are read, and wait for Redis.
    size_t bundle_bytes;
};

// Begins a command of fleet.lua.
void fleet_command(const struct redis_store *fleet, struct redis_command *command,
                   const char *operation);

// Returns false, and will not call `answer`, unless Redis is connected and its epoch is known.
bool fleet_ask(struct redis_store *fleet, struct redis_command *command, redis_answer *answer,
               void *context);

// `reply` is NULL if none came. One that shows a new epoch counts as STORE_DEFERRED.
enum store_verdict fleet_verdict(struct redis_store *fleet, const redisReply *reply);

void fleet_write(struct store *store, struct match_write *write);
void fleet_find(struct store *store, struct match_lookup *lookup);
void fleet_list(struct store *store, struct list_request *list);

bool row_copy_open(struct redis_store *fleet, volley_error *error);

// A renewal has said how far Redis has the rows. `old_epoch` is that of the renewal before.
void row_copy_check(struct redis_store *fleet, uint64_t position, uint64_t old_epoch);
void row_copy_update(struct redis_store *fleet);
bool row_copy_is_idle(const struct redis_store *fleet);

void fleet_share_bundle(struct store *store, const char *name);
void fleet_drop_bundles(struct redis_store *fleet);

#endif
