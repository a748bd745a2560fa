// Which match this is and how it was set up, as logs, results, webhooks and its record say it.
#ifndef SERVER_STORE_IDENTITY_H
#define SERVER_STORE_IDENTITY_H

#include "proto/replay/replay.h"
#include "proto/wire/json.h"

struct match_identity {
    char name[VOLLEY_NAME_MAX + 1];
    char game[RULES_NAME_MAX + 1];
    uint32_t version;
    char pack[VOLLEY_PACK_NAME_MAX + 1];
    struct match_setup setup;
};

struct match_identity identity_of_replay(const struct replay *replay);

// The first adds "instance", "game", "version", "pack", "settings", "seat_count" and "min_players".
// The second adds "seed", which tells what is to come in a match and so is not for a lobby, and
// "continues". The third adds all.
void identity_add_public(cJSON *object, const struct match_identity *identity);
void identity_add_seed(cJSON *object, const struct match_identity *identity);
void identity_add(cJSON *object, const struct match_identity *identity);

// A seed is decimal, or hexadecimal after "0x". A leading zero is refused: that is more likely hex.
bool seed_parse(const char *text, uint64_t *seed);

#endif
