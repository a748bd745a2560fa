// Players' commands and late presses, in simulated matches.
#include "tests/net/scene.h"
#include "tests/net/shop.h"

static void start(uint64_t seed, struct weather weather) {
    set_up_game(shop_rules(), seed, NULL, weather);
    a->uses_bot = b->uses_bot = true;
    sim_run(sim, 3 * SECOND_MS);
}

static const struct customer *customer_of(const struct client *viewer, int seat) {
    return &((const struct shop *)volley_session_game(viewer->session))->customers[seat];
}

static uint32_t commands_on_server(int seat) {
    return (uint32_t)match_status(sim->match)->result.score[seat];
}

static void assert_all_ran_and_end(void) {
    a->command_ticks = b->command_ticks = 0;
    a->weather = b->weather = (struct weather){40};
    sim_run(sim, 5 * SECOND_MS);
    const char *fault = sim_audit_commands(sim);
    ck_assert_msg(!fault, "%s", fault);
    ck_assert_uint_eq(commands_on_server(0), a->commands_sent[0]);
    ck_assert_uint_eq(customer_of(b, 0)->commands, a->commands_sent[0]);
    ck_assert_uint_eq(a->status->pending_commands + b->status->pending_commands, 0);
    for (struct client *c = sim->clients; c < sim->clients + sim->client_count; c++)
        c->wrong_hashes *= sim->reports[MATCH_REJOINED] == 0; // A crash takes confirmed ticks back.
    assert_well_and_end();
}

START_TEST(a_command_is_predicted_at_once_and_needs_no_rollback) {
    start(1, (struct weather){200});
    a->uses_bot = b->uses_bot = false;
    a->still = b->still = true;
    sim_run(sim, SECOND_MS);
    const uint32_t tick = a->status->tick, rollbacks = a->status->rollbacks;
    ck_assert(sim_send_command(a, 0, _i ? VOLLEY_COMMAND_MAX : 8));
    RUN_UNTIL(a->status->tick > tick);
    ck_assert_uint_eq(customer_of(a, 0)->commands, 1);
    ck_assert_uint_eq(a->status->pending_commands, 1);
    sim_run(sim, SECOND_MS);
    ck_assert_uint_eq(a->status->rollbacks, rollbacks);
    assert_all_ran_and_end();
}
END_TEST

START_TEST(a_late_command_stays_in_the_prediction_until_it_is_confirmed) {
    start(1, (struct weather){100});
    a->weather.cut = true;
    ck_assert(sim_send_command(a, 0, 8));
    sim_run(sim, 40);
    for (int ms = 0; ms < 2 * SECOND_MS; ms++) {
        a->weather.cut = ms < 400;
        sim_run(sim, 1);
        ck_assert_uint_eq(customer_of(a, 0)->commands, 1);
    }
    assert_all_ran_and_end();
}
END_TEST

static void command_with_first_input(void *user, void *game, uint32_t tick, uint8_t *input) {
    (void)game, (void)tick, (void)input;
    struct client *client = user;
    const int seat = client->status->seat;
    if (client->commands_sent[seat] == 0)
        ck_assert_msg(sim_send_command(client, seat, 8), "%s", client->status->command_error);
}

// One update may both learn that the match is being played, and ask for an input.
START_TEST(the_first_input_callback_may_send_a_command) {
    for (int seed = 0; seed < seed_share(20); seed++) {
        sim = sim_create(shop_rules(), NULL, (uint64_t)seed);
        sim->setup.min_players = 1;
        a = sim_add(sim, 0, (struct weather){300, 20, 25, 5});
        a->options.input = command_with_first_input;
        RUN_UNTIL(a->commands_sent[0] == 1);
        b = sim_add(sim, 1, a->weather);
        b->options.input = command_with_first_input;
        RUN_UNTIL(b->commands_sent[1] == 1);
        assert_all_ran_and_end();
    }
}
END_TEST

START_TEST(commands_run_once_and_in_order_through_loss) {
    for (int seed = 0; seed < seed_share(3); seed++) {
        start((uint64_t)seed, (struct weather){150, 20, 25, 3, 5});
        a->command_ticks = b->command_ticks = 6;
        sim_run(sim, 20 * SECOND_MS);
        ck_assert_uint_gt(a->commands_sent[0], 100);
        assert_all_ran_and_end();
    }
}
END_TEST

START_TEST(short_commands_stall_nobody_on_a_lossy_link) {
    start(1, (struct weather){150, 10, 10});
    const uint32_t stalled = a->status->stalled_ticks + b->status->stalled_ticks;
    for (int i = 0; i < 300; i++, sim_run(sim, 100))
        ck_assert(sim_send_command(a, 0, SHORT_COMMAND_BYTES));
    ck_assert_uint_eq(a->status->stalled_ticks + b->status->stalled_ticks, stalled);
    assert_all_ran_and_end();
}
END_TEST

