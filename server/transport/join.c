// Gets a connection into a match, or refuses it. proto/match/admission.h makes the decision; this
// gathers what that needs to know, and acts on it.
#include "server/transport/join.h"

#include "server/fleet/visits.h"
#include "server/matches/capacity.h"
#include "server/server.h"

#include <assert.h>
#include <string.h>
#include <time.h>

// A connection that has said hello, and what is known of it.
struct arrival {
    struct connection *connection;
    const struct hello *hello;
    struct served_game *game;
    struct room *room;        // The match that it asks for, or NULL.
    struct served_pack *pack; // For a match that it would create, or NULL if there is no such.
    volley_error error;       // Why there is no such pack, or the text of a refusal.
    struct admission_request request;
};

static bool proves_token(struct connection *connection, const char *token, volley_error *error) {
    const struct keyring *keyring = &connection->server->secrets.keyring;
    if (!connection->key)
        connection->key = keyring_verify(keyring, token, &connection->claims, error);
    return connection->key != NULL;
}

// A match that is over may still be saying so, beside a newer one of its name.
static struct room *find_room(const struct server *server, const struct hello *hello,
                              bool was_in_match) {
    for (struct room *room = server->rooms.first; room && was_in_match; room = room->next)
        if (room->identity.setup.instance == hello->instance &&
            strcmp(room->identity.name, hello->match) == 0)
            return room;
    return room_find(server, hello->match);
}

static bool has_room_for_spectator(const struct connection *connection) {
    const struct connection_methods *methods = connection->methods;
    if (methods->takes_spectator && !methods->takes_spectator(connection)) return false;
    return capacity_takes_spectator(connection->server);
}

// With a key, only the backend says how a match is set up.
static void gather_facts(struct arrival *arrival) {
    struct connection *connection = arrival->connection;
    struct server *server = connection->server;
    const struct hello *hello = arrival->hello;
    struct admission_request *request = &arrival->request;
    const bool instance_began = started_instances_have(&server->rooms.started, hello->instance);
    arrival->room = find_room(server, hello, hello->rejoin || instance_began);
    arrival->pack =
        catalog_find_pack(arrival->game, server->keyed ? "" : hello->request.pack, &arrival->error);
    *request = (struct admission_request){
        .hello = hello,
        .needs_token = server->keyed,
        .now_unix_s = (uint32_t)time(NULL),
        .match = arrival->room ? match_status(arrival->room->match) : NULL,
        .resuming = recovery_has_match(&server->recovery, hello->match),
        .instance_began = instance_began,
        .why_not_create = REFUSAL_SETUP,
        .can_spectate = has_room_for_spectator(connection),
    };
    if (arrival->pack)
        request->can_create = capacity_takes_match(server, arrival->pack, &request->why_not_create);
    if (!server->keyed || !proves_token(connection, hello->token, &arrival->error)) return;
    request->claims = &connection->claims;
    request->token = used_tokens_find(&server->used_tokens, connection->claims.id);
}

static struct admission refusal_with_text(struct arrival *arrival, enum refusal refusal) {
    return (struct admission){ADMIT_REFUSE, .refusal = refusal, .text = arrival->error.message};
}

static struct admission create_match(struct arrival *arrival) {
    struct server *server = arrival->connection->server;
    const struct match_request *asked = &arrival->hello->request;
    const struct room_plan plan = {arrival->hello->match, arrival->game, arrival->pack};
    struct match_setup setup = room_default_setup(server);
    if (!server->keyed) {
        if (asked->has_seed && !server->settings.seeded) setup.seed = asked->seed;
        memcpy(setup.settings, asked->settings, sizeof setup.settings);
    }
    arrival->room = room_open(server, &plan, &setup, &arrival->error);
    if (!arrival->room)
        return refusal_with_text(arrival, setup.settings[0] ? REFUSAL_SETUP : REFUSAL_INTERNAL);
    arrival->request.match = match_status(arrival->room->match);
    return admission_decide(&arrival->request);
}

static struct admission decide(struct arrival *arrival) {
    struct admission admission = admission_decide(&arrival->request);
    if (admission.verdict == ADMIT_CREATE) admission = create_match(arrival);
    assert(admission.verdict != ADMIT_CREATE);
    if (admission.verdict == ADMIT_REFUSE &&
        (admission.refusal == REFUSAL_SETUP || admission.refusal == REFUSAL_TOKEN_INVALID))
        return refusal_with_text(arrival, admission.refusal);
    bool is_in = admission.verdict == ADMIT_SEAT || admission.verdict == ADMIT_SPECTATOR;
    if (!is_in || arrival->room->game == arrival->game) return admission;

