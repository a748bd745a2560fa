// A server's place in a fleet: joining, renewing its lease, taking on what dead servers leave, and
// leaving.
#include "server/store/redis_internal.h"

#include "host/system/clock.h"
#include "server/common/log.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

extern const unsigned char fleet_lua[], fleet_migration_lua[];

enum {
    SWEEP_INTERVAL_US = 1000000,
    FULL_LOG_INTERVAL_US = 60000000,

    // After an outage every lease looks long lapsed, and a server may be slow to come back.
    ORPHAN_CAUTION_S = 60,
};

// Each id is an instance in hex, and then a name.
static void offer_matches(const struct store *store, const redisReply *ids) {
    enum { DIGITS = INSTANCE_TEXT_BYTES - 1 };
    for (size_t i = 0; i < reply_count(ids); i++) {
        char instance[INSTANCE_TEXT_BYTES];
        if (reply_size(ids, i) <= DIGITS || reply_size(ids, i) > DIGITS + VOLLEY_NAME_MAX) continue;
        snprintf(instance, sizeof instance, "%.*s", DIGITS, reply_text(ids, i));
        struct match_key key = {.instance = strtoull(instance, NULL, 16)};
        strcpy(key.name, reply_text(ids, i) + DIGITS);
        store->listener.offer_match(store->listener.context, &key);
    }
}

// ---- The lease ----

static void note_failure(void *context, const char *why) {
    struct redis_store *fleet = context;
    struct store *store = fleet->store;
    lease_break(&fleet->lease);
    if (!fleet->is_logged_down)
        log_message("fleet_down", "Redis at %s:%d: %s; trying again", fleet->options.url->host,
                    fleet->options.url->port, why);
    store->fleet_errors++;
    store->has_tried = fleet->is_logged_down = true;
    store->is_reachable = fleet->knows_epoch = fleet->refuses_renewals = false;
}

// Without its lease a server can do nothing, though its connection stays. Returns whether there is
// an answer to read.
static bool end_renewal(struct redis_store *fleet, const redisReply *reply) {
    fleet->is_renewing = false;
    if (reply_error(reply) && fleet->is_logged_down)
        fleet_note_refusal(fleet, reply_error(reply));
    else if (reply_error(reply))
        note_failure(fleet, reply_error(reply));
    fleet->refuses_renewals = reply_error(reply) != NULL;
    return reply && !fleet->refuses_renewals;
}

static void note_joining(struct redis_store *fleet) {
    cJSON *line = log_begin("fleet_up");
    cJSON_AddStringToObject(line, "server", fleet->id);
    endpoints_describe(line, &fleet->store->peers.own);
    log_end(line);

    // A server that has not been in the fleet cannot see a loss, so it waits for those that can.
    if (fleet->is_logged_down && fleet->epoch == 0)
        fleet->may_lack_data_until_us = clock_now_us() + LEASE_SILENT_US;
    fleet->store->has_tried = fleet->store->is_reachable = true;
    fleet->is_logged_down = false;
}

static void take_peers(struct store *store, const redisReply *adverts) {
    const uint64_t before = peers_hash(&store->peers);
    peers_clear(&store->peers);
    for (size_t i = 0; i < reply_count(adverts); i += 2)
        peers_add(&store->peers, reply_text(adverts, i), reply_text(adverts, i + 1));
    if (peers_hash(&store->peers) != before) store->listener.peers_changed(store->listener.context);
}

