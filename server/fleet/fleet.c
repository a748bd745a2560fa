// A server's place in a fleet: joining, renewing its lease, and leaving.
#include "server/fleet/fleet.h"

#include "host/system/clock.h"
#include "server/fleet/errands.h"
#include "server/fleet/leftovers.h"
#include "server/fleet/takeover.h"
#include "server/fleet/visits.h"
#include "server/log.h"
#include "server/matches/capacity.h"
#include "server/server.h"

#include <sodium.h>

enum {
    KEYFRAMES_BYTES_MAX = 64 << 20,
    SENT_ON_US = 250000, // For the last clients to hear where their match has gone.
};

// ---- Joining ----

static void note_failure(void *context, const char *why) {
    struct server *server = context;
    struct fleet *fleet = &server->fleet;
    lease_break(&fleet->lease);
    fleet->redis_errors++;
    if (!fleet->is_down)
        log_message("fleet_down", "Redis at %s:%d: %s; trying again", fleet->redis.url->host,
                    fleet->redis.url->port, why);
    fleet->is_down = true;
    fleet->is_up = false;
}

bool fleet_start(struct server *server, volley_error *error) {
    struct fleet *fleet = &server->fleet;
    if (!settings_join_fleet(&server->settings)) return true;
    uint8_t id[SERVER_ID_BYTES / 2];
    randombytes_buf(id, sizeof id);
    sodium_bin2hex(fleet->id, sizeof fleet->id, id, sizeof id);
    fleet->on = true;
    fleet->redis =
        (struct redis){&server->loop, &server->secrets.redis, fleet->id, note_failure, server};
    leftovers_start(server);
    return work_queue_start(&fleet->compressor, KEYFRAMES_BYTES_MAX) ||
           volley_fail(error, "cannot start a thread");
}

void fleet_advertise(struct server *server, struct endpoints endpoints) {
    server->fleet.roster.own = endpoints;
}

bool fleet_has_tried(const struct fleet *fleet) {
    return !fleet->on || fleet->is_up || fleet->is_down;
}

bool fleet_takes_match(const struct server *server) {
    return !server->fleet.on || lease_trusts_absence(&server->fleet.lease, server->now_us);
}

const char *fleet_why_no_match(const struct server *server) {
    if (!lease_is_held(&server->fleet.lease, server->now_us)) return FLEET_IS_DOWN;
    return "the fleet's Redis has lost its data, and is being filled again";
}

bool fleet_has_room_for(struct server *server, const struct served_game *game,
                        const struct served_pack *pack) {
    char key[PACK_KEY_BYTES];
    pack_key(key, game->rules, pack->pack->files.name);
    return !server->fleet.has_left && roster_find_room(&server->fleet.roster, key);
}

// ---- The lease ----

static void log_joining(struct fleet *fleet) {
    cJSON *line = log_begin("fleet_up");
    cJSON_AddStringToObject(line, "server", fleet->id);
    endpoints_describe(line, &fleet->roster.own);
    log_end(line);
    fleet->is_up = true;
    fleet->is_down = false;
}

static void take_renewal(void *context, const redisReply *reply) {
    struct server *server = context;
    struct fleet *fleet = &server->fleet;
    fleet->renewing = false;
    if (!reply) return;

    const struct renewal renewal = registry_read_renewal(reply);
    lease_take_renewal(&fleet->lease, fleet->renewal_sent_us, clock_now_us(), renewal.was_known);
    if (!fleet->is_up) log_joining(fleet);
    if (roster_update(&fleet->roster, renewal.peers)) holdings_renew_offers(server);
    if (fleet->drain_noted) fleet->needs_fresh_peers = false;

    // These were handed to this server, or given to it by an answer that was lost.
    struct match_key key;
    for (size_t i = 0; i < reply_count(renewal.owned); i++)
        if (registry_read_key(renewal.owned, i, &key)) takeover_consider(server, &key);
}

