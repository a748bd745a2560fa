// The limits of a match, each passed under a cap on memory and time.
#include "proto/desync/state_index.h"
#include "proto/wire/datagram.h"
#include "proto/wire/message.h"
#include "tests/net/simulator.h"
#include "tests/support/vm.h"
#include "volley/shooter.h"

#include <stdio.h>
#include <string.h>

static struct simulator *sim;
static struct client *a, *b;

static void play(const volley_rules *rules, struct pack *pack) {
    sim = sim_create(rules, pack, 1);
    a = sim_add(sim, 0, (struct weather){20});
    b = sim_add(sim, 1, (struct weather){20});
    sim_run(sim, 2 * SECOND_MS);
}

static void assert_partner_is_well_and_end(void) {
    sim_run(sim, SECOND_MS);
    ck_assert(sim_in_step(b) && b->status->stalled_ticks == 0);
    sim_destroy(sim);
}

START_TEST(datagrams_past_the_rate_are_dropped) {
    play(NULL, NULL);
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_datagram_up(&wire, (struct datagram_shape){sim_shape(sim), seat_bit(0)},
                     &(struct datagram_up){0});
    for (int i = 0; i < 1000; i++)
        match_receive(a->connection->peer, sim->now_us, VOLLEY_UNRELIABLE, bytes, wire.at);
    ck_assert(sim->shared.dropped_messages >= 700 && sim->shared.dropped_messages <= 702);
    assert_partner_is_well_and_end();
}
END_TEST

START_TEST(a_client_that_keeps_desyncing_draws_few_snapshots_and_little_evidence) {
    play(NULL, NULL);
    for (int i = 0; i < 150; i++) {
        a->fault_tick = a->status->tick + 1;
        sim_run(sim, 100);
    }
    ck_assert(sim->shared.resyncs >= 15 && sim->shared.resyncs <= 4 + 15);
    ck_assert_uint_eq(sim->evidence_count, 4 + 1);
    assert_partner_is_well_and_end();
}
END_TEST

START_TEST(a_silent_peer_is_dropped_and_its_seat_held) {
    play(NULL, NULL);
    const struct match_seat_status *seat = &match_status(sim->match)->seats[0];
    a->suspended = true;
    sim_run(sim, 4900);
    ck_assert(seat->connected);
    sim_run(sim, 200);
    ck_assert(!seat->connected && seat->held);
    assert_partner_is_well_and_end();
}
END_TEST

START_TEST(a_match_that_nobody_joins_is_freed) {
    sim = sim_create(NULL, NULL, 1);
    sim_run(sim, sim->options.empty_ms - 100);
    ck_assert_uint_eq(sim->reports[MATCH_ENDED], 0);
    sim_run(sim, 200);
    ck_assert(sim->reports[MATCH_ENDED] == 1 && sim->reports[MATCH_STARTED] == 0);
    sim_destroy(sim);
}
END_TEST

START_TEST(a_server_that_stood_still_does_not_race_to_catch_up) {
    play(NULL, NULL);
    uint32_t before = sim_tick(sim);
    sim->due_us = sim->now_us + 4000000;
    sim_run(sim, 6 * SECOND_MS);
    ck_assert_uint_lt(sim_tick(sim) - before, 3 * VOLLEY_TICK_HZ);
    ck_assert(sim_in_step(a) && sim_in_step(b) && a->wrong_hashes + b->wrong_hashes == 0);
    sim_destroy(sim);
}
END_TEST

START_TEST(reloads_past_the_limit_are_refused_and_the_match_goes_on) {
    play(NULL, NULL);
    for (int i = 0; i < 257; i++) {
        char script[64];
        snprintf(script, sizeof script, "(defn extra [] %d) (defn main [] (wait 9999))", i);
        struct pack *pack = sim_pack(script, NULL);
        match_reload(sim->match, pack);
        pack_release(pack);
        sim_run(sim, 100);
    }
    ck_assert(sim->reports[MATCH_RELOADED] == 256 && sim->reports[MATCH_RELOAD_FAILED] == 1);
    ASSERT_HAS(b->status->message, "at most 256 reloads");
    assert_partner_is_well_and_end();
}
END_TEST

START_TEST(only_a_matchs_first_script_errors_are_told) {
    play(NULL, sim_pack("(defn main [] (forever (fork (nth [] 1)) (wait 1)))", NULL));
    ck_assert_uint_eq(sim->reports[MATCH_WARNING], 17);
    ASSERT_HAS(sim->details[MATCH_WARNING], "further warnings");
    assert_partner_is_well_and_end();
}
END_TEST

START_TEST(a_match_whose_time_is_up_runs_one_tick_at_a_time) {
    play(NULL, NULL);
    uint32_t before = sim_tick(sim);
    sim->shared.time_is_up = _i;
    match_update(sim->match, sim->now_us + 500000);
    ck_assert_uint_eq(sim_tick(sim) - before, _i ? 1 : 8);
    sim_destroy(sim);
}
END_TEST

static size_t save_too_much(void *game, uint8_t *bytes, size_t capacity) {
    size_t size = volley_shooter_rules()->save(game, bytes, capacity);
    return sim->match && sim_tick(sim) >= 200 ? (16 << 20) + 1 : size;
}