static void take_renewal(void *context, const redisReply *reply) {
    enum { EPOCH = 1, RENEWALS, COPIED, LAST_CURSOR, WAS_KNOWN, REFILLING, MIGRATED, FULL };
    enum { PEERS = FULL + 1, OWNED };
    struct redis_store *fleet = context;
    struct store *store = fleet->store;
    const uint64_t old_epoch = fleet->epoch;
    if (!end_renewal(fleet, reply)) return;

    if (!store->is_reachable) note_joining(fleet);
    fleet->epoch = (uint64_t)reply_number(reply, EPOCH);
    if (old_epoch != 0 && fleet->epoch != old_epoch)
        log_message("fleet_refilling", FLEET_IS_REFILLING);
    fleet->renewals = (uint64_t)reply_number(reply, RENEWALS);
    fleet->last_cursor = (uint64_t)reply_number(reply, LAST_CURSOR);
    fleet->is_refilling = reply_number(reply, REFILLING);
    fleet->is_migrated = reply_number(reply, MIGRATED);
    fleet->is_full = reply_number(reply, FULL);
    fleet->knows_epoch = true;
    row_copy_check(fleet, (uint64_t)reply_number(reply, COPIED), old_epoch);
    lease_take_renewal(&fleet->lease, fleet->renewal_sent_us, clock_now_us(),
                       reply_number(reply, WAS_KNOWN) && fleet->epoch == old_epoch);
    take_peers(store, reply_element(reply, PEERS));
    store->has_fresh_peers = fleet->told_of_drain;

    // These were handed to this server, or given to it by an answer that was lost.
    offer_matches(store, reply_element(reply, OWNED));
}

static bool is_renewal_due(const struct redis_store *fleet) {
    if (fleet->is_renewing || fleet->is_releasing_lease || !fleet->redis.is_ready) return false;
    const bool is_urgent = !fleet->knows_epoch || !fleet->is_migrated ||
                           fleet->store->is_draining != fleet->told_of_drain;
    return (is_urgent && !fleet->refuses_renewals) ||
           clock_now_us() >= fleet->renewal_sent_us + LEASE_RENEW_US;
}

// Once none of the peers in view has room, others are drawn, so that a large fleet's room is found.
static void renew(struct redis_store *fleet) {
    const struct store *store = fleet->store;
    const struct peers *peers = &store->peers;
    uint32_t room, owned;
    store->listener.count(store->listener.context, &room, &owned);
    char *advert =
        peers_write_advert(peers, owned, fleet->is_full || store->is_unwanted ? 0 : room);
    if (!advert) return;
    struct redis_command command = fleet_command(fleet, "renew");
    command_add_number(&command, fleet->copy.position);
    command_add_number(&command, fleet->last_cursor);
    command_add_text(&command, advert);
    command_add_number(&command, LEASE_US / 1000);
    command_add_number(&command, LEASE_FRESH_MS);
    command_add_number(&command, owned);
    command_add_number(&command, PEERS_IN_VIEW_MAX);
    for (size_t i = 0; peers_have_room(peers) && i < peers->count; i++)
        command_add_text(&command, peers->items[i].id);
    fleet->renewal_sent_us = clock_now_us();
    fleet->told_of_drain = store->is_draining;
    fleet->is_renewing = fleet_send(fleet, &command, take_renewal, fleet);
    cJSON_free(advert);
}

static void take_lease_release(void *context, const redisReply *reply) {
    (void)reply;
    ((struct redis_store *)context)->store->has_left = true;
}

// Without its lease, nobody waits for this server.
static void release_lease(struct redis_store *fleet) {
    if (fleet->is_releasing_lease || !row_copy_is_idle(fleet) || fleet->redis.unanswered > 0 ||
        fleet->appends.count + fleet->other_writes.count > 0 || !file_copy_is_idle(fleet))
        return;
    struct redis_command command = fleet_command(fleet, "release_lease");
    fleet->is_releasing_lease = fleet_ask(fleet, &command, take_lease_release, fleet);
}

// ---- The keys of 0.1.0 ----

// A Redis that sends the question elsewhere, or forbids it, has had no fleet of 0.1.0.
static void take_old_keys_answer(void *context, const redisReply *reply) {
    struct redis_store *fleet = context;
    fleet->is_renewing = false;
    if (!reply) return;
    const bool is_there = reply->type == REDIS_REPLY_INTEGER && reply->integer > 0;
    fleet->old_keys = is_there ? OLD_KEYS_FOUND : OLD_KEYS_NONE;
    strcpy(fleet->old_keys_cursor, "0");
}

