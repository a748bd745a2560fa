// What the parts of a session share.
#ifndef PROTO_SESSION_INTERNAL_H
#define PROTO_SESSION_INTERNAL_H

#include "proto/session/event_queue.h"
#include "proto/session/observer.h"
#include "proto/session/time_sync.h"
#include "proto/wire/hello.h"
#include "proto/wire/transfer.h"

enum { TICK_RING = 2048, WINDOW_TICKS_MAX = 120, HISTORY_TICKS_MAX = 600, DELAY_TICKS_MAX = 15 };

enum connection_state {
    CONNECTION_IDLE,
    CONNECTION_DIALING,
    CONNECTION_GREETING,
    CONNECTION_OPEN,
    CONNECTION_CLOSED
};

// What is known of one tick. The session's counters say which parts hold.
struct tick_record {
    struct tick_inputs final; // Up to `known_tick`.
    struct tick_inputs used;  // Up to the timeline's tick: what it last ran with.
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
    enum connection_state connection;
    uint64_t connection_us, heard_us, sent_us, alive_us, now_us;
    uint64_t seed;
    uint8_t epoch; // 0 until this connection's first snapshot.
    uint32_t snapshots_taken;
    struct transfer_receiver receiver;
    struct snapshot_header incoming;
    struct transfer_sender sender;
    struct time_sync clock;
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
    uint64_t hash_chain;
    bool placed[VOLLEY_SEATS]; // Before a rollback.
    struct event_queue events;
    struct tick_record records[TICK_RING];
};

static inline struct tick_record *record_at(volley_session *session, uint32_t tick) {
    return &session->records[tick % TICK_RING];
}

static inline struct snapshot *state_at(const volley_session *session, uint32_t tick) {
    return &session->states[tick % session->state_count];
}

static inline bool session_is_player(const volley_session *session) {
    return session->status.seat >= 0;
}

// ---- line.c ----

void session_send(volley_session *session, struct message *message);
void session_send_datagram(volley_session *session);
void session_keep_connected(volley_session *session);
void session_lose_connection(volley_session *session);
void session_close(volley_session *session, volley_phase phase);
void session_fail(volley_session *session, const char *message);

// ---- predict.c ----

void predict_take_inputs(volley_session *session, const struct datagram_down *datagram);
bool predict_take_snapshot(volley_session *session, struct buffer *state, volley_error *error);

// Rolls back if a guess was wrong, runs up to `due_tick`, and confirms what it can.
bool predict_advance(volley_session *session, int64_t due_tick, volley_error *error);

// ---- witness.c ----

bool desync_evidence_send(volley_session *session, const struct desync_notice *notice,
                          volley_error *error);

#endif
