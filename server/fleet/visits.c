// Clients that have asked for a match which is not running here, while the fleet is consulted.
#include "server/fleet/visits.h"

#include "server/fleet/takeover.h"
#include "server/fleet/token_uses.h"
#include "server/server.h"
#include "server/transport/join.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    ASK_AGAIN_US = 100000,
    PATIENCE_US = 3000000, // Less than a client waits for its welcome.
};

struct visit {
    struct visit *next;
    struct server *server;
    struct connection *connection; // NULL once the visit is over.
    uint64_t arrived_us, ask_us;
    bool asking;
    struct hello hello;
};

void visit_begin(struct connection *connection, const struct hello *hello) {
    struct server *server = connection->server;
    struct visit *visit = malloc(sizeof *visit);
    if (!visit) {
        connection_refuse(connection, REFUSAL_INTERNAL, NULL);
        return;
    }
    *visit = (struct visit){.next = server->fleet.visits,
                            .server = server,
                            .connection = connection,
                            .arrived_us = server->now_us,
                            .hello = *hello};
    server->fleet.visits = connection->visit = visit;
}

void visit_cancel(struct visit *visit) {
    visit->connection->visit = NULL;
    visit->connection = NULL;
}

// ---- Answers to the client ----

static void redirect(struct connection *connection, const struct endpoints *endpoints) {
    const char *address = connection->methods->dials_urls ? endpoints->url : endpoints->address;
    if (address[0]) connection_refuse(connection, REFUSAL_MOVED, address);
}

bool visit_send_to_peer_with_game(struct connection *connection, const struct hello *hello) {
    char game[GAME_KEY_BYTES];
    game_key(game, hello->game, hello->game_version);
    const struct peer *peer = roster_roomiest(&connection->server->fleet.roster, game);
    if (peer) redirect(connection, &peer->endpoints);
    return connection->closed;
}

// A client that has been playing is not refused: it goes on to the other servers that it knows, one
// of which may be running its match.
static void answer_without_redis(const struct visit *visit) {
    if (visit->hello.rejoin)
        connection_close(visit->connection);
    else
        connection_refuse(visit->connection, REFUSAL_BUSY, FLEET_IS_DOWN);
}

static void try_to_join(struct visit *visit, bool fleet_has_none) {
    if (join_try(visit->connection, &visit->hello, fleet_has_none) && visit->connection)
        visit_cancel(visit);
}

// ---- Asking Redis ----

static void follow_route(struct visit *visit, const struct found_match *found) {
    struct server *server = visit->server;
    struct connection *connection = visit->connection;
    const struct hello *hello = &visit->hello;
    char game[GAME_KEY_BYTES];
    game_key(game, hello->game, hello->game_version);

    struct route_request facts = takeover_gather_facts(server, found, game);
    if (found->owner != OWNER_NONE && !facts.over && strcmp(found->game, game) != 0) {
        connection_refuse(connection, REFUSAL_RULES, "this match is of another game or version");
        return;
    }
    facts.is_player = (server->keyed ? connection->claims.seat : hello->seat) != VOLLEY_SPECTATOR;
    facts.rejoins = hello->rejoin;

    const struct endpoints owner = endpoints_of_advert(found->owner_advert);
    switch (route_decide(&facts)) {
    case ROUTE_HERE: try_to_join(visit, true); break;
    case ROUTE_TO_OWNER: redirect(connection, &owner); break;
    case ROUTE_TO_PEER:
        redirect(connection, &roster_find_room(&server->fleet.roster, game)->endpoints);
        break;
    case ROUTE_TAKE: takeover_begin(server, hello->match, found); break;
    case ROUTE_WAIT: break;
    }
}

static void take_answer(void *context, const redisReply *reply) {
    struct visit *visit = context;
    struct server *server = visit->server;
    visit->asking = false;
    visit->ask_us = server->now_us + ASK_AGAIN_US;
    if (!reply || !visit->connection) return;
    const struct found_match found = registry_read_found(reply, server->fleet.id);
    token_uses_learn(&server->used_tokens, found.token_use);
    follow_route(visit, &found);
}

static bool ask(struct visit *visit) {
    struct server *server = visit->server;
    const struct hello *hello = &visit->hello;
    struct match_key key = {.instance = hello->rejoin ? hello->instance : 0};
    char token_id[2 * TOKEN_ID_SIZE + 1] = "";
    strcpy(key.name, hello->match);
    if (server->keyed)
        sodium_bin2hex(token_id, sizeof token_id, visit->connection->claims.id, TOKEN_ID_SIZE);
    struct registry_request request;
    registry_find(&request, &key, token_id);
    visit->asking = redis_ask(&server->fleet.redis, &request, take_answer, visit);
    return visit->asking;
}

// ---- Each pass ----

static void update(struct visit *visit) {
    struct server *server = visit->server;
    const char *name = visit->hello.match;
    if (room_find(server, name)) try_to_join(visit, false);
    if (!visit->connection) return;
    if (server->now_us > visit->arrived_us + PATIENCE_US) {
        connection_refuse(visit->connection, REFUSAL_RESUMING, NULL);
        return;
    }
    if (visit->asking || server->now_us < visit->ask_us) return;
    if (takeover_is_pending(server, name) || recovery_has_match(&server->recovery, name)) return;
    if (redis_is_ready(&server->fleet.redis) && holdings_have_in_transit(server, name)) return;
    if (fleet_has_tried(&server->fleet) && !ask(visit)) answer_without_redis(visit);
}

void visits_update(struct server *server) {
    for (struct visit **place = &server->fleet.visits; *place;) {
        struct visit *visit = *place;
        if (visit->connection) update(visit);
        if (visit->connection || visit->asking) {
            place = &visit->next;
            continue;
        }
        *place = visit->next;
        free(visit);
    }
}

void visits_dismiss(struct server *server) {
    for (struct visit *visit = server->fleet.visits; visit; visit = visit->next)
        if (visit->connection) connection_close(visit->connection);
    visits_update(server);
}
