// A match's life, and its ticks.
#include "proto/match/internal.h"
#include "proto/timeline/hash_chain.h"
#include "sim/rules/prefetch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    COUNTDOWN_TICKS = 36, // Between the start and the first input, for clients to set their clocks.
    FIRST_INPUT_TICK = 2,
    SLIP_TICKS = 60, // A server that is later than this moves its clock rather than catch up.
    SILENCE_US = 5000000,
    EVIDENCE_US = 10000000,
    LINGER_US = 10000000,
    STATE_CHECK_TICKS = 1800,
    GAME_PREFETCH_BYTES = 256,
};

// The rings have only the seats and the bytes of input that the match uses.
static struct match *allocate(struct input_shape shape) {
    const size_t inputs_size = INPUT_RING * (sizeof(struct final_input) + shape.input_size);
    struct match *match = calloc(1, sizeof *match + shape.seats * inputs_size);
    if (!match || !history_open(&match->history, shape)) {
        free(match);
        return NULL;
    }
    for (uint32_t seat = 0; seat < shape.seats; seat++)
        match->seats[seat].inputs = match->input_rings + seat * inputs_size;
    return match;
}

// Nobody is there on the tick at which a match is taken up.
static void resume(struct match *match) {
    const uint32_t tick = match->timeline.tick;
    match->status.phase = MATCH_RUNNING;
    match->status.resumed_tick = tick;
    resumes_add(&match->timeline.resumes, tick);
    match->tick_offset = -(int64_t)tick;
    match->status.inputs.flags = TICK_PAUSED;
    SEATS_EACH(match_seats(match), seat) {
        match->seats[seat].final_tick = match->seats[seat].received_tick = tick;
        inputs_set_presence(&match->status.inputs, seat, VOLLEY_SEAT_AWAY);
        commands_forget(&match->timeline.commands[seat], tick + 1, 0);
    }
    match->status.result = timeline_result(&match->timeline);
    if (match->status.result.outcome != VOLLEY_RUNNING) match->status.phase = MATCH_OVER;
}

struct match *match_create(struct timeline *timeline, const struct match_options *options,
                           const struct match_host *host, uint64_t now_us, volley_error *error) {
    struct match *match = allocate(timeline_shape(timeline));
    if (!match) {
        timeline_close(timeline);
        volley_fail(error, "out of memory");
        return NULL;
    }
    match->timeline = *timeline;
    *timeline = (struct timeline){0};
    match->options = *options;
    match->host = *host;
    match->created_us = match->next_us = match->phase_us = now_us;
    match->game_takes_joins = match->timeline.rules->join != NULL;
    match->status.instance = match->timeline.setup.instance;
    match->status.seat_count = match->timeline.setup.seats;
    match->status.spectators_max = options->max_spectators;
    match->status.takes_newcomers = match->timeline.joins.count < JOINS_MAX;
    if (!timeline_save(&match->timeline, &host->shared->scratch, error)) {
        match_destroy(match);
        return NULL;
    }
    match->status.tick = match->timeline.tick;
    match->status.hash = match->hash_chain = host->shared->scratch.hash;
    if (match->timeline.tick > 0) resume(match);
    return match;
}

void match_destroy(struct match *match) {
    if (!match) return;
    while (match->peers) {
        match->host.close(match->peers->connection);
        peer_remove(match->peers, 0);
    }
    SEATS_EACH(match_seats(match), seat) buffer_free(&match->seats[seat].late_inputs);
    timeline_close(&match->timeline);
    pack_release(match->next_pack);
    free(match->notice);
    free(match->history.items);
    free(match);
}

static void finish(struct match *match, volley_outcome outcome, const char *why, uint64_t now_us) {
    if (match->status.phase >= MATCH_OVER) return;
    match->status.phase = MATCH_OVER;
    match->status.result = timeline_result(&match->timeline);
    match->status.result.outcome = outcome;
    match->phase_us = now_us;
    match_announce(match, MATCH_ENDED, VOLLEY_ANY_SEAT, "", why);
}

void match_end(struct match *match, const char *why, uint64_t now_us) {
    finish(match, VOLLEY_ABANDONED, why, now_us);
}

void match_tell_end(struct match *match) {
    match->options.withholds_end = false;
}

void match_notice(struct match *match, const char *text) {
    if (!match->notice && !text[0]) return;
    if (!match->notice) match->notice = malloc(NOTICE_BYTES);
    if (!match->notice) return;
    snprintf(match->notice, NOTICE_BYTES, "%s", text);
    for (struct match_peer *peer = match->peers; peer; peer = peer->next) peer->told_notice = false;
}

void match_reload(struct match *match, struct pack *pack) {
    pack_release(match->next_pack);
    match->next_pack = pack_retain(pack);
}

bool match_save(struct match *match, struct snapshot *snapshot) {
    return timeline_save(&match->timeline, snapshot, NULL);
}

const struct match_status *match_status(const struct match *match) {
    return &match->status;
}

