// A session's life, and what it does on each update.
#include "proto/session/internal.h"
#include "proto/wire/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEEPALIVE_US = 33000,
    AUTO_DELAY_MAX = 3,
    AUTO_DELAY_US = 50000, // Of round trip, for each tick of automatic delay.
    SPECTATOR_BUFFER_US = 50000,
};

static bool copy_name(char *to, size_t capacity, const char *from, const char *what,
                      volley_error *error) {
    if (!from) return true;
    if (strlen(from) >= capacity || !text_is_plain(from))
        return volley_fail(error,
                           "the %s must be at most %zu bytes of UTF-8, with no control character",
                           what, capacity - 1);
    strcpy(to, from);
    return true;
}

static bool take_options(volley_session *session, const volley_session_options *given,
                         volley_error *error) {
    volley_session_options *o = &session->options;
    *o = (volley_session_options)VOLLEY_SESSION_DEFAULTS;
    if (!given || given->size < sizeof *o)
        return volley_fail(error, "start from VOLLEY_SESSION_DEFAULTS");
    *o = *given;
    if (o->seat < VOLLEY_ANY_SEAT || o->seat >= VOLLEY_SEATS)
        return volley_fail(error, "there is no seat %d", o->seat);
    if (o->window_ticks < 1 || o->window_ticks > WINDOW_TICKS_MAX)
        return volley_fail(error, "the window must be from 1 to %d ticks", WINDOW_TICKS_MAX);
    if (o->input_delay_ticks < VOLLEY_DELAY_AUTO || o->input_delay_ticks > DELAY_TICKS_MAX)
        return volley_fail(error, "the input delay must be automatic, or from 0 to %d ticks",
                           DELAY_TICKS_MAX);
    if (o->history_ticks < 1 || o->history_ticks > HISTORY_TICKS_MAX)
        return volley_fail(error, "the history must be from 1 to %d ticks", HISTORY_TICKS_MAX);
    if (!o->match || !o->match[0]) return volley_fail(error, "the match needs a name");

    struct hello *hello = &session->hello;
    *hello = (struct hello){.seat = o->seat, .build = build_current()};
    memcpy(hello->ticket, o->ticket, sizeof hello->ticket);
    return copy_name(hello->match, sizeof hello->match, o->match, "match's name", error) &&
           copy_name(hello->player, sizeof hello->player, o->player, "player's name", error) &&
           copy_name(hello->token, sizeof hello->token, o->token, "token", error);
}

volley_session *volley_session_create(const volley_rules *rules,
                                      const volley_session_options *options,
                                      const volley_transport *transport, volley_error *error) {
    if (!rules_check(rules, error)) return NULL;
    if (!transport || !transport->dial || !transport->send || !transport->hang_up) {
        volley_fail(error, "the transport needs dial, send and hang_up");
        return NULL;
    }
    volley_session *session = calloc(1, sizeof *session);
    volley_fail(error, "out of memory");
    if (session && take_options(session, options, error)) {
        session->state_count = session->options.window_ticks + session->options.history_ticks + 1;
        session->states = calloc(session->state_count, sizeof *session->states);
    }
    if (!session || !session->states) {
        free(session);
        return NULL;
    }
    session->rules = rules;
    session->transport = *transport;
    session->events.options = &session->options;
    session->status.seat = VOLLEY_ANY_SEAT;
    session->status.message = session->message;
    if (session->options.input_delay_ticks > 0)
        session->status.input_delay_ticks = (uint32_t)session->options.input_delay_ticks;
    return session;
}

void volley_session_destroy(volley_session *session) {
    if (!session) return;
    for (uint32_t i = 0; i < session->state_count; i++) buffer_free(&session->states[i].state);
    free(session->states);
    timeline_close(&session->timeline);
    receiver_stop(&session->receiver);
    sender_stop(&session->sender);
    buffer_free(&session->events.pending);
    free(session);
}

void session_observe(volley_session *session, const struct session_observer *observer) {
    session->observer = *observer;
}

// ---- Updating ----

// It changes by one tick at a time, and only once the round trip is well past the threshold.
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

// Returns whether a tick fell due.
static bool play(volley_session *session) {
    int64_t due_tick = session->clock.running
                           ? us_to_tick((int64_t)session->now_us - session->clock.origin_us)
                           : session->due_tick;
    if (session->has_ending && session->epoch != 0 && !session->clock.running)
        due_tick = session->ending.tick;
    bool due = due_tick != session->due_tick;
    volley_error error;
    if (session->has_state && (due || session->has_ending) &&
        !predict_advance(session, due_tick, &error))
        session_fail(session, error.message);
    if (session->connection != CONNECTION_OPEN || session->epoch == 0) return due;

    session->status.phase = session->known_tick > 0 ? VOLLEY_PLAYING : VOLLEY_WAITING;
    session->status.result = timeline_result(&session->timeline);
    session->status.result.outcome = VOLLEY_RUNNING;
    if (session->has_ending && session->status.confirmed_tick == session->ending.tick &&
        session->hash_chain == session->ending.hash_chain) {
        session->status.result = session->ending.result;
        session_close(session, VOLLEY_OVER);
    }
    return due;
}

uint64_t volley_session_update(volley_session *session, uint64_t now_us) {
    session->now_us = now_us;
    memset(session->status.correction_x, 0, sizeof session->status.correction_x);
    memset(session->status.correction_y, 0, sizeof session->status.correction_y);
    if (session->connection != CONNECTION_CLOSED) session_keep_connected(session);
    if (session->connection == CONNECTION_CLOSED) return now_us + KEEPALIVE_US;

    steer(session);
    bool due = play(session) && session->has_state;
    if (session->connection == CONNECTION_OPEN &&
        (due || now_us - session->sent_us >= KEEPALIVE_US))
        session_send_datagram(session);

    int64_t wait_us = session->connection == CONNECTION_OPEN
                          ? (int64_t)(session->sent_us + KEEPALIVE_US - now_us)
                          : KEEPALIVE_US;
    int64_t next_us =
        session->clock.origin_us + tick_to_us(session->due_tick + 1) - (int64_t)now_us;
    return now_us + (uint64_t)(session->clock.running && next_us > 0 && next_us < wait_us
                                   ? next_us
                                   : wait_us);
}

void volley_session_pause(volley_session *session, bool paused) {
    session_send(session, &(struct message){.type = MESSAGE_PAUSE, .paused = paused});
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
    return since_us <= 0               ? 0
           : since_us >= tick_to_us(1) ? 1
                                       : (float)since_us / (float)tick_to_us(1);
}
