// What the parts of a session share.
#ifndef PROTO_SESSION_INTERNAL_H
#define PROTO_SESSION_INTERNAL_H

#include "proto/hello.h"
#include "proto/session/clock.h"
#include "proto/session/effects.h"
#include "proto/session/observer.h"
#include "proto/transfer.h"

enum { TICK_RING = 2048, WINDOW_TICKS_MAX = 120, HISTORY_TICKS_MAX = 600, DELAY_TICKS_MAX = 15 };

enum line_state { LINE_IDLE, LINE_DIALING, LINE_GREETING, LINE_OPEN, LINE_CLOSED };

// What is known of one tick. The session's counters say which parts hold.
struct moment {
    struct frame final; // Up to `known_tick`.
    struct frame used;  // Up to the timeline's tick: what it last ran with.
    uint8_t own[VOLLEY_INPUT_MAX], partner[VOLLEY_INPUT_MAX];
    uint8_t rollback_ticks;
    uint64_t hash; // Up to the confirmed tick.
};

struct volley_session {
    const volley_rules *rules;
    volley_session_options options;
    volley_transport transport;
    struct session_observer observer;
    struct hello hello;
    volley_status status;
    char message[NOTICE_BYTES];

    // The connection.
    enum line_state line;
    uint64_t line_us, heard_us, sent_us, alive_us, now_us;
    uint64_t seed;
    uint8_t epoch; // 0 until this connection's first snapshot.
    uint32_t snapshots_taken;
    struct inflow inflow;
    struct snapshot_header incoming;
    struct outflow outflow;
    struct tick_clock clock;
    bool has_ending;
    struct ending ending;

    // The ticks.
    struct timeline timeline;
    bool has_state;
    struct snapshot *states; // A ring by tick, which holds those from `oldest_tick`.
    uint32_t state_count, oldest_tick, epoch_tick;
    uint32_t known_tick, known_revision, partner_tick;
    uint32_t own_from, own_tick, inputs_ack; // Its inputs are those after `own_from`.
    int64_t due_tick;
    uint64_t running;
    bool placed[VOLLEY_SEATS]; // Before a rollback.
    struct effects effects;
    struct moment moments[TICK_RING];
};

static inline struct moment *moment_at(volley_session *s, uint32_t tick) {
    return &s->moments[tick % TICK_RING];
}

static inline struct snapshot *state_at(const volley_session *s, uint32_t tick) {
    return &s->states[tick % s->state_count];
}

static inline bool session_is_player(const volley_session *s) {
    return s->status.seat >= 0;
}

// ---- line.c ----

void line_send(volley_session *s, struct message *message);
void line_send_datagram(volley_session *s);
void line_keep(volley_session *s);
void line_lose(volley_session *s);
void line_close(volley_session *s, volley_phase phase);
void session_fail(volley_session *s, const char *message);

// ---- predict.c ----

void predict_take_frames(volley_session *s, const struct datagram_down *datagram);
bool predict_take_snapshot(volley_session *s, struct buffer *state, volley_error *error);

// Rolls back if a guess was wrong, runs up to `due_tick`, and confirms what it can.
bool predict_advance(volley_session *s, int64_t due_tick, volley_error *error);

// ---- witness.c ----

bool witness_desync(volley_session *s, const struct desync_notice *notice, volley_error *error);

#endif
