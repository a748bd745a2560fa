// Prediction, rollback and confirmation.
#include "proto/session/internal.h"
#include "proto/timeline/hash_chain.h"

#include <string.h>

enum { UNRUN_TICKS_MAX = 1000 }; // Keeps a server from overrunning the ring.

// ---- What the server has said ----

void predict_take_inputs(volley_session *session, const struct datagram_down *d) {
    if (d->inputs_ack > session->inputs_ack) session->inputs_ack = d->inputs_ack;
    for (uint32_t i = 0; i < d->final_count + d->ahead_count; i++) {
        uint32_t tick = d->first_tick + i;
        const struct tick_inputs *inputs = &d->inputs[i];
        if (tick > session->status.confirmed_tick + UNRUN_TICKS_MAX || tick > TICK_MAX) return;
        if (i < d->final_count && tick == session->known_tick + 1) {
            // A reload is not acknowledged until its pack is here.
            if (inputs->commands & COMMAND_RELOAD &&
                session->known_revision + 1 >= session->timeline.pack_count)
                return;
            session->known_revision += (inputs->commands & COMMAND_RELOAD) != 0;
            record_at(session, ++session->known_tick)->final = *inputs;
            if (session->partner_tick < tick) session->partner_tick = tick;
        } else if (i >= d->final_count && tick == session->partner_tick + 1 &&
                   session_is_player(session)) {
            memcpy(record_at(session, ++session->partner_tick)->partner,
                   inputs->input[1 - session->status.seat], VOLLEY_INPUT_MAX);
        }
    }
}

// The final frame, or the best guess: the last commands, our own input, the partner's latest.
static struct tick_inputs inputs_for(volley_session *session, uint32_t tick) {
    if (tick <= session->known_tick) return record_at(session, tick)->final;
    struct tick_inputs guess = record_at(session, session->known_tick)->final;
    int own = session->status.seat, other = 1 - own;
    guess.commands &=
        (uint8_t) ~(COMMAND_RELOAD | COMMAND_REPLACED_INPUT | COMMAND_REPLACED_INPUT << 1);

    uint32_t latest = tick < session->partner_tick ? tick : session->partner_tick;
    if (latest > session->known_tick)
        memcpy(guess.input[other], record_at(session, latest)->partner, VOLLEY_INPUT_MAX);
    if (tick > latest) input_drop_presses(session->rules, guess.input[other]);

    input_drop_presses(session->rules, guess.input[own]);
    if (tick > session->own_from && tick <= session->own_tick)
        memcpy(guess.input[own], record_at(session, tick)->own, VOLLEY_INPUT_MAX);
    return guess;
}

// ---- Running ticks ----

static void show_commands(volley_session *session, const struct tick_inputs *inputs) {
    session->status.paused = inputs->commands & COMMAND_PAUSED;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        session->status.presence[seat] = inputs_presence(inputs, seat);
}

static void confirm_through(volley_session *session, uint32_t last) {
    volley_status *status = &session->status;
    while (status->confirmed_tick < last && status->confirmed_tick < session->known_tick) {
        uint32_t tick = ++status->confirmed_tick;
        struct tick_record *record = record_at(session, tick);
        status->confirmed_hash = record->hash = state_at(session, tick)->hash;
        session->hash_chain = hash_chain_extend(session->hash_chain, record->hash);
        if (session_is_player(session) &&
            record->final.commands & COMMAND_REPLACED_INPUT << status->seat &&
            tick > session->events.settled_tick)
            status->replaced_inputs++;
        show_commands(session, &record->final);
        event_queue_settle(&session->events, tick, false);
        if (session->observer.confirmed)
            session->observer.confirmed(session->observer.context, &session->timeline,
                                        session->snapshots_taken, &record->final,
                                        state_at(session, tick));
        if (session->options.confirmed)
            session->options.confirmed(session->options.user, tick, record->hash);
    }
}

static bool run_tick(volley_session *session, uint32_t last, volley_error *error) {
    uint32_t tick = session->events.tick = session->timeline.tick + 1;
    struct tick_record *record = record_at(session, tick);
    const struct listener listener = {event_queue_emit, &session->events};
    record->used = inputs_for(session, tick);
    if (!timeline_step(&session->timeline, &record->used, session->options.event ? &listener : NULL,
                       error))
        return false;
    if (session->options.stepped)
        session->options.stepped(session->options.user, session->timeline.game, tick, last - tick);
    if (!timeline_save(&session->timeline, state_at(session, tick), error)) return false;
    if (tick - session->oldest_tick >= session->state_count) session->oldest_tick++;
    confirm_through(session, tick);
    return true;
}

static void add_positions(volley_session *session, float sign) {
    for (int seat = 0; session->rules->position && seat < VOLLEY_SEATS; seat++) {
        float x, y;
        bool placed = session->rules->position(session->timeline.game, seat, &x, &y);
        if (sign > 0) session->placed[seat] = placed;
        bool both = placed && session->placed[seat];
        session->status.correction_x[seat] =
            both ? session->status.correction_x[seat] + sign * x : 0;
        session->status.correction_y[seat] =
            both ? session->status.correction_y[seat] + sign * y : 0;
    }
}

