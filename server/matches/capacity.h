// Whether the server can take another match, or another spectator, without slowing those it has.
//
// How busy the loop is now says nothing of a match that came a moment ago, or that has its heaviest
// stage ahead. So each match counts for what its pack is known to cost, until it costs more. A pack
// is tried at the start, and its matches are watched from then on.
//
// A match that costs far more than its pack is an *outlier*. It says nothing of the pack, and
// counts only for the share that it is held to once the loop is crowded. So it costs only itself.
#ifndef SERVER_MATCHES_CAPACITY_H
#define SERVER_MATCHES_CAPACITY_H

#include "server/matches/table.h"

enum { PEERS_MAX = 4095 }; // ENet has no more on one host.

void capacity_try_packs(struct catalog *catalog, struct helper *helper);

// Notes what a match's turn has cost, and returns for how long the match must now rest.
uint64_t capacity_note_turn(struct match_entry *entry, uint64_t began_us, uint64_t ended_us);

// The phase of a tick whose matches cost least, for one more.
uint32_t capacity_choose_phase(const struct match_table *table);

// The share of its time that the loop is expected to work, for the matches that it has.
double capacity_expected_busy(const struct match_table *table);

// Whether there is a place and time for a new match of this pack, and if not, why. NULL is the
// default pack, here and below.
bool capacity_takes_match(const struct match_table *table, const struct served_pack *pack,
                          enum refusal *refusal);

// Why a new match should not come here, or NULL. This also needs a disk and a store that work.
const char *capacity_why_not_ready(const struct match_table *table, const struct served_pack *pack);

// How many more matches of the default pack the server offers to take.
uint32_t capacity_spare_matches(const struct match_table *table);

bool capacity_takes_spectator(const struct match_table *table);

#endif
