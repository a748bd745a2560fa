// A session with no server: it makes each tick's inputs final itself, just before it runs the tick.
#include "proto/session/internal.h"
#include "proto/timeline/save.h"

#include <string.h>

enum { CATCH_UP_TICKS_MAX = 15 }; // After a longer stall the game goes on from where it stood.

static const volley_pack *find_pack(const volley_rules *rules, const char *name,
                                    volley_error *error) {
    static const volley_pack EMPTY = {.name = "default"}; // As on a server, so that saves fit both.
    for (const volley_pack *const *pack = rules->packs; pack && *pack; pack++)
        if (!name[0] || strcmp((*pack)->name, name) == 0) return *pack;
    if (!name[0]) return &EMPTY;
    volley_fail(error, "the game has no pack '%s'", name);
    return NULL;
}

// The player gets the seat that was asked for, and guests the lowest of the others.
static bool choose_seats(volley_session *session, volley_error *error) {
    struct welcome *welcome = &session->welcome;
    const int own = session->options.seat == VOLLEY_ANY_SEAT ? 0 : session->options.seat;
    const uint32_t count = own == VOLLEY_SPECTATOR ? 0 : 1 + session->hello.guest_count;
    if (own >= (int)welcome->setup.seats || count > welcome->setup.seats)
        return volley_fail(error, "the match has only %u seats", welcome->setup.seats);
    if (count > 0) welcome->seats[welcome->seat_count++] = (uint32_t)own;
    for (uint32_t seat = 0; welcome->seat_count < count; seat++)
        if ((int)seat != own) welcome->seats[welcome->seat_count++] = seat;
    confirm_show_seats(session);
    return true;
}

// The host plays the lowest of the seats that are left, until the match has enough players.
static void add_partners(volley_session *session) {
    const uint32_t seats = session->welcome.setup.seats, asked = session->options.min_players;
    const uint32_t wanted = asked > 0 && asked < seats ? asked : seats;
    for (int seat = 0; seats_count(session->own_seats) < wanted; seat++)
        session->own_seats |= seat_bit(seat);
}

static bool seat_players(volley_session *session, volley_error *error) {
    const struct hello *hello = &session->hello;
    SEATS_EACH(session->own_seats, seat) {
        struct join join = {.number = (uint32_t)seat + 1, .tick = 1, .seat = (uint32_t)seat};
        for (uint32_t i = 0; i < session->welcome.seat_count; i++) {
            if (session->welcome.seats[i] != join.seat) continue;
            strcpy(join.player, i == 0 ? hello->player : hello->guests[i - 1].player);
            strcpy(join.data, i == 0 ? hello->data : hello->guests[i - 1].data);
        }
        if (!joins_add(&session->timeline.joins, &join, error)) return false;
    }
    return true;
}

// `save` is NULL for a new game.
static bool open_game(volley_session *session, const volley_pack *files, const struct save *save,
                      volley_error *error) {
    const struct match_request *request = &session->hello.request;
    struct match_setup setup = {.instance = 1, .seed = request->seed, .seats = request->seats};
    memcpy(setup.settings, request->settings, sizeof setup.settings);
    if (save) save_fill_setup(save, &setup);
    if (!files && save && !request->pack[0]) files = find_pack(session->rules, save->pack, NULL);
    if (!files) files = find_pack(session->rules, request->pack, error);
    struct pack *pack = files ? pack_from_files(files, error) : NULL;
    if (!pack) return false;
    struct timeline *timeline = &session->timeline;
    const bool opened = save ? save_continue(save, timeline, session->rules, pack, &setup, error)
                             : timeline_open_with(timeline, session->rules, pack, &setup, error);
    pack_release(pack);
    session->welcome.setup = timeline->setup;
    return opened;
}

bool offline_start(volley_session *session, const volley_pack *files, volley_error *error) {
    const volley_session_options *options = &session->options;
    struct save save;
    session->connection = CONNECTION_OFFLINE;
    session->status.input_delay_ticks = 0;
    if (options->save && !save_read(&save, options->save, options->save_size, error)) return false;
    if (!open_game(session, files, options->save ? &save : NULL, error)) return false;
    if (!choose_seats(session, error)) return false;
    if (options->other_input) add_partners(session);
    if (!seat_players(session, error)) return false;
    if (session->own_seats) session->timeline.setup.min_players = seats_count(session->own_seats);
    session->is_offline = true;
    confirm_show_match(session);
    return state_ring_save(&session->states, &session->timeline, error);
}

// Commands that wait for the next tick belong in a save. They run as in a pause, and are undone.
static bool write_save(volley_session *session, volley_error *error) {
    struct timeline *timeline = &session->timeline;
    if (session->status.pending_commands == 0) return save_write(timeline, &session->save, error);
    const struct snapshot *present = state_ring_find(&session->states, timeline->tick);
    if (!present) return volley_fail(error, "the session has failed in the middle of a tick");
    const bool is_saved =
        timeline_step(timeline, &(struct tick_inputs){.flags = TICK_PAUSED}, NULL, error) &&
        save_write(timeline, &session->save, error);
    return timeline_restore(timeline, present, error) && is_saved;
}

const uint8_t *volley_session_save(volley_session *session, size_t *size, volley_error *error) {
    if (!session->is_offline) {
        volley_fail(error, "only an offline session saves; a backend fetches a server's save");
        return NULL;
    }
    if (!write_save(session, error)) return NULL;
    *size = session->save.size;
    return session->save.bytes;
}

// As on a server, the first tick has no input.
static struct tick_inputs ask_for_inputs(volley_session *session) {
    uint32_t tick = session->timeline.tick + 1;
    struct tick_inputs inputs = record_at(session, tick - 1)->final;
    inputs.flags = session->wants_pause ? TICK_PAUSED : 0;
    SEATS_EACH(session->own_seats, seat) inputs_set_presence(&inputs, seat, VOLLEY_SEAT_PLAYING);
    if (tick > 1) predict_ask_host(session, session->own_seats, tick, &inputs);
    return inputs;
}

static bool run_tick(volley_session *session, uint32_t last, volley_error *error) {
    struct tick_inputs inputs = ask_for_inputs(session);
    record_at(session, ++session->known_tick)->final = inputs;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
        session->partner_ticks[seat] = session->known_tick;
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
    session_update_commands(session);
    return (uint64_t)(clock->origin_us + tick_to_us((int64_t)last + 1));
}
