// What this server tells a fleet of itself, and the few peers that it keeps in view.
#include "server/store/peers.h"

#include "proto/timeline/hash_chain.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define KEY_PREFIX "\nkey "

// ---- Abilities ----

// No name has a newline. `pack` is NULL for the game alone.
static void name_game(char ability[ABILITY_BYTES], const char *game, uint32_t version,
                      const char *pack) {
    snprintf(ability, ABILITY_BYTES, "%s/%u%s%s", game, version, pack ? "\n" : "",
             pack ? pack : "");
}

static void name_key(char ability[ABILITY_BYTES], const char *key_id) {
    snprintf(ability, ABILITY_BYTES, KEY_PREFIX "%s", key_id);
}

static void add_own(struct peers *peers, const char *ability) {
    if (!peers->own_abilities) peers->own_abilities = cJSON_CreateArray();
    cJSON_AddItemToArray(peers->own_abilities, cJSON_CreateString(ability));
}

void peers_add_own_games(struct peers *peers, const struct catalog *catalog) {
    char ability[ABILITY_BYTES];
    for (size_t i = 0; i < catalog->game_count; i++) {
        const struct served_game *game = &catalog->games[i];
        for (size_t index = 0; index <= game->pack_count; index++) {
            const char *pack = index > 0 ? game->packs[index - 1].pack->files.name : NULL;
            name_game(ability, game->rules->name, game->rules->version, pack);
            add_own(peers, ability);
        }
    }
}

void peers_add_own_key(struct peers *peers, const char *key_id) {
    char ability[ABILITY_BYTES];
    name_key(ability, key_id);
    add_own(peers, ability);
}

struct match_needs needs_of_game(const char *game, uint32_t version) {
    struct match_needs needs = {.count = 1};
    name_game(needs.items[0], game, version, NULL);
    return needs;
}

// A match brings its pack with it once it has begun. A seat that is free may yet be taken with a
// token of the key that was minting when the match was created.
struct match_needs needs_of_match(const struct match_record *record) {
    const struct match_identity *identity = &record->identity;
    struct match_needs needs = needs_of_game(identity->game, identity->version);
    if (!record->has_started)
        name_game(needs.items[needs.count++], identity->game, identity->version, identity->pack);
    for (int seat = 0; record->knows_keys && seat < (int)identity->setup.seats; seat++) {
        const struct participant *last = match_record_last_participant(record, seat);
        name_key(needs.items[needs.count++],
                 last && last->holds_seat ? last->key_id : record->key_id);
    }
    return needs;
}

static bool meets(const cJSON *abilities, const struct match_needs *needs) {
    for (size_t i = 0; i < needs->count; i++) {
        const cJSON *each = abilities ? abilities->child : NULL;
        while (each && !(cJSON_IsString(each) && strcmp(each->valuestring, needs->items[i]) == 0))
            each = each->next;
        if (!each) return false;
    }
    return true;
}

static bool can_serve(const struct peer *peer, const struct match_needs *needs) {
    return meets(cJSON_GetObjectItemCaseSensitive(peer->advert, "games"), needs);
}

bool peers_can_serve_here(const struct peers *peers, const struct match_needs *needs) {
    return meets(peers->own_abilities, needs);
}

// ---- Adverts ----

static struct endpoints read_endpoints(const cJSON *advert) {
    struct endpoints endpoints;
    snprintf(endpoints.address, ADVERTISED_BYTES, "%s", json_get_text(advert, "address"));
    snprintf(endpoints.url, ADVERTISED_BYTES, "%s", json_get_text(advert, "url"));
    return endpoints;
}

struct endpoints endpoints_of_advert(const char *advert) {
    cJSON *tree = advert[0] ? json_parse(advert, strlen(advert), NULL) : NULL;
    const struct endpoints endpoints = read_endpoints(tree);
    cJSON_Delete(tree);
    return endpoints;
}

void endpoints_describe(cJSON *object, const struct endpoints *endpoints) {
    cJSON_AddStringToObject(object, "address", endpoints->address);
    cJSON_AddStringToObject(object, "url", endpoints->url);
}

char *peers_write_advert(const struct peers *peers, uint32_t matches, uint32_t room) {
    cJSON *advert = cJSON_CreateObject();
    endpoints_describe(advert, &peers->own);
    cJSON_AddNumberToObject(advert, "matches", matches);
    cJSON_AddNumberToObject(advert, "room", room);
    cJSON_AddItemReferenceToObject(advert, "games", peers->own_abilities);
    char *text = cJSON_PrintUnformatted(advert);
    cJSON_Delete(advert);
    return text;
}

