// Matches of one to four seats, couches, and wide inputs.
#include "tests/net/scene.h"
#include "tests/net/shop.h"

#include "proto/timeline/hash_chain.h"

static void create(uint32_t seats, uint32_t min_players) {
    sim = sim_create(shop_rules(), NULL, 1);
    sim->setup.seats = seats;
    sim->setup.min_players = min_players;
}

static void add_players(int count, struct weather weather) {
    while (count-- > 0) sim_add(sim, VOLLEY_ANY_SEAT, weather)->uses_bot = true;
}

START_TEST(a_match_waits_for_all_its_seats_and_takes_no_more) {
    create((uint32_t)_i, 0);
    add_players(_i - 1, (struct weather){60});
    sim_run(sim, 2 * SECOND_MS);
    ck_assert_uint_eq(sim_tick(sim), 0);
    add_players(1, (struct weather){60});
    sim_run(sim, 3 * SECOND_MS);
    struct client *extra = sim_add(sim, VOLLEY_ANY_SEAT, (struct weather){60});
    sim_run(sim, SECOND_MS);
    assert_ended(extra, VOLLEY_FAILED, "the match is full");
    ck_assert_int_eq(sim->clients->status->seats, _i);
    assert_well_and_end();
}
END_TEST

START_TEST(a_match_starts_with_its_min_players_and_others_come_later) {
    create(4, 2);
    add_players(2, (struct weather){60});
    sim_run(sim, 3 * SECOND_MS);
    ck_assert_int_eq(sim->clients->status->presence[1], VOLLEY_SEAT_PLAYING);
    ck_assert_int_eq(sim->clients->status->presence[3], VOLLEY_SEAT_EMPTY);
    add_players(2, (struct weather){60});
    sim_run(sim, 3 * SECOND_MS);
    ck_assert_int_eq(sim->clients->status->presence[3], VOLLEY_SEAT_PLAYING);
    assert_well_and_end();
}
END_TEST

START_TEST(a_seat_that_the_match_lacks_is_refused) {
    create(3, 0);
    a = _i ? sim_add_couch(sim, 3, (struct weather){20}) : sim_add(sim, 3, (struct weather){20});
    sim_run(sim, SECOND_MS);
    assert_ended(a, VOLLEY_FAILED, "too few seats");
    ck_assert_uint_eq(sim->reports[MATCH_JOINED], 0);
    sim_destroy(sim);
}
END_TEST

START_TEST(one_bad_link_stalls_none_of_three_others) {
    create(4, 0);
    add_players(4, (struct weather){100, 5});
    sim_run(sim, 3 * SECOND_MS);
    a = &sim->clients[2];
    a->weather = (struct weather){400, 100, 40, 5};
    for (int second = 0; second < 20; second++, sim_run(sim, SECOND_MS))
        a->weather.cut = second % 4 == 3;
    a->weather = (struct weather){100};
    sim_run(sim, 4 * SECOND_MS);
    ck_assert_uint_gt(a->status->replaced_inputs, 0);
    for (const struct client *c = sim->clients; c < sim->clients + 4; c++)
        if (c != a) ck_assert_uint_eq(c->status->stalled_ticks + c->status->replaced_inputs, 0);
    assert_well_and_end();
}
END_TEST

// With an input delay, inputs are final well before their ticks run. So nobody has to guess them,
// even while the tick waits for a seat whose link is down.
START_TEST(an_input_goes_to_the_others_as_soon_as_it_is_final) {
    create(4, 0);
    add_players(4, (struct weather){20});
    for (int i = 0; i < 4; i++) sim->clients[i].options.input_delay_ticks = 6;
    sim->clients[3].uses_bot = false;
    sim->clients[3].still = true;
    sim_run(sim, 4 * SECOND_MS);
    a = sim->clients;
    const uint32_t rollbacks = a->status->rollbacks;
    for (int ms = 0; ms < 6 * SECOND_MS; ms++, sim_run(sim, 1))
        sim->clients[3].weather.cut = ms % 1000 < 300;
    ck_assert_uint_gt(sim->shared.replaced_inputs, 0);
    ck_assert_uint_eq(a->status->rollbacks, rollbacks);
    assert_well_and_end();
}
END_TEST

// ---- Couches ----

START_TEST(a_couch_plays_all_its_seats_with_no_lag_and_no_rollback) {
    create(4, 0);
    a = sim_add_couch(sim, 3, (struct weather){200, 5});
    sim_run(sim, 3 * SECOND_MS);
    const uint32_t rollbacks = a->status->rollbacks;
    a->command_ticks = 30;
    sim_run(sim, 10 * SECOND_MS);
    ck_assert_uint_eq(a->status->rollbacks, rollbacks);
    ck_assert(a->status->guest_count == 3 && a->status->guest_seats[2] == 3);
    ck_assert_str_eq(a->status->players[2], "second guest");
    ck_assert_uint_gt(match_status(sim->match)->result.score[3], 5);
    assert_well_and_end();
}
END_TEST

