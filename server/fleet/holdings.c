// The matches that this server owns in a fleet, and their writes to Redis.
#include "server/fleet/holdings.h"

#include "server/fleet/departure.h"
#include "server/fleet/keyframes.h"
#include "server/fleet/leftovers.h"
#include "server/fleet/token_uses.h"
#include "server/server.h"
#include "server/transport/connection.h"
#include "server/wall_clock.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// ---- Finding ----

static bool has_left(const struct holding *holding) {
    const enum ownership_state state = holding->ownership.state;
    return state == OWNERSHIP_HANDED_OVER || state == OWNERSHIP_LOST;
}

struct holding *holdings_find(const struct server *server, uint64_t instance) {
    for (struct holding *holding = server->fleet.holdings; holding; holding = holding->next)
        if (holding->key.instance == instance && !has_left(holding)) return holding;
    return NULL;
}

bool holdings_have_in_transit(const struct server *server, const char *name) {
    for (const struct holding *each = server->fleet.holdings; each; each = each->next) {
        if (each->ownership.state == OWNERSHIP_ENDED || strcmp(each->key.name, name) != 0) continue;
        if (!each->room || each->ownership.state != OWNERSHIP_HELD) return true;
    }
    return false;
}

size_t holdings_count_owned(const struct server *server) {
    size_t count = 0;
    for (const struct holding *each = server->fleet.holdings; each; each = each->next)
        count += !ownership_is_final(&each->ownership);
    return count;
}

size_t holdings_unwritten_bytes(const struct server *server) {
    size_t bytes = 0;
    for (const struct holding *each = server->fleet.holdings; each; each = each->next)
        bytes += each->ownership.journal_size - each->ownership.stored_size;
    return bytes;
}

// A match from the data folder that has not got into the fleet stays there, for the next server.
bool holdings_are_done(const struct server *server) {
    for (const struct holding *each = server->fleet.holdings; each; each = each->next)
        if (each->ownership.state != OWNERSHIP_FOUNDING || each->ownership.writing) return false;
    return true;
}

// ---- Beginning ----

static struct holding *add_holding(struct server *server, const char *name, uint64_t instance) {
    struct holding *holding = malloc(sizeof *holding);
    if (!holding) return NULL;
    *holding = (struct holding){.next = server->fleet.holdings,
                                .server = server,
                                .ownership = ownership_of_new_match(),
                                .key.instance = instance};
    snprintf(holding->key.name, sizeof holding->key.name, "%s", name);
    server->fleet.holdings = holding;
    return holding;
}

static struct holding *find_or_add(struct server *server, const struct match_identity *identity) {
    struct holding *holding = holdings_find(server, identity->setup.instance);
    if (holding) return holding;
    holding = add_holding(server, identity->name, identity->setup.instance);
    if (holding) game_key(holding->game, identity->game, identity->version);
    return holding;
}

static bool copy_span(struct buffer *buffer, struct span span) {
    return span.size == 0 || buffer_assign(buffer, span.bytes, span.size);
}

struct holding *holdings_add_taken(struct server *server, const struct match_key *key,
                                   const char *game, const struct taken_match *taken) {
    struct holding *holding = add_holding(server, key->name, key->instance);
    if (!holding) return NULL;
    holding->ownership = ownership_of_taken_match(taken->fence, taken->journal.size);
    holding->tick = taken->tick;
    holding->tokens_stored = holding->tokens_sent = strlen(taken->tokens);
    snprintf(holding->game, sizeof holding->game, "%s", game);

    // The name becomes a path here, so it is not taken on trust.
    if (strncmp(taken->file, "match-", strlen("match-")) != 0 || strchr(taken->file, '/'))
        store_new_name("match", holding->file_name);
    else
        snprintf(holding->file_name, sizeof holding->file_name, "%.*s",
                 (int)strcspn(taken->file, "."), taken->file);

    if (copy_span(&holding->journal, taken->journal) && copy_span(&holding->seats, taken->seats) &&
        copy_span(&holding->keyframe, taken->keyframe) &&
        copy_span(&holding->tokens, (struct span){taken->tokens, holding->tokens_stored}))
        return holding;
    holding->ownership.state = OWNERSHIP_LOST;
    return NULL;
}

static void take_records(void *holding, const uint8_t *bytes, size_t size) {
    holding_add_records(holding, bytes, size);
}

