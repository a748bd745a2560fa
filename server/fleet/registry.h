// The fleet's registry as C sees it: the requests that registry.lua takes, and its answers.
//
// Nothing here does I/O. A request borrows what it is given, and an answer points into its reply.
#ifndef SERVER_FLEET_REGISTRY_H
#define SERVER_FLEET_REGISTRY_H

#include "proto/fleet/ownership.h"
#include "proto/fleet/route.h"
#include "volley/session.h"

#include <hiredis/hiredis.h>

extern const unsigned char registry_lua[];

enum { SERVER_ID_BYTES = 17, REGISTRY_PEERS_MAX = 16 };

// ---- Requests ----

enum { REQUEST_ARGUMENTS_MAX = 32, REQUEST_NUMBER_BYTES = 24 };

// The arguments of EVALSHA. Whoever sends it fills in the script's hash and the server's id. It
// points into itself, so it must stay where it was begun.
struct registry_request {
    int count;
    const char *arguments[REQUEST_ARGUMENTS_MAX];
    size_t sizes[REQUEST_ARGUMENTS_MAX];
    char numbers[REQUEST_ARGUMENTS_MAX][REQUEST_NUMBER_BYTES];
};

void registry_begin(struct registry_request *request, const char *operation);
void registry_add_bytes(struct registry_request *request, const void *bytes, size_t size);
void registry_add_text(struct registry_request *request, const char *text);
void registry_add_number(struct registry_request *request, uint64_t number);
void registry_sign(struct registry_request *request, const char *script_hash, const char *server);

// ---- Replies ----

struct span {
    const char *bytes; // A NUL follows them.
    size_t size;
};

// Each gives nothing, "" or 0 for an element that is missing or of another type.
const redisReply *reply_element(const redisReply *reply, size_t index);
size_t reply_count(const redisReply *reply);
struct span reply_span(const redisReply *reply, size_t index);
const char *reply_text(const redisReply *reply, size_t index);
uint64_t reply_number(const redisReply *reply, size_t index);

// ---- Leases ----

struct match_key {
    char name[VOLLEY_NAME_MAX + 1];
    uint64_t instance;
};

// The ids of peers that are to stay in view may be added after this.
void registry_renew(struct registry_request *request, const char *advert, size_t match_count);

struct renewal {
    bool was_known;
    const redisReply *peers; // Each one's id and then its advert.
    const redisReply *owned; // This server's matches, unless they are as many as it has said.
};

struct renewal registry_read_renewal(const redisReply *reply);

// Reads an element of `owned`, or of a sweep's orphans.
bool registry_read_key(const redisReply *list, size_t index, struct match_key *key);

// ---- Finding and taking a match ----

// An instance of 0 is whichever has the name. `token_id` is in hex, or "".
void registry_find(struct registry_request *request, const struct match_key *key,
                   const char *token_id);

struct found_match {
    bool knows_asker;
    const char *token_use;
    enum owner_standing owner;
    const char *owner_advert;
    uint64_t instance;
    uint32_t fence;
    uint64_t over_ms; // How long ago it ended, or 0.
    const char *game, *summary;
};

struct found_match registry_read_found(const redisReply *reply, const char *asker);

// Succeeds only if the fence is still this one, and the owner is the asker or has lapsed.
void registry_take(struct registry_request *request, const struct match_key *key, uint32_t fence);

struct taken_match {
    uint32_t fence;
    uint32_t stalls; // Owners in a row that failed with it almost as soon as they had it.
    uint32_t tick;
    const char *file, *tokens;
    struct span seats, keyframe, journal;
};

bool registry_read_taken(const redisReply *reply, struct taken_match *taken);

// Passes on a match that has been taken and could not be resumed. That counts as a failure.
void registry_give_up(struct registry_request *request, const struct match_key *key, uint32_t fence,
                      const char *heir);

// For a match that Redis has as the asker's, though it has once taken this result.
void registry_end_again(struct registry_request *request, const struct match_key *key,
                        const char *result);

// Its owner learns of this from the answer to its next write.
void registry_ask_to_end(struct registry_request *request, const struct match_key *key);

// ---- Writing ----

// All that an owner has of a match. A write takes from it what is due.
struct match_record {
    const struct match_key *key;
    const char *game, *file;
    uint32_t tick;
    const uint8_t *journal;
    struct span summary, seats, keyframe, tokens;

    const char *heir; // For a hand-over.

    // For an ending. The event is the webhook that is then owed; its id is "" if there is none.
    const char *result, *event_id, *event;
    uint64_t keep_s;
};

void registry_write(struct registry_request *request, const struct ownership_write *write,
                    const struct match_record *record);

struct write_answer {
    enum write_verdict verdict;
    size_t stored_size;       // With WRITE_MISPLACED.
    bool must_end;            // With WRITE_STORED: somebody has asked that the match be ended.
    const char *tokens;       // With WRITE_STORED, for a new match: those used under its name.
    const char *owner_advert; // With WRITE_FENCED, or "".
    bool is_superseded;       // With WRITE_FENCED: this very match has another history elsewhere.
};

// `reply` is NULL if none came.
struct write_answer registry_read_written(const redisReply *reply);

#endif