START_TEST(a_state_past_the_limit_ends_its_match) {
    volley_rules rules = *volley_shooter_rules();
    rules.save = save_too_much;
    play(&rules, NULL);
    sim_run(sim, 3 * SECOND_MS);
    ck_assert_uint_eq(sim_tick(sim), 200);
    ck_assert_int_eq(match_status(sim->match)->result.outcome, VOLLEY_ABANDONED);
    sim_destroy(sim);

    volley_error error;
    rules.input_size = VOLLEY_INPUT_MAX + 1;
    ck_assert(!rules_check(&rules, &error));
    ASSERT_HAS(error.message, "from 1 to 32");
}
END_TEST

START_TEST(the_name_of_a_build_is_whole_or_refused) {
    char name[257] = "";
    volley_error error;
    volley_rules rules = *volley_shooter_rules();
    rules.build = rules.compiler = memset(name, 'b', 255);
    ck_assert(rules_check(&rules, &error));
    const struct build build = build_of(&rules);
    ck_assert(strcmp(build.game_build, name) == 0 && strcmp(build.game_compiler, name) == 0);
    name[255] = 'b';
    ck_assert(!rules_check(&rules, &error));
    ASSERT_HAS(error.message, "`build` must be at most 255 bytes");
}
END_TEST

static void describe_many_sections(void *game, volley_visit *visit, void *context) {
    (void)game;
    char name[64] = "弾弾弾弾弾弾弾弾弾弾弾弾弾弾弾弾";
    for (uint32_t i = 0; i < 70; i++) {
        visit(context,
              &(volley_field){
                  .section = name, .name = "x", .type = VOLLEY_U8, .offset = i, .count = 1});
        snprintf(name, sizeof name, "s%u", i + 1);
    }
}

START_TEST(a_hash_log_shows_where_sections_are_merged) {
    uint8_t state[70] = {0};
    struct section_hashes sections;
    const volley_rules rules = {.describe = describe_many_sections};
    sections_hash(&sections, &rules, NULL, &(struct buffer){state, sizeof state});
    ck_assert_str_eq(sections.names[0], "弾弾弾弾弾弾弾弾弾弾弾弾弾弾...");
    ck_assert_str_eq(sections.names[62], "s62");
    ck_assert_str_eq(sections.names[63], "(the remaining sections)");
}
END_TEST

static bool step_with_many_events(void *game, const volley_step *step) {
    for (uint32_t id = 0; id <= 65536; id++) step->emit(step->listener, &(volley_event){.id = id});
    return volley_shooter_rules()->step(game, step);
}

static void ignore_event(void *user, const volley_event *event, uint32_t tick,
                         volley_certainty certainty) {
    (void)user, (void)event, (void)tick, (void)certainty;
}

START_TEST(a_session_says_when_it_has_lost_events) {
    volley_rules rules = *volley_shooter_rules();
    rules.step = step_with_many_events;
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    options.event = ignore_event;
    volley_session *session = volley_session_create_offline(&rules, NULL, &options, NULL);
    const volley_status *status = volley_session_status(session);
    for (uint64_t now_us = 1; status->tick < 2; now_us += 10000)
        volley_session_update(session, now_us);
    ASSERT_HAS(status->message, "events were lost");
    volley_session_destroy(session);
}
END_TEST

START_TEST(the_game_leaves_out_enemies_and_items_past_its_limits) {
    play(NULL, sim_pack("(defn foe [] (wait 9999))"
                        "(defn main [] (repeat 300 (spawn 'foe 192 400 :do foe))"
                        "  (forever (ring 1000 :speed 0) (wait 1) (cancel) (wait 9)))",
                        NULL));
    const volley_shooter_picture *picture = volley_shooter_look(match_timeline(sim->match)->game);
    ck_assert_uint_eq(picture->enemy_count, 256);
    ck_assert_uint_eq(picture->item_count, 256);
    assert_partner_is_well_and_end();
}
END_TEST

void test_suite(TCase *tests) {
    cap_memory_and_time(tests);
    tcase_add_test(tests, datagrams_past_the_rate_are_dropped);
    tcase_add_test(tests, a_client_that_keeps_desyncing_draws_few_snapshots_and_little_evidence);
    tcase_add_test(tests, a_silent_peer_is_dropped_and_its_seat_held);
    tcase_add_test(tests, a_match_that_nobody_joins_is_freed);
    tcase_add_test(tests, a_server_that_stood_still_does_not_race_to_catch_up);
    tcase_add_test(tests, reloads_past_the_limit_are_refused_and_the_match_goes_on);
    tcase_add_test(tests, only_a_matchs_first_script_errors_are_told);
    tcase_add_loop_test(tests, a_match_whose_time_is_up_runs_one_tick_at_a_time, 0, 2);
    tcase_add_test(tests, the_name_of_a_build_is_whole_or_refused);
    tcase_add_test(tests, a_session_says_when_it_has_lost_events);
    tcase_add_test(tests, a_hash_log_shows_where_sections_are_merged);
    tcase_add_test(tests, a_state_past_the_limit_ends_its_match);
    tcase_add_test(tests, the_game_leaves_out_enemies_and_items_past_its_limits);
}
