// A match as JSON, for the lobby, the admin API and its result.
#ifndef SERVER_MATCHES_DESCRIBE_H
#define SERVER_MATCHES_DESCRIBE_H

#include "server/matches/room.h"

// Each of these returns a new object, with all that the one before it has.
cJSON *describe_for_lobby(const struct room *room);
cJSON *describe_for_admin(const struct room *room);
cJSON *describe_in_detail(const struct room *room);

// Adds what the last of those has and the one before it lacks.
void describe_details(cJSON *tree, const struct room *room);

// What a result is made from. A match that could not be resumed has no game, and so no stats.
struct match_ending {
    const struct match_identity *identity;
    volley_result result;
    uint64_t hash;
    const char *players[VOLLEY_SEATS], *player_data[VOLLEY_SEATS];
    uint32_t desyncs;
    const char *replay_name; // Without its suffix, or NULL.
    const struct timeline *timeline;
};

// Sets each seat's player and data to those of its last join up to `tick`, if it has had one.
void ending_take_joins(struct match_ending *ending, const struct joins *joins, uint32_t tick);
struct match_ending ending_of(const struct room *room);

void describe_ending(cJSON *object, const struct match_ending *ending);

// Adds "players", the names of the seats' last holders.
void describe_players(cJSON *object, const struct room *room);

#endif
