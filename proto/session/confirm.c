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

// Returns false for a reload whose pack is not here yet, which is then not acknowledged.
static bool take_final(volley_session *session, const struct tick_inputs *inputs,
                       bool own_omitted) {
    if (inputs->commands & COMMAND_RELOAD) {
        if (session->known_revision + 1 >= session->timeline.pack_count) return false;
        session->known_revision++;
    }
    struct tick_record *record = record_at(session, ++session->known_tick);
    record->final = *inputs;
    record->has_server_chain = false;
    if (own_omitted && session_is_player(session))
        memcpy(record->final.input[session->status.seat], record->own, VOLLEY_INPUT_MAX);
    if (session->partner_tick < session->known_tick) session->partner_tick = session->known_tick;
    session->has_news = true;
    return true;
}

static void take_partner(volley_session *session, const struct tick_inputs *inputs) {
    memcpy(record_at(session, ++session->partner_tick)->partner,
           inputs->input[1 - session->status.seat], VOLLEY_INPUT_MAX);
    session->has_news = true;
}

void confirm_take_inputs(volley_session *session, const struct datagram_down *datagram) {
    if (datagram->inputs_ack > session->inputs_ack) session->inputs_ack = datagram->inputs_ack;
    if (datagram->join_number > joins_number_at(&session->timeline.joins, TICK_MAX)) return;
    for (uint32_t i = 0; i < datagram->final_count + datagram->ahead_count; i++) {
        uint32_t tick = datagram->first_tick + i;
        if (tick > session->status.confirmed_tick + UNRUN_TICKS_MAX || tick > TICK_MAX) return;
        if (i >= datagram->final_count) {
            if (tick == session->partner_tick + 1 && session_is_player(session))
                take_partner(session, &datagram->inputs[i]);
            continue;
        }
        if (tick != session->known_tick + 1) continue;
        if (!take_final(session, &datagram->inputs[i], datagram->own_inputs_omitted)) return;
        if (i + 1 < datagram->final_count) continue;
        record_at(session, tick)->has_server_chain = true;
        record_at(session, tick)->server_chain = datagram->hash_chain;
    }
}

// ---- Confirming ----

static void show_commands(volley_session *session, const struct tick_inputs *inputs) {
    session->status.paused = inputs->commands & COMMAND_PAUSED;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        session->status.presence[seat] = inputs_presence(inputs, seat);
}

void confirm_show_match(volley_session *session) {
    const struct timeline *timeline = &session->timeline;
    volley_status *status = &session->status;
    status->instance = session->welcome.setup.instance;
    status->seed = session->welcome.setup.seed;
    status->settings = json_object_text(session->welcome.setup.settings);
    status->pack = timeline->pack_count > 0 ? timeline->packs[0]->files.name : "";
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        const struct join *join = joins_latest(&timeline->joins, seat, TICK_MAX);
        status->players[seat] = join ? join->player : "";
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
    status->replaced_inputs += (inputs->commands & COMMAND_REPLACED_INPUT << status->seat) != 0;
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
    show_commands(session, &record->final);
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
    if (joining || session->known_tick <= tick || session->known_tick - tick > UNRUN_TICKS_MAX) {
        session->known_tick = session->partner_tick = tick;
        session->known_revision = header->revision;
        session->has_caught_up = false;
    }
    if (session->partner_tick > tick + UNRUN_TICKS_MAX) session->partner_tick = session->known_tick;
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
    show_commands(session, &header->inputs);

    event_queue_restart(&session->events, tick,
                        session->rewound_tick ? session->rewound_tick : tick);
    session->rewound_tick = 0;
    if (joining && session->pause_is_pending) session_send_pause(session);
    if (session->options.confirmed)
        session->options.confirmed(session->options.user, tick, snapshot->hash);
}