const struct timeline *match_timeline(const struct match *match) {
    return &match->timeline;
}

// ---- Prefetching ----

static void prefetch_peer(const struct match_peer *peer) {
    PREFETCH_MEMBERS(peer, match, player);
    __builtin_prefetch(peer->connection);
}

void match_prefetch_peer(const struct match_peer *peer) {
    const struct match *match = peer->match;
    prefetch_peer(peer);
    __builtin_prefetch(&match->status);
    __builtin_prefetch(&match->timeline.setup.seats);
    __builtin_prefetch(match_past(match, match->timeline.tick));
    SEATS_EACH(peer->seats, index) {
        const struct seat *seat = &match->seats[index];
        prefetch_bytes(seat, sizeof *seat);
        __builtin_prefetch(&match->status.seats[index].round_trip_us);
        __builtin_prefetch(seat_input(match, seat, seat->final_tick + 1));
    }
}

void match_prefetch(const struct match *match) {
    PREFETCH_MEMBERS(match, hash_chain, timeline.setup.settings);
    PREFETCH_MEMBERS(match, status, status.seats);
    __builtin_prefetch(match->timeline.packs);
    __builtin_prefetch(match->timeline.joins.items);
    __builtin_prefetch(match_past(match, match->timeline.tick));
    prefetch_bytes(match->timeline.game, GAME_PREFETCH_BYTES);
    SEATS_EACH(match_seats(match), index) {
        const struct seat *seat = &match->seats[index];
        prefetch_bytes(seat, sizeof *seat);
        __builtin_prefetch(&match->status.seats[index]);
        if (seat->peer) prefetch_peer(seat->peer);
    }
}

// ---- One tick ----

static bool try_reload(struct match *match) {
    volley_error error = {""};
    bool loaded = timeline_try_revision(&match->timeline, match->next_pack, &error);
    pack_release(match->next_pack);
    match->next_pack = NULL;
    match_notice(match, loaded ? "" : error.message);
    match_announce(match, loaded ? MATCH_RELOADED : MATCH_RELOAD_FAILED, VOLLEY_ANY_SEAT, "",
                   error.message);
    return loaded;
}

static void warn(void *context, const char *text) {
    match_warn(context, VOLLEY_ANY_SEAT, "", text);
}

static void end_failed_game(struct match *match, const char *why, uint64_t now_us) {
    match->status.game_has_failed = true;
    match_end(match, why, now_us);
}

static void end_if_decided(struct match *match, uint64_t now_us) {
    volley_error error;
    if (!timeline_check_result(&match->timeline, &match->status.result, &error)) {
        end_failed_game(match, error.message, now_us);
    } else if (match->status.result.outcome != VOLLEY_RUNNING) {
        finish(match, match->status.result.outcome, "", now_us);
    } else if (match->timeline.tick + INPUT_RING >= TICK_MAX) {
        match_end(match, "it ran out of ticks", now_us);
    } else if (pause_has_outlasted_all_limits(match)) {
        match_end(match, "nobody played for too long", now_us);
    }
}

static void run_tick(struct match *match, uint64_t now_us) {
    struct timeline *timeline = &match->timeline;
    struct snapshot *snapshot = &match->host.shared->scratch;
    assert(match->status.phase == MATCH_RUNNING && match->status.tick == timeline->tick);
    if (!history_make_room(match)) {
        match_end(match, "the server is out of memory", now_us);
        return;
    }
    struct tick_inputs inputs = {0};
    const seat_set as_sent = inputs_close_tick(match, &inputs);
    if (pause_tick(match, &inputs)) inputs.flags |= TICK_PAUSED;
    if (match->next_pack && try_reload(match)) inputs.flags |= TICK_RELOAD;

    volley_error error;
    const struct listener listener = {.context = match, .warn = warn, .print = match_print};
    if (!timeline_step_reloaded(timeline, &inputs, &listener, &error) ||
        !timeline_checkpoint(timeline, snapshot, &error)) {
        timeline->tick = match->status.tick;
        end_failed_game(match, error.message, now_us);
        return;
    }
    snapshot->hash = snapshot_compute_hash(snapshot, timeline->rules);
    match->hash_chain = hash_chain_extend(match->hash_chain, snapshot->hash);
    struct past_tick *past = match_past(match, timeline->tick);
    past->hash = (uint32_t)snapshot->hash;
    past->hash_chain = (uint32_t)match->hash_chain;
    past->ran_ms = (uint16_t)(now_us / 1000);
    past->as_sent = (uint8_t)as_sent;
    inputs_pack(timeline_shape(timeline), &inputs, past->packed_inputs);
    match->status.tick = timeline->tick;
    match->status.hash = snapshot->hash;
    match->status.inputs = inputs;
    match->host.shared->ticks++;
    if (match->host.ticked) match->host.ticked(match->host.context, timeline, &inputs, snapshot);
    snapshot_release(snapshot);

    // A second game of a match that has reloaded would have to compile each revision.
    if (timeline->tick % STATE_CHECK_TICKS == 0 && timeline->revision == 0)
        match_check_state(match, now_us);
    end_if_decided(match, now_us);
}

