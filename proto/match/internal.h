// What the parts of a match share.
//
// The match's clock counts periods, which are sixtieths of a second from its creation. Tick T is
// due in period T + `tick_offset`. The server never rolls back, so for each seat
//
//     timeline.tick <= final_tick <= timeline.tick + INPUT_RING / 2
//
// and for each peer, `agreed_tick` and `final_ack` are at most `timeline.tick`.
#ifndef PROTO_MATCH_INTERNAL_H
#define PROTO_MATCH_INTERNAL_H

#include "proto/match/match.h"
#include "proto/wire/datagram.h"
#include "proto/wire/rate_limit.h"
#include "proto/wire/transfer.h"

#include <assert.h>

enum {
    HISTORY_TICKS = 2048,  // A snapshot may take nearly this long to arrive, and still be of use.
    BEHIND_TICKS = 240,    // A peer that falls further behind than this gets a snapshot.
    AHEAD_TICKS = 64,      // Inputs further ahead of the clock are dropped.
    INPUT_RING = 256,      // Covers those, and a server that is late.
    AWAY_AFTER_TICKS = 30, // Of replaced inputs in a row.
};

// How often a player may make the server work. The allowance stays with the seat across
// connections.
struct allowance {
    struct rate_limit snapshots, evidence;
};

struct seat {
    struct match_peer *peer;
    uint64_t dropped_us;
    struct allowance allowance;
    uint32_t join_tick; // Until this tick, the holder is not in the game.

    // Inputs up to `final_tick` will not change. `received_tick` is the newest that the player
    // sent.
    uint32_t final_tick, received_tick, missed_ticks;
    uint8_t late_presses[VOLLEY_INPUT_MAX];
    struct final_input {
        uint8_t bytes[VOLLEY_INPUT_MAX];
        bool real;    // The player sent an input in time,
        bool as_sent; // and no late press was added to it.
    } inputs[INPUT_RING];
};

struct match_peer {
    struct match *match;
    struct match_peer *next;
    void *connection;
    int seat;
    struct allowance own_allowance, *allowance;
    struct rate_limit datagrams, segments, messages;

    uint64_t received_us, echo_us; // `echo_us` is 0 until a datagram has come.
    uint64_t lossy_until_us;       // A run of its datagrams was lost some seconds before this.
    uint8_t sequence, echo;
    uint32_t final_ack;
    uint32_t first_own_tick; // The seat's inputs from here on came by this connection.
    uint32_t quiet_periods;  // To pass before its next datagram.

    // A peer is in step while it reports `epoch` and no snapshot is wanted.
    uint8_t epoch, reported_epoch;
    bool wants_snapshot;
    enum snapshot_reason reason;
    uint32_t loading_periods; // For which it has been without a state to play from.
    uint32_t catch_up_ticks;  // How far behind its last snapshot's journey has left it.
    uint32_t agreed_tick, packs_sent;
    uint32_t admitted_tick, last_join_sent;
    bool told_end, told_notice;
    struct transfer_sender sender;

    // A desync that waits for the client's evidence, and the ticks that it lies between.
    bool awaits_evidence;
    uint32_t uploads_owed;
    uint64_t evidence_us; // When it was asked for, or its last chunk came.
    uint32_t desync_after_tick, desync_by_tick;
    struct transfer_receiver receiver;

    struct stream_receiver stream_in;
    struct stream_sender stream_out;
    char player[VOLLEY_NAME_MAX + 1];
    struct build build;
};

struct past_tick {
    struct tick_inputs inputs;
    bool as_sent[VOLLEY_SEATS];
    uint32_t hash, hash_chain; // Their low halves.
    uint32_t ran_us;
};

struct match {
    uint64_t hash_chain;
    struct match_options options;
    struct match_host host;
    struct match_peer *peers;
    bool game_takes_joins;

    uint64_t created_us, next_us;
    uint64_t phase_us;        // While waiting, when a seat was last held; once over, since when.
    uint64_t first_player_us; // When a seat was first held, or 0.
    int64_t tick_offset;

    bool paused;             // By a player.
    uint32_t paused_ticks;   // In all.
    uint32_t unplayed_ticks; // In a row, with no player present.

    struct pack *next_pack;
    char *notice;
    uint32_t warnings;
    struct rate_limit output;
    bool is_dropping_output;
    struct rate_limit spectators_evidence; // Shared, or each new connection would start afresh.
    struct rate_limit state_checks;

    struct timeline timeline;
    struct match_status status;
    struct seat seats[VOLLEY_SEATS];
    struct past_tick past[HISTORY_TICKS];
};

// The tick that the match's clock has reached.
static inline int64_t match_clock(const struct match *match, uint64_t now_us) {
    return us_to_tick((int64_t)(now_us - match->created_us)) - match->tick_offset;
}

static inline const struct past_tick *match_past(const struct match *match, uint32_t tick) {
    assert(tick <= match->timeline.tick && match->timeline.tick - tick < HISTORY_TICKS);
    return &match->past[tick % HISTORY_TICKS];
}

// ---- report.c ----

void match_announce(const struct match *match, enum match_event event, int seat, const char *player,
                    const char *detail);
void match_print(void *context, const char *line);
void match_warn(struct match *match, int seat, const char *player, const char *text);

// Warns if a new game refuses the match's own state, as every client's rollback then does.
void match_check_state(struct match *match, uint64_t now_us);

// ---- inputs.c ----

void inputs_accept(struct match *match, int index, const struct datagram_up *datagram,
                   uint64_t now_us);
bool inputs_are_awaited(const struct match *match);

// Makes the next tick's inputs final, and decides who is present in it.
struct past_tick inputs_close_tick(struct match *match);

// ---- pause.c ----

void pause_request(struct match *match, int seat, bool paused);

// Whether the game stands still on the tick that has these inputs. Call it once a tick.
bool pause_tick(struct match *match, const struct tick_inputs *inputs);
bool pause_has_outlasted_all_limits(const struct match *match);

// ---- send.c ----

void peer_send(struct match_peer *peer, struct message *message);
void peer_welcome(struct match_peer *peer, const struct hello *hello);
void peer_flush(struct match_peer *peer, uint64_t now_us);

// ---- desync_check.c ----

void peer_check_report(struct match_peer *peer, const struct report *report, uint64_t now_us);

// Takes MESSAGE_EVIDENCE or MESSAGE_CHUNK. Returns false if it is out of turn or malformed.
bool peer_take_evidence(struct match_peer *peer, const struct message *message, uint64_t now_us);

// Gives the host the desync that waits, with or without evidence.
void peer_close_desync(struct match_peer *peer, const struct evidence *evidence);

// ---- seats.c ----

// Puts a seat's holder into the timeline.
void seat_join(struct match *match, int seat);
void seat_release(struct match *match, int seat, const char *why);
void peer_remove(struct match_peer *peer, uint64_t now_us);
void peer_expel(struct match_peer *peer, enum refusal refusal, uint64_t now_us);

static inline bool peer_is_ready(const struct match_peer *peer) {
    return peer && peer->reported_epoch != 0;
}

#endif
