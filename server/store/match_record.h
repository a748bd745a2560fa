// What is stored of an unfinished match beside its replay, in the database and in Redis.
//
// That is how it was set up, who holds its seats and who has played, none of which a replay may
// have, since replays get shared. It is also its result, until the store has accepted that.
#ifndef SERVER_STORE_MATCH_RECORD_H
#define SERVER_STORE_MATCH_RECORD_H

#include "proto/fleet/result_kind.h"
#include "proto/match/status.h"
#include "server/store/folder.h"
#include "server/store/identity.h"

enum {
    KEY_ID_BYTES = 17,
    FAULT_BYTES = 128,
    DEFAULT_WAIT_S = 600, // This is also how long a token of the admin API lives by default.
    WAIT_MAX_S = 7 * 86400,
    SET_UP_NAME_KEPT_S = 7 * 86400, // After its wait, no token creates a match of its name.
};

// One player's time in one seat.
struct participant {
    uint32_t ticks, first_tick, last_tick; // Those in which they played, and not those spent away.
    int seat;
    bool holds_seat;
    char key_id[KEY_ID_BYTES]; // Of the key that signed their token, or "".
    char player[VOLLEY_NAME_MAX + 1], data[VOLLEY_PLAYER_DATA_MAX + 1];
    char private_data[TOKEN_PRIVATE_MAX + 1];
};

// All zero may be freed.
struct match_record {
    struct match_identity identity;
    char file_name[FILE_NAME_BYTES]; // Of its replay and hash log, without their suffixes.
    uint64_t fence;                  // The last that a fleet has confirmed, or 0.
    uint32_t saved_unix_s;
    bool has_started;
    uint32_t desyncs; // Of its players, under this server and earlier ones.

    // Only a match that a backend has set up has a time until which it waits for its first player.
    uint32_t waits_until_unix_s;
    bool wait_is_fixed;
    uint8_t
        save_digest[DIGEST_BYTES]; // Of the shared file that it begins from, if it continues one.
    char key_id[KEY_ID_BYTES]; // Of the key that minted tokens when the match was created, or "".
    bool knows_keys;           // A match that began in a record of an earlier version does not.

    struct match_seat_status seats[VOLLEY_SEATS_MAX]; // Only who holds each is kept.
    struct participant *participants;                 // In the order in which they came.
    size_t participant_count;

    char fault[FAULT_BYTES]; // How its game has brought a server down, or "".
    enum result_kind result_kind;
    char *result;        // JSON, or NULL.
    bool is_uncontested; // Every player was here at the end, so no other server has played on.
};

// Returns JSON for `cJSON_free`, or NULL when out of memory.
char *match_record_write(const struct match_record *record);

// Reads any version. One of version 1 has no identity. Free the record on failure too.
bool match_record_read(const char *text, struct match_record *record, volley_error *error);
void match_record_free(struct match_record *record);

// Appends one who holds the seat from this tick. Returns NULL when out of memory.
struct participant *match_record_add_participant(struct match_record *record, int seat,
                                                 uint32_t first_tick);

// The last one who has had the seat, or NULL.
struct participant *match_record_last_participant(const struct match_record *record, int seat);

void match_record_remove_participant(struct match_record *record, struct participant *participant);

// Counts a tick for those who played in it.
void match_record_count_tick(struct match_record *record, uint32_t tick,
                             const struct tick_inputs *inputs);

// Counts every tick of a replay, in place of what has been counted.
void match_record_recount(struct match_record *record, const struct replay *replay);

// Takes the seats, participants and desyncs out of a newer record of the same match.
void match_record_take_play(struct match_record *record, struct match_record *newer);

// As a result lists them.
cJSON *participant_to_json(const struct participant *participant);

#endif
