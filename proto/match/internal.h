// What the parts of a match share.
#ifndef PROTO_MATCH_INTERNAL_H
#define PROTO_MATCH_INTERNAL_H

#include "proto/match/match.h"
#include "proto/wire/datagram.h"
#include "proto/wire/rate_limit.h"
#include "proto/wire/transfer.h"

enum {
    HISTORY_TICKS = 512,
    BEHIND_TICKS = 240,    // A peer further behind than this gets a snapshot.
    AHEAD_TICKS = 64,      // Inputs further ahead of the clock are dropped.
    INPUT_RING = 256,      // Covers those, and a server that is late.
    AWAY_AFTER_TICKS = 30, // Of made-up inputs in a row.
};

// How often a player may make the server work. It stays with the seat across connections.
struct allowance {
    struct rate_limit snapshots, evidence;
};

struct seat {
    struct match_peer *peer;
    uint64_t dropped_us;
    struct allowance allowance;

    // Inputs up to `final_tick` will not change. `heard_tick` is the newest that the player sent.
    struct {
        uint8_t bytes[VOLLEY_INPUT_MAX];
        bool real;
    } inputs[INPUT_RING];
    uint32_t final_tick, heard_tick, missed_ticks;
    uint8_t late_presses[VOLLEY_INPUT_MAX];
};

struct match_peer {
    struct match *match;
    struct match_peer *next;
    void *connection;
    int seat;
    char player[VOLLEY_NAME_MAX + 1];
    struct build build;
    struct allowance own_allowance, *allowance;
    struct rate_limit datagrams, messages;

    uint64_t heard_us, echo_us; // `echo_us` is 0 until a datagram has come.
    uint8_t sequence, echo;
    uint32_t final_ack;

    // It is in step while it reports `epoch` and no snapshot is wanted.
    uint8_t epoch, reported_epoch;
    bool wants_snapshot;
    enum snapshot_reason reason;
    uint32_t agreed_tick, packs_sent;
    bool told_end, told_notice;
    struct transfer_sender sender;

    // A desync that waits for the client's evidence.
    bool suspect;
    uint32_t uploads_owed;
    uint64_t suspect_us;
    uint32_t suspect_from, suspect_to;
    struct transfer_receiver receiver;
};

struct past_tick {
    struct tick_inputs inputs;
    uint32_t hash, hash_chain; // Their low halves.
    uint32_t ran_us;
};

struct match {
    struct timeline timeline;
    uint64_t hash_chain;
    struct match_options options;
    struct match_host host;
    struct match_status status;

    // Beats are sixtieths of a second from `created_us`. Tick T is due on beat T + `shift`.
    uint64_t created_us, next_us, phase_us;
    int64_t shift;

    int paused_by; // A seat, or VOLLEY_ANY_SEAT.
    struct pack *next_pack;
    char *notice;
    uint32_t warnings;
    struct rate_limit
        spectators_evidence; // They share it, or each new connection would start afresh.

    struct seat seats[VOLLEY_SEATS];
    struct match_peer *peers;
    struct past_tick past[HISTORY_TICKS];
};

// The tick that the match's clock has reached.
static inline int64_t match_clock(const struct match *match, uint64_t now_us) {
    return us_to_tick((int64_t)(now_us - match->created_us)) - match->shift;
}

// ---- match.c ----

void match_announce(const struct match *match, enum match_event event, int seat, const char *player,
                    const char *detail);

// ---- inputs.c ----

void inputs_accept(struct match *match, int index, const struct datagram_up *datagram,
                   uint64_t now_us);
bool inputs_are_awaited(const struct match *match);

// Makes the next tick's inputs final, and decides who is present in it.
struct tick_inputs inputs_close_tick(struct match *match);

// ---- seats.c ----

void seat_release(struct match *match, int seat, const char *why);
void peer_remove(struct match_peer *peer, uint64_t now_us);
void peer_expel(struct match_peer *peer, enum refusal refusal, uint64_t now_us);

static inline bool peer_is_ready(const struct match_peer *peer) {
    return peer && peer->reported_epoch != 0;
}

// ---- listen.c ----

void peer_close_desync(struct match_peer *peer, const struct evidence *evidence);

// ---- speak.c ----

void peer_send(const struct match_peer *peer, struct message *message);
void peer_flush(struct match_peer *peer, uint64_t now_us);

#endif
