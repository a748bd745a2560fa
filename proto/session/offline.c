// A session with no server: it makes each tick's inputs final itself, just before it runs the tick.
#include "proto/session/internal.h"

#include <string.h>

enum { CATCH_UP_TICKS_MAX = 15 }; // After a longer stall the game goes on from where it stood.

static const volley_pack *find_pack(const volley_rules *rules, const char *name,
                                    volley_error *error) {
    static const volley_pack EMPTY = {.name = ""};
    for (const volley_pack *const *pack = rules->packs; pack && *pack; pack++)
        if (!name[0] || strcmp((*pack)->name, name) == 0) return *pack;
    if (!name[0]) return &EMPTY;
    volley_fail(error, "the game has no pack '%s'", name);
    return NULL;
}

static bool is_played(const volley_session *session, int seat) {
    return seat == session->status.seat || session->options.other_input;
}

static bool seat_players(volley_session *session, volley_error *error) {
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        struct join join = {.number = (uint32_t)seat + 1, .tick = 1, .seat = (uint32_t)seat};
        if (seat == session->status.seat) {
            memcpy(join.player, session->hello.player, sizeof join.player);
            memcpy(join.data, session->hello.data, sizeof join.data);
        }
        if (is_played(session, seat) && !joins_add(&session->timeline.joins, &join, error))
            return false;
    }
    return true;
}

bool offline_start(volley_session *session, const volley_pack *files, volley_error *error) {
    const struct match_request *request = &session->hello.request;
    struct match_setup *setup = &session->welcome.setup;
    *setup = (struct match_setup){.instance = 1, .seed = request->seed};
    memcpy(setup->settings, request->settings, sizeof setup->settings);
    session->connection = CONNECTION_OFFLINE;
    session->status.seat = session->options.seat == VOLLEY_ANY_SEAT ? 0 : session->options.seat;
    session->status.input_delay_ticks = 0;

    if (!files) files = find_pack(session->rules, request->pack, error);
    struct pack *pack = files ? pack_from_files(files, error) : NULL;
    if (!pack) return false;
    bool opened = timeline_open_with(&session->timeline, session->rules, pack, setup, error);
    pack_release(pack);
    if (!opened || !seat_players(session, error)) return false;
    confirm_show_match(session);
    return state_ring_save(&session->states, &session->timeline, error);
}

// As on a server, the first tick has no input.
static struct tick_inputs ask_for_inputs(volley_session *session) {
    const volley_session_options *options = &session->options;
    uint32_t tick = session->timeline.tick + 1;
    struct tick_inputs inputs = record_at(session, tick - 1)->final;
    inputs.commands = session->wants_pause ? COMMAND_PAUSED : 0;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        uint8_t *input = inputs.input[seat];
        if (!is_played(session, seat)) continue;
        inputs_set_presence(&inputs, seat, VOLLEY_SEAT_PLAYING);
        input_drop_presses(session->rules, input);
        if (tick == 1) continue;
        if (seat != session->status.seat) {
            options->other_input(options->user, session->timeline.game, seat, tick, input);
        } else if (options->input) {
            options->input(options->user, session->timeline.game, tick, input);
        }
        memset(input + session->rules->input_size, 0,
               VOLLEY_INPUT_MAX - session->rules->input_size);
    }
    return inputs;
}

static bool run_tick(volley_session *session, uint32_t last, volley_error *error) {
    struct tick_inputs inputs = ask_for_inputs(session);
    session->partner_tick = ++session->known_tick;
    record_at(session, session->known_tick)->final = inputs;
    if (!predict_run_tick(session, last, error)) return false;
    confirm_verify(session);
    session->status.tick = session->timeline.tick;
    session->status.result = session->status.confirmed_result;
    return true;
}

uint64_t offline_update(volley_session *session) {
    struct time_sync *clock = &session->clock;
    int64_t now_us = (int64_t)session->now_us, next_tick = (int64_t)session->timeline.tick + 1;
    if (!clock->running || us_to_tick(now_us - clock->origin_us) > next_tick + CATCH_UP_TICKS_MAX)
        clock->origin_us = now_us - tick_to_us(next_tick);
    clock->running = session->has_state = true;
    session->status.phase = VOLLEY_PLAYING;

    volley_error error;
    uint32_t last = (uint32_t)us_to_tick(now_us - clock->origin_us);
    while (session->timeline.tick < last && session->connection == CONNECTION_OFFLINE) {
        if (!run_tick(session, last, &error)) {
            session_fail(session, error.message);
        } else if (session->status.result.outcome != VOLLEY_RUNNING) {
            session_close(session, VOLLEY_OVER);
        }
    }
    return (uint64_t)(clock->origin_us + tick_to_us((int64_t)last + 1));
}