    volley_error why;
    hello_is_for(arrival->hello, arrival->room->game->rules, &why);
    volley_fail(&arrival->error, "for this match %s", why.message);
    return refusal_with_text(arrival, REFUSAL_RULES);
}

static void note_token_use(const struct arrival *arrival) {
    const struct match_status *match = arrival->request.match;
    struct token_history use = {
        .used = true, .match_began = match->phase != MATCH_WAITING, .instance = match->instance};
    memcpy(use.ticket, arrival->hello->ticket, sizeof use.ticket);
    struct used_tokens *used = &arrival->connection->server->used_tokens;
    room_share_token_use(arrival->room, used_tokens_add(used, arrival->request.claims, &use));
    if (!use.match_began) room_note_waiting_token(arrival->room, arrival->request.claims->id);
}

// A client with a bad token is refused before Redis hears of it.
static bool needs_fleet(const struct arrival *arrival, bool fleet_has_none) {
    const struct hello *hello = arrival->hello;
    const struct room *room = arrival->room;
    struct admission_request elsewhere = arrival->request;
    elsewhere.owner = "";
    if (admission_decide(&elsewhere).verdict != ADMIT_REDIRECT) return false;
    if (arrival->request.resuming || (room && !room_may_run(room))) return true;
    if (fleet_has_none) return false;
    if (!room) return true;
    if (hello->rejoin) return hello->instance && hello->instance != room->identity.setup.instance;
    return arrival->request.match->phase >= MATCH_OVER &&
           admission_decide(&arrival->request).verdict != ADMIT_SEAT;
}

static void let_in(const struct arrival *arrival, const struct admission *admission) {
    struct connection *connection = arrival->connection;
    struct room *room = arrival->room;
    connection->peer = match_admit(room->match, connection, &arrival->request, admission,
                                   connection->server->now_us);
    if (!connection->peer) {
        connection_refuse(connection, REFUSAL_INTERNAL, NULL);
        return;
    }
    if (arrival->request.claims) note_token_use(arrival);
    if (room->holding) holding_offer_servers(room->holding, connection);
}

bool join_try(struct connection *connection, const struct hello *hello, bool fleet_has_none) {
    struct server *server = connection->server;
    struct arrival arrival = {connection, hello};
    arrival.game = catalog_find_game(&server->catalog, hello->game, hello->game_version);
    if (!arrival.game) {
        if (visit_send_to_peer_with_game(connection, hello)) return true;
        catalog_explain_mismatch(&server->catalog, hello, &arrival.error);
        connection_refuse(connection, REFUSAL_RULES, arrival.error.message);
        return true;
    }
    gather_facts(&arrival);
    if (server->fleet.on && needs_fleet(&arrival, fleet_has_none)) return false;
    const struct admission admission = decide(&arrival);
    if (admission.verdict == ADMIT_REFUSE || admission.verdict == ADMIT_REDIRECT) {
        connection_refuse(connection, admission.refusal, admission.text);
        return true;
    }
    if (!room_may_run(arrival.room)) return false;
    let_in(&arrival, &admission);
    return true;
}

void connection_receive(struct connection *connection, volley_channel channel, const uint8_t *bytes,
                        size_t size) {
    struct server *server = connection->server;
    server->metrics.bytes_in += size;
    if (connection->peer) {
        match_receive(connection->peer, server->now_us, channel, bytes, size);
        return;
    }
    if (connection->closed || connection->visit || channel != VOLLEY_RELIABLE) return;

    struct hello hello;
    volley_error why;
    enum hello_progress progress =
        hello_receive(&connection->hello_parts, bytes, size, &hello, &why);
    if (progress == HELLO_READ && !join_try(connection, &hello, false))
        visit_begin(connection, &hello);
    if (progress == HELLO_MALFORMED) connection_refuse(connection, REFUSAL_MALFORMED, why.message);
    if (progress == HELLO_OTHER_PROTOCOL && !protocol_check(hello.protocol, PROTOCOL_VERSION, &why))
        connection_refuse(connection, REFUSAL_PROTOCOL, why.message);
}
