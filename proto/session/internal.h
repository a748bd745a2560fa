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

    // Inputs that are known before the tick has run on the server: this session's own up to
    // `own_tick`, and each partner's up to its `partner_ticks`.
    struct tick_inputs early;
    uint8_t rollback_ticks;
    bool has_server_chain; // Up to `known_tick`.
    uint32_t server_chain;
    uint64_t hash;        // Up to the confirmed tick.
    volley_result result; // Up to the timeline's tick.
};

// A pack whose files are being gathered.
struct download {
    struct pack *pack; // It outlasts a connection, so that what has come need not come again.
    bool is_current;   // This connection has announced it.

    // The file that the host is being asked for; its name is NULL if there is none.
    size_t wanted_index;
    volley_file_id wanted;
    char wanted_hash[DIGEST_TEXT_BYTES];

    uint32_t fetched_bytes; // Of the files that have come whole.
    struct buffer partial;  // The start of the file that is coming.
    uint8_t partial_digest[DIGEST_BYTES];
    struct file_piece piece;
};

// One of this session's seats, as a sender of commands.
struct command_sender {
    struct command_pace pace;
    uint32_t last_number; // That it has given out.
    uint32_t sent_number; // The last that the server has, or has been sent.
    bool awaits_number;   // The seat is new to it, and a snapshot will say where its numbers go on.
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
    bool is_offline;   // This stays set once it has closed.
    uint64_t state_us; // When `connection` last changed.
    uint64_t received_us, sent_us;
    uint64_t alive_us;       // When a server was last there, or the first dial.
    uint64_t redial_wait_us; // While idle.
    char server[ADDRESS_BYTES], other_servers[NOTICE_BYTES];
    uint32_t failed_dials;
    size_t address_count, refusals_for_room; // The latter are since the last welcome.
    struct welcome welcome;
    seat_set own_seats;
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
    struct download download;
    void *downloaded_user; // For the options' `downloaded`.
    bool ack_is_due;

    // The ticks.
    struct timeline timeline;
    bool has_state;
    struct state_ring states;
    uint32_t epoch_tick, oldest_tick, verified_tick, mismatch_tick, saved_tick;
    uint32_t known_tick, known_revision; // `known_tick` is a datagram's `final_ack`.
    uint32_t known_from;                 // The records have the final inputs from this tick on.
    uint32_t partner_ticks[VOLLEY_SEATS_MAX];
    uint32_t own_from, own_tick, inputs_ack; // This session's inputs are those after `own_from`.
    struct command_sender senders[VOLLEY_SEATS_MAX];
    struct redundancy redundancy;
    uint32_t stale_tick;   // The first that ran with other joins or commands than it has now, or 0.
    uint32_t rewound_tick; // After which a server has lost ticks, until the next snapshot; or 0.
    uint32_t counted_tick; // Replaced inputs up to here are in the status.
    int64_t due_tick;
    uint64_t hash_chain; // At the confirmed tick.
    bool has_news, has_caught_up;
    uint32_t wrong_guess_percent;  // Of recent updates that had news of a partner.
    bool placed[VOLLEY_SEATS_MAX]; // Before a rollback.
    struct event_queue events;
    struct tick_record records[TICK_RING];

    // The last call of `volley_session_pause`. A lost connection may have lost the request, so it
    // is made again on each new one, until the match has had time to act on it.
    bool wants_pause, pause_is_pending;
    uint32_t pause_asked_tick;

    struct buffer save; // What `volley_session_save` last returned.
};

static inline struct tick_record *record_at(volley_session *session, uint32_t tick) {
    return &session->records[tick % TICK_RING];
}

static inline bool session_is_player(const volley_session *session) {
    return session->status.seat >= 0;
}

static inline seat_set session_partners(const volley_session *session) {
    return seats_below(session->welcome.setup.seats) & ~session->own_seats;
}

// Until the first welcome it has no seat.
static inline struct datagram_shape session_shape(const volley_session *session) {
    const uint32_t seats = session->welcome.setup.seats;
    return (struct datagram_shape){{seats, (uint32_t)session->rules->input_size},
                                   session->own_seats};
}

// ---- commands.c ----

// The server has given this command its tick. Returns false if the bytes of a long one are not here
// yet, or cannot be kept.
bool session_take_command(volley_session *session, const struct command *command);

// Each brings the commands into line with what has just been taken in: a welcome, the snapshot that
// is `incoming`, or more final ticks.
void session_commands_after_welcome(volley_session *session, bool is_same_match);
void session_commands_after_snapshot(volley_session *session, bool is_first);
void session_commands_after_ticks(volley_session *session);

// Sends those that are due, counts those that are pending, and forgets those that are old.
void session_update_commands(volley_session *session);

// ---- download.c ----

// These take the plain bytes of MESSAGE_PACK and of MESSAGE_FILE_PIECE.
bool download_take_manifest(volley_session *session, const struct buffer *bytes,
                            volley_error *error);
bool download_take_piece(volley_session *session, const struct buffer *bytes, volley_error *error);

// The connection has gone.
void download_interrupt(struct download *download);

// Keeps a pack that the session is about to drop, for those of its files that the next one has too.
void download_keep(struct download *download, struct pack *pack);
void download_free(struct download *download);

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

// Takes the seats from the welcome.
void confirm_show_seats(volley_session *session);

// ---- predict.c ----

// Has a tick run again, if it has run and is not confirmed.
void predict_mark_stale(volley_session *session, uint32_t tick);

// Asks the host for the next input of each of these seats. `inputs` holds their last.
void predict_ask_host(volley_session *session, seat_set seats, uint32_t tick,
                      struct tick_inputs *inputs);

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
