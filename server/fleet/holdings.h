// The matches that this server owns in a fleet, and their writes to Redis.
//
// A holding has all that another server would need to resume its match. proto/fleet/ownership.h
// says what to write when; this does it, and acts on the answers. A holding may come before its
// room, while the match is being resumed, and may outlast it, until Redis has taken the result.
#ifndef SERVER_FLEET_HOLDINGS_H
#define SERVER_FLEET_HOLDINGS_H

#include "server/fleet/roster.h"
#include "server/matches/reports.h"
#include "server/matches/used_tokens.h"

// A day of play, at 12 bytes a tick. A match whose journal passes this is ended.
enum { HELD_JOURNAL_BYTES_MAX = 64 << 20 };

struct connection;

struct holding {
    struct holding *next;
    struct server *server;
    struct ownership ownership;
    struct room *room;

    struct match_key key;
    char game[GAME_KEY_BYTES], file_name[STORE_NAME_BYTES];
    struct buffer journal; // The replay, without its keyframes.
    struct buffer seats, keyframe, tokens;
    struct buffer summary; // Two lines of JSON: the match as it is listed, and its details.
    uint32_t tick, keyframe_tick;
    size_t tokens_stored, tokens_sent; // Sizes within `tokens`.
    bool journal_has_gap;

    bool is_surplus;      // It was created here for a peer that has room.
    bool is_superseded;   // Another server has gone on with it.
    const char *must_end; // Why, or NULL.
    char heir[SERVER_ID_BYTES];
    struct endpoints successor; // Where its clients go once it is no longer here.
    struct pending_result result;
};

// ---- Finding ----

struct holding *holdings_find(const struct server *server, uint64_t instance);

// Whether a match of this name is on its way in or out.
bool holdings_have_in_transit(const struct server *server, const char *name);

// Those that Redis should have as this server's.
size_t holdings_count_owned(const struct server *server);

size_t holdings_unwritten_bytes(const struct server *server);

// Whether nothing is left that a stopping server should wait for.
bool holdings_are_done(const struct server *server);

// ---- Beginning ----

// For a match that Redis has just given to this server. Returns NULL when out of memory.
struct holding *holdings_add_taken(struct server *server, const struct match_key *key,
                                   const char *game, const struct taken_match *taken);

// Gives a new room the holding that awaits it, or else one that asks for the match's name. Returns
// false when out of memory.
bool holdings_attach(struct room *room);

// The room is about to be freed.
void holding_detach(struct holding *holding);

// For a match that was taken and cannot be resumed here: another server is to try.
void holding_give_up(struct holding *holding);

// ---- What a match adds ----

void holding_add_records(struct holding *holding, const uint8_t *bytes, size_t size);
void holding_set_seats(struct holding *holding, const struct buffer *text);
void holding_add_token_use(struct holding *holding, const struct used_token *token);

// Takes over the result, which is published once Redis has it, and never if Redis refuses it.
void holdings_end(struct server *server, const struct match_identity *identity,
                  struct pending_result result);

// ---- Each pass, and at the end ----

// Writes what is due. On a server that is draining, also hands over what a peer has room for.
void holdings_update(struct server *server);

// Tells every client where else it may dial now.
void holdings_renew_offers(struct server *server);
void holding_offer_servers(const struct holding *holding, struct connection *connection);

// Publishes the results that Redis has not taken, since there will be no other chance.
void holdings_publish_unconfirmed(struct server *server);

// Call it once the rooms and the connection are closed.
void holdings_free(struct server *server);

#endif