static void take_migration_step(void *context, const redisReply *reply) {
    struct redis_store *fleet = context;
    if (!end_renewal(fleet, reply) || reply->type != REDIS_REPLY_STRING) return;
    snprintf(fleet->old_keys_cursor, sizeof fleet->old_keys_cursor, "%s", reply->str);
    if (strcmp(reply->str, "done") == 0) fleet->old_keys = OLD_KEYS_NONE;
}

// Each step takes the place of a renewal.
static void migrate(struct redis_store *fleet) {
    struct redis_command command = {0};
    redis_answer *answer = take_old_keys_answer;
    if (fleet->old_keys == OLD_KEYS_UNKNOWN) {
        command_add_text(&command, "EXISTS");
        command_add_text(&command, "volley:1:leases");
    } else {
        command = fleet_command_on_tables(fleet);
        command.script = (const char *)fleet_migration_lua;
        command_add_text(&command, fleet->old_keys_cursor);
        answer = take_migration_step;
    }
    fleet->renewal_sent_us = clock_now_us();
    fleet->is_renewing = fleet_send(fleet, &command, answer, fleet);
}

// ---- What dead servers leave ----

static void take_orphaned_work(void *context, const redisReply *reply) {
    struct redis_store *fleet = context;
    struct store *store = fleet->store;
    fleet->is_sweeping = false;
    if (fleet_verdict(fleet, reply) != STORE_ACCEPTED || store->is_draining) return;
    const redisReply *events = reply_element(reply, 1);
    for (size_t i = 0; i < reply_count(events); i++) {
        char *body;
        struct stored_webhook webhook = {reply_text(reply_element(events, i), 0)};
        webhook.created_unix_us = strtoull(reply_text(reply_element(events, i), 1), &body, 10);
        webhook.body = body + strspn(body, " ");
        store_owe_webhook(store, &webhook);
        store->listener.owe_webhook(store->listener.context, &webhook);
    }
    offer_matches(store, reply_element(reply, 2));
}

// An inherited event is offered again until Redis has heard that it is owed here. So no sweep goes
// out while that news is on its way.
static void sweep(struct redis_store *fleet) {
    const struct store *store = fleet->store;
    const uint64_t now_us = clock_now_us(), orphan_s = fleet->options.orphan_s;
    if (fleet->is_sweeping || now_us < fleet->swept_us + SWEEP_INTERVAL_US) return;
    if (store->is_draining || !row_copy_is_idle(fleet)) return;
    if (!lease_trusts_lapses(&fleet->lease, now_us)) return;

    const uint64_t caution_s = orphan_s < ORPHAN_CAUTION_S ? orphan_s : ORPHAN_CAUTION_S;
    uint32_t room, owned;
    store->listener.count(store->listener.context, &room, &owned);
    const bool takes_orphans =
        room > 0 && lease_unbroken_us(&fleet->lease, now_us) >= caution_s * 1000000;
    struct redis_command command = fleet_command(fleet, "sweep");
    command_add_number(&command, fleet->options.sends_webhooks);
    command_add_number(&command, takes_orphans ? orphan_s * 1000 : 0);
    fleet->swept_us = now_us;
    fleet->is_sweeping = fleet_ask(fleet, &command, take_orphaned_work, fleet);
}

// ---- Making room ----

static void take_pruning(void *context, const redisReply *reply) {
    enum { DROPPED_EARLY = 1, HAS_MORE };
    struct redis_store *fleet = context;
    fleet->is_pruning = false;
    if (fleet_verdict(fleet, reply) != STORE_ACCEPTED) return;
    fleet->store->files_dropped_early += (uint64_t)reply_number(reply, DROPPED_EARLY);
    if (reply_number(reply, HAS_MORE)) fleet->next_prune_us = 0;
}

static void prune(struct redis_store *fleet, uint64_t now_us) {
    if (fleet->is_pruning || now_us < fleet->next_prune_us || fleet->store->is_leaving) return;
    if (!lease_is_held(&fleet->lease, now_us)) return;
    struct redis_command command = fleet_command(fleet, "prune");
    fleet->next_prune_us = now_us + SWEEP_INTERVAL_US;
    fleet->is_pruning = fleet_ask(fleet, &command, take_pruning, fleet);
}

