// Takes in what the server has made final, and confirms the ticks that have run on it.
#include "proto/session/internal.h"
#include "proto/timeline/hash_chain.h"

#include <assert.h>
#include <string.h>

enum {
    UNRUN_TICKS_MAX = 1000, // Keeps a server from overrunning the ring of records.
    PAUSE_ANSWER_TICKS = 120,

    // Of states that are held while the server's word on them is awaited, as in a long catch-up.
    UNVERIFIED_BYTES_MAX = 12 << 20,
};

static_assert(UNRUN_TICKS_MAX + HISTORY_TICKS_MAX + DOWN_TICKS_MAX < TICK_RING,
              "records reach from the oldest evidence to the newest input");

// ---- What the server has said ----

// Fills in the bytes that a datagram has left out, as unchanged or as this session's own.
static void complete_input(volley_session *session, const struct datagram_down *datagram,
                           uint32_t index, int seat, uint8_t *input) {
    const uint32_t tick = datagram->first_tick + index;
    const uint32_t base_tick = earlier_tick(datagram->first_tick - 1, session->known_tick);
    if (datagram->own_inputs_omitted && seats_have(session->own_seats, seat)) {
        memcpy(input, record_at(session, tick)->early.input[seat], VOLLEY_INPUT_MAX);
        return;
    }
    memcpy(input, datagram->inputs[index].input[seat], VOLLEY_INPUT_MAX);
    input_fill_unchanged(input, record_at(session, base_tick)->final.input[seat],
                         datagram->changed_bytes, session->rules->input_size);
}

// Returns false for a reload whose pack is not here yet, which is then not acknowledged.
static bool take_final(volley_session *session, const struct datagram_down *datagram,
                       uint32_t index) {
    if (datagram->inputs[index].flags & TICK_RELOAD) {
        if (session->known_revision + 1 >= session->timeline.pack_count) return false;
        session->known_revision++;
    }
    const uint32_t tick = session->known_tick + 1;
    struct tick_record *record = record_at(session, tick);
    record->final.flags = datagram->inputs[index].flags;
    for (int seat = 0; seat < session->status.seats; seat++) {
        complete_input(session, datagram, index, seat, record->final.input[seat]);
        session->partner_ticks[seat] = later_tick(session->partner_ticks[seat], tick);
    }
    record->has_server_chain = index + 1 == datagram->final_count;
    record->server_chain = datagram->hash_chain;
    session->known_tick = tick;
    session->has_news = true;
    return true;
}

static void take_partners(volley_session *session, const struct datagram_down *datagram,
                          uint32_t index) {
    const uint32_t tick = datagram->first_tick + index;
    SEATS_EACH(session_partners(session), seat) {
        if (index >= datagram->final_count + datagram->ahead_counts[seat]) continue;
        if (tick != session->partner_ticks[seat] + 1) continue;
        complete_input(session, datagram, index, seat, record_at(session, tick)->early.input[seat]);
        session->partner_ticks[seat] = tick;
        session->has_news = true;
    }
}

// Returns the last tick that has all its commands.
static uint32_t take_commands(volley_session *session, const struct datagram_down *datagram) {
    for (uint32_t i = 0; i < datagram->command_count; i++) {
        const struct command *command = &datagram->commands[i];
        if (command->tick > session->known_tick && !session_take_command(session, command))
            return command->tick - 1;
    }
    return TICK_MAX;
}

void confirm_take_inputs(volley_session *session, const struct datagram_down *datagram) {
    if (datagram->inputs_ack > session->inputs_ack) session->inputs_ack = datagram->inputs_ack;
    if (datagram->join_number > joins_number_at(&session->timeline.joins, TICK_MAX)) return;
    const bool needs_base = datagram->changed_bytes != input_whole_mask(session->rules->input_size);
    if (needs_base && datagram->first_tick <= session->known_from) return;

    const uint32_t last_final = take_commands(session, datagram);
    const uint32_t last = earlier_tick(session->status.confirmed_tick + UNRUN_TICKS_MAX, TICK_MAX);
    const uint32_t count = datagram_down_tick_count(datagram);
    for (uint32_t i = 0; i < count && datagram->first_tick + i <= last; i++) {
        const uint32_t tick = datagram->first_tick + i;
        if (i >= datagram->final_count) {
            take_partners(session, datagram, i);
        } else if (tick == session->known_tick + 1) {
            if (tick > last_final || !take_final(session, datagram, i)) break;
        }
    }
    session_commands_after_ticks(session);
}

// ---- Confirming ----

static void show_flags(volley_session *session, const struct tick_inputs *inputs) {
    session->status.paused = inputs->flags & TICK_PAUSED;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
        session->status.presence[seat] = inputs_presence(inputs, seat);
}

void confirm_show_match(volley_session *session) {
    const struct timeline *timeline = &session->timeline;
    volley_status *status = &session->status;
    status->instance = session->welcome.setup.instance;
    status->seed = session->welcome.setup.seed;
    status->settings = json_object_text(session->welcome.setup.settings);
    status->pack = timeline->pack_count > 0 ? timeline->packs[0]->files.name : "";
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        const struct join *join = joins_latest(&timeline->joins, seat, TICK_MAX);
        status->players[seat] = join ? join->player : "";
    }
}

void confirm_show_seats(volley_session *session) {
    const struct welcome *welcome = &session->welcome;
    volley_status *status = &session->status;
    status->seats = (int)welcome->setup.seats;
    status->seat = welcome->seat_count > 0 ? (int)welcome->seats[0] : VOLLEY_SPECTATOR;
    status->guest_count = welcome->seat_count > 0 ? (int)welcome->seat_count - 1 : 0;
    session->own_seats = 0;
    for (uint32_t i = 0; i < welcome->seat_count; i++) {
        session->own_seats |= seat_bit((int)welcome->seats[i]);
        if (i > 0) status->guest_seats[i - 1] = (int)welcome->seats[i];
    }
}