// A new connection; an outage that takes a snapshot; a pause; crashes that lose few ticks, and
// many.
START_TEST(commands_outlast_each_fault) {
    start(1, (struct weather){80, 5});
    a->command_ticks = b->command_ticks = 4;
    for (int round = 0; round < 3; round++) {
        sim_run(sim, 4 * SECOND_MS);
        a->connection->dead |= _i == 0;
        a->weather.cut = _i == 1;
        if (_i == 2) volley_session_pause(b->session, round != 1);
        if (_i >= 3) sim_crash(sim, _i == 3 ? 20 : 200);
        sim_run(sim, _i == 1 ? 6 * SECOND_MS : 0);
        a->weather.cut = false;
    }
    sim_run(sim, 10 * SECOND_MS);
    ck_assert_str_eq(b->status->command_error, "");
    assert_all_ran_and_end();
}
END_TEST

START_TEST(commands_outlast_a_resync) {
    start(1, (struct weather){100});
    a->command_ticks = b->command_ticks = 4;
    a->fault_tick = a->status->tick + 60;
    a->fault_section = "customers";
    sim_run(sim, 4 * SECOND_MS);
    a->command_ticks = b->command_ticks = 0;
    sim_run(sim, 2 * SECOND_MS);
    ck_assert(a->status->resyncs == 1 && sim_in_step(a) && !sim_audit_commands(sim));
    sim_destroy(sim);
}
END_TEST

START_TEST(a_spectator_who_comes_late_runs_them_too) {
    start(1, (struct weather){60});
    a->command_ticks = 4;
    sim_run(sim, 2 * SECOND_MS);
    struct client *spectator = sim_add(sim, VOLLEY_SPECTATOR, (struct weather){200, 10, 10});
    sim_run(sim, 5 * SECOND_MS);
    ck_assert_uint_gt(customer_of(spectator, 0)->commands, 50);
    ck_assert(!volley_session_command(spectator->session, 0, NULL, 0));
    ck_assert_str_eq(spectator->status->command_error, "that seat is not this session's");
    spectator->weather = (struct weather){40};
    assert_all_ran_and_end();
}
END_TEST

START_TEST(the_sender_is_told_of_each_limit) {
    static const uint8_t BYTES[VOLLEY_COMMAND_MAX + 1];
    set_up_game(shop_rules(), 1, NULL, (struct weather){40});
    sim_run(sim, 1);
    ck_assert(!sim_send_command(a, 0, 8));
    ASSERT_HAS(a->status->command_error, "not being played");
    sim_run(sim, 3 * SECOND_MS);
    ck_assert(!volley_session_command(a->session, 0, BYTES, sizeof BYTES));
    ASSERT_HAS(a->status->command_error, "1,024 bytes");
    while (sim_send_command(a, 0, 8)) continue;
    ASSERT_HAS(a->status->command_error, "30 a second");
    ck_assert_uint_eq(a->commands_sent[0], 60);
    for (int ms = 0; ms < 10 * SECOND_MS; ms++, sim_run(sim, 1)) sim_send_command(a, 0, 8);
    ck_assert(a->commands_sent[0] >= 358 && a->commands_sent[0] <= 362);
    ck_assert_uint_eq(b->status->stalled_ticks + sim->reports[MATCH_EXPELLED], 0);
    assert_all_ran_and_end();
}
END_TEST

// A flood, and a command for the partner's seat.
START_TEST(a_client_that_breaks_the_rules_is_expelled) {
    start(1, (struct weather){40});
    for (uint32_t number = 1; number <= 1000 && a->connection->peer; number++) {
        uint8_t bytes[VOLLEY_MESSAGE_MAX];
        struct message message = {.type = MESSAGE_COMMAND, .command = {(uint32_t)_i, number}};
        match_receive(a->connection->peer, sim->now_us, VOLLEY_RELIABLE, bytes,
                      message_write(bytes, &message));
    }
    a->suspended = true;
    ASSERT_HAS(sim->details[MATCH_EXPELLED], _i ? "malformed" : "too many");
    sim_run(sim, SECOND_MS);
    ck_assert_uint_le(commands_on_server(0), 91);
    ck_assert_uint_eq(commands_on_server(1) + b->status->stalled_ticks, 0);
    assert_well_and_end();
}
END_TEST

START_TEST(commands_of_a_seat_that_was_given_up_are_reported_lost) {
    sim = sim_create(shop_rules(), NULL, 1);
    sim->options.grace_ms = SECOND_MS;
    a = sim_add(sim, 0, (struct weather){40});
    b = sim_add(sim, 1, a->weather);
    sim_run(sim, 2 * SECOND_MS);
    a->weather.cut = true;
    ck_assert(sim_send_command(a, 0, 8));
    sim_run(sim, 8 * SECOND_MS);
    a->weather.cut = false;
    sim_run(sim, 5 * SECOND_MS);
    ASSERT_HAS(a->status->command_error, "may not have run");
    ck_assert(sim_send_command(a, 0, 8));
    sim_run(sim, SECOND_MS);
    ck_assert_uint_eq(commands_on_server(0), 1);
    assert_well_and_end();
}
END_TEST

