// A server's place in a fleet: joining, renewing its lease, taking on what dead servers leave, and
// leaving.
#include "server/store/redis_internal.h"

#include "host/system/clock.h"
#include "server/common/log.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

extern const unsigned char fleet_lua[];

enum {
    SWEEP_INTERVAL_US = 1000000,

    // After an outage every lease looks long lapsed, and a server may be slow to come back.
    ORPHAN_CAUTION_S = 60,
};

// ---- Commands ----

void fleet_command(const struct redis_store *fleet, struct redis_command *command,
                   const char *operation) {
    command->count = 3;
    command_add_text(command, operation);
    command_add_text(command, fleet->id);
    command_add_number(command, fleet->epoch);
    command_add_text(command, fleet->copy.database_id);
    command_add_number(command, fleet->renewals);
}

bool fleet_ask(struct redis_store *fleet, struct redis_command *command, redis_answer *answer,
               void *context) {
    return fleet->knows_epoch && redis_ask(&fleet->redis, command, answer, context);
}

enum store_verdict fleet_verdict(struct redis_store *fleet, const redisReply *reply) {
    static const char *const VERDICTS[] = {[STORE_ACCEPTED] = "accepted",
                                           [STORE_MISPLACED] = "misplaced",
                                           [STORE_DEFERRED] = "deferred",
                                           [STORE_REFUSED] = "refused"};
    if (!reply) return STORE_UNAVAILABLE;
    for (enum store_verdict verdict = STORE_ACCEPTED; verdict <= STORE_REFUSED; verdict++)
        if (strcmp(reply_text(reply, 0), VERDICTS[verdict]) == 0) return verdict;
    fleet->knows_epoch = false;
    return STORE_DEFERRED;
}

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
    store->failed_connections++;
    store->has_tried = fleet->is_logged_down = true;
    store->is_reachable = fleet->knows_epoch = false;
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
    enum { EPOCH = 1, RENEWALS, COPIED, LAST_CURSOR, WAS_KNOWN, REFILLING, MIGRATED, PEERS, OWNED };
    struct redis_store *fleet = context;
    struct store *store = fleet->store;
    const uint64_t old_epoch = fleet->epoch;
    fleet->is_renewing = false;
    if (!reply) return;

    if (!store->is_reachable) note_joining(fleet);
    fleet->epoch = (uint64_t)reply_number(reply, EPOCH);
    if (old_epoch != 0 && fleet->epoch != old_epoch)
        log_message("fleet_refilling", FLEET_IS_REFILLING);
    fleet->renewals = (uint64_t)reply_number(reply, RENEWALS);
    fleet->last_cursor = (uint64_t)reply_number(reply, LAST_CURSOR);
    fleet->is_refilling = reply_number(reply, REFILLING);
    fleet->is_migrated = reply_number(reply, MIGRATED);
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
    if (fleet->is_renewing || fleet->is_releasing_lease || !redis_is_ready(&fleet->redis))
        return false;
    if (!fleet->knows_epoch || !fleet->is_migrated) return true;
    return fleet->store->is_draining != fleet->told_of_drain ||
           clock_now_us() >= fleet->renewal_sent_us + LEASE_RENEW_US;
}

// Once none of the peers in view has room, others are drawn, so that a large fleet's room is found.
static void renew(struct redis_store *fleet) {
    const struct store *store = fleet->store;
    const struct peers *peers = &store->peers;
    uint32_t room, owned;
    store->listener.count(store->listener.context, &room, &owned);
    char *advert = peers_write_advert(peers, room);
    if (!advert) return;
    struct redis_command command;
    fleet_command(fleet, &command, "renew");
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
    fleet->is_renewing = redis_ask(&fleet->redis, &command, take_renewal, fleet);
    cJSON_free(advert);
}

static void take_lease_release(void *context, const redisReply *reply) {
    (void)reply;
    ((struct redis_store *)context)->store->has_left = true;
}

// Without its lease, nobody waits for this server.
static void release_lease(struct redis_store *fleet) {
    if (fleet->is_releasing_lease || !row_copy_is_idle(fleet) || fleet->redis.unanswered > 0)
        return;
    struct redis_command command;
    fleet_command(fleet, &command, "release_lease");
    fleet->is_releasing_lease = fleet_ask(fleet, &command, take_lease_release, fleet);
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
    struct redis_command command;
    fleet_command(fleet, &command, "sweep");
    command_add_number(&command, fleet->options.sends_webhooks);
    command_add_number(&command, takes_orphans ? orphan_s * 1000 : 0);
    fleet->swept_us = now_us;
    fleet->is_sweeping = fleet_ask(fleet, &command, take_orphaned_work, fleet);
}

// ---- The store ----

static void update(struct store *store) {
    struct redis_store *fleet = store->state;
    const uint64_t now_us = clock_now_us();
    if (store->peers.own.address[0]) redis_update(&fleet->redis, now_us);
    if (is_renewal_due(fleet)) renew(fleet);
    row_copy_update(fleet);
    sweep(fleet);
    if (store->is_leaving && store->is_reachable) release_lease(fleet);
    store->has_left |= store->is_leaving && !store->is_reachable;

    store->why_no_match = NULL;
    if (!fleet->knows_epoch || fleet->is_refilling || now_us < fleet->may_lack_data_until_us)
        store->why_no_match = FLEET_IS_REFILLING;
    if (!lease_is_held(&fleet->lease, now_us)) store->why_no_match = FLEET_IS_DOWN;
}

static void disconnect(struct store *store) {
    struct redis_store *fleet = store->state;
    store->is_reachable = fleet->knows_epoch = false;
    store->has_tried = true;
    redis_close(&fleet->redis);
    work_queue_stop(&store->folder->scans);
    fleet_drop_bundles(fleet);
}

bool store_join_fleet(struct store *store, uv_loop_t *loop, struct fleet_options options,
                      volley_error *error) {
    static const struct store_methods METHODS = {fleet_write,        fleet_find, fleet_list,
                                                 fleet_share_bundle, update,     disconnect};
    struct redis_store *fleet = malloc(sizeof *fleet);
    if (!fleet) return volley_fail(error, "out of memory");
    *fleet = (struct redis_store){
        store, options, .redis = {loop, options.url, (const char *)fleet_lua, note_failure, fleet}};
    uint64_t id;
    randombytes_buf(&id, sizeof id);
    instance_to_text(id, fleet->id);
    store->methods = &METHODS;
    store->state = fleet;
    store->is_replicated = true;
    store->has_tried = store->is_reachable = store->has_fresh_peers = store->has_left = false;
    store->why_no_match = FLEET_IS_DOWN;
    return row_copy_open(fleet, error);
}