static void take_keyframe(void *holding, const struct snapshot *snapshot) {
    keyframe_make_later(holding, snapshot);
}

bool holdings_attach(struct room *room) {
    struct holding *holding = find_or_add(room->server, &room->identity);
    if (!holding || holding->room) return false;
    holding->room = room;
    strcpy(holding->file_name, room->file_name);
    room->holding = holding;
    room->journal.copy = (struct journal_copy){holding, take_records, take_keyframe};
    room->seats_changed = true;
    return true;
}

static void summarise(struct holding *holding) {
    cJSON *parts[] = {describe_for_admin(holding->room), cJSON_CreateObject()};
    describe_details(parts[1], holding->room);
    holding->summary.size = 0;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        json_append_line(&holding->summary, parts[i]);
        cJSON_Delete(parts[i]);
    }
    holding->tick = match_status(holding->room->match)->tick;
}

void holding_detach(struct holding *holding) {
    if (!ownership_is_final(&holding->ownership)) summarise(holding);
    holding->room->journal.copy = (struct journal_copy){0};
    holding->room->holding = NULL;
    holding->room = NULL;
}

void holding_give_up(struct holding *holding) {
    struct fleet *fleet = &holding->server->fleet;
    const struct peer *heir = roster_find_room(&fleet->roster, holding->game);
    struct registry_request request;
    assert(!holding->room && !holding->ownership.writing);
    registry_give_up(&request, &holding->key, holding->ownership.fence,
                     heir ? heir->id : fleet->id);
    redis_ask(&fleet->redis, &request, NULL, NULL);
    holding->ownership.state = OWNERSHIP_LOST;
}

// ---- What a match adds ----

void holding_add_records(struct holding *holding, const uint8_t *bytes, size_t size) {
    if (holding->journal_has_gap) return;
    holding->journal_has_gap = !buffer_append(&holding->journal, bytes, size);
    if (holding->journal_has_gap || holding->journal.size > HELD_JOURNAL_BYTES_MAX)
        holding->must_end = "its journal has grown too long for a fleet";
    ownership_note_journal(&holding->ownership, holding->journal.size);
}

void holding_set_seats(struct holding *holding, const struct buffer *text) {
    buffer_assign(&holding->seats, text->bytes, text->size);
    ownership_note_change(&holding->ownership, PART_SEATS);
}

void holding_add_token_use(struct holding *holding, const struct used_token *token) {
    token_use_write(&holding->tokens, token);
    ownership_note_change(&holding->ownership, PART_TOKENS);
}

void holdings_end(struct server *server, const struct match_identity *identity,
                  struct pending_result result) {
    struct holding *holding = find_or_add(server, identity);
    if (!holding || holding->result.line) {
        cJSON_Delete(result.line);
        return;
    }
    holding->result = result;
    ownership_end(&holding->ownership);
}

// ---- Writing ----

static void publish(struct holding *holding) {
    if (holding->result.line) report_result(holding->server, holding->result);
    holding->result.line = NULL;
}

static void take_answer(void *context, const redisReply *reply) {
    struct holding *holding = context;
    const struct write_answer answer = registry_read_written(reply);
    const bool is_stored = answer.verdict == WRITE_STORED;
    ownership_take_answer(&holding->ownership, answer.verdict, answer.stored_size);
    if (is_stored) holding->tokens_stored = holding->tokens_sent;
    holding->is_superseded = answer.is_superseded;
    if (answer.must_end) holding->must_end = ENDED_BY_ADMIN;
    if (answer.verdict == WRITE_FENCED)
        holding->successor = endpoints_of_advert(answer.owner_advert);
    token_uses_learn(&holding->server->used_tokens, answer.tokens);
    if (holding->ownership.state != OWNERSHIP_ENDED) return;
    past_results_add(&holding->server->fleet.past_results, holding->key.instance,
                     holding->result.line);
    publish(holding);
}

static struct span span_of(const struct buffer *buffer, size_t offset) {
    if (offset == buffer->size) return (struct span){"", 0};
    return (struct span){(const char *)buffer->bytes + offset, buffer->size - offset};
}

