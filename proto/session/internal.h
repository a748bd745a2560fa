// What the parts of a session share. predict.c states how its tick counters relate.
#ifndef PROTO_SESSION_INTERNAL_H
#define PROTO_SESSION_INTERNAL_H

#include "proto/session/event_queue.h"
#include "proto/session/observer.h"
#include "proto/session/options.h"
#include "proto/session/redundancy.h"
#include "proto/session/state_ring.h"
#include "proto/session/time_sync.h"
#include "proto/wire/transfer.h"

enum { TICK_RING = 2048, ADDRESS_BYTES = 320 };

enum connection_state {
    CONNECTION_IDLE,
    CONNECTION_DIALING,
    CONNECTION_GREETING, // The hello is sent, and the welcome has not come.
    CONNECTION_OPEN,
    CONNECTION_OFFLINE,
    CONNECTION_CLOSED // For good.
};

// What is known of one tick. The session's counters say which parts hold.
struct tick_record {
    struct tick_inputs final; // Up to `known_tick`.
    struct tick_inputs used;  // Up to the timeline's tick: what the tick last ran with.
    uint8_t own[VOLLEY_INPUT_MAX], partner[VOLLEY_INPUT_MAX];
    uint8_t rollback_ticks;
    bool has_server_chain; // Up to `known_tick`.
    uint32_t server_chain;
    uint64_t hash;        // Up to the confirmed tick.
    volley_result result; // Up to the timeline's tick.
};

struct volley_session {
    const volley_rules *rules;
    volley_session_options options;
    volley_transport transport;
    struct session_observer observer;
    struct hello hello;
    volley_status status;
    char message[NOTICE_BYTES];
    uint64_t now_us;

    // The connection.
    enum connection_state connection;
    uint64_t state_us; // When `connection` last changed.
    uint64_t received_us, sent_us;
    uint64_t alive_us;       // When a server was last there, or the first dial.
    uint64_t redial_wait_us; // While idle.
    char server[ADDRESS_BYTES], other_servers[NOTICE_BYTES];
    uint32_t failed_dials;
    size_t address_count, refusals_for_room; // The latter are since the last welcome.
    struct welcome welcome;
    uint8_t epoch; // 0 until this connection's first snapshot.
    uint32_t snapshots_taken;
    struct time_sync clock;
    bool has_ending;
    struct ending ending;

    // Transfers.
    struct stream_receiver stream_in;
    struct stream_sender stream_out;
    struct transfer_receiver receiver;
    struct snapshot_header incoming;
    struct transfer_sender sender;
    bool ack_is_due;

    // The ticks.
    struct timeline timeline;
    bool has_state;
    struct state_ring states;
    uint32_t epoch_tick, oldest_tick, verified_tick, mismatch_tick, saved_tick;
    uint32_t known_tick, known_revision, partner_tick; // `known_tick` is a datagram's `final_ack`.
    uint32_t own_from, own_tick, inputs_ack; // This player's inputs are those after `own_from`.
    struct redundancy redundancy;
    uint32_t stale_tick;   // The first that ran before its join had come, or 0.
    uint32_t rewound_tick; // After which a server has lost ticks, until the next snapshot; or 0.
    uint32_t counted_tick; // Replaced inputs up to here are in the status.
    int64_t due_tick;
    uint64_t hash_chain; // At the confirmed tick.
    bool has_news, has_caught_up;
    uint32_t wrong_guess_percent; // Of recent updates that had news of the partner.
    bool placed[VOLLEY_SEATS];    // Before a rollback.
    struct event_queue events;
    struct tick_record records[TICK_RING];

    // The last call of `volley_session_pause`. A lost connection may have lost the request, so it
    // is made again on each new one, until the match has had time to act on it.
    bool wants_pause, pause_is_pending;
    uint32_t pause_asked_tick;
};

static inline struct tick_record *record_at(volley_session *session, uint32_t tick) {
    return &session->records[tick % TICK_RING];
}

static inline bool session_is_player(const volley_session *session) {
    return session->status.seat >= 0;
}

// ---- send.c ----

// By the transport's reliable channel, and in turn with a transfer's chunks.
void session_send(volley_session *session, struct message *message);
void session_send_in_stream(volley_session *session, struct message *message);

void session_send_pause(volley_session *session);
void session_send_hello(volley_session *session);
void session_send_datagram(volley_session *session);
void session_send_goodbye(volley_session *session, volley_phase phase);

// ---- connection.c ----

void session_enter(volley_session *session, enum connection_state state);
void session_keep_connected(volley_session *session);

// Acts on a refusal: dials again, here or elsewhere, or returns false and why.
bool session_take_refusal(volley_session *session, const struct message *message,
                          volley_error *error);

void session_close(volley_session *session, volley_phase phase);
void session_fail(volley_session *session, const char *message);

// ---- confirm.c ----

void confirm_take_inputs(volley_session *session, const struct datagram_down *datagram);

// Confirms each tick up to `last` whose inputs are final. All of them have run on those inputs.
void confirm_through(volley_session *session, uint32_t last);

// Makes a snapshot from the server the confirmed state. Takes over its bytes.
void confirm_snapshot(volley_session *session, const struct snapshot *snapshot);

// The server agrees with every tick so far.
void confirm_verify(volley_session *session);

// Points the status at the timeline's pack, settings and players.
void confirm_show_match(volley_session *session);

// ---- predict.c ----

// Rolls back if a guess was wrong, runs up to `due_tick`, and confirms what it can.
bool predict_advance(volley_session *session, int64_t due_tick, volley_error *error);

// Runs the next tick, and confirms it if its inputs are final. This update will end on `last`.
bool predict_run_tick(volley_session *session, uint32_t last, volley_error *error);

// Takes over the state's bytes if it succeeds.
bool predict_take_snapshot(volley_session *session, struct buffer *state, volley_error *error);

// ---- desync_evidence.c ----

bool desync_evidence_send(volley_session *session, const struct desync_notice *notice,
                          volley_error *error);

// ---- offline.c ----

bool offline_start(volley_session *session, const volley_pack *files, volley_error *error);
uint64_t offline_update(volley_session *session);

#endif
