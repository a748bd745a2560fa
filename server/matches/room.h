// A match, and what the server keeps beside it.
#ifndef SERVER_MATCHES_ROOM_H
#define SERVER_MATCHES_ROOM_H

#include "proto/match/match.h"
#include "server/games/catalog.h"
#include "server/matches/seats_file.h"
#include "server/storage/journal.h"

struct room {
    struct room *next;
    struct server *server;
    struct match *match;
    const struct served_game *game;
    struct served_pack *pack; // NULL for a resumed match whose pack is no longer served.
    struct holding *holding;  // NULL outside a fleet.

    uint64_t last_turn_us;
    uint64_t schedule_us; // When its next tick should run, if the server keeps up.
    uint32_t turns_with_ticks;
    double share; // Of the loop's time that it takes, lately.

    bool reserved;     // A backend has set it up, so it is saved even before it starts.
    bool ended_before; // Its end was recorded by an earlier server.
    bool seats_changed, seats_saved;
    uint32_t desyncs;                // Of its players, under this server and earlier ones.
    struct buffer waiting_token_ids; // Of all who came before the start, also those who left.
    struct match_identity identity;
    struct journal journal;
    char file_name[STORE_NAME_BYTES]; // Of its files in the data folder, without their suffixes.
    char crash_path[];                // For `crash_marker_blame`.
};

// Whether it has run for long enough that the smoothed figures of its cost are true.
static inline bool room_has_settled(const struct room *room) {
    return room->turns_with_ticks >= 3 * VOLLEY_TICK_HZ;
}

#endif
