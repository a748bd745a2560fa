// A session's life, and what it does on each update.
#include "proto/session/internal.h"
#include "proto/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    IDLE_BEAT_US = 33000,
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

static bool take_options(volley_session *s, const volley_session_options *given,
                         volley_error *error) {
    volley_session_options *o = &s->options;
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

    struct hello *hello = &s->hello;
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
    volley_session *s = calloc(1, sizeof *s);
    volley_fail(error, "out of memory");
    if (s && take_options(s, options, error)) {
        s->state_count = s->options.window_ticks + s->options.history_ticks + 1;
        s->states = calloc(s->state_count, sizeof *s->states);
    }
    if (!s || !s->states) {
        free(s);
        return NULL;
    }
    s->rules = rules;
    s->transport = *transport;
    s->effects.options = &s->options;
    s->status.seat = VOLLEY_ANY_SEAT;
    s->status.message = s->message;
    if (s->options.input_delay_ticks > 0)
        s->status.input_delay_ticks = (uint32_t)s->options.input_delay_ticks;
    return s;
}

void volley_session_destroy(volley_session *s) {
    if (!s) return;
    for (uint32_t i = 0; i < s->state_count; i++) buffer_free(&s->states[i].state);
    free(s->states);
    timeline_close(&s->timeline);
    inflow_stop(&s->inflow);
    outflow_stop(&s->outflow);
    buffer_free(&s->effects.pending);
    free(s);
}

void session_observe(volley_session *s, const struct session_observer *observer) {
    s->observer = *observer;
}

// ---- Updating ----

// It changes by one tick at a time, and only once the round trip is well past the threshold.
static void choose_delay(volley_session *s) {
    uint32_t *delay = &s->status.input_delay_ticks;
    int64_t over_us = s->clock.round_trip_us - (int64_t)*delay * AUTO_DELAY_US;
    if (over_us > AUTO_DELAY_US * 5 / 4 && *delay < AUTO_DELAY_MAX) ++*delay;
    if (over_us < -AUTO_DELAY_US / 4 && *delay > 0) --*delay;
}

static void steer(volley_session *s) {
    const struct tick_clock *clock = &s->clock;
    if (s->options.input_delay_ticks == VOLLEY_DELAY_AUTO) choose_delay(s);
    int64_t behind_us = session_is_player(s)
                            ? tick_to_us(s->status.input_delay_ticks)
                            : clock->round_trip_us + 4 * clock->jitter_us + SPECTATOR_BUFFER_US;
    clock_steer(&s->clock, behind_us, s->now_us);
    s->status.round_trip_ms = (float)clock->round_trip_us / 1000;
    s->status.loss = clock->loss;
}

// Returns whether a tick fell due.
static bool play(volley_session *s) {
    int64_t due_tick =
        s->clock.running ? us_to_tick((int64_t)s->now_us - s->clock.origin_us) : s->due_tick;
    if (s->has_ending && s->epoch != 0 && !s->clock.running) due_tick = s->ending.tick;
    bool due = due_tick != s->due_tick;
    volley_error error;
    if (s->has_state && (due || s->has_ending) && !predict_advance(s, due_tick, &error))
        session_fail(s, error.message);
    if (s->line != LINE_OPEN || s->epoch == 0) return due;

    s->status.phase = s->known_tick > 0 ? VOLLEY_PLAYING : VOLLEY_WAITING;
    s->status.result = timeline_result(&s->timeline);
    s->status.result.outcome = VOLLEY_RUNNING;
    if (s->has_ending && s->status.confirmed_tick == s->ending.tick &&
        s->running == s->ending.running) {
        s->status.result = s->ending.result;
        line_close(s, VOLLEY_OVER);
    }
    return due;
}

uint64_t volley_session_update(volley_session *s, uint64_t now_us) {
    s->now_us = now_us;
    memset(s->status.correction_x, 0, sizeof s->status.correction_x);
    memset(s->status.correction_y, 0, sizeof s->status.correction_y);
    if (s->line != LINE_CLOSED) line_keep(s);
    if (s->line == LINE_CLOSED) return now_us + IDLE_BEAT_US;

    steer(s);
    bool due = play(s) && s->has_state;
    if (s->line == LINE_OPEN && (due || now_us - s->sent_us >= IDLE_BEAT_US)) line_send_datagram(s);

    int64_t wait_us =
        s->line == LINE_OPEN ? (int64_t)(s->sent_us + IDLE_BEAT_US - now_us) : IDLE_BEAT_US;
    int64_t next_us = s->clock.origin_us + tick_to_us(s->due_tick + 1) - (int64_t)now_us;
    return now_us +
           (uint64_t)(s->clock.running && next_us > 0 && next_us < wait_us ? next_us : wait_us);
}

void volley_session_pause(volley_session *s, bool paused) {
    line_send(s, &(struct message){.type = MESSAGE_PAUSE, .paused = paused});
}

void volley_session_leave(volley_session *s) {
    line_close(s, VOLLEY_LEFT);
}

// ---- Reading ----

const volley_status *volley_session_status(const volley_session *s) {
    return &s->status;
}

void *volley_session_game(const volley_session *s) {
    return s->has_state ? s->timeline.game : NULL;
}

float volley_session_fraction(const volley_session *s, uint64_t now_us) {
    if (!s->clock.running || s->status.paused || s->line == LINE_CLOSED) return 1;
    int64_t since_us = (int64_t)now_us - s->clock.origin_us - tick_to_us(s->timeline.tick);
    return since_us <= 0               ? 0
           : since_us >= tick_to_us(1) ? 1
                                       : (float)since_us / (float)tick_to_us(1);
}
