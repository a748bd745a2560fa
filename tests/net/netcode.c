// What must hold for players, on each kind of bad network.
#include "proto/wire/datagram.h"
#include "tests/net/jumps.h"
#include "tests/net/scene.h"
#include "volley/shooter.h"

#include <stdlib.h>
#include <string.h>

static bool converges(const volley_rules *rules, uint64_t seed) {
    sim = sim_create(rules, NULL, seed);
    for (int seat = 0; seat < 2; seat++)
        sim_add(sim, seat, (struct weather){20 + sim_draw(sim, 200), 25, 10, 0, 5});
    sim_run(sim, 8 * SECOND_MS);
    bool good = sim->shared.desyncs == 0 && sim_tick(sim) > 200;
    for (int seat = 0; seat < 2; seat++)
        good &= sim_in_step(&sim->clients[seat]) && sim->clients[seat].status->rollbacks > 0;
    sim_destroy(sim);
    return good;
}

START_TEST(two_hundred_matches_converge) {
    for (uint64_t seed = 0; seed < (uint64_t)seed_share(200); seed++)
        ck_assert_msg(converges(NULL, seed), "seed %u", (unsigned)seed);
}
END_TEST

static void find_score(void *offset, const volley_field *field) {
    if (strcmp(field->name, "score") == 0) *(size_t *)offset = field->offset;
}

static bool restore_all_but_a_score(void *game, const uint8_t *bytes, size_t size,
                                    volley_error *error) {
    static uint8_t current[1 << 16], mixed[1 << 16];
    const volley_rules *rules = volley_shooter_rules();
    size_t offset = 0;
    rules->describe(game, find_score, &offset);
    rules->save(game, current, sizeof current);
    memcpy(mixed, bytes, size);
    memcpy(mixed + offset, current + offset, sizeof(uint64_t));
    return rules->restore(game, mixed, size, error);
}

START_TEST(the_same_test_fails_when_a_field_is_not_restored) {
    volley_rules broken = *volley_shooter_rules();
    broken.restore = restore_all_but_a_score;
    int failures = 0;
    for (uint64_t seed = 0; seed < 10; seed++) failures += !converges(&broken, seed);
    ck_assert_int_ge(failures, 3);
}
END_TEST

START_TEST(random_mixes_of_faults_heal) {
    for (uint64_t seed = 50 * (uint64_t)_i; seed < 50 * (uint64_t)_i + 50; seed++) {
        const char *fault = sim_soak(seed);
        ck_assert_msg(!fault, "seed %u: %s", (unsigned)seed, fault);
    }
}
END_TEST

START_TEST(players_who_hold_still_never_roll_back) {
    set_up(1, NULL, (struct weather){150, 10, 5});
    a->still = b->still = true;
    sim_run(sim, 10 * SECOND_MS);
    ck_assert_uint_eq(a->status->rollbacks + b->status->rollbacks, 0);
    assert_well_and_end();
}
END_TEST

START_TEST(no_input_is_late_on_a_perfect_link) {
    set_up(1, NULL, (struct weather){0});
    sim->options.deadline_ticks = 0;
    sim_run(sim, 10 * SECOND_MS);
    ck_assert_uint_eq(sim->shared.replaced_inputs, 0);
    ck_assert_uint_gt(sim_tick(sim), 550);
    assert_well_and_end();
}
END_TEST

START_TEST(a_wrong_first_guess_at_300_ms_is_no_desync) {
    set_up(1, NULL, (struct weather){300});
    a->press_tick = b->press_tick = 2;
    sim_run(sim, 5 * SECOND_MS);
    ck_assert_uint_ne(sim_inputs(sim, 2)->input[0][0] & VOLLEY_SHOOTER_BOMB, 0);
    assert_well_and_end();
}
END_TEST

START_TEST(mispredictions_with_the_actor_pool_nearly_full) {
    set_up(1,
           sim_pack("(defn main [] (ring 19990 :speed 0 :x 0 :y 440 :cancellable false)"
                    "  (forever (fork (fan (mod (target-x) 9) :speed 60)) (wait 1)))",
                    "\"aim_delay_ticks\": 0"),
           (struct weather){100, 10});
    a->options.history_ticks = b->options.history_ticks = 1;
    sim_run(sim, 3 * SECOND_MS);
    ck_assert_uint_gt(a->status->rollbacks, 3);
    assert_well_and_end();
}
END_TEST

