// Gets a connection into a match, sends it to another server, or refuses it.
//
// proto/match/admission.h decides on a match that is here, and proto/fleet/route.h on one that is
// not. This gathers what they need to know, and acts on what they say. A player who holds a seat
// gets it back without the store, so neither a slow disk nor an outage keeps them out.
#include "server/matches/connection.h"

#include "server/common/log.h"
#include "server/common/wall_clock.h"
#include "server/matches/capacity.h"
#include "server/matches/describe.h"
#include "server/matches/routing.h"
#include "sim/hash/hash.h"

#include <stdlib.h>
#include <string.h>

enum {
    ASK_AGAIN_US = 100000,
    JOIN_TIMEOUT_US = 3000000, // Less than a client waits for its welcome.
};

struct pending_join {
    struct match_lookup lookup;
    struct pending_join *next;
    struct match_table *table;
    struct connection *connection; // NULL once the join is over.
    struct served_game *game;
    uint64_t arrived_us, ask_us;
    bool is_asking, has_answer;
    bool is_answer_fresh; // Nothing has been done on the strength of it.
    struct hello hello;
    struct claims claims; // If the connection has a key.
};

static const struct claims *claims_of(const struct pending_join *join) {
    return join->connection->key ? &join->claims : NULL;
}

static void redirect(struct connection *connection, const struct endpoints *server) {
    const char *address = connection_address_of(connection, server);
    if (address[0]) connection_refuse(connection, REFUSAL_MOVED, address);
}

// ---- A match that is here ----

static bool has_room_for_spectator(const struct connection *connection) {
    const struct connection_methods *methods = connection->methods;
    if (methods->takes_spectator && !methods->takes_spectator(connection)) return false;
    return capacity_takes_spectator(connection->table);
}

// The same ticket with other wishes is another creator, so that it is not given the old match.
static uint64_t identify_creator(const struct hello *hello) {
    return hash_seeded(&hello->request, sizeof hello->request,
                       hash_bytes(hello->ticket, sizeof hello->ticket)) |
           1;
}

static struct admission_request gather_facts(const struct pending_join *join,
                                             const struct match_entry *entry) {
    const struct lookup_answer *found = &join->lookup.answer;
    const struct claims *claims = claims_of(join);
    const struct match_entry *last = matches_find_instance(join->table, join->hello.instance);
    const struct used_token *use = claims && entry ? entry_find_token(entry, claims->id) : NULL;
    return (struct admission_request){
        .hello = &join->hello,
        .needs_token = matches_has_key(join->table),
        .claims = claims,
        .token = use ? use->history : found->token,
        .now_unix_s = wall_clock_s(),
        .match = entry && entry->match ? match_status(entry->match) : NULL,
        .instance_began =
            (join->hello.instance && found->instance_began) || (last && last->record.has_started),
        .is_set_up_name = found->is_set_up_name,
        .is_faulty_name = found->is_faulty_name,
        .is_creator = entry && entry->creator == identify_creator(&join->hello),
        .can_spectate = has_room_for_spectator(join->connection),
    };
}

// A server with a key, or with --seed, sets a match up in its own way. The client is let in all the
// same, since one program may play on open servers too, and its welcome says how the match is.
static void log_ignored_setup(const struct match_entry *entry, const struct match_request *asked) {
    const struct match_identity *identity = &entry->record.identity;
    const struct match_setup *setup = &identity->setup;
    const char *fields[5];
    int count = 0;
    if (asked->pack[0] && strcmp(asked->pack, identity->pack) != 0) fields[count++] = "pack";
    if (asked->has_seed && asked->seed != setup->seed) fields[count++] = "seed";
    if (asked->settings[0] && strcmp(asked->settings, setup->settings) != 0)
        fields[count++] = "settings";
    if (asked->seats && asked->seats != setup->seats) fields[count++] = "seats";
    if (asked->min_players && asked->min_players != setup->min_players)
        fields[count++] = "min_players";
    if (count == 0) return;
    cJSON *line = log_begin("setup_ignored");
    describe_key(line, &entry->key);
    cJSON_AddItemToObject(line, "fields", cJSON_CreateStringArray(fields, count));
    log_end(line);
}

