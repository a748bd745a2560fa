// What this server tells the fleet of itself, and the few peers that it keeps in view.
//
// An advert is a JSON object: "address" for ENet, "url" for WebSocket, the keys of the "games" that
// the server plays and of their packs, and its "room" for more matches. A server knows at most
// REGISTRY_PEERS_MAX peers, so what it costs to keep up does not grow with the fleet.
#ifndef SERVER_FLEET_ROSTER_H
#define SERVER_FLEET_ROSTER_H

#include "proto/wire/json.h"
#include "proto/wire/message.h"
#include "server/fleet/registry.h"
#include "server/games/catalog.h"

enum {
    ADVERTISED_BYTES = 300,
    GAME_KEY_BYTES = RULES_NAME_MAX + 16,
    PACK_KEY_BYTES = GAME_KEY_BYTES + 1 + VOLLEY_PACK_NAME_MAX,
};

// Where a server's clients dial.
struct endpoints {
    char address[ADVERTISED_BYTES], url[ADVERTISED_BYTES];
};

struct peer {
    char id[SERVER_ID_BYTES];
    struct endpoints endpoints;
    cJSON *advert;
    uint32_t room; // Less what has been handed to it since it said so.
};

// All zero knows nobody.
struct roster {
    struct endpoints own;
    struct peer peers[REGISTRY_PEERS_MAX];
    size_t count;
};

// "NAME/VERSION".
void game_key(char key[GAME_KEY_BYTES], const char *name, uint32_t version);

// A game's key, a newline, which no name has, and the pack's name. It may stand for a game's key
// below, to ask for a peer that also has the pack.
void pack_key(char key[PACK_KEY_BYTES], const volley_rules *rules, const char *pack);

// Both are "" for an advert that is empty or cannot be read.
struct endpoints endpoints_of_advert(const char *advert);

// Adds "address" and "url".
void endpoints_describe(cJSON *object, const struct endpoints *endpoints);

// The caller frees it with `cJSON_free`. NULL when out of memory.
char *roster_advertise(const struct roster *roster, const struct catalog *catalog, uint32_t room);

// Takes a renewal's peers. Returns whether clients would now be offered other addresses.
bool roster_update(struct roster *roster, const redisReply *peers);
void roster_clear(struct roster *roster);

bool roster_has_room(const struct roster *roster);

// The peer with the most room among those that play the game, or NULL. It may have none.
struct peer *roster_roomiest(struct roster *roster, const char *game);

// The same, but only one that has room.
struct peer *roster_find_room(struct roster *roster, const char *game);

// Where else a match's clients may dial, for `match_offer_servers`. Both players get one order, so
// they meet at the first try. Each match gets its own, so a dead server's matches are spread.
void roster_offer(const struct roster *roster, const char *game, uint64_t instance, bool as_urls,
                  char text[NOTICE_BYTES]);

#endif