START_TEST(steps_in_the_round_trip_leave_no_gap_in_inputs) {
    play((struct weather){1}, 3);
    for (const uint32_t *ms = (uint32_t[]){30, 200, 1, 0}; *ms; ms++) {
        a->weather.round_trip_ms = *ms;
        sim_run(sim, 3 * SECOND_MS);
    }
    ck_assert_uint_eq(
        sim->shared.replaced_inputs + a->status->stalled_ticks + b->status->stalled_ticks, 0);
    assert_well_and_end();
}
END_TEST

START_TEST(a_fast_clock_stays_in_step_and_shares_the_rollbacks) {
    set_up(1, NULL, (struct weather){100, 5});
    a->clock_rate = 1.01;
    sim_run(sim, 60 * SECOND_MS);
    ck_assert_uint_eq(sim->shared.replaced_inputs + a->status->stalled_ticks, 0);
    ck_assert_int_le(abs((int)a->status->max_rollback - (int)b->status->max_rollback), 2);
    assert_well_and_end();
}
END_TEST

// Suspended for 10 s; cut off for 30 s; a new source port; a restart.
START_TEST(a_player_comes_back_and_the_partner_never_stalls) {
    play((struct weather){100, 5}, 3);
    a->suspended = _i == 0;
    a->weather.cut = _i == 1;
    a->connection->dead = _i == 2;
    if (_i == 3) sim_restart_client(a);
    sim_run(sim, _i == 0 ? 10 * SECOND_MS : _i == 1 ? 30 * SECOND_MS : 0);
    if (_i < 2) ck_assert_int_eq(b->status->presence[0], VOLLEY_SEAT_AWAY);
    a->suspended = a->weather.cut = false;
    sim_run(sim, 2 * SECOND_MS);
    ck_assert_uint_eq(sim->reports[MATCH_REJOINED], 1);
    ck_assert_uint_eq(b->status->stalled_ticks + b->status->replaced_inputs, 0);
    assert_well_and_end();
}
END_TEST

// For 3 s it catches up by inputs; for 4.6 s, by a snapshot.
START_TEST(a_client_that_stalls_after_its_join_snapshot_gets_control) {
    sim = sim_create(NULL, NULL, 1);
    sim->setup.min_players = 1;
    b = sim_add(sim, VOLLEY_ANY_SEAT, (struct weather){60});
    sim_run(sim, 3 * SECOND_MS);
    a = sim_add(sim, VOLLEY_ANY_SEAT, (struct weather){60});
    RUN_UNTIL(a->session && volley_session_game(a->session));
    sim_run(sim, 100);
    a->suspended = true;
    sim_run(sim, _i ? 4600 : 3000);
    a->suspended = false;
    sim_run(sim, 2 * SECOND_MS);
    ck_assert(a->status->seat == 1 && a->status->resyncs == (uint32_t)_i &&
              b->status->stalled_ticks == 0);
    assert_well_and_end();
}
END_TEST

static void inject(uint32_t first_input, int seat) {
    struct datagram_up d = {.report.epoch = 1, .first_input = first_input, .input_count = 2};
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    d.inputs[0].input[seat][0] = d.inputs[1].input[seat][0] = 0x7F;
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_datagram_up(&wire, (struct datagram_shape){sim_shape(sim), seat_bit(0)}, &d);
    match_receive(a->connection->peer, sim->now_us, VOLLEY_UNRELIABLE, bytes, wire.at);
}

START_TEST(old_early_and_foreign_inputs_are_dropped_and_counted) {
    set_up(1, NULL, (struct weather){20});
    a->still = b->still = true;
    sim_run(sim, 12 * SECOND_MS);
    inject(sim_tick(sim) - 600, 0);
    inject(sim_tick(sim) + 30000, 0);
    inject(sim_tick(sim) + 5, 1);
    sim_run(sim, SECOND_MS);
    ck_assert_uint_eq(sim->shared.dropped_inputs, 6);
    for (uint32_t tick = 1; tick <= sim_tick(sim); tick++)
        if (sim_inputs(sim, tick)->input[0][0] | sim_inputs(sim, tick)->input[1][0])
            ck_abort_msg("tick %u", tick);
    assert_well_and_end();
}
END_TEST