static void let_in(struct pending_join *join, struct match_entry *entry,
                   const struct admission_request *request, const struct admission *admission) {
    struct connection *connection = join->connection;
    volley_error why, error;
    if (!hello_is_for(&join->hello, entry->game->rules, &why)) {
        volley_fail(&error, "for this match %s", why.message);
        connection_refuse(connection, REFUSAL_RULES, error.message);
        return;
    }
    const struct claims *claims = request->claims;
    join_cancel(join);
    entry->joining_claims = claims;
    entry->joining_key = connection->key;
    connection->entry = entry;
    connection->peer =
        match_admit(entry_enter_game(entry), connection, request, admission, join->table->now_us);
    entry->joining_claims = NULL;
    if (!connection->peer) {
        connection_refuse(connection, REFUSAL_INTERNAL, NULL);
        return;
    }
    entry_offer_servers(entry, connection);
    if ((claims || request->is_creator) && join->hello.instance != entry->key.instance)
        log_ignored_setup(entry, &join->hello.request);
    if (!claims) return;
    struct used_token use = {.history = {true, entry->record.has_started, entry->key.instance},
                             .expires_unix_s = claims->expires_unix_s};
    memcpy(use.id, claims->id, TOKEN_ID_SIZE);
    memcpy(use.history.ticket, join->hello.ticket, VOLLEY_TICKET_SIZE);
    entry_note_token(entry, &use);
    entry_extend_wait(entry, claims->expires_unix_s);
}

// With a key, only the backend says how a match is set up. A plan that cannot be has no pack.
static struct match_plan plan_match(const struct pending_join *join, volley_error *error) {
    const struct match_table *table = join->table;
    const struct match_request *asked = &join->hello.request;
    const bool is_open = !matches_has_key(table);
    struct match_plan plan = {join->hello.match, join->game,
                              catalog_find_pack(join->game, is_open ? asked->pack : "", error),
                              matches_default_setup(table),
                              .creator = identify_creator(&join->hello)};
    if (is_open && asked->has_seed && !table->policy.has_seed) plan.setup.seed = asked->seed;
    if (is_open) {
        memcpy(plan.setup.settings, asked->settings, sizeof plan.setup.settings);
        plan.setup.seats = asked->seats;
        plan.setup.min_players = asked->min_players;
    }
    if (plan.pack && !matches_complete_setup(table, join->game, &plan.setup, error))
        plan.pack = NULL;
    return plan;
}

// A client that was not there when its match ended is told the reason, as it is after a crash.
static void refuse(const struct pending_join *join, const struct admission *admission) {
    const struct lookup_answer *found = &join->lookup.answer;
    const bool is_gone =
        admission->refusal == REFUSAL_NO_MATCH || admission->refusal == REFUSAL_OVER;
    volley_error why;
    if (is_gone && found->summary && found->instance == join->lookup.key.instance &&
        describe_why_over(found->summary, &why))
        connection_refuse(join->connection, REFUSAL_OVER, why.message);
    else
        connection_refuse(join->connection, admission->refusal, admission->text);
}

// A match that this creates is joined once it has its name.
static void admit(struct pending_join *join, struct match_entry *entry,
                  uint64_t displaced_instance) {
    volley_error error;
    struct match_plan plan = plan_match(join, &error);
    struct admission_request request = gather_facts(join, entry);
    request.why_not_create = REFUSAL_SETUP;
    request.new_match_seats = plan.setup.seats;
    if (plan.pack)
        request.can_create = capacity_takes_match(join->table, plan.pack, &request.why_not_create);
    struct admission admission = admission_decide(&request);
    plan.displaced_instance = displaced_instance;
    if (admission.verdict == ADMIT_CREATE && join->table->store->is_full) {
        connection_refuse(join->connection, REFUSAL_BUSY, join->table->store->why_no_match);
        return;
    }
    if (admission.verdict == ADMIT_CREATE) {
        if (matches_create(join->table, &plan, &error)) return;
        admission.refusal = plan.setup.settings[0] ? REFUSAL_SETUP : REFUSAL_INTERNAL;
        admission.text = error.message;
    }
    if (admission.refusal == REFUSAL_SETUP && !admission.text) admission.text = error.message;
    if (admission.verdict == ADMIT_SEAT || admission.verdict == ADMIT_SPECTATOR)
        let_in(join, entry, &request, &admission);
    else
        refuse(join, &admission);
}

// ---- A match that is not ----

