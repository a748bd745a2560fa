// The server's side of one match. Bytes and the time go in; bytes and reports come out.
//
// The host owns the connections. The host reads a connection's hello, asks `admission_decide`, and
// hands the connection to its match. Callbacks must not call into the match, but for the functions
// that take it const.
#ifndef PROTO_MATCH_MATCH_H
#define PROTO_MATCH_MATCH_H

#include "proto/match/admission.h"
#include "proto/replay/replay.h"
#include "proto/wire/evidence.h"

struct match;
struct match_peer;

enum { DEADLINE_TICKS_MAX = 30, SPECTATORS_MAX = 1024 };

struct match_options {
    uint32_t deadline_ticks; // How long after its time a tick waits for an input.
    uint32_t grace_ms;       // How long a seat is held for a player whose connection is down.
    uint32_t empty_ms;       // How long a match that has not begun waits with no player.
    uint32_t max_spectators;

    // So that no match holds a server for ever. 0 is no limit.
    uint32_t
        pause_limit_ms; // All of a match's pauses together. Then it goes on, and takes no more.
    uint32_t waiting_limit_ms; // From its first player until it begins. Then it ends.

    // Clients are not told of the end until `match_tell_end`. They leave once they have been told,
    // so a host that lost the result after that could never get it again.
    bool withholds_end;
};

#define MATCH_DEFAULTS                                                                   \
    {                                                                                    \
        .deadline_ticks = 6, .grace_ms = 60000, .empty_ms = 10000, .max_spectators = 64, \
        .pause_limit_ms = 1800000, .waiting_limit_ms = 600000                            \
    }

// Files leave this much of `bulk_bytes` to snapshots, so that no download delays a resync.
enum { SNAPSHOT_RESERVE_BYTES = 64 << 10 };

// The most that a host lets `bulk_bytes` hold. Beyond the reserve, that pays for compressing a
// piece of a file and for a period's chunks; with less, a download would lose a period to each
// piece.
enum { BULK_BYTES_MAX = SNAPSHOT_RESERVE_BYTES + FILE_PIECE_BYTES + FILE_PIECE_BYTES / 2 };

// One for all the matches of a server.
struct match_shared {
    // Bytes of packs and snapshots that may be made or sent now. Matches take from it, and may
    // overdraw; the host tops it up.
    int64_t bulk_bytes;

    // Every match saves its state here to hash it, so these bytes stay in the cache. The host
    // frees them.
    struct snapshot scratch;

    // The host sets this in `ticked` when a match has had its share of time. The match then runs no
    // further tick in this update.
    bool time_is_up;

    uint64_t ticks, warnings, replaced_inputs, dropped_inputs, dropped_messages, desyncs, resyncs;
};

// X(NAME, "event in the log").
#define MATCH_EVENTS(X)                                                                           \
    X(JOINED, "joined")     /* A seat has a new holder, or a spectator came. */                   \
    X(REJOINED, "rejoined") /* By its ticket. */                                                  \
    X(DROPPED, "dropped")   /* Its connection is down; a seat is held. */                         \
    X(LEFT, "left")         /* A seat is free: given up, or its grace time is over. */            \
    X(EXPELLED, "expelled") /* With `refusal`; DROPPED follows. */                                \
    X(STARTED, "started")                                                                         \
    X(PAUSED, "paused")                                                                           \
    X(RESUMED, "resumed")                                                                         \
    X(RELOADED, "reloaded")                                                                       \
    X(RELOAD_FAILED, "reload_failed")                                                             \
    X(WARNING, "game_warning") /* Of the rules or a client. Only the first few are told. */       \
    X(OUTPUT, "game_output")   /* A line that a sandboxed game printed, at a limited rate. */     \
    X(DESYNC, "desync")        /* `tick` is the one whose report did not match. */                \
    X(RESYNC, "resync")        /* A snapshot is on its way, for a desync or a peer far behind. */ \
    X(ENDED, "ended")

enum match_event {
#define X(name, label) MATCH_##name,
    MATCH_EVENTS(X)
#undef X
};

const char *match_event_label(enum match_event event);