static void log_if_full(struct redis_store *fleet, uint64_t now_us) {
    if (!fleet->is_full || !fleet->store->is_reachable || now_us < fleet->next_full_log_us) return;
    fleet->next_full_log_us = now_us + FULL_LOG_INTERVAL_US;
    log_message("fleet_full", FLEET_IS_FULL ", and has no finished replay left to drop. Matches go "
                                            "on and can end, but none is created or moved");
}

// ---- The store ----

static const char *why_no_match(const struct redis_store *fleet, uint64_t now_us) {
    if (!lease_is_held(&fleet->lease, now_us))
        return fleet->refuses_renewals ? FLEET_REFUSES : FLEET_IS_DOWN;
    if (!fleet->knows_epoch || fleet->is_refilling || now_us < fleet->may_lack_data_until_us)
        return FLEET_IS_REFILLING;
    return fleet->is_full ? FLEET_IS_FULL : NULL;
}

static void update(struct store *store) {
    struct redis_store *fleet = store->state;
    const uint64_t now_us = clock_now_us();
    if (store->peers.own.address[0]) redis_update(&fleet->redis, now_us);
    if (is_renewal_due(fleet)) (fleet->old_keys == OLD_KEYS_NONE ? renew : migrate)(fleet);
    fleet_send_writes(fleet, store->is_draining);
    row_copy_update(fleet);
    file_copy_update(fleet);
    sweep(fleet);
    prune(fleet, now_us);
    log_if_full(fleet, now_us);
    if (store->is_leaving && store->is_reachable) release_lease(fleet);
    store->has_left |= store->is_leaving && !store->is_reachable;
    store->why_no_match = why_no_match(fleet, now_us);
    store->is_full = fleet->is_full && store->is_reachable;
}

static void disconnect(struct store *store) {
    struct redis_store *fleet = store->state;
    store->is_reachable = fleet->knows_epoch = false;
    store->has_tried = true;
    redis_close(&fleet->redis);
    redis_tls_destroy(fleet->redis.tls);
    fleet_send_writes(fleet, true);
    work_queue_stop(&store->folder->scans);
    fleet_drop_bundles(fleet);
    file_copy_close(fleet);
}

// A name is a cluster's hash tag, and part of an ACL's pattern.
bool fleet_check_name(const char *name, volley_error *error) {
    const size_t size =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.");
    if (size > 0 && size <= FLEET_NAME_MAX && !name[size]) return true;
    return volley_fail(error, "it must be 1 to %d ASCII letters, digits, '-', '_' or '.'",
                       FLEET_NAME_MAX);
}

bool store_join_fleet(struct store *store, uv_loop_t *loop, struct fleet_options options,
                      volley_error *error) {
    static const struct store_methods METHODS = {fleet_write,        fleet_find, fleet_list,
                                                 fleet_share_bundle, update,     disconnect};
    struct redis_store *fleet = malloc(sizeof *fleet);
    if (!fleet) return volley_fail(error, "out of memory");
    *fleet = (struct redis_store){
        store, options,
        .redis = {loop, options.url, NULL, (const char *)fleet_lua, note_failure, fleet},
        .old_keys =
            strcmp(options.name, DEFAULT_FLEET_NAME) == 0 ? OLD_KEYS_UNKNOWN : OLD_KEYS_NONE};
    TAILQ_INIT(&fleet->files.lists);
    snprintf(fleet->prefix, sizeof fleet->prefix, "volley:{%s}:", options.name);
    uint64_t id;
    randombytes_buf(&id, sizeof id);
    instance_to_text(id, fleet->id);
    store->methods = &METHODS;
    store->state = fleet;
    store->is_replicated = true;
    store->has_tried = store->is_reachable = store->has_fresh_peers = store->has_left = false;
    store->why_no_match = FLEET_IS_DOWN;
    if (options.ca_file && !options.url->uses_tls)
        return volley_fail(error, "--fleet-ca-file needs an address that begins with rediss://");
    if (options.url->uses_tls && !(fleet->redis.tls = redis_tls_create(options.ca_file, error)))
        return false;
    return row_copy_open(fleet, error);
}
