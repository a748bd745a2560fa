// The admin routes by which a studio's backend sets matches up, lets players in, and looks on.
//
// A match of this server is answered for from the table, and so also while the store is down. Any
// other is looked up in the store.
#include "server/http/handlers.h"

#include "server/common/wall_clock.h"
#include "server/matches/capacity.h"
#include "server/matches/describe.h"
#include "server/matches/routing.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { OVER_SHOWN_MS = 10000 }; // This is as long as a match that is over may stay on its server.

#define MATCH_EXISTS "that match exists"
#define BEING_RESUMED "that match is being resumed; ask again in a moment"

// A request about one match, whose key is in the lookup.
struct match_call {
    struct pending_request pending;
    struct match_plan plan; // For a match that is to be set up.
    struct claims claims;   // For a token.
};

static struct response begin(const struct call *call, struct match_call *state,
                             void (*step)(struct pending_request *pending), const char *name) {
    if (strlen(name) > VOLLEY_NAME_MAX) return response_error(404, refusal_text(REFUSAL_NO_MATCH));
    state->pending.step = step;
    strcpy(state->pending.lookup.key.name, name);
    struct match_call *copy = malloc(sizeof *copy);
    return pending_begin(call->api, copy ? memcpy(copy, state, sizeof *copy) : NULL);
}

static void answer_error(struct pending_request *pending, unsigned status, const char *message) {
    pending->deferred.response = response_error(status, message);
}

// Returns true once for each answer that the store has given. Without one, the request fails.
static bool find(struct pending_request *pending) {
    const struct store_request *request = &pending->lookup.request;
    if (!pending_find(pending)) return false;
    if (request->verdict == STORE_UNAVAILABLE) answer_error(pending, 503, request->why);
    return request->verdict == STORE_ACCEPTED;
}

// From now on, the request is about this instance and no other.
static void keep_to_instance(struct pending_request *pending, uint64_t instance) {
    pending->lookup.key.instance = instance;
    pending->lookup.wants_instance = true;
}

// ---- Showing a match ----

cJSON *describe_own_match(const struct match_entry *entry, bool in_detail) {
    const struct peers *peers = &entry->table->store->peers;
    char *summary = describe_summary(entry);
    cJSON *tree =
        describe_for_admin(peers, summary ? summary : "", in_detail, &entry->record, &peers->own);
    free(summary);
    return tree;
}

static void answer_with_found(struct pending_request *pending, unsigned status, bool in_detail) {
    const struct lookup_answer *found = &pending->lookup.answer;
    if (!found->summary || found->over_ms > OVER_SHOWN_MS) {
        if (found->standing.trusts_absence)
            answer_error(pending, 404, refusal_text(REFUSAL_NO_MATCH));
        return;
    }
    struct match_record storage;
    const struct match_record *record = routing_read_record(found->record_text, &storage);
    const bool lives = found->standing.owner == OWNER_LIVE || found->standing.owner == OWNER_SELF;
    pending->deferred.response =
        response_json(status, describe_for_admin(&pending->table->store->peers, found->summary,
                                                 in_detail, record, lives ? &found->owner : NULL));
    match_record_free(&storage);
}

// A match here that is over stands for its name only if no other server has a newer one.
static void await_match(struct pending_request *pending) {
    const struct match_entry *entry = matches_find_name(pending->table, pending->lookup.key.name);
    const struct lookup_answer *found = &pending->lookup.answer;
    if (entry && entry->lifecycle.state <= STATE_RESTORING) {
        answer_error(pending, 503, BEING_RESUMED);
        return;
    }
    if (!entry) {
        if (find(pending)) answer_with_found(pending, 200, true);
        return;
    }
    const bool is_over = lifecycle_is_over(&entry->lifecycle);
    if (is_over && !pending_find(pending)) return;
    if (is_over && found->summary && found->instance != entry->key.instance)
        answer_with_found(pending, 200, true);
    else
        pending->deferred.response = response_json(200, describe_own_match(entry, true));
}

struct response show_match(const struct call *call) {
    return begin(call, &(struct match_call){0}, await_match, call->rest);
}

// ---- Ending a match ----

// The answer waits until the result counts, unless the store cannot say.
static void await_own_end(struct pending_request *pending, struct match_entry *entry) {
    keep_to_instance(pending, entry->key.instance);
    entry_end(entry, RESULT_DELETED, ENDED_BY_ADMIN);
    const enum match_state state = entry->lifecycle.state;
    if (state == STATE_ENDED || (state == STATE_ENDING && !pending->table->store->is_reachable))
        pending->deferred.response = response_json(200, describe_own_match(entry, true));
}