START_TEST(a_late_press_is_carried_once) {
    set_up(1, NULL, (struct weather){40});
    a->still = true;
    sim_run(sim, 3 * SECOND_MS);
    a->press_tick = a->status->tick + 2;
    a->weather.loss_percent = 100;
    sim_run(sim, 250);
    a->weather.loss_percent = 0;
    sim_run(sim, SECOND_MS);
    int presses = 0;
    for (uint32_t tick = 1; tick <= sim_tick(sim); tick++)
        presses += sim_inputs(sim, tick)->input[0][0] == VOLLEY_SHOOTER_BOMB;
    ck_assert(presses == 1 && sim_inputs(sim, a->press_tick)->input[0][0] == 0);
    ck_assert_uint_eq(a->status->replaced_inputs, sim->shared.replaced_inputs);
    assert_well_and_end();
}
END_TEST

START_TEST(nothing_changes_past_tick_65536_and_the_wrap_of_clocks) {
    set_up(1, sim_pack("(defn main [] (forever (fire :speed 50) (wait 9)))", NULL),
           (struct weather){60, 5, 2});
    sim->now_us = ((uint64_t)1 << 32) * 1000 - 500000000;
    sim_run(sim, 1100 * SECOND_MS);
    sim_add(sim, VOLLEY_SPECTATOR, (struct weather){60});
    sim_restart_client(a);
    sim_run(sim, 3 * SECOND_MS);
    ck_assert(sim_tick(sim) > 65536 && b->status->stalled_ticks == 0 &&
              b->status->replaced_inputs == 0);
    assert_well_and_end();
}
END_TEST

START_TEST(a_seat_that_is_given_up_goes_to_a_newcomer) {
    set_up(1, NULL, (struct weather){50});
    RUN_UNTIL(sim_tick(sim) > 0);
    sim_run(sim, _i ? 3 * SECOND_MS : 0);
    struct client *third = sim_add(sim, VOLLEY_ANY_SEAT, (struct weather){0});
    sim_run(sim, 5);
    ck_assert_str_eq(third->status->message, "the match is full");
    volley_session_leave(a->session);
    sim_run(sim, 2 * SECOND_MS);
    ck_assert_int_eq(b->status->presence[0], VOLLEY_SEAT_EMPTY);
    sim_restart_client(third);
    sim_run(sim, 2 * SECOND_MS);
    ck_assert(third->status->seat == 0 && b->status->stalled_ticks == 0);
    assert_ended(a, VOLLEY_LEFT, "");
    assert_well_and_end();
}
END_TEST

START_TEST(seats_and_matches_are_freed_after_the_grace_time) {
    set_up(1, NULL, (struct weather){50});
    sim->options.grace_ms = 2 * SECOND_MS;
    sim_run(sim, 2 * SECOND_MS);
    ck_assert(sim_in_step(a) && sim_in_step(b));
    a->suspended = b->suspended = true;
    sim_run(sim, 6 * SECOND_MS);
    ck_assert(match_status(sim->match)->phase == MATCH_RUNNING &&
              match_status(sim->match)->inputs.flags & TICK_PAUSED);
    sim_run(sim, 2 * SECOND_MS);
    ck_assert(match_status(sim->match)->phase == MATCH_FINISHED &&
              match_status(sim->match)->result.outcome == VOLLEY_ABANDONED);
    assert_well_and_end();
}
END_TEST

START_TEST(a_spectator_that_stops_reading_is_dropped_and_costs_nothing) {
    play((struct weather){100, 5}, 2);
    struct client *watcher = sim_add(sim, VOLLEY_SPECTATOR, (struct weather){80, 20, 5});
    sim_run(sim, 3 * SECOND_MS);
    ck_assert(sim_in_step(watcher) && watcher->status->rollbacks == 0 &&
              watcher->status->tick == watcher->status->confirmed_tick);
    watcher->suspended = true;
    sim_run(sim, 6 * SECOND_MS);
    ck_assert_uint_eq(match_status(sim->match)->spectators + sim->shared.replaced_inputs +
                          a->status->stalled_ticks,
                      0);
    assert_well_and_end();
}
END_TEST

