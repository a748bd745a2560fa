// Prediction and rollback.
//
// A session has one game, which stands at `timeline.tick`. Behind it lie these ticks, and between
// updates they are always in this order:
//
//     epoch_tick <= oldest_tick <= confirmed_tick <= saved_tick <= timeline.tick
//     epoch_tick <= verified_tick <= confirmed_tick <= known_tick <= partner_ticks
//     timeline.tick <= known_tick + window_ticks
//
//     epoch_tick      the last snapshot from the server
//     oldest_tick     the oldest state that is held, as evidence of a desync
//     verified_tick   the server's hash chain is known to equal this session's here
//     confirmed_tick  has run on final inputs, as have all before it, and will not run again
//     saved_tick      every state from the confirmed one to this is held, for a rollback
//     known_tick      has final inputs; it may lie on either side of the game
//     partner_ticks   each partner's input is final, though the server has not run the tick
//
// A tick is confirmed when its inputs are final. Its events wait until it is verified too.
//
// A tick past `known_tick` runs on a guess, and its record keeps the guess. Each update looks for
// the first tick whose best inputs now differ from those that it ran on, restores the state before
// that, and runs forward again. So there is at most one rollback in an update.
//
// Saving costs more than stepping. While nearly every guess is wrong, as with an analog stick, the
// states of guessed ticks would be thrown away unread, so they are not saved. If such a guess then
// turns out right, its tick is run once more for its hash, which does not count as a rollback.
#include "proto/session/internal.h"
#include "proto/timeline/hash_chain.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

// Above this share of wrong guesses, saving a guessed tick costs more than running it again would.
enum { SAVE_GUESSES_BELOW_PERCENT = 60 };

// Every partner's input is final up to here.
static uint32_t last_unguessed_tick(const volley_session *session) {
    uint32_t tick = TICK_MAX;
    SEATS_EACH(session_partners(session), seat) {
        tick = earlier_tick(tick, session->partner_ticks[seat]);
    }
    return tick;
}

static void assert_order(const volley_session *session) {
    uint32_t confirmed = session->status.confirmed_tick;
    assert(session->epoch_tick <= session->oldest_tick && session->oldest_tick <= confirmed);
    assert(confirmed <= session->saved_tick && session->saved_tick <= session->timeline.tick);
    assert(session->epoch_tick <= session->verified_tick && session->verified_tick <= confirmed);
    assert(confirmed <= session->known_tick && session->known_tick <= last_unguessed_tick(session));
    assert(session->timeline.tick <= session->known_tick + session->options.window_ticks);
    assert(state_ring_find(&session->states, confirmed));
}

// ---- Running ticks ----

// The final inputs, or the best guess: the last flags, this session's inputs, each partner's
// latest.
static struct tick_inputs inputs_for(volley_session *session, uint32_t tick) {
    if (tick <= session->known_tick) return record_at(session, tick)->final;
    assert(session_is_player(session));
    struct tick_inputs guess = record_at(session, session->known_tick)->final;
    guess.flags &= (uint16_t) ~(TICK_RELOAD | TICK_REPLACED_INPUTS);
    const bool has_own = tick > session->own_from && tick <= session->own_tick;
    for (int seat = 0; seat < session->status.seats; seat++) {
        uint32_t latest = has_own ? tick : session->known_tick;
        if (!seats_have(session->own_seats, seat))
            latest = earlier_tick(tick, session->partner_ticks[seat]);
        if (latest > session->known_tick)
            memcpy(guess.input[seat], record_at(session, latest)->early.input[seat],
                   VOLLEY_INPUT_MAX);
        if (tick > latest) input_drop_presses(session->rules, guess.input[seat]);
    }
    return guess;
}

static bool is_worth_saving(const volley_session *session, uint32_t tick) {
    if (session->saved_tick + 1 != tick) return false;
    return tick <= last_unguessed_tick(session) ||
           session->wrong_guess_percent < SAVE_GUESSES_BELOW_PERCENT;
}

static void print_line(void *events, const char *line) {
    const volley_session_options *options = ((const struct event_queue *)events)->options;
    options->print(options->user, line);
}

