// A session's life, and what it does on each update.
#include "proto/session/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEEPALIVE_US = 33000,
    ACK_INTERVAL_US = 15000, // The least between datagrams that are sent only to acknowledge.
    AUTO_DELAY_MAX = 3,
    AUTO_DELAY_US = 50000, // Of round trip, for each tick of automatic delay.
    SPECTATOR_BUFFER_US = 50000,
};

static volley_session *create(const volley_rules *rules, const volley_session_options *options,
                              volley_error *error) {
    if (!rules_check(rules, error)) return NULL;
    volley_session *session = calloc(1, sizeof *session);
    if (!session) {
        volley_fail(error, "out of memory");
        return NULL;
    }
    if (!session_options_copy(&session->options, options, error) ||
        !session_options_to_hello(&session->options, rules, &session->hello, error)) {
        free(session);
        return NULL;
    }
    const volley_session_options *own = &session->options;
    session->rules = rules;
    session->events.options = own;
    session->downloaded_user = own->user;
    session->status = (volley_status){
        .seat = VOLLEY_ANY_SEAT,
        .message = session->message,
        .input_delay_ticks = own->input_delay_ticks > 0 ? (uint32_t)own->input_delay_ticks : 0,
        .refusal = "",
        .command_error = "",
        .server = session->server};
    confirm_show_match(session);
    if (state_ring_open(&session->states, own->window_ticks + own->history_ticks + 2))
        return session;
    volley_session_destroy(session);
    volley_fail(error, "out of memory");
    return NULL;
}

volley_session *volley_session_create(const volley_rules *rules,
                                      const volley_session_options *options,
                                      const volley_transport *transport, volley_error *error) {
    if (!transport || !transport->dial || !transport->send || !transport->hang_up) {
        volley_fail(error, "the transport needs dial, send and hang_up");
        return NULL;
    }
    volley_session *session = create(rules, options, error);
    if (!session) return NULL;
    session->transport = *transport;
    if (session->hello.match[0] && !options->save) return session;
    volley_session_destroy(session);
    volley_fail(error, options->save
                           ? "only an offline session takes a save; a backend gives one to a server"
                           : "the match needs a name");
    return NULL;
}

volley_session *volley_session_create_offline(const volley_rules *rules, const volley_pack *pack,
                                              const volley_session_options *options,
                                              volley_error *error) {
    volley_session *session = create(rules, options, error);
    if (!session || offline_start(session, pack, error)) return session;
    volley_session_destroy(session);
    return NULL;
}

void volley_session_destroy(volley_session *session) {
    if (!session) return;
    state_ring_free(&session->states);
    timeline_close(&session->timeline);
    receiver_stop(&session->receiver);
    sender_stop(&session->sender);
    stream_receiver_free(&session->stream_in);
    stream_sender_free(&session->stream_out);
    event_queue_free(&session->events);
    download_free(&session->download);
    buffer_free(&session->save);
    free(session);
}

void session_observe(volley_session *session, const struct session_observer *observer) {
    session->observer = *observer;
}

void session_keep_files(volley_session *session,
                        void (*keep)(void *context, const volley_file_id *file,
                                     const uint8_t *bytes),
                        void *context) {
    session->options.has_files = true;
    session->options.downloaded = keep;
    session->downloaded_user = context;
}

void session_notify(volley_session *session, const char *text) {
    snprintf(session->message, sizeof session->message, "%s", text);
}

struct build *session_build(volley_session *session) {
    return &session->hello.build;
}

void session_set_ticket(volley_session *session, const uint8_t ticket[VOLLEY_TICKET_SIZE]) {
    memcpy(session->hello.ticket, ticket, VOLLEY_TICKET_SIZE);
}

// ---- Updating ----

// The delay changes by one tick at a time, and only once the round trip is well past the threshold.
static void choose_delay(volley_session *session) {
    uint32_t *delay = &session->status.input_delay_ticks;
    int64_t over_us = session->clock.round_trip_us - (int64_t)*delay * AUTO_DELAY_US;
    if (over_us > AUTO_DELAY_US * 5 / 4 && *delay < AUTO_DELAY_MAX) ++*delay;
    if (over_us < -AUTO_DELAY_US / 4 && *delay > 0) --*delay;
}

static void steer(volley_session *session) {
    const struct time_sync *clock = &session->clock;
    if (session->options.input_delay_ticks == VOLLEY_DELAY_AUTO) choose_delay(session);
    int64_t behind_us = session_is_player(session)
                            ? tick_to_us(session->status.input_delay_ticks)
                            : clock->round_trip_us + 4 * clock->jitter_us + SPECTATOR_BUFFER_US;
    time_sync_steer(&session->clock, behind_us, session->now_us);
    session->status.round_trip_ms = (float)clock->round_trip_us / 1000;
    session->status.loss = clock->loss;
}