// One that a backend has set up is for whoever comes, until it begins.
static enum caller_role role_in(const struct pending_join *join, uint64_t instance,
                                const struct match_record *record) {
    const struct claims *claims = claims_of(join);
    if ((claims ? claims->seat : join->hello.seat) == VOLLEY_SPECTATOR) return CALLER_SPECTATOR;
    const bool is_own =
        instance == join->lookup.key.instance ||
        (record && (record->has_started ? admission_holds_seat(record->seats, &join->hello, claims)
                                        : record->waits_until_unix_s != 0));
    return is_own && instance ? CALLER_OWN_PLAYER : CALLER_NEWCOMER;
}

static void follow_route(struct pending_join *join, struct match_entry *entry) {
    const struct lookup_answer *found = &join->lookup.answer;
    const struct hello *hello = &join->hello;
    struct match_record storage;
    const struct match_record *record = routing_read_record(found->record_text, &storage);
    const struct match_plan plan = plan_match(join, NULL);
    const struct route route = routing_decide(join->table, &join->lookup, record,
                                              role_in(join, found->instance, record), &plan);
    const bool is_other_game = record && (strcmp(record->identity.game, hello->game) != 0 ||
                                          record->identity.version != hello->game_version);
    match_record_free(&storage);

    struct match_key key = join->lookup.key;
    key.instance = found->instance;
    if (route.verdict == ROUTE_HERE)
        admit(join, entry ? entry : matches_find_name(join->table, key.name),
              route.displaced_instance);
    else if (is_other_game && route.verdict != ROUTE_WAIT)
        connection_refuse(join->connection, REFUSAL_RULES,
                          "this match is of another game or version");
    else if (route.verdict == ROUTE_TAKE)
        matches_take(join->table, &key, true);
    else if (route.verdict != ROUTE_WAIT)
        redirect(join->connection, route.server);
}

// A client that wants one instance is not refused, since another server may be running that. One
// that has been playing knows those servers, and any other is sent to one.
static void answer_without_store(const struct pending_join *join) {
    const struct match_needs needs = needs_of_game(join->hello.game, join->hello.game_version);
    const struct endpoints *peers[FALLBACKS_MAX];
    if (!join->lookup.wants_instance)
        connection_refuse(join->connection, REFUSAL_BUSY, join->lookup.request.why);
    else if (!join->hello.rejoin &&
             peers_choose_fallbacks(&join->table->store->peers, &needs, join->arrived_us, peers))
        redirect(join->connection, peers[0]);
    else
        connection_close(join->connection);
}

// ---- Choosing between the two ----

// A match that is over may still be saying so, beside a newer one of its name.
static struct match_entry *find_entry(const struct pending_join *join) {
    const struct match_key *key = &join->lookup.key;
    if (!key->instance) return matches_find_name(join->table, key->name);
    struct match_entry *entry = matches_find_instance(join->table, key->instance);
    return entry && strcmp(entry->key.name, key->name) == 0 ? entry : NULL;
}

// Whether the match is on its way in or out. A newcomer does not wait for one that is stalled.
static bool is_in_transit(const struct pending_join *join, const struct match_entry *entry) {
    if (lifecycle_is_live(&entry->lifecycle) || lifecycle_is_over(&entry->lifecycle)) return false;
    return !entry_is_stalled(entry) ||
           role_in(join, entry->key.instance, &entry->record) != CALLER_NEWCOMER;
}

// Whether the client is to get its answer from this match, and if that needs its token's history.
static bool is_for_entry(const struct pending_join *join, const struct match_entry *entry,
                         bool *needs_store) {
    if (!entry || !entry->match) return false;
    const struct claims *claims = claims_of(join);
    const bool holds_seat =
        admission_holds_seat(match_status(entry->match)->seats, &join->hello, claims);
    *needs_store = claims && !holds_seat && !entry_find_token(entry, claims->id);
    return lifecycle_is_live(&entry->lifecycle) || holds_seat ||
           (join->lookup.key.instance && entry->record.has_started);
}

static void attempt(struct pending_join *join);

static void take_answer(struct store_request *request) {
    struct pending_join *join = request->context;
    join->is_asking = false;
    join->has_answer = join->is_answer_fresh = true;
    join->ask_us = join->table->now_us + ASK_AGAIN_US;

    // A client whose last match has gone may wait in another of the name, unless that had begun.
    struct match_lookup *lookup = &join->lookup;
    if (lookup->key.instance && !lookup->wants_instance && request->verdict != STORE_DEFERRED &&
        (lookup->answer.instance != lookup->key.instance || lookup->answer.standing.is_over)) {
        lookup->wants_instance = lookup->answer.instance_began;
        join->is_answer_fresh = !lookup->wants_instance;
        if (!lookup->wants_instance) lookup->key.instance = 0;
    }
    if (join->connection) attempt(join);
}