void confirm_verify(volley_session *session) {
    session->verified_tick = session->status.confirmed_tick;
    event_queue_settle(&session->events, session->verified_tick);
}

static void compare_with_server(volley_session *session, const struct tick_record *record) {
    if (session->mismatch_tick != 0 || !record->has_server_chain) return;
    if (record->server_chain == (uint32_t)session->hash_chain) {
        confirm_verify(session);
    } else {
        session->mismatch_tick = session->status.confirmed_tick;
    }
}

// A state behind the confirmed one is only evidence. A desync can have begun only after the last
// verified tick, and no later than the first mismatch.
static bool is_evidence(const volley_session *session, uint32_t tick) {
    if (session->status.confirmed_tick - tick > session->options.history_ticks) return false;
    return tick >= session->verified_tick && session->states.held_bytes <= UNVERIFIED_BYTES_MAX;
}

static void drop_old_states(volley_session *session) {
    uint32_t confirmed = session->status.confirmed_tick;
    if (session->mismatch_tick != 0) {
        if (confirmed - 1 > session->mismatch_tick)
            state_ring_drop(&session->states, confirmed - 1);
        return;
    }
    while (session->oldest_tick < confirmed && !is_evidence(session, session->oldest_tick))
        state_ring_drop(&session->states, session->oldest_tick++);
}

static void count_replaced_input(volley_session *session, const struct tick_inputs *inputs) {
    volley_status *status = &session->status;
    if (!session_is_player(session) || status->confirmed_tick <= session->counted_tick) return;
    session->counted_tick = status->confirmed_tick;
    status->replaced_inputs += (inputs->flags & replaced_input_flag(status->seat)) != 0;
}

// While a player is absent the game may stand still anyway, which says nothing of their request.
static void settle_pause_request(volley_session *session) {
    const volley_status *status = &session->status;
    if (!session_is_player(session) || status->presence[status->seat] != VOLLEY_SEAT_PLAYING)
        return;
    bool is_old = status->confirmed_tick > session->pause_asked_tick + PAUSE_ANSWER_TICKS;
    if (status->paused == session->wants_pause || is_old) session->pause_is_pending = false;
}

static void confirm_next(volley_session *session) {
    volley_status *status = &session->status;
    uint32_t tick = ++status->confirmed_tick;
    struct tick_record *record = record_at(session, tick);
    struct snapshot *snapshot = state_ring_find(&session->states, tick);
    assert(snapshot && inputs_same_effect(&record->used, &record->final));
    snapshot->hash = snapshot_compute_hash(snapshot, session->rules);
    status->confirmed_hash = record->hash = snapshot->hash;
    status->confirmed_result = record->result;
    session->hash_chain = hash_chain_extend(session->hash_chain, record->hash);
    count_replaced_input(session, &record->final);
    show_flags(session, &record->final);
    settle_pause_request(session);
    compare_with_server(session, record);

    if (session->observer.confirmed)
        session->observer.confirmed(session->observer.context, &session->timeline,
                                    session->snapshots_taken, &record->final, snapshot);
    if (session->options.confirmed)
        session->options.confirmed(session->options.user, tick, record->hash);
    drop_old_states(session);
}

void confirm_through(volley_session *session, uint32_t last) {
    assert(last <= session->saved_tick);
    while (session->status.confirmed_tick < last &&
           session->status.confirmed_tick < session->known_tick)
        confirm_next(session);
}

void confirm_snapshot(volley_session *session, const struct snapshot *snapshot) {
    const struct snapshot_header *header = &session->incoming;
    volley_status *status = &session->status;
    uint32_t tick = snapshot->tick;

    // A new connection may be to a server that has lost ticks, so it starts afresh.
    bool joining = session->epoch == 0;
    const bool starts_afresh =
        joining || session->known_tick <= tick || session->known_tick - tick > UNRUN_TICKS_MAX;
    if (starts_afresh) {
        session->known_tick = session->known_from = tick;
        session->known_revision = header->revision;
        session->has_caught_up = false;
    }
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
        if (starts_afresh || session->partner_ticks[seat] > tick + UNRUN_TICKS_MAX)
            session->partner_ticks[seat] = session->known_tick;
    if (joining) {
        session->own_from = session->own_tick = session->inputs_ack = tick;
        session->redundancy = (struct redundancy){0};
    }
    status->resyncs += joining ? session->has_state && tick < status->confirmed_tick : 1;

    state_ring_restart(&session->states, snapshot);
    record_at(session, tick)->final = header->inputs;
    session->epoch_tick = session->oldest_tick = session->verified_tick = session->saved_tick =
        tick;
    session->mismatch_tick = session->stale_tick = 0;
    session->hash_chain = header->hash_chain;
    session->epoch = header->epoch;
    session->snapshots_taken++;
    session->has_state = true;
    status->tick = status->confirmed_tick = tick;
    status->confirmed_hash = snapshot->hash;
    status->confirmed_result = timeline_result(&session->timeline);
    status->desynced = false;
    show_flags(session, &header->inputs);
    session_commands_after_snapshot(session, joining);

    event_queue_restart(&session->events, tick,
                        session->rewound_tick ? session->rewound_tick : tick);
    session->rewound_tick = 0;
    if (joining && session->pause_is_pending) session_send_pause(session);
    if (session->options.confirmed)
        session->options.confirmed(session->options.user, tick, snapshot->hash);
}
