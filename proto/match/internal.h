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

// `bytes` has the rules' `input_size`.
struct final_input {
    bool real;    // The player sent an input in time,
    bool as_sent; // and no late one took its place.
    uint8_t bytes[];
};

struct seat {
    struct match_peer *peer;
    uint8_t *inputs; // A ring of `struct final_input`.

    // Inputs up to `final_tick` will not change. `received_tick` is the newest that the player
    // sent.
    uint32_t final_tick, received_tick, missed_ticks;
    uint32_t join_tick;                       // Until this tick, the holder is not in the game.
    uint8_t received_input[VOLLEY_INPUT_MAX]; // The newest, late or not.
    uint8_t held_input[VOLLEY_INPUT_MAX];     // The newest that came in time, without its presses.
    struct buffer late_inputs;

    struct command_pace pace;
    uint64_t dropped_us;
    struct allowance allowance;
};

struct match_peer {
    struct match *match;
    struct match_peer *next;
    void *connection;
    int seat;       // Its player's, or VOLLEY_SPECTATOR.
    seat_set seats; // That, and its guests'.
    struct allowance own_allowance, *allowance;
    struct rate_limit datagrams, segments, messages;

    uint64_t received_us, echo_us; // `echo_us` is 0 until a datagram has come.
    uint64_t lossy_until_us;       // A run of its datagrams was lost some seconds before this.
    uint8_t sequence, echo;
    uint32_t final_ack;
    uint32_t first_own_tick; // Its seats' inputs from here on came by this connection.
    uint32_t received_tick;  // The newest input that has, or else the tick of its admission.
    uint32_t quiet_periods;  // To pass before its next datagram.

    // A peer is in step while it reports `epoch` and no snapshot is wanted.
    uint8_t epoch, reported_epoch;
    bool wants_snapshot;
    enum snapshot_reason reason;
    uint32_t loading_periods; // For which it has been without a state to play from.
    uint32_t catch_up_ticks;  // How far behind its last snapshot's journey has left it.
    uint32_t agreed_tick;
    uint32_t admitted_tick, last_join_sent;
    uint32_t long_commands_seen, commands_seen[VOLLEY_SEATS_MAX]; // A count, and numbers.
    bool told_end, told_notice;
    struct transfer_sender sender;

    // The manifests that it has been sent, and the files of the last of them.
    uint32_t packs_sent, file_index;
    uint64_t shipped_packs; // From its hello.
    enum { DOWNLOAD_DONE, DOWNLOAD_AWAITS_REQUEST, DOWNLOAD_SENDING } download;
    struct file_request files;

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
    uint32_t hash, hash_chain; // Their low halves.
    uint16_t ran_ms;           // It wraps, though not within the history.
    uint8_t as_sent;           // A `seat_set`.
    uint8_t packed_inputs[];
};

// A ring of `struct past_tick`, whose capacity is a power of two.
struct history {
    uint8_t *items;
    uint32_t capacity, item_size;
};

struct match {
    uint64_t hash_chain;
    struct match_options options;
    struct match_host host;
    struct match_peer *peers;
    struct history history;
    bool game_takes_joins;

    uint64_t created_us, next_us;
    uint64_t phase_us;        // While waiting, when a seat was last held; once over, since when.
    uint64_t first_player_us; // When a seat was first held, or 0.
    int64_t tick_offset;

    bool paused;             // By a player.
    uint32_t paused_ticks;   // In all.
    uint32_t unplayed_ticks; // In a row, with no player present.

    uint32_t last_command_tick, long_command_count;

    struct pack *next_pack;
    char *notice;
    uint32_t warnings;
    struct rate_limit output;
    bool is_dropping_output;
    struct rate_limit spectators_evidence; // Shared, or each new connection would start afresh.
    struct rate_limit state_checks;

    struct timeline timeline;
    struct match_status status;
    struct seat seats[VOLLEY_SEATS_MAX];

    uint8_t input_rings[]; // One for each seat.
};

static inline seat_set match_seats(const struct match *match) {
    return seats_below(match->timeline.setup.seats);
}