START_TEST(clients_that_start_first_get_in) {
    set_up(1, NULL, (struct weather){30});
    sim->server_down = true;
    sim_run(sim, 5 * SECOND_MS);
    ck_assert_int_eq(a->status->phase, VOLLEY_CONNECTING);
    sim->server_down = false;
    sim_run(sim, 4 * SECOND_MS);
    assert_well_and_end();
}
END_TEST

START_TEST(heavy_loss_ends_on_one_hash) {
    set_up((uint64_t)_i, sim_pack("(defn main [] (repeat 30 (fan 9 :speed 3) (wait 20)))", NULL),
           _i % 2 ? (struct weather){300, 10, 25, 5} : (struct weather){100, 10, 25});
    sim_add(sim, VOLLEY_SPECTATOR, a->weather);
    sim_run(sim, 25 * SECOND_MS);
    for (struct client *c = sim->clients; c < sim->clients + 3; c++) {
        assert_ended(c, VOLLEY_OVER, "");
        ck_assert_int_eq(c->status->result.outcome, VOLLEY_VICTORY);
        ck_assert_uint_eq(c->status->confirmed_hash, match_status(sim->match)->hash);
    }
    ck_assert_int_eq(match_status(sim->match)->phase, MATCH_FINISHED);
    assert_well_and_end();
}
END_TEST

START_TEST(a_client_reports_corrections_and_live_figures) {
    set_up(1, NULL, (struct weather){150, 0, 10});
    a->options.input_delay_ticks = VOLLEY_DELAY_AUTO;
    float own = 0, partner = 0;
    for (int ms = 0; ms < 10 * SECOND_MS; ms++) {
        sim_run(sim, 1);
        own += b->status->correction_x[1] * b->status->correction_x[1];
        partner += b->status->correction_x[0] * b->status->correction_x[0];
    }
    ck_assert(own == 0 && partner > 0 && a->status->input_delay_ticks == 2);
    ck_assert_float_eq_tol(b->status->round_trip_ms, 150, 5);
    ck_assert_float_eq_tol(b->status->loss, 0.1F, 0.06F);
    assert_well_and_end();
}
END_TEST

START_TEST(the_aim_delay_keeps_shots_from_jumping) {
    uint32_t depth;
    ck_assert_uint_gt(jumps_count(0, 40, &depth), 100);
    ck_assert_uint_eq(jumps_count(12, 40, &depth), 0);
    ck_assert(depth > 4 && depth <= 12);
}
END_TEST

START_TEST(a_reload_reaches_everyone_and_a_bad_one_only_its_error) {
    play((struct weather){100, 10, 10}, 3);
    struct pack *bad = sim_pack("(defn foe [] (nope))", NULL),
                *good = sim_pack("(defn foe [] (ring 40))", NULL);
    match_reload(sim->match, bad);
    sim_run(sim, SECOND_MS);
    ck_assert_ptr_nonnull(strstr(a->status->message, "main.bs:1:15"));
    match_reload(sim->match, good);
    sim_run(sim, SECOND_MS);
    sim_add(sim, VOLLEY_SPECTATOR, a->weather);
    sim_run(sim, 3 * SECOND_MS);
    ck_assert(!a->status->message[0] && sim->reports[MATCH_RELOADED] == 1 &&
              sim->shared.resyncs == 0);
    pack_release(bad);
    pack_release(good);
    assert_well_and_end();
}
END_TEST

START_TEST(ticks_that_a_crash_lost_are_a_resync_and_no_desync) {
    play((struct weather){50}, 4);
    sim_crash(sim, 150);
    sim_run(sim, 500);
    a->wrong_hashes = b->wrong_hashes = 0;
    sim_run(sim, 3 * SECOND_MS);
    ck_assert(a->status->resyncs == 1 && a->status->desyncs == 0);
    assert_well_and_end();
}
END_TEST

