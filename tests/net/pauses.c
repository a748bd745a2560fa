// Pauses, and the limits that keep a match from holding a server for ever.
#include "tests/net/scene.h"

START_TEST(two_pauses_do_not_cancel_and_none_is_predicted) {
    play((struct weather){100}, 3);
    volley_session_pause(a->session, true);
    volley_session_pause(b->session, true);
    sim_run(sim, 60);
    ck_assert(!a->status->paused);
    sim_run(sim, SECOND_MS);
    uint64_t hash = a->status->confirmed_hash;
    sim_run(sim, SECOND_MS);
    ck_assert(a->status->paused && b->status->paused && a->status->confirmed_hash == hash);
    volley_session_pause(b->session, false);
    sim_run(sim, SECOND_MS);
    ck_assert(!a->status->paused && sim->reports[MATCH_PAUSED] == 1);
    assert_well_and_end();
}
END_TEST

// The pauser is silent; restarts; the server crashes; it crashes with both players away.
START_TEST(a_pause_lasts_until_a_player_ends_it) {
    play((struct weather){100}, 3);
    volley_session_pause(a->session, true);
    sim_run(sim, SECOND_MS);
    uint64_t hash = b->status->confirmed_hash;
    a->suspended = _i == 0 || _i == 3;
    b->suspended = _i == 3;
    if (_i == 1) sim_restart_client(a);
    sim_run(sim, 7 * SECOND_MS);
    if (_i >= 2) sim_crash(sim, 20);
    a->suspended = b->suspended = false;
    sim_run(sim, 4 * SECOND_MS);
    ck_assert(a->status->paused && b->status->paused && b->status->confirmed_hash == hash);
    volley_session_pause(a->session, false);
    sim_run(sim, SECOND_MS);
    ck_assert(!b->status->paused && b->status->confirmed_hash != hash);
    assert_well_and_end();
}
END_TEST

// It is asked for as the link dies, and while the client is dialling again.
START_TEST(a_pause_that_is_asked_for_in_an_outage_still_happens) {
    play((struct weather){100}, 3);
    a->connection->dead = true;
    sim_run(sim, _i ? 1100 : 300);
    volley_session_pause(a->session, true);
    sim_run(sim, 3 * SECOND_MS);
    ck_assert(a->status->paused && b->status->paused);

    volley_session_pause(b->session, false);
    sim_run(sim, SECOND_MS);
    a->connection->dead = true;
    sim_run(sim, 3 * SECOND_MS);
    ck_assert(!b->status->paused);
    assert_well_and_end();
}
END_TEST

START_TEST(a_player_who_is_cut_off_across_the_end_still_gets_the_result) {
    set_up_game(sticks_rules(), 1, NULL, (struct weather){50});
    strcpy(sim->setup.settings, "{\"steps\":300}");
    sim_run(sim, 4 * SECOND_MS);
    a->weather.cut = true;
    sim_run(sim, 30 * SECOND_MS);
    a->weather.cut = false;
    sim_run(sim, 4 * SECOND_MS);
    assert_ended(a, VOLLEY_OVER, "");
    assert_ended(b, VOLLEY_OVER, "");
    ck_assert_int_eq(a->status->result.outcome, VOLLEY_VICTORY);
    ck_assert_int_eq(match_status(sim->match)->phase, MATCH_FINISHED);
    assert_well_and_end();
}
END_TEST

START_TEST(a_match_that_only_stood_empty_goes_on_after_a_crash) {
    play((struct weather){100}, 3);
    a->suspended = b->suspended = true;
    sim_run(sim, 3 * SECOND_MS);
    sim_crash(sim, 0);
    a->suspended = b->suspended = false;
    sim_run(sim, 3 * SECOND_MS);
    ck_assert(!a->status->paused);
    assert_well_and_end();
}
END_TEST

START_TEST(pauses_share_one_limit_across_a_crash) {
    set_up(1, NULL, (struct weather){20});
    sim->options.pause_limit_ms = 5 * SECOND_MS;
    sim_run(sim, 2 * SECOND_MS);
    volley_session_pause(a->session, true);
    sim_run(sim, 3 * SECOND_MS);
    volley_session_pause(a->session, false);
    sim_run(sim, SECOND_MS);
    sim_crash(sim, 0);
    sim_run(sim, 3 * SECOND_MS);
    volley_session_pause(b->session, true);
    sim_run(sim, 1800);
    ck_assert(a->status->paused);
    sim_run(sim, 400);
    ck_assert(!a->status->paused);
    ASSERT_HAS(a->status->message, "paused for 5 seconds in all");
    volley_session_pause(b->session, true);
    sim_run(sim, SECOND_MS);
    ck_assert(!a->status->paused);
    assert_well_and_end();
}
END_TEST

START_TEST(a_match_ends_when_no_partner_comes) {
    sim = sim_create(NULL, NULL, 1);
    sim->options.waiting_limit_ms = 20 * SECOND_MS;
    a = sim_add(sim, 0, (struct weather){20});
    sim_run(sim, 19 * SECOND_MS);
    ck_assert_int_eq(a->status->phase, VOLLEY_WAITING);
    sim_run(sim, 2 * SECOND_MS);
    assert_ended(a, VOLLEY_OVER, "no partner came in time");
    ck_assert_int_eq(match_status(sim->match)->phase, MATCH_FINISHED);
    assert_well_and_end();
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, two_pauses_do_not_cancel_and_none_is_predicted);
    tcase_add_loop_test(tests, a_pause_lasts_until_a_player_ends_it, 0, 4);
    tcase_add_loop_test(tests, a_pause_that_is_asked_for_in_an_outage_still_happens, 0, 2);
    tcase_add_test(tests, a_player_who_is_cut_off_across_the_end_still_gets_the_result);
    tcase_add_test(tests, a_match_that_only_stood_empty_goes_on_after_a_crash);
    tcase_add_test(tests, pauses_share_one_limit_across_a_crash);
    tcase_add_test(tests, a_match_ends_when_no_partner_comes);
}