// Another owner learns of the request from the answer to its next write.
static void await_end(struct pending_request *pending) {
    struct match_table *table = pending->table;
    struct match_lookup *lookup = &pending->lookup;
    const struct match_standing *standing = &lookup->answer.standing;
    struct match_entry *entry = lookup->wants_instance
                                    ? matches_find_instance(table, lookup->key.instance)
                                    : matches_find_name(table, lookup->key.name);
    if (entry && (lookup->wants_instance || !lifecycle_is_over(&entry->lifecycle))) {
        await_own_end(pending, entry);
        return;
    }
    lookup->must_end = true;
    if (entry ? !pending_find(pending) : !find(pending)) return;
    if (standing->owner != OWNER_NONE && !standing->is_over) {
        keep_to_instance(pending, lookup->answer.instance);
        if (standing->owner == OWNER_LAPSED && standing->trusts_lapses)
            matches_take(table, &lookup->key, false);
    } else if (entry) {
        await_own_end(pending, entry);
    } else {
        answer_with_found(pending, 200, true);
    }
}

struct response end_match(const struct call *call) {
    return begin(call, &(struct match_call){0}, await_end, call->rest);
}

// ---- Setting a match up ----

static void await_new_owner(struct pending_request *pending) {
    if (find(pending)) answer_with_found(pending, 201, false);
}

// A match that a backend has been told of outlasts a crash, so the answer waits for the store.
static void await_claim(struct pending_request *pending) {
    const struct match_entry *entry = NULL;
    TABLE_EACH(pending->table, each) {
        if (each->key.instance == pending->lookup.key.instance) entry = each;
    }
    assert(entry); // An entry stays for at least one pass after it has ended or left.
    const enum match_state state = entry->lifecycle.state;
    const struct store_request *claim = &entry->write.request;
    if (lifecycle_has_left(&entry->lifecycle) && entry->lifecycle.request.action != ACTION_CREATE)
        pending->step = await_new_owner;
    else if (state == STATE_RELEASED && claim->verdict == STORE_REFUSED)
        answer_error(pending, 409, MATCH_EXISTS);
    else if (state == STATE_RELEASED)
        answer_error(pending, 503, claim->why);
    else if (state >= STATE_ENDING || (lifecycle_is_live(&entry->lifecycle) && !entry->must_move))
        pending->deferred.response = response_json(201, describe_own_match(entry, false));
}

// A match for which only a peer has room is created here all the same, and handed over at once.
static void create(struct match_call *state, struct route route) {
    struct pending_request *pending = &state->pending;
    const char *why_not_here = capacity_why_not_ready(pending->table, state->plan.pack);
    if (why_not_here && route.verdict != ROUTE_TO_PEER) {
        answer_error(pending, 503, why_not_here);
        return;
    }
    volley_error error;
    state->plan.displaced_instance = route.displaced_instance;
    struct match_entry *entry = matches_create(pending->table, &state->plan, &error);
    if (!entry) {
        const bool may_be_refused = state->plan.setup.settings[0] || state->plan.save;
        answer_error(pending, may_be_refused ? 400 : 503, error.message);
        return;
    }
    entry->must_move = route.verdict == ROUTE_TO_PEER;
    keep_to_instance(pending, entry->key.instance);
    pending->step = await_claim;
}

// Such a match waits for its players on whichever server they come to, so it keeps its name.
static bool is_set_up_and_waiting(const struct lookup_answer *found) {
    struct match_record storage;
    const struct match_record *record = routing_read_record(found->record_text, &storage);
    const bool is_waiting =
        record && record->waits_until_unix_s >= wall_clock_s() && !record->has_started;
    match_record_free(&storage);
    return is_waiting;
}

