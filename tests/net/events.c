// What a game is told of its events.
#include "tests/net/scene.h"

static void assert_audit_passes(void) {
    const char *fault = sim_audit_events(sim);
    ck_assert_msg(!fault, "%s", fault);
}

START_TEST(with_no_outage_every_event_of_the_server_is_confirmed) {
    set_up(1, NULL, (struct weather){150, 15, 10});
    sim_run(sim, 20 * SECOND_MS);
    volley_session_leave(b->session);
    assert_audit_passes();
    const struct timed_event *events = (const void *)sim->server_events.bytes;
    uint32_t real = 0;
    for (size_t i = 0; i < sim->server_events.size / sizeof *events; i++)
        real += events[i].tick <= b->status->confirmed_tick;
    ck_assert_uint_gt(real, 200);
    ck_assert_uint_eq(b->events[VOLLEY_CONFIRMED], real);
    ck_assert_uint_lt(b->events[VOLLEY_WITHDRAWN], real / 3);
    ck_assert_uint_eq(b->events[VOLLEY_PREDICTED], real + b->events[VOLLEY_WITHDRAWN]);
    sim_destroy(sim);
}
END_TEST

START_TEST(shots_that_were_fired_during_an_outage_are_withdrawn) {
    set_up_game(sticks_rules(), 1, NULL, (struct weather){80});
    sim_run(sim, 5 * SECOND_MS);
    uint32_t withdrawn = a->events[VOLLEY_WITHDRAWN];
    a->weather.cut = true;
    sim_run(sim, 3 * SECOND_MS);
    a->weather.cut = false;
    sim_run(sim, 5 * SECOND_MS);
    ck_assert_uint_ge(a->events[VOLLEY_WITHDRAWN], withdrawn + 5);
    ck_assert_uint_gt(a->events[VOLLEY_CONFIRMED], 50);
    assert_well_and_end();
}
END_TEST

static void move_ship(struct client *client, void *game, uint32_t tick) {
    (void)client;
    if (tick == 200) ((struct sticks *)game)->ships[0].x ^= 1 << 10;
}

START_TEST(nothing_is_confirmed_from_a_state_that_has_desynced) {
    set_up_game(sticks_rules(), 1, NULL, (struct weather){300, 10, 5});
    a->watch = move_ship;
    sim_run(sim, 10 * SECOND_MS);
    ck_assert(a->status->desyncs == 1 && sim_in_step(a));
    ck_assert_uint_gt(a->events[VOLLEY_CONFIRMED], 50);
    assert_audit_passes();
    sim_destroy(sim);
}
END_TEST

START_TEST(a_shot_whose_tick_a_crash_has_lost_is_not_confirmed_again) {
    set_up_game(sticks_rules(), (uint64_t)_i, NULL,
                (struct weather){40 + 20 * (uint32_t)_i, 5, (uint32_t)_i});
    sim_run(sim, 15 * SECOND_MS);
    sim_crash(sim, _i % 4 == 3 ? 700 : 25);
    sim_run(sim, 500);
    a->wrong_hashes = b->wrong_hashes = 0;
    b->suspended = _i % 2;
    sim_run(sim, 4 * SECOND_MS);
    b->suspended = false;
    sim_run(sim, 6 * SECOND_MS);
    ck_assert_uint_gt(a->events[VOLLEY_CONFIRMED], 50);
    assert_well_and_end();
}
END_TEST

START_TEST(players_who_leave_at_one_confirmed_tick_have_one_score) {
    set_up_game(sticks_rules(), 1, NULL, (struct weather){20});
    b->weather.round_trip_ms = 400;
    uint64_t scores[VOLLEY_SEATS] = {0};
    sim_run(sim, 3 * SECOND_MS);
    for (struct client *c = a; c <= b; c++) {
        RUN_UNTIL(c->status->confirmed_tick >= 300);
        ck_assert_uint_eq(c->status->confirmed_tick, 300);
        volley_session_leave(c->session);
        scores[c - a] = c->status->result.team_score;
    }
    ck_assert_uint_gt(scores[0], 50);
    ck_assert_uint_eq(scores[0], scores[1]);
    sim_destroy(sim);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, with_no_outage_every_event_of_the_server_is_confirmed);
    tcase_add_test(tests, shots_that_were_fired_during_an_outage_are_withdrawn);
    tcase_add_test(tests, nothing_is_confirmed_from_a_state_that_has_desynced);
    tcase_add_loop_test(tests, a_shot_whose_tick_a_crash_has_lost_is_not_confirmed_again, 0, 12);
    tcase_add_test(tests, players_who_leave_at_one_confirmed_tick_have_one_score);
}
