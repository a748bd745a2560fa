// The fleet's registry as C sees it: the requests that registry.lua takes, and its answers.
#include "server/fleet/registry.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HASH_ARGUMENT = 1, SERVER_ARGUMENT = 4, INSTANCE_DIGITS = 16 };

// A lease with more than this left has been renewed lately.
enum { FRESH_MS = (LEASE_US - LEASE_SILENT_US) / 1000 };

// ---- Requests ----

void registry_add_bytes(struct registry_request *request, const void *bytes, size_t size) {
    assert(request->count < REQUEST_ARGUMENTS_MAX);
    request->arguments[request->count] = size > 0 ? bytes : "";
    request->sizes[request->count++] = size;
}

void registry_add_text(struct registry_request *request, const char *text) {
    registry_add_bytes(request, text, strlen(text));
}

void registry_add_number(struct registry_request *request, uint64_t number) {
    char *text = request->numbers[request->count];
    snprintf(text, REQUEST_NUMBER_BYTES, "%" PRIu64, number);
    registry_add_text(request, text);
}

static void add_key(struct registry_request *request, const struct match_key *key) {
    registry_add_text(request, key->name);
    char *text = request->numbers[request->count];
    snprintf(text, REQUEST_NUMBER_BYTES, "%016" PRIx64, key->instance);
    registry_add_text(request, key->instance ? text : "");
}

void registry_begin(struct registry_request *request, const char *operation) {
    const char *const start[] = {"EVALSHA", "", "0", operation, ""};
    request->count = 0;
    for (size_t i = 0; i < sizeof start / sizeof *start; i++) registry_add_text(request, start[i]);
}

void registry_sign(struct registry_request *request, const char *script_hash, const char *server) {
    request->arguments[HASH_ARGUMENT] = script_hash;
    request->sizes[HASH_ARGUMENT] = strlen(script_hash);
    request->arguments[SERVER_ARGUMENT] = server;
    request->sizes[SERVER_ARGUMENT] = strlen(server);
}

// ---- Replies ----

size_t reply_count(const redisReply *reply) {
    return reply && reply->type == REDIS_REPLY_ARRAY ? reply->elements : 0;
}

const redisReply *reply_element(const redisReply *reply, size_t index) {
    return index < reply_count(reply) ? reply->element[index] : NULL;
}

struct span reply_span(const redisReply *reply, size_t index) {
    const redisReply *element = reply_element(reply, index);
    if (!element || element->type != REDIS_REPLY_STRING) return (struct span){"", 0};
    return (struct span){element->str, element->len};
}

const char *reply_text(const redisReply *reply, size_t index) {
    return reply_span(reply, index).bytes;
}

uint64_t reply_number(const redisReply *reply, size_t index) {
    const redisReply *element = reply_element(reply, index);
    return element && element->type == REDIS_REPLY_INTEGER ? (uint64_t)element->integer : 0;
}

// ---- Leases ----

void registry_renew(struct registry_request *request, const char *advert, size_t match_count) {
    registry_begin(request, "renew");
    registry_add_text(request, advert);
    registry_add_number(request, LEASE_US / 1000);
    registry_add_number(request, FRESH_MS);
    registry_add_number(request, match_count);
    registry_add_number(request, REGISTRY_PEERS_MAX);
}

struct renewal registry_read_renewal(const redisReply *reply) {
    return (struct renewal){.was_known = reply_number(reply, 0),
                            .peers = reply_element(reply, 1),
                            .owned = reply_element(reply, 2)};
}

bool registry_read_key(const redisReply *list, size_t index, struct match_key *key) {
    const struct span id = reply_span(list, index);
    if (id.size <= INSTANCE_DIGITS || id.size > INSTANCE_DIGITS + VOLLEY_NAME_MAX) return false;
    char digits[INSTANCE_DIGITS + 1] = "";
    memcpy(digits, id.bytes, INSTANCE_DIGITS);
    key->instance = strtoull(digits, NULL, 16);
    strcpy(key->name, id.bytes + INSTANCE_DIGITS);
    return key->instance != 0;
}

// ---- Finding and taking a match ----

void registry_find(struct registry_request *request, const struct match_key *key,
                   const char *token_id) {
    registry_begin(request, "find");
    add_key(request, key);
    registry_add_text(request, token_id);
}

static enum owner_standing standing_of(const char *owner, uint64_t lease_left_ms,
                                       const char *asker) {
    if (!owner[0]) return OWNER_NONE;
    if (strcmp(owner, asker) == 0) return OWNER_SELF;
    if (lease_left_ms == 0) return OWNER_LAPSED;
    return lease_left_ms > FRESH_MS ? OWNER_LIVE : OWNER_SILENT;
}

