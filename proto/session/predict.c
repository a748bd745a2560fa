// Prediction, rollback and confirmation.
#include "proto/hash.h"
#include "proto/session/internal.h"

#include <string.h>

enum { UNRUN_FRAMES_MAX = 1000 }; // Keeps a server from overrunning the ring.

// ---- What the server has said ----

void predict_take_frames(volley_session *s, const struct datagram_down *d) {
    if (d->inputs_ack > s->inputs_ack) s->inputs_ack = d->inputs_ack;
    for (uint32_t i = 0; i < d->final_count + d->ahead_count; i++) {
        uint32_t tick = d->first_tick + i;
        const struct frame *frame = &d->frames[i];
        if (tick > s->status.confirmed_tick + UNRUN_FRAMES_MAX || tick > TICK_MAX) return;
        if (i < d->final_count && tick == s->known_tick + 1) {
            // A reload is not acknowledged until its pack is here.
            if (frame->commands & FRAME_RELOAD && s->known_revision + 1 >= s->timeline.pack_count)
                return;
            s->known_revision += (frame->commands & FRAME_RELOAD) != 0;
            moment_at(s, ++s->known_tick)->final = *frame;
            if (s->partner_tick < tick) s->partner_tick = tick;
        } else if (i >= d->final_count && tick == s->partner_tick + 1 && session_is_player(s)) {
            memcpy(moment_at(s, ++s->partner_tick)->partner, frame->input[1 - s->status.seat],
                   VOLLEY_INPUT_MAX);
        }
    }
}

// The final frame, or the best guess: the last commands, our own input, the partner's latest.
static struct frame frame_for(volley_session *s, uint32_t tick) {
    if (tick <= s->known_tick) return moment_at(s, tick)->final;
    struct frame guess = moment_at(s, s->known_tick)->final;
    int own = s->status.seat, other = 1 - own;
    guess.commands &= (uint8_t) ~(FRAME_RELOAD | FRAME_MADE_UP | FRAME_MADE_UP << 1);

    uint32_t latest = tick < s->partner_tick ? tick : s->partner_tick;
    if (latest > s->known_tick)
        memcpy(guess.input[other], moment_at(s, latest)->partner, VOLLEY_INPUT_MAX);
    if (tick > latest) input_drop_presses(s->rules, guess.input[other]);

    input_drop_presses(s->rules, guess.input[own]);
    if (tick > s->own_from && tick <= s->own_tick)
        memcpy(guess.input[own], moment_at(s, tick)->own, VOLLEY_INPUT_MAX);
    return guess;
}

// ---- Running ticks ----

static void show_frame(volley_session *s, const struct frame *frame) {
    s->status.paused = frame->commands & FRAME_PAUSED;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        s->status.presence[seat] = frame_presence(frame, seat);
}

static void confirm_through(volley_session *s, uint32_t last) {
    volley_status *status = &s->status;
    while (status->confirmed_tick < last && status->confirmed_tick < s->known_tick) {
        uint32_t tick = ++status->confirmed_tick;
        struct moment *moment = moment_at(s, tick);
        status->confirmed_hash = moment->hash = state_at(s, tick)->hash;
        s->running = hash_chain(s->running, moment->hash);
        if (session_is_player(s) && moment->final.commands & FRAME_MADE_UP << status->seat &&
            tick > s->effects.settled_tick)
            status->replaced_inputs++;
        show_frame(s, &moment->final);
        effects_settle(&s->effects, tick, false);
        if (s->observer.confirmed)
            s->observer.confirmed(s->observer.context, &s->timeline, s->snapshots_taken,
                                  &moment->final, state_at(s, tick));
        if (s->options.confirmed) s->options.confirmed(s->options.user, tick, moment->hash);
    }
}

static bool run_tick(volley_session *s, uint32_t last, volley_error *error) {
    uint32_t tick = s->effects.tick = s->timeline.tick + 1;
    struct moment *moment = moment_at(s, tick);
    const struct listener listener = {effects_emit, &s->effects};
    moment->used = frame_for(s, tick);
    if (!timeline_step(&s->timeline, &moment->used, s->options.event ? &listener : NULL, error))
        return false;
    if (s->options.stepped)
        s->options.stepped(s->options.user, s->timeline.game, tick, last - tick);
    if (!timeline_save(&s->timeline, state_at(s, tick), error)) return false;
    if (tick - s->oldest_tick >= s->state_count) s->oldest_tick++;
    confirm_through(s, tick);
    return true;
}

static void add_positions(volley_session *s, float sign) {
    for (int seat = 0; s->rules->position && seat < VOLLEY_SEATS; seat++) {
        float x, y;
        bool placed = s->rules->position(s->timeline.game, seat, &x, &y);
        if (sign > 0) s->placed[seat] = placed;
        bool both = placed && s->placed[seat];
        s->status.correction_x[seat] = both ? s->status.correction_x[seat] + sign * x : 0;
        s->status.correction_y[seat] = both ? s->status.correction_y[seat] + sign * y : 0;
    }
}