// ---- The view ----

void peers_add(struct peers *peers, const char *id, const char *text) {
    cJSON *advert = peers->count < PEERS_IN_VIEW_MAX ? json_parse(text, strlen(text), NULL) : NULL;
    if (!advert) return;
    struct peer *peer = &peers->items[peers->count++];
    *peer = (struct peer){.endpoints = read_endpoints(advert), .advert = advert};
    snprintf(peer->id, sizeof peer->id, "%s", id);
    json_get_whole(advert, "room", &peer->room);
    json_get_whole(advert, "matches", &peer->matches);
}

void peers_clear(struct peers *peers) {
    while (peers->count > 0) cJSON_Delete(peers->items[--peers->count].advert);
}

void peers_free(struct peers *peers) {
    peers_clear(peers);
    cJSON_Delete(peers->own_abilities);
}

static uint64_t hash_text(const char *text) {
    return hash_bytes(text, strlen(text));
}

uint64_t peers_hash(const struct peers *peers) {
    uint64_t sum = 0;
    for (const struct peer *peer = peers->items; peer < peers->items + peers->count; peer++)
        sum += hash_chain_extend(hash_text(peer->id), hash_text(peer->endpoints.address));
    return sum;
}

bool peers_have_room(const struct peers *peers) {
    for (size_t i = 0; i < peers->count; i++)
        if (peers->items[i].room > 0) return true;
    return false;
}

bool peers_have_room_to_spare(const struct peers *peers, uint32_t max_matches) {
    uint64_t room = 0, matches = 0;
    for (const struct peer *peer = peers->items; peer < peers->items + peers->count; peer++) {
        room += peer->room;
        matches += peer->room > 0 ? peer->matches : 0;
    }
    return room > matches || room > 2 * (uint64_t)max_matches;
}

struct peer *peers_find(struct peers *peers, const struct match_needs *needs) {
    struct peer *best = NULL;
    for (struct peer *peer = peers->items; peer < peers->items + peers->count; peer++)
        if ((!best || peer->room > best->room) && can_serve(peer, needs)) best = peer;
    return best;
}

struct peer *peers_find_room(struct peers *peers, const struct match_needs *needs) {
    struct peer *peer = peers_find(peers, needs);
    return peer && peer->room > 0 ? peer : NULL;
}

static bool has_other_key(const struct peers *peers, const struct peer *peer) {
    const cJSON *ability;
    cJSON_ArrayForEach(ability, cJSON_GetObjectItemCaseSensitive(peer->advert, "games")) {
        struct match_needs needs = {.count = 1};
        snprintf(needs.items[0], ABILITY_BYTES, "%s",
                 cJSON_IsString(ability) ? ability->valuestring : "");
        const bool is_key = strncmp(needs.items[0], KEY_PREFIX, strlen(KEY_PREFIX)) == 0 &&
                            needs.items[0][strlen(KEY_PREFIX)];
        if (is_key && !peers_can_serve_here(peers, &needs)) return true;
    }
    return false;
}

const struct peer *peers_find_other_key(const struct peers *peers) {
    const size_t first = randombytes_uniform((uint32_t)peers->count);
    for (size_t i = 0; i < peers->count; i++) {
        const struct peer *peer = &peers->items[(first + i) % peers->count];
        if (has_other_key(peers, peer)) return peer;
    }
    return NULL;
}

struct fallback {
    uint64_t rank;
    const struct endpoints *endpoints;
};

static int by_rank(const void *left, const void *right) {
    const uint64_t first = ((const struct fallback *)left)->rank;
    const uint64_t second = ((const struct fallback *)right)->rank;
    return (first > second) - (first < second);
}

size_t peers_choose_fallbacks(const struct peers *peers, const struct match_needs *needs,
                              uint64_t instance, const struct endpoints *chosen[FALLBACKS_MAX]) {
    struct fallback all[PEERS_IN_VIEW_MAX];
    size_t count = 0;
    for (const struct peer *peer = peers->items; peer < peers->items + peers->count; peer++)
        if (can_serve(peer, needs))
            all[count++] = (struct fallback){hash_chain_extend(instance, hash_text(peer->id)),
                                             &peer->endpoints};
    qsort(all, count, sizeof *all, by_rank);
    if (count > FALLBACKS_MAX) count = FALLBACKS_MAX;
    for (size_t i = 0; i < count; i++) chosen[i] = all[i].endpoints;
    return count;
}