struct found_match registry_read_found(const redisReply *reply, const char *asker) {
    return (struct found_match){
        .knows_asker = reply_number(reply, 0),
        .token_use = reply_text(reply, 1),
        .owner = standing_of(reply_text(reply, 2), reply_number(reply, 3), asker),
        .owner_advert = reply_text(reply, 4),
        .instance = strtoull(reply_text(reply, 5), NULL, 16),
        .fence = (uint32_t)reply_number(reply, 6),
        .over_ms = reply_number(reply, 7),
        .game = reply_text(reply, 8),
        .summary = reply_text(reply, 9),
    };
}

void registry_take(struct registry_request *request, const struct match_key *key, uint32_t fence) {
    registry_begin(request, "take");
    add_key(request, key);
    registry_add_number(request, fence);
}

bool registry_read_taken(const redisReply *reply, struct taken_match *taken) {
    *taken = (struct taken_match){.fence = (uint32_t)reply_number(reply, 0),
                                  .stalls = (uint32_t)reply_number(reply, 1),
                                  .tick = (uint32_t)reply_number(reply, 2),
                                  .file = reply_text(reply, 3),
                                  .seats = reply_span(reply, 4),
                                  .keyframe = reply_span(reply, 5),
                                  .tokens = reply_text(reply, 6),
                                  .journal = reply_span(reply, 7)};
    return taken->fence > 0;
}

void registry_give_up(struct registry_request *request, const struct match_key *key, uint32_t fence,
                      const char *heir) {
    registry_begin(request, "give_up");
    add_key(request, key);
    registry_add_number(request, fence);
    registry_add_text(request, heir);
}

void registry_end_again(struct registry_request *request, const struct match_key *key,
                        const char *result) {
    registry_begin(request, "end_again");
    add_key(request, key);
    registry_add_text(request, result);
}

void registry_ask_to_end(struct registry_request *request, const struct match_key *key) {
    registry_begin(request, "ask_to_end");
    add_key(request, key);
}

// ---- Writing ----

static void add_part(struct registry_request *request, struct span part, bool is_due) {
    registry_add_bytes(request, part.bytes, is_due ? part.size : 0);
}

void registry_write(struct registry_request *request, const struct ownership_write *write,
                    const struct match_record *record) {
    static const char *const INTENTS[] = {[OWNERSHIP_FOUNDING] = "found",
                                          [OWNERSHIP_HELD] = "keep",
                                          [OWNERSHIP_HANDING_OVER] = "hand",
                                          [OWNERSHIP_ENDING] = "end"};
    registry_begin(request, "write");
    add_key(request, record->key);
    registry_add_text(request, INTENTS[write->intent]);
    registry_add_number(request, write->fence);
    registry_add_number(request, write->offset);
    registry_add_bytes(request, write->size ? record->journal + write->offset : NULL, write->size);
    registry_add_text(request, record->game);
    registry_add_text(request, record->file);
    registry_add_number(request, record->tick);
    add_part(request, record->summary, true);
    add_part(request, record->seats, write->parts & PART_SEATS);
    add_part(request, record->keyframe, write->parts & PART_KEYFRAME);
    add_part(request, record->tokens, write->parts & PART_TOKENS);
    if (write->intent == OWNERSHIP_HANDING_OVER) registry_add_text(request, record->heir);
    if (write->intent != OWNERSHIP_ENDING) return;
    registry_add_text(request, record->result);
    registry_add_number(request, record->keep_s);
    registry_add_text(request, record->event_id);
    registry_add_text(request, record->event);
}

struct write_answer registry_read_written(const redisReply *reply) {
    static const char *const VERDICTS[] = {[WRITE_STORED] = "stored",
                                           [WRITE_MISPLACED] = "misplaced",
                                           [WRITE_DECLINED] = "declined",
                                           [WRITE_FENCED] = "fenced"};
    struct write_answer answer = {.verdict = WRITE_STORED, .tokens = "", .owner_advert = ""};
    while (answer.verdict < WRITE_UNANSWERED &&
           strcmp(VERDICTS[answer.verdict], reply_text(reply, 0)) != 0)
        answer.verdict++;
    if (answer.verdict == WRITE_MISPLACED) answer.stored_size = reply_number(reply, 1);
    if (answer.verdict == WRITE_FENCED) answer.owner_advert = reply_text(reply, 2);
    answer.is_superseded = answer.verdict == WRITE_FENCED && !reply_number(reply, 1);
    if (answer.verdict != WRITE_STORED) return answer;
    answer.must_end = reply_number(reply, 1);
    answer.tokens = reply_text(reply, 2);
    return answer;
}
