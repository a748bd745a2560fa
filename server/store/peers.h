// What this server tells a fleet of itself, and the few peers that it keeps in view.
//
// An advert is a JSON object: "address" for ENet, "url" for WebSocket, the server's "matches" and
// its "room" for more, and as "games" its abilities: a text for each game, pack and key that it
// has. A server knows at most PEERS_IN_VIEW_MAX peers, so what it costs to keep up does not grow
// with the fleet.
#ifndef SERVER_STORE_PEERS_H
#define SERVER_STORE_PEERS_H

#include "server/games/catalog.h"
#include "server/store/match_record.h"

enum {
    SERVER_ID_BYTES = 17,
    PEERS_IN_VIEW_MAX = 16,
    ADVERTISED_BYTES = 300,
    ABILITY_BYTES = RULES_NAME_MAX + 16 + VOLLEY_PACK_NAME_MAX,

    // A client tries each for a second, and must get round them well within its seat's grace.
    FALLBACKS_MAX = 6,

    // Many servers may retire at once, and each sees late what room the others have used.
    RETIREMENT_HAND_OVER_US = 250000,
};

// Where a server's clients dial. Both are "" on a lone server.
struct endpoints {
    char address[ADVERTISED_BYTES], url[ADVERTISED_BYTES];
};

// The abilities that a server must have to run a match and to admit its players.
struct match_needs {
    char items[3 + VOLLEY_SEATS_MAX][ABILITY_BYTES];
    size_t count;
};

struct peer {
    char id[SERVER_ID_BYTES];
    struct endpoints endpoints;
    cJSON *advert;
    uint32_t room; // Less what has been handed to it since it said so.
    uint32_t matches;
};

// All zero knows nobody.
struct peers {
    struct endpoints own;
    cJSON *own_abilities;
    struct peer items[PEERS_IN_VIEW_MAX];
    size_t count;
};

// ---- This server ----

// `key_id` is "" for a server that has no key.
void peers_add_own_games(struct peers *peers, const struct catalog *catalog);
void peers_add_own_key(struct peers *peers, const char *key_id);

// The caller frees it with `cJSON_free`. NULL when out of memory.
char *peers_write_advert(const struct peers *peers, uint32_t matches, uint32_t room);

// ---- Needs ----

struct match_needs needs_of_game(const char *game, uint32_t version);
struct match_needs needs_of_match(const struct match_record *record);
bool peers_can_serve_here(const struct peers *peers, const struct match_needs *needs);

// ---- The others ----

void peers_add(struct peers *peers, const char *id, const char *text);
void peers_clear(struct peers *peers); // It leaves this server's own part.
void peers_free(struct peers *peers);

// It changes when clients would be offered other addresses.
uint64_t peers_hash(const struct peers *peers);
bool peers_have_room(const struct peers *peers);

// Whether a server that is in no hurry may hand a match over. It leaves room for new matches: those
// peers that have any keep as much as they have matches, or enough for two servers of
// `max_matches`.
bool peers_have_room_to_spare(const struct peers *peers, uint32_t max_matches);

// The peer with the most room among those that meet the needs, or NULL. The first may give one that
// has no room.
struct peer *peers_find(struct peers *peers, const struct match_needs *needs);
struct peer *peers_find_room(struct peers *peers, const struct match_needs *needs);

// A peer, drawn at random, that has a key which this server lacks; or NULL.
const struct peer *peers_find_other_key(const struct peers *peers);

// Gives the peers that a match's clients may dial, and returns how many. Both players get one
// order, so they meet at the first try. Each match gets its own, so a dead server's matches are
// spread.
size_t peers_choose_fallbacks(const struct peers *peers, const struct match_needs *needs,
                              uint64_t instance, const struct endpoints *chosen[FALLBACKS_MAX]);

// Both are "" for an advert that is empty or cannot be read.
struct endpoints endpoints_of_advert(const char *advert);

// Adds "address" and "url".
void endpoints_describe(cJSON *object, const struct endpoints *endpoints);

#endif
