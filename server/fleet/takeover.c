// Brings a match to this server from Redis.
#include "server/fleet/takeover.h"

#include "host/system/clock.h"
#include "server/fleet/token_uses.h"
#include "server/matches/capacity.h"
#include "server/server.h"

#include <stdlib.h>
#include <string.h>

// A match that crashes its server would go on to crash each server of the fleet in turn. It is set
// aside once this many owners in a row have failed at the tick where the one before them did.
enum { STALLS_TO_SET_ASIDE = 2 };

struct takeover {
    struct takeover *next;
    struct server *server;
    struct match_key key;
    char game[GAME_KEY_BYTES];
};

// ---- Whether to ----

static bool plays(const struct catalog *catalog, const char *game) {
    for (size_t i = 0; i < catalog->game_count; i++) {
        char key[GAME_KEY_BYTES];
        game_key(key, catalog->games[i].rules->name, catalog->games[i].rules->version);
        if (strcmp(key, game) == 0) return true;
    }
    return false;
}

// A match that is running is better slow than lost, so with no better place a busy server takes it.
static bool has_room_for_orphan(const struct server *server, bool peer_has_room) {
    int64_t count = server->rooms.count + server->recovery.count;
    for (const struct takeover *each = server->fleet.takeovers; each; each = each->next) count++;
    if (server->draining || count >= server->settings.max_matches) return false;
    return !peer_has_room || capacity_spare_matches(server) > 0;
}

struct route_request takeover_gather_facts(struct server *server, const struct found_match *found,
                                           const char *game) {
    struct fleet *fleet = &server->fleet;
    if (!found->knows_asker) lease_break(&fleet->lease);
    const bool exists = found->owner != OWNER_NONE && !found->over_ms;
    if (exists) game = found->game;
    struct route_request facts = {.owner = found->owner,
                                  .over = found->over_ms > 0,
                                  .peer_has_room = roster_find_room(&fleet->roster, game) != NULL,
                                  .lease = &fleet->lease,
                                  .now_us = clock_now_us()};
    if (!plays(&server->catalog, game)) return facts;
    facts.has_room = exists ? has_room_for_orphan(server, facts.peer_has_room)
                            : capacity_spare_matches(server) > 0;
    return facts;
}

// ---- The list of those that are pending ----

bool takeover_is_pending(const struct server *server, const char *name) {
    for (const struct takeover *each = server->fleet.takeovers; each; each = each->next)
        if (!name || strcmp(each->key.name, name) == 0) return true;
    return false;
}

static void forget(struct takeover *takeover) {
    struct takeover **place = &takeover->server->fleet.takeovers;
    while (*place != takeover) place = &(*place)->next;
    *place = takeover->next;
    free(takeover);
}

// Returns whether the match has ended here. If so, Redis has forgotten that, and is told again.
static bool repeat_result(struct server *server, const struct match_key *key) {
    const char *result = past_results_find(&server->fleet.past_results, key->instance);
    if (!result) return false;
    struct registry_request request;
    registry_end_again(&request, key, result);
    redis_ask(&server->fleet.redis, &request, NULL, NULL);
    return true;
}

// Returns NULL if the match has ended here, is here already, or is on its way.
static struct takeover *add(struct server *server, const struct match_key *key) {
    if (repeat_result(server, key)) return NULL;
    if (server->fleet.has_left || holdings_find(server, key->instance)) return NULL;
    if (takeover_is_pending(server, key->name) || holdings_have_in_transit(server, key->name) ||
        recovery_has_match(&server->recovery, key->name))
        return NULL;
    struct takeover *takeover = malloc(sizeof *takeover);
    if (!takeover) return NULL;
    *takeover = (struct takeover){server->fleet.takeovers, server, *key};
    server->fleet.takeovers = takeover;
    return takeover;
}

// ---- Taking ----

static void resume(struct holding *holding, const struct taken_match *taken) {
    struct adoption adoption = {.name = holding->key.name,
                                .instance = holding->key.instance,
                                .file_name = holding->file_name,
                                .seats = &holding->seats,
                                .is_hopeless = taken->stalls >= STALLS_TO_SET_ASIDE,
                                .is_unplayable = !plays(&holding->server->catalog, holding->game)};
    const bool is_whole =
        buffer_append(&adoption.replay, taken->journal.bytes, taken->journal.size) &&
        buffer_append(&adoption.replay, taken->keyframe.bytes, taken->keyframe.size);
    if (!is_whole || !recovery_adopt(holding->server, &adoption)) holding_give_up(holding);
    buffer_free(&adoption.replay);
}

// If the answer is lost and the match has been given to this server, the next renewal says so.
static void take_match(void *context, const redisReply *reply) {
    struct takeover *takeover = context;
    struct server *server = takeover->server;
    struct taken_match taken;
    struct holding *holding = NULL;
    if (registry_read_taken(reply, &taken) && !server->fleet.has_left)
        holding = holdings_add_taken(server, &takeover->key, takeover->game, &taken);
    forget(takeover);
    if (!holding) return;
    server->fleet.taken++;
    token_uses_learn(&server->used_tokens, taken.tokens);
    resume(holding, &taken);
}

void takeover_begin(struct server *server, const char *name, const struct found_match *found) {
    struct match_key key = {.instance = found->instance};
    snprintf(key.name, sizeof key.name, "%s", name);
    struct takeover *takeover = add(server, &key);
    if (!takeover) return;
    snprintf(takeover->game, sizeof takeover->game, "%s", found->game);
    struct registry_request request;
    registry_take(&request, &takeover->key, found->fence);
    if (!redis_ask(&server->fleet.redis, &request, take_match, takeover)) forget(takeover);
}

static void take_if_due(void *context, const redisReply *reply) {
    struct takeover *takeover = context;
    struct server *server = takeover->server;
    const struct match_key key = takeover->key;
    forget(takeover);
    if (!reply) return;
    const struct found_match found = registry_read_found(reply, server->fleet.id);
    struct route_request facts = takeover_gather_facts(server, &found, "");
    facts.is_player = true;

    // A match that no server in view plays is taken only to be given its result.
    if (!plays(&server->catalog, found.game) && !roster_roomiest(&server->fleet.roster, found.game))
        facts.has_room = !server->draining;
    if (route_decide(&facts) == ROUTE_TAKE) takeover_begin(server, key.name, &found);
}

void takeover_consider(struct server *server, const struct match_key *key) {
    struct takeover *takeover = add(server, key);
    if (!takeover) return;
    struct registry_request request;
    registry_find(&request, &takeover->key, "");
    if (!redis_ask(&server->fleet.redis, &request, take_if_due, takeover)) forget(takeover);
}