// The tick that the match's clock has reached.
static inline int64_t match_clock(const struct match *match, uint64_t now_us) {
    return us_to_tick((int64_t)(now_us - match->created_us)) - match->tick_offset;
}

static inline struct past_tick *match_past(const struct match *match, uint32_t tick) {
    const struct history *history = &match->history;
    assert(tick <= match->timeline.tick && match->timeline.tick - tick < history->capacity);
    return (struct past_tick *)(history->items +
                                (size_t)(tick & (history->capacity - 1)) * history->item_size);
}

static inline void match_past_inputs(const struct match *match, uint32_t tick,
                                     struct tick_inputs *inputs) {
    inputs_unpack(timeline_shape(&match->timeline), match_past(match, tick)->packed_inputs, inputs);
}

static inline struct final_input *seat_input(const struct match *match, const struct seat *seat,
                                             uint32_t tick) {
    const size_t size = sizeof(struct final_input) + match->timeline.rules->input_size;
    return (struct final_input *)(seat->inputs + tick % INPUT_RING * size);
}

static inline struct datagram_shape peer_shape(const struct match_peer *peer) {
    return (struct datagram_shape){timeline_shape(&peer->match->timeline), peer->seats};
}

static inline uint32_t peer_ticks_behind(const struct match_peer *peer) {
    assert(peer->final_ack <= peer->match->timeline.tick);
    return peer->match->timeline.tick - peer->final_ack;
}

// ---- report.c ----

void match_announce(const struct match *match, enum match_event event, int seat, const char *player,
                    const char *detail);
void match_print(void *context, const char *line);
void match_warn(struct match *match, int seat, const char *player, const char *text);

// Warns if a new game refuses the match's own state, as every client's rollback then does.
void match_check_state(struct match *match, uint64_t now_us);

// ---- history.c ----

// Both return false when out of memory. The second is for before each tick.
bool history_open(struct history *history, struct input_shape shape);
bool history_make_room(struct match *match);

// ---- inputs.c ----

uint32_t inputs_last_allowed_tick(const struct match *match, uint64_t now_us);
void inputs_accept(struct match_peer *peer, struct datagram_up *datagram, uint64_t now_us);
bool inputs_are_awaited(const struct match *match);

// Makes the next tick's inputs final, and decides who is present in it. `closed` starts as zero.
// Returns the seats whose input is as its player sent it.
seat_set inputs_close_tick(struct match *match, struct tick_inputs *closed);

// ---- commands.c ----

// Returns false, and why, if the peer is to be expelled.
bool commands_accept(struct match_peer *peer, struct command command, uint64_t now_us,
                     enum refusal *refusal);

// Puts those into its stream that it has not been sent, and may yet have to run.
void peer_send_long_commands(struct match_peer *peer);

// ---- pause.c ----

void pause_request(struct match *match, int seat, bool paused);

// Whether the game stands still on the tick that has these inputs. Call it once a tick.
bool pause_tick(struct match *match, const struct tick_inputs *inputs);
bool pause_has_outlasted_all_limits(const struct match *match);

// ---- send.c ----

void peer_send(struct match_peer *peer, struct message *message);
void peer_welcome(struct match_peer *peer, const struct hello *hello,
                  const struct admission *admission);
void peer_flush(struct match_peer *peer, uint64_t now_us);

// Sends a message, and makes the bytes the transfer that follows it. False when out of memory.
bool peer_announce(struct match_peer *peer, struct message *message, enum compression how,
                   const struct buffer *bytes);

// ---- datagram.c ----

void peer_send_datagrams(struct match_peer *peer, uint64_t now_us);

// ---- files.c ----

static inline bool peer_lacks_packs(const struct match_peer *peer) {
    return peer->download != DOWNLOAD_DONE || peer->packs_sent < peer->match->timeline.pack_count;
}

// Begins the next transfer of a pack, if one is due.
void peer_go_on_with_packs(struct match_peer *peer);

// Returns false if the request is out of turn.
bool peer_take_file_request(struct match_peer *peer, const struct file_request *request);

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