static bool roll_back(volley_session *session, uint32_t good, uint32_t last, volley_error *error) {
    uint32_t newest = session->timeline.tick < last ? session->timeline.tick : last,
             depth = newest - good;
    add_positions(session, 1);
    event_queue_rewind(&session->events, good);
    if (!timeline_restore(&session->timeline, state_at(session, good), error)) return false;
    while (session->timeline.tick < newest)
        if (!run_tick(session, last, error)) return false;
    add_positions(session, -1);

    session->status.rollbacks += depth > 0;
    session->status.rollback_ticks = depth;
    if (session->status.max_rollback < depth) session->status.max_rollback = depth;
    record_at(session, newest)->rollback_ticks = (uint8_t)depth;
    return true;
}

// Ticks that the server has already run are not asked about.
static void ask_for_inputs(volley_session *session, uint32_t through) {
    uint8_t input[VOLLEY_INPUT_MAX];
    memcpy(input, record_at(session, session->own_tick)->own, sizeof input);
    if (session->own_tick < session->known_tick && session->known_tick < through)
        session->own_from = session->own_tick = session->known_tick;
    memcpy(record_at(session, session->own_tick)->own, input, sizeof input);
    while (session->own_tick < through && session->known_tick < through) {
        input_drop_presses(session->rules, input);
        if (session->options.input)
            session->options.input(session->options.user, session->timeline.game,
                                   session->own_tick + 1, input);
        memset(input + session->rules->input_size, 0, sizeof input - session->rules->input_size);
        memcpy(record_at(session, ++session->own_tick)->own, input, sizeof input);
    }
}

// The last tick to run now. Those that are due beyond the window count as stalled, once each.
static uint32_t choose_last_tick(volley_session *session, int64_t due_tick) {
    int64_t limit = session->known_tick +
                    (int64_t)(session_is_player(session) ? session->options.window_ticks : 0);
    int64_t counted = session->due_tick > limit ? session->due_tick : limit;
    if (due_tick > counted && session_is_player(session) && !session->has_ending)
        session->status.stalled_ticks +=
            (uint32_t)(due_tick - counted < TICK_RING ? due_tick - counted : TICK_RING);
    session->due_tick = due_tick;

    int64_t last = due_tick < limit ? due_tick : limit;
    if (last < session->timeline.tick) last = session->timeline.tick;
    if (session->known_tick == 1 && last == 0) last = 1;
    if (session->has_ending && last > session->ending.tick) last = session->ending.tick;
    return last > session->status.confirmed_tick ? (uint32_t)last : session->status.confirmed_tick;
}

bool predict_advance(volley_session *session, int64_t due_tick, volley_error *error) {
    uint32_t last = choose_last_tick(session, due_tick), good = session->status.confirmed_tick;
    for (; good < session->timeline.tick && good < last; good++) {
        struct tick_inputs best = inputs_for(session, good + 1);
        if (!inputs_same_effect(&best, &record_at(session, good + 1)->used)) break;
    }
    confirm_through(session, good);
    session->status.rollback_ticks = 0;
    if (good < session->timeline.tick && !roll_back(session, good, last, error)) return false;

    while (session->timeline.tick < last) {
        uint32_t tick = session->timeline.tick + 1;
        if (session_is_player(session) && tick > 1)
            ask_for_inputs(session, tick + session->status.input_delay_ticks);
        record_at(session, tick)->rollback_ticks = 0;
        if (!run_tick(session, last, error)) return false;
    }
    session->status.tick = session->timeline.tick;
    return true;
}

// ---- Snapshots ----

bool predict_take_snapshot(volley_session *session, struct buffer *state, volley_error *error) {
    const struct snapshot_header *header = &session->incoming;
    struct snapshot taken = {header->tick, header->revision, hash_bytes(state->bytes, state->size),
                             *state};
    uint32_t tick = header->tick, newest = session->timeline.tick;
    if (header->epoch == 0 || !session->timeline.game)
        return volley_fail(error, "a snapshot came out of turn");
    if (!timeline_restore(&session->timeline, &taken, error)) return false;
    *state = state_at(session, tick)->state;
    *state_at(session, tick) = taken;

    // A new connection may be to a server that has lost ticks, so it starts afresh.
    bool joining = session->epoch == 0;
    if (joining || session->known_tick <= tick || session->known_tick - tick > UNRUN_TICKS_MAX) {
        session->known_tick = session->partner_tick = tick;
        session->known_revision = header->revision;
    }
    if (joining) session->own_from = session->own_tick = session->inputs_ack = tick;
    session->status.resyncs +=
        joining ? session->has_state && tick < session->status.confirmed_tick : 1;

    record_at(session, tick)->final = header->inputs;
    session->status.tick = session->status.confirmed_tick = session->oldest_tick =
        session->epoch_tick = tick;
    session->status.confirmed_hash = taken.hash;
    session->status.desynced = false;
    session->hash_chain = header->hash_chain;
    session->epoch = header->epoch;
    session->snapshots_taken++;
    session->has_state = true;
    show_commands(session, &header->inputs);
    event_queue_rewind(&session->events, tick);
    if (session->options.confirmed)
        session->options.confirmed(session->options.user, tick, taken.hash);

    // The player's pending inputs run again at once, so that the picture does not jump back.
    uint32_t limit =
        session->known_tick + (session_is_player(session) ? session->options.window_ticks : 0);
    uint32_t last = joining ? tick : newest < limit ? newest : limit;
    while (session->timeline.tick < last)
        if (!run_tick(session, last, error)) return false;
    session->status.tick = session->timeline.tick;
    return true;
}