// Junk; a flood of requests; evidence that nobody asked for.
START_TEST(a_misbehaving_peer_is_expelled_and_harms_nobody) {
    play((struct weather){50}, 2);
    uint8_t bytes[VOLLEY_MESSAGE_MAX] = {0xEE};
    struct message message = {.type = _i == 1 ? MESSAGE_PAUSE : MESSAGE_EVIDENCE};
    size_t size = _i == 0 ? 1 : message_write(bytes, &message);
    int taken = 0;
    for (; a->connection->peer && taken < 100; taken++)
        match_receive(a->connection->peer, sim->now_us, VOLLEY_RELIABLE, bytes, size);
    ck_assert_int_eq(taken, _i == 1 ? 31 : 1);
    sim_run(sim, 2 * SECOND_MS);
    if (_i != 1) assert_ended(a, VOLLEY_FAILED, "malformed");
    ck_assert_uint_eq(b->status->stalled_ticks, 0);
    assert_well_and_end();
}
END_TEST

START_TEST(a_late_joiner_takes_a_reload_that_loads_only_in_mid_match) {
    set_up(1, sim_pack("(defvar waves []) (defn main [] (set! waves [1]) (wait 9999))", NULL),
           (struct weather){50});
    sim_run(sim, 2 * SECOND_MS);
    struct pack *next = sim_pack("(defvar waves [3]) (def first-wave (nth waves 0))", NULL);
    match_reload(sim->match, next);
    pack_release(next);
    sim_run(sim, SECOND_MS);
    const struct client *late = sim_add(sim, VOLLEY_SPECTATOR, a->weather);
    sim_run(sim, 2 * SECOND_MS);
    ck_assert(sim->reports[MATCH_RELOADED] == 1 && late->status->phase == VOLLEY_PLAYING);
    assert_well_and_end();
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, two_hundred_matches_converge);
    tcase_add_test(tests, the_same_test_fails_when_a_field_is_not_restored);
    tcase_add_loop_test(tests, random_mixes_of_faults_heal, 0, seed_share(6));
    tcase_add_test(tests, players_who_hold_still_never_roll_back);
    tcase_add_test(tests, no_input_is_late_on_a_perfect_link);
    tcase_add_test(tests, a_wrong_first_guess_at_300_ms_is_no_desync);
    tcase_add_test(tests, mispredictions_with_the_actor_pool_nearly_full);
    tcase_add_test(tests, steps_in_the_round_trip_leave_no_gap_in_inputs);
    tcase_add_test(tests, a_fast_clock_stays_in_step_and_shares_the_rollbacks);
    tcase_add_loop_test(tests, a_player_comes_back_and_the_partner_never_stalls, 0, 4);
    tcase_add_loop_test(tests, a_client_that_stalls_after_its_join_snapshot_gets_control, 0, 2);
    tcase_add_test(tests, old_early_and_foreign_inputs_are_dropped_and_counted);
    tcase_add_test(tests, a_late_press_is_carried_once);
    tcase_add_test(tests, nothing_changes_past_tick_65536_and_the_wrap_of_clocks);
    tcase_add_loop_test(tests, a_seat_that_is_given_up_goes_to_a_newcomer, 0, 2);
    tcase_add_test(tests, seats_and_matches_are_freed_after_the_grace_time);
    tcase_add_test(tests, a_spectator_that_stops_reading_is_dropped_and_costs_nothing);
    tcase_add_test(tests, clients_that_start_first_get_in);
    tcase_add_loop_test(tests, heavy_loss_ends_on_one_hash, 0, 10);
    tcase_add_test(tests, a_client_reports_corrections_and_live_figures);
    tcase_add_test(tests, the_aim_delay_keeps_shots_from_jumping);
    tcase_add_test(tests, a_reload_reaches_everyone_and_a_bad_one_only_its_error);
    tcase_add_test(tests, ticks_that_a_crash_lost_are_a_resync_and_no_desync);
    tcase_add_loop_test(tests, a_misbehaving_peer_is_expelled_and_harms_nobody, 0, 3);
    tcase_add_test(tests, a_late_joiner_takes_a_reload_that_loads_only_in_mid_match);
}