bool predict_run_tick(volley_session *session, uint32_t last, volley_error *error) {
    const volley_session_options *options = &session->options;
    uint32_t tick = session->events.tick = session->timeline.tick + 1;
    struct tick_record *record = record_at(session, tick);
    const struct listener listener = {
        options->event ? event_queue_emit : NULL, &session->events,
        .print = options->print && tick > session->status.tick ? print_line : NULL};
    record->used = inputs_for(session, tick);
    if (!timeline_step(&session->timeline, &record->used, &listener, error)) return false;
    if (session->events.has_overflowed)
        snprintf(session->message, sizeof session->message,
                 "events were lost: the game emitted more than %d that await the server",
                 EVENTS_PENDING_MAX);
    session->events.has_overflowed = false;
    if (options->stepped)
        options->stepped(options->user, session->timeline.game, tick, last - tick);
    record->result = timeline_result(&session->timeline);
    if (!is_worth_saving(session, tick)) return true;

    if (!state_ring_save(&session->states, &session->timeline, error)) return false;
    session->saved_tick = tick;
    confirm_through(session, tick);
    return true;
}

// ---- Rolling back ----

// Called with 1 before a rollback and -1 after it, this leaves the difference in the status.
static void add_positions(volley_session *session, float sign) {
    volley_status *status = &session->status;
    for (int seat = 0; session->rules->position && seat < session->status.seats; seat++) {
        float x, y;
        bool placed = session->rules->position(session->timeline.game, seat, &x, &y);
        if (sign > 0) session->placed[seat] = placed;
        bool both = placed && session->placed[seat];
        status->correction_x[seat] = both ? status->correction_x[seat] + sign * x : 0;
        status->correction_y[seat] = both ? status->correction_y[seat] + sign * y : 0;
    }
}

// Restores the state of `base`, and runs up to where the game was, or to `last` if that is earlier.
static bool run_again(volley_session *session, uint32_t base, uint32_t last, volley_error *error) {
    uint32_t newest = earlier_tick(session->timeline.tick, last);
    const struct snapshot *snapshot = state_ring_find(&session->states, base);
    assert(snapshot && base >= session->status.confirmed_tick);
    add_positions(session, 1);
    event_queue_rewind(&session->events, base);
    if (!timeline_restore(&session->timeline, snapshot, error)) return false;
    while (session->saved_tick > base) state_ring_drop(&session->states, session->saved_tick--);
    while (session->timeline.tick < newest)
        if (!predict_run_tick(session, last, error)) return false;
    add_positions(session, -1);
    return true;
}

void predict_mark_stale(volley_session *session, uint32_t tick) {
    if (tick <= session->status.confirmed_tick || tick > session->timeline.tick) return;
    session->stale_tick = session->stale_tick ? earlier_tick(session->stale_tick, tick) : tick;
}

// The last tick that has run on what are still its best inputs, as have all before it.
static uint32_t find_last_good_tick(volley_session *session, uint32_t last) {
    uint32_t good = session->status.confirmed_tick,
             end = earlier_tick(session->timeline.tick, last);
    for (; good < end && good + 1 != session->stale_tick; good++) {
        struct tick_inputs best = inputs_for(session, good + 1);
        if (!inputs_same_effect(&best, &record_at(session, good + 1)->used)) break;
    }
    session->stale_tick = 0;
    return good;
}

static void count_rollback(volley_session *session, uint32_t good, uint32_t last) {
    volley_status *status = &session->status;
    uint32_t newest = earlier_tick(session->timeline.tick, last), depth = newest - good;
    status->rollback_ticks = depth;
    if (session->has_news) {
        session->wrong_guess_percent -= session->wrong_guess_percent / 8;
        session->wrong_guess_percent += depth > 0 ? 100 / 8 : 0;
    }
    session->has_news = false;
    if (depth == 0) return;
    status->rollbacks++;
    if (status->max_rollback < depth) status->max_rollback = depth;
    record_at(session, newest)->rollback_ticks = (uint8_t)depth;
}

// ---- Advancing ----

void predict_ask_host(volley_session *session, seat_set seats, uint32_t tick,
                      struct tick_inputs *inputs) {
    const volley_session_options *options = &session->options;
    const size_t size = session->rules->input_size;
    void *game = session->timeline.game;
    SEATS_EACH(seats, seat) {
        uint8_t *input = inputs->input[seat];
        input_drop_presses(session->rules, input);
        if (seat == session->status.seat && options->input)
            options->input(options->user, game, tick, input);
        if (seat != session->status.seat && options->other_input)
            options->other_input(options->user, game, seat, tick, input);
        memset(input + size, 0, VOLLEY_INPUT_MAX - size);
    }
}