static void ask(struct pending_join *join) {
    if (join->table->now_us < join->ask_us) return;
    join->is_asking = true;
    join->lookup.request = (struct store_request){.done = take_answer, .context = join};
    store_find(join->table->store, &join->lookup);
}

static void attempt(struct pending_join *join) {
    struct match_entry *entry = find_entry(join);
    const enum store_verdict verdict = join->lookup.request.verdict;
    const bool is_fresh = join->is_answer_fresh;
    bool needs_store = true;
    join->is_answer_fresh = false;
    if (entry && is_in_transit(join, entry)) return;
    if (is_for_entry(join, entry, &needs_store) && (!needs_store || join->has_answer))
        admit(join, entry, 0);
    else if (!is_fresh)
        ask(join);
    else if (verdict == STORE_ACCEPTED)
        follow_route(join, entry);
    else if (verdict == STORE_UNAVAILABLE)
        answer_without_store(join);
}

// ---- Beginning and ending ----

// A client with a bad token or another game is answered before the store hears of it.
static bool check_hello(struct pending_join *join) {
    struct connection *connection = join->connection;
    struct match_table *table = join->table;
    const struct hello *hello = &join->hello;
    volley_error error;
    enum refusal refusal;
    join->game = catalog_find_game(table->catalog, hello->game, hello->game_version);
    if (!join->game) {
        const struct match_needs needs = needs_of_game(hello->game, hello->game_version);
        const struct peer *peer = peers_find(&table->store->peers, &needs);
        if (peer) redirect(connection, &peer->endpoints);
        catalog_explain_mismatch(table->catalog, hello, &error);
        if (!connection->closed) connection_refuse(connection, REFUSAL_RULES, error.message);
        return false;
    }
    if (!matches_has_key(table)) return true;
    if (!connection->key)
        connection->key = keyring_verify(table->keyring, hello->token, &join->claims, &error);
    if (admission_accepts_token(hello, claims_of(join), &refusal)) return true;
    if (refusal != REFUSAL_TOKEN_INVALID)
        connection_refuse(connection, refusal, NULL);
    else if (strcmp(error.message, refusal_text(refusal)) == 0)
        connection_refuse_signature(connection, error.message);
    else
        connection_refuse(connection, refusal, error.message);
    return false;
}

void join_begin(struct connection *connection, const struct hello *hello) {
    struct match_table *table = connection->table;
    struct pending_join *join =
        *table->server_state == SERVER_STOPPING ? NULL : malloc(sizeof *join);
    if (!join) {
        connection_close(connection);
        return;
    }
    *join = (struct pending_join){.next = table->joins,
                                  .table = table,
                                  .connection = connection,
                                  .arrived_us = table->now_us,
                                  .hello = *hello};
    if (connection->key) join->claims = *connection->claims;
    connection_drop_claims(connection);
    table->joins = connection->join = join;
    if (!check_hello(join)) return;

    const struct claims *claims = claims_of(join);
    const uint64_t claimed_instance = claims ? claims->instance : 0;
    struct match_lookup *lookup = &join->lookup;
    strcpy(lookup->key.name, hello->match);
    lookup->key.instance = claimed_instance ? claimed_instance : hello->instance;
    lookup->wants_instance = claimed_instance || hello->rejoin;
    lookup->has_token = claims != NULL;
    if (claims) memcpy(lookup->token_id, claims->id, TOKEN_ID_SIZE);
    attempt(join);
}

void join_cancel(struct pending_join *join) {
    join->connection->join = NULL;
    join->connection = NULL;
}

void joins_update(struct match_table *table) {
    for (struct pending_join **place = &table->joins; *place;) {
        struct pending_join *join = *place;
        if (join->connection && table->now_us > join->arrived_us + JOIN_TIMEOUT_US)
            connection_refuse(join->connection, REFUSAL_RESUMING, NULL);
        if (join->connection && !join->is_asking) attempt(join);
        if (join->connection || join->is_asking) {
            place = &join->next;
            continue;
        }
        *place = join->next;
        lookup_answer_free(&join->lookup.answer);
        free(join);
    }
}

void joins_dismiss(struct match_table *table) {
    for (struct pending_join *join = table->joins; join; join = join->next)
        if (join->connection) connection_close(join->connection);
    joins_update(table);
}