START_TEST(a_command_that_is_sent_just_before_the_last_player_leaves_runs) {
    start(1, (struct weather){100});
    volley_session_leave(b->session);
    ck_assert(sim_send_command(a, 0, 8));
    volley_session_leave(a->session);
    ASSERT_HAS(a->status->command_error, "the session has ended");
    RUN_UNTIL(sim->reports[MATCH_ENDED] == 1);
    ck_assert_uint_eq(commands_on_server(0), 1);
    sim_destroy(sim);
}
END_TEST

START_TEST(a_client_cannot_use_up_the_numbers_of_its_seat) {
    start(1, (struct weather){40});
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct message message = {.type = MESSAGE_COMMAND, .command = {0, COMMAND_NUMBER_MAX}};
    match_receive(a->connection->peer, sim->now_us, VOLLEY_RELIABLE, bytes,
                  message_write(bytes, &message));
    ASSERT_HAS(sim->details[MATCH_EXPELLED], "malformed");
    sim_destroy(sim);
}
END_TEST

START_TEST(commands_go_on_after_a_server_has_lost_more_than_a_session_keeps) {
    start(1, (struct weather){40});
    a->command_ticks = 1;
    sim_run(sim, 45 * SECOND_MS);
    a->command_ticks = 0;
    sim_run(sim, 2 * SECOND_MS);
    sim_crash(sim, 47 * VOLLEY_TICK_HZ);
    sim_run(sim, 45 * SECOND_MS);
    ASSERT_HAS(a->status->command_error, "more commands than this session keeps");
    ck_assert_uint_eq(commands_on_server(0), 1024);
    ck_assert_uint_eq(a->status->pending_commands + sim->reports[MATCH_EXPELLED], 0);
    sim_destroy(sim);
}
END_TEST

// ---- Presses ----

enum { PRESS_EVERY_TICKS = 5 };

// A press names one item, and a held byte names it again.
static void press_items(void *user, void *game, uint32_t tick, uint8_t *input) {
    (void)game;
    uint32_t *presses = ((struct client *)user)->notes;
    if (tick % PRESS_EVERY_TICKS != 0 || !presses) return;
    input[0] = input[20] = (uint8_t)(1 << ++*presses % 4);
}

START_TEST(late_presses_neither_merge_nor_go_missing) {
    uint32_t given = 0, found = 0;
    set_up_game(shop_rules(), 1, NULL, (struct weather){40});
    a->options.input = press_items;
    b->still = true;
    sim_run(sim, 2 * SECOND_MS);
    a->notes = &given;
    for (int ms = 0; ms < 30 * SECOND_MS; ms++, sim_run(sim, 1)) a->weather.cut = ms % 3000 < 400;
    a->notes = NULL;
    sim_run(sim, 2 * SECOND_MS);
    for (uint32_t tick = 1; tick <= sim_tick(sim); tick++) {
        const uint8_t *input = sim_inputs(sim, tick)->input[0];
        ck_assert_msg(!input[0] || input[0] == input[20], "tick %u has %u", tick, input[0]);
        found += input[0] != 0;
    }
    ck_assert_uint_gt(a->status->replaced_inputs, 100);
    ck_assert_uint_eq(found, given);
    assert_well_and_end();
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_loop_test(tests, a_command_is_predicted_at_once_and_needs_no_rollback, 0, 2);
    tcase_add_test(tests, a_late_command_stays_in_the_prediction_until_it_is_confirmed);
    tcase_add_test(tests, the_first_input_callback_may_send_a_command);
    tcase_add_test(tests, commands_run_once_and_in_order_through_loss);
    tcase_add_test(tests, short_commands_stall_nobody_on_a_lossy_link);
    tcase_add_loop_test(tests, commands_outlast_each_fault, 0, 5);
    tcase_add_test(tests, commands_outlast_a_resync);
    tcase_add_test(tests, a_spectator_who_comes_late_runs_them_too);
    tcase_add_test(tests, the_sender_is_told_of_each_limit);
    tcase_add_loop_test(tests, a_client_that_breaks_the_rules_is_expelled, 0, 2);
    tcase_add_test(tests, commands_of_a_seat_that_was_given_up_are_reported_lost);
    tcase_add_test(tests, a_command_that_is_sent_just_before_the_last_player_leaves_runs);
    tcase_add_test(tests, a_client_cannot_use_up_the_numbers_of_its_seat);
    tcase_add_test(tests, commands_go_on_after_a_server_has_lost_more_than_a_session_keeps);
    tcase_add_test(tests, late_presses_neither_merge_nor_go_missing);
}
