// What this server tells the fleet of itself, and the few peers that it keeps in view.
#include "server/fleet/roster.h"

#include "proto/timeline/hash_chain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A client tries each for a second, and must get round them well within its seat's grace.
enum { OFFERS_MAX = 6 };

void game_key(char key[GAME_KEY_BYTES], const char *name, uint32_t version) {
    snprintf(key, GAME_KEY_BYTES, "%s/%u", name, version);
}

void pack_key(char key[PACK_KEY_BYTES], const volley_rules *rules, const char *pack) {
    char game[GAME_KEY_BYTES];
    game_key(game, rules->name, rules->version);
    snprintf(key, PACK_KEY_BYTES, "%s\n%s", game, pack);
}

// ---- Adverts ----

static struct endpoints read_endpoints(const cJSON *advert) {
    struct endpoints endpoints;
    snprintf(endpoints.address, ADVERTISED_BYTES, "%s", json_get_text(advert, "address"));
    snprintf(endpoints.url, ADVERTISED_BYTES, "%s", json_get_text(advert, "url"));
    return endpoints;
}

struct endpoints endpoints_of_advert(const char *advert) {
    cJSON *tree = json_parse(advert, strlen(advert), NULL);
    const struct endpoints endpoints = read_endpoints(tree);
    cJSON_Delete(tree);
    return endpoints;
}

void endpoints_describe(cJSON *object, const struct endpoints *endpoints) {
    cJSON_AddStringToObject(object, "address", endpoints->address);
    cJSON_AddStringToObject(object, "url", endpoints->url);
}

char *roster_advertise(const struct roster *roster, const struct catalog *catalog, uint32_t room) {
    cJSON *advert = cJSON_CreateObject();
    endpoints_describe(advert, &roster->own);
    cJSON_AddNumberToObject(advert, "room", room);
    cJSON *games = cJSON_AddArrayToObject(advert, "games");
    for (size_t i = 0; i < catalog->game_count; i++) {
        const struct served_game *game = &catalog->games[i];
        char key[PACK_KEY_BYTES];
        game_key(key, game->rules->name, game->rules->version);
        cJSON_AddItemToArray(games, cJSON_CreateString(key));
        for (size_t index = 0; index < game->pack_count; index++) {
            pack_key(key, game->rules, game->packs[index].pack->files.name);
            cJSON_AddItemToArray(games, cJSON_CreateString(key));
        }
    }
    char *text = cJSON_PrintUnformatted(advert);
    cJSON_Delete(advert);
    return text;
}

// ---- Peers ----

void roster_clear(struct roster *roster) {
    while (roster->count > 0) cJSON_Delete(roster->peers[--roster->count].advert);
}

static uint64_t hash_text(const char *text) {
    return hash_bytes(text, strlen(text));
}

static uint64_t hash_addresses(const struct roster *roster) {
    uint64_t sum = 0;
    for (const struct peer *peer = roster->peers; peer < roster->peers + roster->count; peer++)
        sum += hash_chain_extend(hash_text(peer->id), hash_text(peer->endpoints.address));
    return sum;
}

bool roster_update(struct roster *roster, const redisReply *peers) {
    const uint64_t before = hash_addresses(roster);
    roster_clear(roster);
    for (size_t i = 0; i < reply_count(peers) && roster->count < REGISTRY_PEERS_MAX; i += 2) {
        const struct span text = reply_span(peers, i + 1);
        cJSON *advert = json_parse(text.bytes, text.size, NULL);
        if (!advert) continue;
        struct peer *peer = &roster->peers[roster->count++];
        *peer = (struct peer){.endpoints = read_endpoints(advert), .advert = advert};
        snprintf(peer->id, sizeof peer->id, "%s", reply_text(peers, i));
        json_get_whole(advert, "room", &peer->room);
    }
    return hash_addresses(roster) != before;
}

static bool plays(const struct peer *peer, const char *game) {
    const cJSON *games = cJSON_GetObjectItemCaseSensitive(peer->advert, "games");
    for (const cJSON *each = games ? games->child : NULL; each; each = each->next)
        if (cJSON_IsString(each) && strcmp(each->valuestring, game) == 0) return true;
    return false;
}

bool roster_has_room(const struct roster *roster) {
    for (size_t i = 0; i < roster->count; i++)
        if (roster->peers[i].room > 0) return true;
    return false;
}

struct peer *roster_roomiest(struct roster *roster, const char *game) {
    struct peer *best = NULL;
    for (struct peer *peer = roster->peers; peer < roster->peers + roster->count; peer++)
        if ((!best || peer->room > best->room) && plays(peer, game)) best = peer;
    return best;
}

struct peer *roster_find_room(struct roster *roster, const char *game) {
    struct peer *peer = roster_roomiest(roster, game);
    return peer && peer->room > 0 ? peer : NULL;
}

// ---- Offers ----

struct offer {
    uint64_t rank;
    const char *address;
};

static int by_rank(const void *left, const void *right) {
    const uint64_t first = ((const struct offer *)left)->rank;
    const uint64_t second = ((const struct offer *)right)->rank;
    return (first > second) - (first < second);
}

// This server comes last, for a client that was sent here and has only lost its link for a moment.
void roster_offer(const struct roster *roster, const char *game, uint64_t instance, bool as_urls,
                  char text[NOTICE_BYTES]) {
    struct offer offers[REGISTRY_PEERS_MAX];
    size_t count = 0, size = 0;
    for (const struct peer *peer = roster->peers; peer < roster->peers + roster->count; peer++) {
        if (!plays(peer, game)) continue;
        offers[count++] = (struct offer){hash_chain_extend(instance, hash_text(peer->id)),
                                         as_urls ? peer->endpoints.url : peer->endpoints.address};
    }
    qsort(offers, count, sizeof *offers, by_rank);

    const char *own = as_urls ? roster->own.url : roster->own.address;
    for (size_t i = 0; i < count && i < OFFERS_MAX; i++)
        if (size + strlen(offers[i].address) + 1 + strlen(own) < NOTICE_BYTES)
            size += (size_t)sprintf(text + size, "%s ", offers[i].address);
    strcpy(text + size, own);
}