// ---- One period ----

// Tick 1 runs at once, with no input, so that clients predict from a tick that has them in it.
static void start(struct match *match, uint64_t now_us) {
    SEATS_EACH(match_seats(match), seat) {
        if (match->status.seats[seat].held) seat_join(match, seat);
    }
    match->status.phase = MATCH_RUNNING;
    match->tick_offset += match_clock(match, now_us) + COUNTDOWN_TICKS - FIRST_INPUT_TICK;
    match_announce(match, MATCH_STARTED, VOLLEY_ANY_SEAT, "", "");
    run_tick(match, now_us);
}

static void wait_for_players(struct match *match, uint64_t now_us) {
    const struct match_options *options = &match->options;
    uint32_t ready = 0;
    SEATS_EACH(match_seats(match), seat) {
        ready += peer_is_ready(match->seats[seat].peer);
        if (!match->status.seats[seat].held) continue;
        match->phase_us = now_us;
        if (match->first_player_us == 0) match->first_player_us = now_us;
    }
    uint64_t waited_us = match->first_player_us ? now_us - match->first_player_us : 0;

    if (ready >= match->timeline.setup.min_players) {
        start(match, now_us);
    } else if (now_us - match->phase_us > (uint64_t)options->empty_ms * 1000) {
        match_end(match, "nobody came", now_us);
    } else if (options->waiting_limit_ms > 0 &&
               waited_us > (uint64_t)options->waiting_limit_ms * 1000) {
        match_notice(match, "no partner came in time");
        match_end(match, "no partner came in time", now_us);
    }
}

static void run_due_ticks(struct match *match, uint64_t now_us) {
    int64_t clock = match_clock(match, now_us), deadline = match->options.deadline_ticks;
    int64_t late = clock - match->timeline.tick - deadline;
    if (late > SLIP_TICKS) {
        match->tick_offset += late;
        clock -= late;
    }
    for (int64_t burst = deadline + 2; burst > 0 && match->status.phase == MATCH_RUNNING; burst--) {
        int64_t waited = clock - (match->timeline.tick + 1);
        if (waited < 0 || (waited < deadline && inputs_are_awaited(match))) break;
        run_tick(match, now_us);
        if (match->host.shared->time_is_up) break;
    }
}

// Frees the seats whose grace time is over, and returns whether any is still held.
static bool expire_seats(struct match *match, uint64_t now_us) {
    bool any = false;
    SEATS_EACH(match_seats(match), seat) {
        const struct match_seat_status *status = &match->status.seats[seat];
        if (status->held && !status->connected &&
            now_us - match->seats[seat].dropped_us >= (uint64_t)match->options.grace_ms * 1000)
            seat_release(match, seat, "its grace time is over");
        any |= status->held;
    }
    return any;
}

// A player who was cut off as the match was decided has their whole grace time to come and see how.
static bool is_result_awaited(const struct match *match, uint64_t now_us) {
    bool lingers = now_us - match->phase_us <= LINGER_US;
    bool decided = match->status.result.outcome != VOLLEY_ABANDONED;
    bool in_grace = now_us - match->phase_us <= (uint64_t)match->options.grace_ms * 1000;
    SEATS_EACH(match_seats(match), seat) {
        if (match->status.seats[seat].held && (lingers || (decided && in_grace))) return true;
    }
    return lingers && match->peers;
}

uint64_t match_update(struct match *match, uint64_t now_us) {
    if (now_us < match->next_us) return match->next_us;
    int64_t period = us_to_tick((int64_t)(now_us - match->created_us));
    match->next_us = match->created_us + (uint64_t)tick_to_us(period + 1);

    // A command that was sent just before leaving still runs, so that the save has it.
    const bool is_deserted =
        !expire_seats(match, now_us) && match->timeline.tick >= match->last_command_tick;
    if (match->status.phase == MATCH_RUNNING && is_deserted)
        match_end(match, "the players left", now_us);
    if (match->status.phase == MATCH_RUNNING) run_due_ticks(match, now_us);
    if (match->status.phase == MATCH_WAITING) wait_for_players(match, now_us);

    for (struct match_peer *peer = match->peers, *next; peer; peer = next) {
        next = peer->next;
        if (peer->awaits_evidence && now_us - peer->evidence_us > EVIDENCE_US)
            peer_close_desync(peer, NULL);
        if (now_us - peer->received_us > SILENCE_US) {
            peer_expel(peer, REFUSAL_TIMEOUT, now_us);
        } else {
            peer_flush(peer, now_us);
        }
    }
    if (match->status.phase == MATCH_OVER && !is_result_awaited(match, now_us))
        match->status.phase = MATCH_FINISHED;
    return match->next_us;
}
