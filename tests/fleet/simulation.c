// Seeded mixes of faults. world.h says what must hold.
//
// FLEET_SEEDS multiplies the seeds. To look at one run, set FLEET_RUN to the three numbers of its
// failure, with commas between them, and FLEET_TRACE to anything.
#include "tests/fleet/simulated_redis.h"
#include "tests/fleet/world.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

enum { LOSSLESS = FAULTS_ALL & ~FAULTS_THAT_LOSE_DATA };

static struct tally run_seeds(int count, int servers, unsigned faults) {
    const char *factor = getenv("FLEET_SEEDS");
    struct tally tally = {0};
    count = seed_share(count * (factor ? (int)strtol(factor, NULL, 10) : 1));
    for (int seed = 1; seed <= count; seed++)
        world_run(&(struct scenario){(uint64_t)seed, servers, faults}, &tally);
    printf(
        "%d seeds of %d servers, faults %u: %u victories, %u resumed, %u handed over, %u fenced, "
        "%u results replaced, %u used tokens refused\n",
        count, servers, faults, tally.victories, tally.takeovers, tally.hand_overs, tally.fenced,
        tally.replaced_results, tally.refused_tokens);
    return tally;
}

START_TEST(without_faults_every_match_is_won_where_it_began) {
    const struct tally tally = run_seeds(1, _i == 0 ? 1 : 3, 0);
    ck_assert(tally.victories >= 7 && tally.refused_tokens >= 7 &&
              tally.takeovers + tally.fenced == 0);
}
END_TEST

START_TEST(a_lone_server_keeps_its_results_through_its_own_faults) {
    ck_assert_uint_gt(run_seeds(10, 1, FAULTS_OF_A_SERVER).takeovers, 0);
}
END_TEST

START_TEST(a_match_that_is_won_in_a_partition_gets_its_victory) {
    ck_assert_uint_gt(run_seeds(10, 3, FAULT_REDIS_CUT | FAULT_PLAYER_CUT | FAULT_KILL).victories,
                      0);
}
END_TEST

START_TEST(a_fleet_loses_no_match_while_redis_keeps_its_data) {
    ck_assert_uint_gt(run_seeds(20, 3, LOSSLESS).takeovers, 0);
}
END_TEST

START_TEST(a_fleet_puts_back_what_redis_loses) {
    ck_assert_uint_gt(run_seeds(10, 3, FAULTS_THAT_LOSE_DATA | FAULT_KILL).victories, 0);
}
END_TEST

START_TEST(a_match_outlasts_a_loss_of_data_while_it_is_handed_over) {
    ck_assert_uint_gt(
        run_seeds(6, 3, FAULT_DRAIN | FAULT_KILL | FAULT_WIPE | FAULT_LOSS_IN_MOVE).hand_overs, 0);
}
END_TEST

START_TEST(a_kill_loses_at_most_a_second_of_play) {
    ck_assert_uint_gt(run_seeds(2, 3, FAULT_KILL).takeovers, 0);
}
END_TEST

START_TEST(a_hand_over_loses_no_tick_when_redis_goes_back_to_before_it) {
    ck_assert_uint_gt(run_seeds(4, 3, FAULT_DRAIN | FAULT_REWIND_IN_MOVE).hand_overs, 0);
}
END_TEST

START_TEST(results_hold_through_all_faults_at_once) {
    ck_assert_uint_gt(run_seeds(50, 3, FAULTS_ALL).takeovers, 0);
}
END_TEST

START_TEST(one_run) {
    char *numbers = getenv("FLEET_RUN");
    struct scenario scenario;
    scenario.seed = strtoull(numbers ? numbers : "", &numbers, 10);
    scenario.servers = (int)strtol(numbers + 1, &numbers, 10);
    scenario.faults = (unsigned)strtoul(numbers + 1, NULL, 10);
    world_run(&scenario, &(struct tally){0});
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_unchecked_fixture(tests, simulated_redis_start, simulated_redis_stop);
    tcase_set_timeout(tests, 600);
    if (getenv("FLEET_RUN")) {
        tcase_add_test(tests, one_run);
        return;
    }
    tcase_add_loop_test(tests, without_faults_every_match_is_won_where_it_began, 0, 2);
    tcase_add_test(tests, a_lone_server_keeps_its_results_through_its_own_faults);
    tcase_add_test(tests, a_match_that_is_won_in_a_partition_gets_its_victory);
    tcase_add_test(tests, a_fleet_loses_no_match_while_redis_keeps_its_data);
    tcase_add_test(tests, a_fleet_puts_back_what_redis_loses);
    tcase_add_test(tests, a_match_outlasts_a_loss_of_data_while_it_is_handed_over);
    tcase_add_test(tests, a_kill_loses_at_most_a_second_of_play);
    tcase_add_test(tests, a_hand_over_loses_no_tick_when_redis_goes_back_to_before_it);
    tcase_add_test(tests, results_hold_through_all_faults_at_once);
}