static bool roll_back(volley_session *s, uint32_t good, uint32_t last, volley_error *error) {
    uint32_t newest = s->timeline.tick < last ? s->timeline.tick : last, depth = newest - good;
    add_positions(s, 1);
    effects_rewind(&s->effects, good);
    if (!timeline_restore(&s->timeline, state_at(s, good), error)) return false;
    while (s->timeline.tick < newest)
        if (!run_tick(s, last, error)) return false;
    add_positions(s, -1);

    s->status.rollbacks += depth > 0;
    s->status.rollback_ticks = depth;
    if (s->status.max_rollback < depth) s->status.max_rollback = depth;
    moment_at(s, newest)->rollback_ticks = (uint8_t)depth;
    return true;
}

// Ticks that the server has already run are not asked about.
static void ask_for_inputs(volley_session *s, uint32_t through) {
    uint8_t input[VOLLEY_INPUT_MAX];
    memcpy(input, moment_at(s, s->own_tick)->own, sizeof input);
    if (s->own_tick < s->known_tick && s->known_tick < through)
        s->own_from = s->own_tick = s->known_tick;
    memcpy(moment_at(s, s->own_tick)->own, input, sizeof input);
    while (s->own_tick < through && s->known_tick < through) {
        input_drop_presses(s->rules, input);
        if (s->options.input)
            s->options.input(s->options.user, s->timeline.game, s->own_tick + 1, input);
        memset(input + s->rules->input_size, 0, sizeof input - s->rules->input_size);
        memcpy(moment_at(s, ++s->own_tick)->own, input, sizeof input);
    }
}

// The last tick to run now. Those that are due beyond the window count as stalled, once each.
static uint32_t choose_last_tick(volley_session *s, int64_t due_tick) {
    int64_t limit = s->known_tick + (int64_t)(session_is_player(s) ? s->options.window_ticks : 0);
    int64_t counted = s->due_tick > limit ? s->due_tick : limit;
    if (due_tick > counted && session_is_player(s) && !s->has_ending)
        s->status.stalled_ticks +=
            (uint32_t)(due_tick - counted < TICK_RING ? due_tick - counted : TICK_RING);
    s->due_tick = due_tick;

    int64_t last = due_tick < limit ? due_tick : limit;
    if (last < s->timeline.tick) last = s->timeline.tick;
    if (s->known_tick == 1 && last == 0) last = 1;
    if (s->has_ending && last > s->ending.tick) last = s->ending.tick;
    return last > s->status.confirmed_tick ? (uint32_t)last : s->status.confirmed_tick;
}

bool predict_advance(volley_session *s, int64_t due_tick, volley_error *error) {
    uint32_t last = choose_last_tick(s, due_tick), good = s->status.confirmed_tick;
    for (; good < s->timeline.tick && good < last; good++) {
        struct frame best = frame_for(s, good + 1);
        if (!frame_same_effect(&best, &moment_at(s, good + 1)->used)) break;
    }
    confirm_through(s, good);
    s->status.rollback_ticks = 0;
    if (good < s->timeline.tick && !roll_back(s, good, last, error)) return false;

    while (s->timeline.tick < last) {
        uint32_t tick = s->timeline.tick + 1;
        if (session_is_player(s) && tick > 1) ask_for_inputs(s, tick + s->status.input_delay_ticks);
        moment_at(s, tick)->rollback_ticks = 0;
        if (!run_tick(s, last, error)) return false;
    }
    s->status.tick = s->timeline.tick;
    return true;
}

// ---- Snapshots ----

bool predict_take_snapshot(volley_session *s, struct buffer *state, volley_error *error) {
    const struct snapshot_header *header = &s->incoming;
    struct snapshot taken = {header->tick, header->revision, hash_bytes(state->bytes, state->size),
                             *state};
    uint32_t tick = header->tick, newest = s->timeline.tick;
    if (header->epoch == 0 || !s->timeline.game)
        return volley_fail(error, "a snapshot came out of turn");
    if (!timeline_restore(&s->timeline, &taken, error)) return false;
    *state = state_at(s, tick)->state;
    *state_at(s, tick) = taken;

    // A new connection may be to a server that has lost ticks, so it starts afresh.
    bool joining = s->epoch == 0;
    if (joining || s->known_tick <= tick || s->known_tick - tick > UNRUN_FRAMES_MAX) {
        s->known_tick = s->partner_tick = tick;
        s->known_revision = header->revision;
    }
    if (joining) s->own_from = s->own_tick = s->inputs_ack = tick;
    s->status.resyncs += joining ? s->has_state && tick < s->status.confirmed_tick : 1;

    moment_at(s, tick)->final = header->frame;
    s->status.tick = s->status.confirmed_tick = s->oldest_tick = s->epoch_tick = tick;
    s->status.confirmed_hash = taken.hash;
    s->status.desynced = false;
    s->running = header->running;
    s->epoch = header->epoch;
    s->snapshots_taken++;
    s->has_state = true;
    show_frame(s, &header->frame);
    effects_rewind(&s->effects, tick);
    if (s->options.confirmed) s->options.confirmed(s->options.user, tick, taken.hash);

    // The player's pending inputs run again at once, so that the picture does not jump back.
    uint32_t limit = s->known_tick + (session_is_player(s) ? s->options.window_ticks : 0);
    uint32_t last = joining ? tick : newest < limit ? newest : limit;
    while (s->timeline.tick < last)
        if (!run_tick(s, last, error)) return false;
    s->status.tick = s->timeline.tick;
    return true;
}