static struct match_record record_of(struct holding *holding, const char *file) {
    if (holding->ownership.write.refills) holding->tokens_stored = 0;
    if (holding->ownership.write.parts & PART_TOKENS) holding->tokens_sent = holding->tokens.size;
    if (holding->room) summarise(holding);
    return (struct match_record){.key = &holding->key,
                                 .game = holding->game,
                                 .file = file,
                                 .tick = holding->tick,
                                 .journal = holding->journal.bytes,
                                 .summary = span_of(&holding->summary, 0),
                                 .seats = span_of(&holding->seats, 0),
                                 .keyframe = span_of(&holding->keyframe, 0),
                                 .tokens = span_of(&holding->tokens, holding->tokens_stored),
                                 .heir = holding->heir};
}

// The webhook goes into Redis with the result, so that it is owed even if this server dies at once.
static void write_if_due(struct holding *holding) {
    struct server *server = holding->server;
    const struct ownership_write *write =
        ownership_begin_write(&holding->ownership, server->now_us);
    if (!write) return;

    char file[STORE_NAME_BYTES + sizeof REPLAY_SUFFIX], event_id[WEBHOOK_ID_BYTES] = "";
    char *result = NULL, *body = NULL, *event = NULL;
    snprintf(file, sizeof file, "%s" REPLAY_SUFFIX, holding->file_name);
    struct match_record record = record_of(holding, file);
    if (write->intent == OWNERSHIP_ENDING) {
        result = cJSON_PrintUnformatted(holding->result.line);
        if (server->settings.webhook)
            body = webhook_compose("match.ended", holding->result.line, "ended", event_id);
        event = body ? owed_event_write(wall_clock_us(), body) : NULL;
        record.result = result;
        record.event = event ? event : "";
        record.event_id = event ? event_id : "";
        record.keep_s = (uint64_t)server->settings.fleet_keep_s;
    }

    struct registry_request request;
    const bool is_whole = write->intent != OWNERSHIP_ENDING || result;
    if (is_whole) registry_write(&request, write, &record);
    if (!is_whole || !redis_ask(&server->fleet.redis, &request, take_answer, holding))
        take_answer(holding, NULL);
    cJSON_free(result);
    cJSON_free(body);
    free(event);
}

// ---- Each pass, and at the end ----

static void free_holding(struct holding **place) {
    struct holding *holding = *place;
    assert(!holding->room && !holding->ownership.writing);
    *place = holding->next;
    buffer_free(&holding->journal);
    buffer_free(&holding->seats);
    buffer_free(&holding->keyframe);
    buffer_free(&holding->tokens);
    buffer_free(&holding->summary);
    cJSON_Delete(holding->result.line);
    free(holding);
}

static void update(struct holding *holding) {
    struct server *server = holding->server;
    if (holding->room && holding->ownership.state == OWNERSHIP_HELD) {
        if (holding->must_end)
            match_end(holding->room->match, holding->must_end, server->now_us);
        else if (server->draining || holding->is_surplus)
            departure_begin(holding);
    }
    if (holding->room) room_save_seats(holding->room);

    // A match that is still being resumed has nothing to write.
    const bool has_news = holding->room || holding->summary.size > 0 || holding->result.line;
    if (has_news && !server->fleet.resigning && redis_has_room(&server->fleet.redis))
        write_if_due(holding);
    if (holding->room && has_left(holding)) departure_finish(holding);
}

void holdings_update(struct server *server) {
    for (struct holding **place = &server->fleet.holdings; *place;) {
        struct holding *holding = *place;
        update(holding);
        if (!holding->room && ownership_is_final(&holding->ownership))
            free_holding(place);
        else
            place = &holding->next;
    }
}

void holding_offer_servers(const struct holding *holding, struct connection *connection) {
    char addresses[NOTICE_BYTES];
    roster_offer(&holding->server->fleet.roster, holding->game, holding->key.instance,
                 connection->methods->dials_urls, addresses);
    match_offer_servers(connection->peer, addresses);
}

static void offer_servers(void *holding, void *connection) {
    holding_offer_servers(holding, connection);
}

void holdings_renew_offers(struct server *server) {
    for (struct holding *holding = server->fleet.holdings; holding; holding = holding->next)
        if (holding->room) match_each_connection(holding->room->match, offer_servers, holding);
}

void holdings_publish_unconfirmed(struct server *server) {
    for (struct holding *holding = server->fleet.holdings; holding; holding = holding->next)
        if (holding->ownership.state == OWNERSHIP_ENDING) publish(holding);
}

void holdings_free(struct server *server) {
    while (server->fleet.holdings) free_holding(&server->fleet.holdings);
}
