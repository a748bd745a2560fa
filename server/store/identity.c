// Which match this is and how it was set up.
#include "server/store/identity.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct match_identity identity_of_replay(const struct replay *replay) {
    const struct replay_header *header = &replay->header;
    struct match_identity identity = {.version = header->rules_version, .setup = header->setup};
    strcpy(identity.name, header->match);
    strcpy(identity.game, header->rules);
    if (replay->pack_count > 0)
        snprintf(identity.pack, sizeof identity.pack, "%s", replay->packs[0]->files.name);
    return identity;
}

void identity_add_public(cJSON *object, const struct match_identity *identity) {
    json_add_hash(object, "instance", identity->setup.instance);
    cJSON_AddStringToObject(object, "game", identity->game);
    cJSON_AddNumberToObject(object, "version", identity->version);
    cJSON_AddStringToObject(object, "pack", identity->pack);
    cJSON_AddRawToObject(object, "settings", json_object_text(identity->setup.settings));
    cJSON_AddNumberToObject(object, "seat_count", identity->setup.seats);
    if (identity->setup.min_players)
        cJSON_AddNumberToObject(object, "min_players", identity->setup.min_players);
}

void identity_add_seed(cJSON *object, const struct match_identity *identity) {
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, identity->setup.seed);
    cJSON_AddStringToObject(object, "seed", seed);
    if (identity->setup.continues) json_add_hash(object, "continues", identity->setup.continues);
}

void identity_add(cJSON *object, const struct match_identity *identity) {
    identity_add_public(object, identity);
    identity_add_seed(object, identity);
}

bool seed_parse(const char *text, uint64_t *seed) {
    bool is_hex = strncmp(text, "0x", 2) == 0;
    if (!is_hex && text[0] == '0' && text[1]) return false;
    const char *digits = is_hex ? text + 2 : text;
    if (!digits[0] || digits[strspn(digits, is_hex ? "0123456789abcdefABCDEF" : "0123456789")])
        return false;
    errno = 0;
    *seed = strtoull(digits, NULL, is_hex ? 16 : 10);
    return errno == 0;
}