// Ticks that the server has already run are not asked about.
static void ask_for_inputs(volley_session *session, uint32_t through) {
    if (session->known_tick >= through) return;
    struct tick_inputs inputs = record_at(session, session->own_tick)->early;
    if (session->own_tick < session->known_tick)
        session->own_from = session->own_tick = session->known_tick;
    while (session->own_tick < through) {
        predict_ask_host(session, session->own_seats, session->own_tick + 1, &inputs);
        struct tick_inputs *early = &record_at(session, ++session->own_tick)->early;
        SEATS_EACH(session->own_seats, seat) {
            memcpy(early->input[seat], inputs.input[seat], VOLLEY_INPUT_MAX);
        }
    }
}

// The furthest tick that may run. A spectator does not predict, and nor does a player before tick
// 1 has said who is playing.
static uint32_t prediction_limit(const volley_session *session) {
    const bool predicts = session_is_player(session) && session->known_tick > 0;
    return session->known_tick + (predicts ? session->options.window_ticks : 0);
}

// Ticks that are due beyond the window count as stalled, once each, unless the player is still
// catching up with a snapshot.
static void count_stalls(volley_session *session, int64_t due_tick) {
    int64_t limit = prediction_limit(session);
    int64_t stalled = due_tick - (session->due_tick > limit ? session->due_tick : limit);
    session->has_caught_up |= session->clock.running && due_tick <= limit;
    if (stalled > 0 && session->has_caught_up && session_is_player(session) && !session->has_ending)
        session->status.stalled_ticks += (uint32_t)(stalled < TICK_RING ? stalled : TICK_RING);
}

// The game goes back in time only for a match that ended before the ticks that were predicted.
static uint32_t choose_last_tick(const volley_session *session, int64_t due_tick) {
    int64_t last = due_tick < prediction_limit(session) ? due_tick : prediction_limit(session);
    if (last < session->timeline.tick) last = session->timeline.tick;
    if (session->known_tick == 1 && last == 0) last = 1;
    if (session->has_ending && last > session->ending.tick) last = session->ending.tick;
    if (last < session->status.confirmed_tick) last = session->status.confirmed_tick;
    return (uint32_t)last;
}

bool predict_advance(volley_session *session, int64_t due_tick, volley_error *error) {
    assert_order(session);
    count_stalls(session, due_tick);
    session->due_tick = due_tick;
    uint32_t last = choose_last_tick(session, due_tick);
    uint32_t good = find_last_good_tick(session, last),
             base = earlier_tick(good, session->saved_tick);
    count_rollback(session, good, last);
    confirm_through(session, base);

    bool lacks_final_state = base < earlier_tick(good, session->known_tick);
    if ((good < session->timeline.tick || lacks_final_state) &&
        !run_again(session, base, last, error))
        return false;
    while (session->timeline.tick < last) {
        uint32_t tick = session->timeline.tick + 1;
        if (session_is_player(session) && tick > 1)
            ask_for_inputs(session, tick + session->status.input_delay_ticks);
        record_at(session, tick)->rollback_ticks = 0;
        if (!predict_run_tick(session, last, error)) return false;
    }
    session->status.tick = session->timeline.tick;
    assert_order(session);
    return true;
}

// ---- Snapshots ----

bool predict_take_snapshot(volley_session *session, struct buffer *state, volley_error *error) {
    const struct snapshot_header *header = &session->incoming;
    const struct snapshot taken = {header->tick, header->revision,
                                   state_hash(session->rules, state), *state};
    uint32_t newest = session->timeline.tick;
    bool joining = session->epoch == 0;
    if (header->epoch == 0 || !session->timeline.game)
        return volley_fail(error, "a snapshot came out of turn");
    if (!timeline_restore(&session->timeline, &taken, error)) return false;
    *state = (struct buffer){0};
    confirm_snapshot(session, &taken);

    // The player's pending inputs run again at once, so that the picture does not jump back.
    uint32_t last = joining ? taken.tick : earlier_tick(newest, prediction_limit(session));
    while (session->timeline.tick < last)
        if (!predict_run_tick(session, last, error)) return false;
    session->status.tick = session->timeline.tick;
    assert_order(session);
    return true;
}