static void await_name(struct pending_request *pending) {
    struct match_call *state = (struct match_call *)pending;
    const struct match_lookup *lookup = &pending->lookup;
    const struct match_entry *same_name = matches_find_name(pending->table, lookup->key.name);
    if (same_name && same_name->lifecycle.state < STATE_ENDING && !entry_is_stalled(same_name)) {
        answer_error(pending, 409, MATCH_EXISTS);
        return;
    }
    if (!find(pending)) return;
    state->plan.name = lookup->key.name;
    const struct route route =
        routing_decide(pending->table, lookup, NULL, CALLER_BACKEND, &state->plan);
    const struct match_standing *standing = &lookup->answer.standing;
    if (lookup->answer.is_faulty_name)
        answer_error(pending, 400, NAME_HAS_CRASHED);
    else if (!same_name && is_set_up_and_waiting(&lookup->answer))
        answer_error(pending, 409, MATCH_EXISTS);
    else if (route.verdict == ROUTE_HERE || route.verdict == ROUTE_TO_PEER)
        create(state, route);
    else if (standing->owner == OWNER_NONE || standing->is_over)
        answer_error(pending, 503, lookup->request.why);
    else if (!same_name || same_name->key.instance != lookup->answer.instance)
        answer_error(pending, 409, MATCH_EXISTS);
}

static void release_save(struct pending_request *pending) {
    blob_release(((struct match_call *)pending)->plan.save);
}

struct response create_match(const struct call *call) {
    struct match_call state = {.pending.finish = release_save};
    char name[VOLLEY_NAME_MAX + 1];
    volley_error error;
    if (json_get_name(call->body, "name", name, &error) && read_plan(call, &state.plan, &error))
        return begin(call, &state, await_name, name);
    release_save(&state.pending);
    return response_error(400, error.message);
}

// ---- Tokens ----

static void answer_with_token(struct pending_request *pending, const struct claims *claims) {
    const struct keyring *keyring = pending->table->keyring;
    volley_error error;
    char token[VOLLEY_TOKEN_MAX + 1];
    if (!token_mint(keyring->keys[keyring->count - 1].bytes, claims, token, &error)) {
        answer_error(pending, 400, error.message);
        return;
    }
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddStringToObject(tree, "token", token);
    cJSON_AddNumberToObject(tree, "expires", claims->expires_unix_s);
    if (claims->instance) json_add_hash(tree, "instance", claims->instance);
    pending->deferred.response = response_json(201, tree);
}

static bool has_seats(const struct claims *claims, uint32_t seats) {
    for (uint32_t i = 0; i < claims->guest_count; i++)
        if (claims->guests[i].seat >= (int)seats) return false;
    return claims->seat < (int)seats;
}

// A token is for the match that a backend has set up under its name, which then waits for as long
// as the token lives. With no such match, or no store to ask, it is for whichever match has the
// name.
static void await_instance(struct pending_request *pending) {
    struct claims *claims = &((struct match_call *)pending)->claims;
    struct match_entry *entry = claims->instance
                                    ? matches_find_instance(pending->table, claims->instance)
                                    : matches_find_name(pending->table, claims->match);
    const struct lookup_answer *found = &pending->lookup.answer;
    struct match_record storage = {0};
    const struct match_record *record = NULL;
    if (entry && lifecycle_is_live(&entry->lifecycle)) {
        entry_extend_wait(entry, claims->expires_unix_s);
        entry_update(entry);
        record = &entry->record;
    } else if (!pending_find(pending)) {
        return;
    } else if (entry && entry->lifecycle.state < STATE_ENDING) {
        entry_extend_wait(entry, claims->expires_unix_s);
        record = &entry->record;
    } else {
        record = routing_read_record(found->record_text, &storage);
    }
    const bool is_set_up = record && record->waits_until_unix_s;
    if (!claims->instance && is_set_up) claims->instance = record->identity.setup.instance;
    if (is_set_up && !has_seats(claims, record->identity.setup.seats))
        answer_error(pending, 400, "that match has no such \"seat\"");
    else
        answer_with_token(pending, claims);
    match_record_free(&storage);
}

struct response mint_token(const struct call *call) {
    if (!matches_has_key(call->api->table)) return response_error(409, "the server has no key");
    struct match_call state = {0};
    struct claims *claims = &state.claims;
    volley_error error;
    if (!cJSON_GetObjectItemCaseSensitive(call->body, "expires"))
        cJSON_AddNumberToObject(call->body, "expires", wall_clock_s() + DEFAULT_WAIT_S);
    if (!claims_read(call->body, claims, &error)) return response_error(400, error.message);
    if (claims->expires_unix_s < wall_clock_s())
        return response_error(400, "\"expires\" is in the past; it counts seconds since 1970");
    if (claims->instance) keep_to_instance(&state.pending, claims->instance);
    state.pending.lookup.waits_until_unix_s = claims->expires_unix_s;
    return begin(call, &state, await_instance, claims->match);
}