static int64_t find_due_tick(const volley_session *session) {
    if (session->clock.running)
        return us_to_tick((int64_t)session->now_us - session->clock.origin_us);
    return session->has_ending && session->epoch != 0 ? session->ending.tick : session->due_tick;
}

static void show_result(volley_session *session) {
    volley_status *status = &session->status;
    status->result = timeline_result(&session->timeline);
    status->result.outcome = VOLLEY_RUNNING;
    if (!session->has_ending || status->confirmed_tick != session->ending.tick) return;
    if (session->hash_chain != session->ending.hash_chain) return;
    status->result = status->confirmed_result = session->ending.result;
    confirm_verify(session);
    session_close(session, VOLLEY_OVER);
}

// Returns whether a tick fell due. Between a welcome and its snapshot, the old state only stands.
static bool play(volley_session *session) {
    bool is_open = session->connection == CONNECTION_OPEN;
    if (!session->has_state || (is_open && session->epoch == 0)) return false;

    // The phase comes first, since the callbacks of these ticks may depend on it.
    if (is_open) session->status.phase = session->known_tick > 0 ? VOLLEY_PLAYING : VOLLEY_WAITING;
    int64_t due_tick = find_due_tick(session);
    bool due = due_tick != session->due_tick;
    volley_error error;
    if ((due || session->has_ending) && !predict_advance(session, due_tick, &error)) {
        session_fail(session, error.message);
    } else if (is_open) {
        show_result(session);
    }
    return due;
}

// A segment that has overtaken the welcome shows that the server takes datagrams already.
static bool sends_datagrams(const volley_session *session) {
    return session->connection == CONNECTION_OPEN ||
           (session->connection == CONNECTION_GREETING && session->stream_in.ack.newest > 0);
}

// While ticks fall due, their datagrams carry the acknowledgements, and none is sent between them.
static uint64_t next_datagram_us(const volley_session *session) {
    bool is_ticking = session->clock.running && session->epoch != 0;
    return session->sent_us + (session->ack_is_due && !is_ticking ? ACK_INTERVAL_US : KEEPALIVE_US);
}

static uint64_t next_update_us(const volley_session *session) {
    uint64_t next_us =
        sends_datagrams(session) ? next_datagram_us(session) : session->now_us + KEEPALIVE_US;
    int64_t tick_us = session->clock.origin_us + tick_to_us(session->due_tick + 1);
    if (session->clock.running && tick_us > (int64_t)session->now_us && (uint64_t)tick_us < next_us)
        return (uint64_t)tick_us;
    return next_us;
}

uint64_t volley_session_update(volley_session *session, uint64_t now_us) {
    session->now_us = now_us;
    memset(session->status.correction_x, 0, sizeof session->status.correction_x);
    memset(session->status.correction_y, 0, sizeof session->status.correction_y);
    if (session->connection == CONNECTION_OFFLINE) return offline_update(session);
    if (session->connection != CONNECTION_CLOSED) session_keep_connected(session);
    if (session->connection == CONNECTION_CLOSED) return now_us + KEEPALIVE_US;

    steer(session);
    bool ticked = play(session);
    session_update_commands(session);
    if (sends_datagrams(session) && (ticked || now_us >= next_datagram_us(session)))
        session_send_datagram(session);
    return next_update_us(session);
}

void volley_session_pause(volley_session *session, bool paused) {
    session->wants_pause = paused;
    session->pause_is_pending = true;
    if (session->connection == CONNECTION_OPEN) session_send_pause(session);
}

void volley_session_leave(volley_session *session) {
    session_close(session, VOLLEY_LEFT);
}

// ---- Reading ----

const volley_status *volley_session_status(const volley_session *session) {
    return &session->status;
}

void *volley_session_game(const volley_session *session) {
    return session->has_state ? session->timeline.game : NULL;
}

float volley_session_fraction(const volley_session *session, uint64_t now_us) {
    if (!session->clock.running || session->status.paused ||
        session->connection == CONNECTION_CLOSED)
        return 1;
    int64_t since_us =
        (int64_t)now_us - session->clock.origin_us - tick_to_us(session->timeline.tick);
    if (since_us <= 0) return 0;
    return since_us < tick_to_us(1) ? (float)since_us / (float)tick_to_us(1) : 1;
}