static bool is_renewal_due(const struct server *server) {
    const struct fleet *fleet = &server->fleet;
    if (fleet->renewing || fleet->resigning || !redis_is_ready(&fleet->redis)) return false;
    if (!fleet->lease.held || server->draining != fleet->drain_noted) return true;
    return server->now_us >= fleet->renewal_sent_us + LEASE_RENEW_US;
}

// Once none of the peers in view has room, others are drawn, so that a large fleet's room is found.
static void renew(struct server *server) {
    struct fleet *fleet = &server->fleet;
    const struct roster *roster = &fleet->roster;
    char *advert = roster_advertise(roster, &server->catalog, capacity_spare_matches(server));
    if (!advert) return;
    struct registry_request request;
    registry_renew(&request, advert, holdings_count_owned(server));
    for (size_t i = 0; roster_has_room(roster) && i < roster->count; i++)
        registry_add_text(&request, roster->peers[i].id);
    fleet->renewal_sent_us = clock_now_us();
    fleet->drain_noted = server->draining;
    fleet->renewing = redis_ask(&fleet->redis, &request, take_renewal, server);
    cJSON_free(advert);
}

bool fleet_is_about_to_look(const struct fleet *fleet) {
    return fleet->needs_fresh_peers && redis_is_ready(&fleet->redis);
}

static void take_resignation(void *context, const redisReply *reply) {
    (void)reply;
    ((struct fleet *)context)->has_resigned = true;
}

// A webhook that is on its way would be sent again by whoever saw the lease lapse.
static void resign_if_due(struct server *server) {
    struct fleet *fleet = &server->fleet;
    if (fleet->resigning || !webhook_files_are_idle(&server->webhooks)) return;
    if (!outbox_is_empty(&fleet->outbox) || fleet->redis.unanswered > 0) return;
    struct registry_request request;
    registry_begin(&request, "resign");
    fleet->resigning = redis_ask(&fleet->redis, &request, take_resignation, fleet);
}

// ---- Each pass ----

void fleet_update(struct server *server) {
    struct fleet *fleet = &server->fleet;
    if (!fleet->on || !fleet->roster.own.address[0]) return;
    fleet->update_began_us = clock_now_us();
    fleet->needs_fresh_peers |= server->draining && !fleet->drain_noted;
    redis_update(&fleet->redis, fleet->update_began_us);
    if (is_renewal_due(server)) renew(server);
    work_queue_collect(&fleet->compressor);
    holdings_update(server);
    visits_update(server);
    errands_update(server);
    outbox_send(&fleet->outbox, &fleet->redis);
    leftovers_update(server);
    if (!fleet->has_left) return;
    fleet->has_given_up = !redis_is_ready(&fleet->redis);
    if (fleet->has_given_up)
        holdings_publish_unconfirmed(server);
    else
        resign_if_due(server);
}

// ---- Stopping ----

bool fleet_is_drained(const struct server *server) {
    const struct fleet *fleet = &server->fleet;
    if (!holdings_are_done(server) || takeover_is_pending(server, NULL)) return false;
    return !fleet_is_about_to_look(fleet) && server->now_us >= fleet->sent_on_us + SENT_ON_US;
}

void fleet_leave(struct server *server) {
    struct fleet *fleet = &server->fleet;
    if (!fleet->on || fleet->has_left) return;
    fleet->has_left = true;
    visits_dismiss(server);
}

bool fleet_is_done(const struct fleet *fleet) {
    return !fleet->on || fleet->has_resigned || fleet->has_given_up ||
           !fleet->roster.own.address[0];
}

void fleet_close(struct server *server) {
    struct fleet *fleet = &server->fleet;
    if (!fleet->on) return;
    work_queue_stop(&fleet->compressor);
    redis_close(&fleet->redis);
    visits_dismiss(server);
    errands_update(server);
    holdings_free(server);
    outbox_free(&fleet->outbox);
    past_results_free(&fleet->past_results);
    roster_clear(&fleet->roster);
}