START_TEST(a_couch_drops_comes_back_and_leaves_as_one) {
    create(4, 0);
    b = sim_add(sim, 1, (struct weather){40});
    sim_run(sim, SECOND_MS);
    a = sim_add_couch(sim, 2, b->weather);
    a->options.seat = 2;
    sim_run(sim, 3 * SECOND_MS);
    a->weather.cut = true;
    sim_run(sim, 7 * SECOND_MS);
    ck_assert_uint_eq(sim->reports[MATCH_DROPPED], 3);
    a->weather.cut = false;
    sim_restart_client(a);
    sim_run(sim, 2 * SECOND_MS);
    ck_assert_uint_eq(sim->reports[MATCH_REJOINED], 3);
    ck_assert(a->status->seat == 2 && a->status->guest_seats[0] == 0 &&
              a->status->guest_seats[1] == 3);
    volley_session_leave(a->session);
    sim_run(sim, SECOND_MS);
    ck_assert_uint_eq(sim->reports[MATCH_LEFT], 3);
    assert_ended(a, VOLLEY_LEFT, "");
    assert_well_and_end();
}
END_TEST

START_TEST(a_couch_gets_all_its_seats_or_none) {
    create(4, 1);
    add_players(2, (struct weather){40});
    sim_run(sim, SECOND_MS);
    a = sim_add_couch(sim, 2, (struct weather){40});
    sim_run(sim, 2 * SECOND_MS);
    assert_ended(a, VOLLEY_FAILED, "the match is full");
    ck_assert_uint_eq(sim->reports[MATCH_JOINED], 2);
    assert_well_and_end();
}
END_TEST

// ---- Wide inputs ----

static void play_narrowly(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *input) {
    uint8_t wide[VOLLEY_INPUT_MAX] = {0};
    shop_rules()->bot(game, seat, seed, tick, wide);
    memcpy(input, wide, 2);
}

static uint64_t measure_traffic(const volley_rules *rules) {
    set_up_game(rules, 1, NULL, (struct weather){100, 5, 2});
    a->uses_bot = b->uses_bot = true;
    sim_run(sim, 20 * SECOND_MS);
    const uint64_t bytes = a->bytes_up + a->bytes_down;
    assert_well_and_end();
    return bytes;
}

START_TEST(bytes_that_do_not_change_cost_next_to_nothing) {
    volley_rules narrow = *shop_rules();
    narrow.input_size = 2;
    narrow.bot = play_narrowly;
    ck_assert_uint_le(measure_traffic(shop_rules()), measure_traffic(&narrow) * 103 / 100);
}
END_TEST

static void play_noise(void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *input) {
    (void)game;
    for (uint32_t i = 1; i < VOLLEY_INPUT_MAX; i++)
        input[i] = (uint8_t)hash_chain_extend(seed + (uint64_t)seat, tick * VOLLEY_INPUT_MAX + i);
}

// As four clients, and as one.
START_TEST(the_widest_inputs_keep_up_with_a_long_round_trip) {
    volley_rules noisy = *shop_rules();
    noisy.bot = play_noise;
    sim = sim_create(&noisy, NULL, 1);
    sim->setup.seats = 4;
    if (_i) sim_add_couch(sim, 3, (struct weather){300})->uses_bot = true;
    if (!_i) add_players(4, (struct weather){300});
    sim_run(sim, 15 * SECOND_MS);
    ck_assert_uint_eq(sim->clients->status->stalled_ticks + sim->shared.replaced_inputs +
                          sim->shared.dropped_messages,
                      0);
    assert_well_and_end();
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_loop_test(tests, a_match_waits_for_all_its_seats_and_takes_no_more, 1, 5);
    tcase_add_test(tests, a_match_starts_with_its_min_players_and_others_come_later);
    tcase_add_loop_test(tests, a_seat_that_the_match_lacks_is_refused, 0, 2);
    tcase_add_test(tests, one_bad_link_stalls_none_of_three_others);
    tcase_add_test(tests, an_input_goes_to_the_others_as_soon_as_it_is_final);
    tcase_add_test(tests, a_couch_plays_all_its_seats_with_no_lag_and_no_rollback);
    tcase_add_test(tests, a_couch_drops_comes_back_and_leaves_as_one);
    tcase_add_test(tests, a_couch_gets_all_its_seats_or_none);
    tcase_add_test(tests, bytes_that_do_not_change_cost_next_to_nothing);
    tcase_add_loop_test(tests, the_widest_inputs_keep_up_with_a_long_round_trip, 0, 2);
}