struct match_report {
    enum match_event event;
    uint32_t tick;
    int seat;           // VOLLEY_SPECTATOR, or VOLLEY_ANY_SEAT if it concerns nobody.
    const char *player; // "" if nobody.
    const char *detail; // For a person, or "".
    enum refusal refusal;
};

// A desync, once the client's evidence has come or no longer can. The first tick that differs is
// after `agreed_tick` and no later than `reported_tick`.
struct match_desync {
    int seat;
    const char *player;
    const struct build *build;
    uint32_t agreed_tick, reported_tick;
    const struct evidence *evidence; // NULL if none came.
};

// What the callbacks are given is valid during the call only. The last three are optional.
struct match_host {
    void *context;
    struct match_shared *shared;

    // `connection` is what the host gave to `match_admit`.
    void (*send)(void *connection, volley_channel channel, const uint8_t *bytes, size_t size);

    // The match has freed the connection's peer. Deliver what is queued, then close.
    void (*close)(void *connection);

    void (*report)(void *context, const struct match_report *report);

    // A tick has run. `record_tick_entries` gives what a replay needs before it.
    void (*ticked)(void *context, struct timeline *timeline, const struct tick_inputs *inputs,
                   const struct snapshot *snapshot);

    void (*desync)(void *context, const struct match_desync *desync);
};

// Takes over an open timeline, also on failure, and leaves `*timeline` closed. The match's ticks
// fall due at `now_us` plus whole sixtieths of a second.
struct match *match_create(struct timeline *timeline, const struct match_options *options,
                           const struct match_host *host, uint64_t now_us, volley_error *error);

// A match that is created past tick 0 is a recovered one, and runs at once. Give it the replay that
// it came from, for its pause, and each seat's holder: a player, ticket, token id and data.
void match_resume_from(struct match *match, const struct replay *replay);
void match_restore_seat(struct match *match, int seat, const struct match_seat_status *holder,
                        uint64_t now_us);

// Closes the connections without a word, so their clients will try to come back.
void match_destroy(struct match *match);

// Seats a connection as `admission_decide` has said for this match: ADMIT_SEAT or ADMIT_SPECTATOR.
// Returns NULL when out of memory.
struct match_peer *match_admit(struct match *match, void *connection,
                               const struct admission_request *request,
                               const struct admission *admission, uint64_t now_us);

// Tells a client where else it may dial: addresses with spaces between them.
void match_offer_servers(struct match_peer *peer, const char *addresses);

// Calls `visit` with each peer's connection. It may send that peer on.
void match_each_connection(struct match *match, void (*visit)(void *context, void *connection),
                           void *context);

// For a match that has moved: tells the client where to dial, closes its connection, and frees the
// peer. Nothing is reported, and a seat stays held.
void match_send_on(struct match_peer *peer, const char *address);

// May close the connection, and so free the peer.
void match_receive(struct match_peer *peer, uint64_t now_us, volley_channel channel,
                   const uint8_t *bytes, size_t size);

// The connection is gone. Frees the peer, and does not call `close`.
void match_drop(struct match_peer *peer, uint64_t now_us);

// Runs the ticks that are due and sends each peer its datagram, after the host has handed over
// what has arrived. Returns when it is next due; until then it does nothing.
uint64_t match_update(struct match *match, uint64_t now_us);

// Loads a changed pack at the next tick, or tells the players why not. Takes a reference.
void match_reload(struct match *match, struct pack *pack);

// Shows the players a text, in place of the last; "" clears it.
void match_notice(struct match *match, const char *text);

// Ends it as abandoned. `why` is the detail of the report.
void match_end(struct match *match, const char *why, uint64_t now_us);

// See `withholds_end`.
void match_tell_end(struct match *match);

// The state at the match's tick.
bool match_save(struct match *match, struct snapshot *snapshot);

// These prefetch what `match_update` and `match_receive` will read.
void match_prefetch(const struct match *match);
void match_prefetch_peer(const struct match_peer *peer);

// Each lives as long as the match.
const struct match_status *match_status(const struct match *match);
const struct timeline *match_timeline(const struct match *match);

#endif
