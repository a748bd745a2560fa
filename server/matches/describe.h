// A match as JSON, for the lobby, the admin API and its result.
#ifndef SERVER_MATCHES_DESCRIBE_H
#define SERVER_MATCHES_DESCRIBE_H

#include "server/matches/entry.h"

#define ENDED_BY_ADMIN "ended through the admin API"

// Adds "match" and "instance".
void describe_key(cJSON *object, const struct match_key *key);

// Adds "players": the name of each seat's last holder.
void describe_players(cJSON *object, const struct match_record *record);

// For the lobby, with the seats that are held for players who are not connected.
cJSON *describe_open_match(const struct match_entry *entry);

// A summary is what the admin API knows of a match, whichever server has it. It is two lines of
// JSON: the match as it is listed, and its details. The caller frees it with `free`.
char *describe_summary(const struct match_entry *entry);

// Gives a summary as one object, with the addresses at which its players can get in. `owner` is
// NULL or empty if that server does not live.
cJSON *describe_for_admin(const struct peers *peers, const char *summary, bool in_detail,
                          const struct match_record *record, const struct endpoints *owner);

// Writes what a player is told of a match that is over. Returns false if its result has no reason.
bool describe_why_over(const char *summary, volley_error *text);

// For a match that is over. It calls the game's `stats`.
cJSON *describe_result(const struct match_entry *entry, const char *why);

#endif
