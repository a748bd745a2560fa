// Seeded mixes of kills, freezes, partitions, drains and outages. world.h says what must hold.
#include "tests/fleet/test_redis.h"
#include "tests/fleet/world.h"
#include "tests/support/suite.h"

#include <stdlib.h>

enum { SECOND_US = 1000000, MATCHES_PER_RUN = 4, FEW_SEEDS = 3, MANY_SEEDS = 12 };

// FLEET_SEEDS multiplies the seeds, for the deep suite.
static struct tally run(unsigned faults, uint64_t fault_gap_us, int seeds, uint32_t *matches) {
    const char *factor = getenv("FLEET_SEEDS");
    if (factor) seeds *= (int)strtol(factor, NULL, 10);
    struct tally tally = {0};
    test_redis_connect();
    for (int seed = 1; seed <= seeds; seed++)
        world_run(&(struct scenario){(uint64_t)seed, faults, fault_gap_us}, &tally);
    *matches = (uint32_t)seeds * MATCHES_PER_RUN;
    return tally;
}

START_TEST(a_kill_costs_under_eight_seconds_and_one_of_play) {
    uint32_t matches;
    const struct tally tally = run(FAULT_KILL, 12 * SECOND_US, FEW_SEEDS, &matches);
    ck_assert_uint_gt(tally.takeovers, 0);
    ck_assert_uint_lt(tally.longest_gap_us, 8 * SECOND_US);
    ck_assert_uint_le(tally.most_entries_lost, 2);
}
END_TEST

START_TEST(a_drain_costs_under_two_seconds_and_no_play) {
    uint32_t matches;
    const struct tally tally = run(FAULT_DRAIN, 6 * SECOND_US, FEW_SEEDS, &matches);
    ck_assert_uint_gt(tally.hand_overs, 0);
    ck_assert_uint_lt(tally.longest_gap_us, 2 * SECOND_US);
    ck_assert_uint_eq(tally.most_entries_lost, 0);
    ck_assert_uint_eq(tally.results, matches);
}
END_TEST

START_TEST(no_match_notices_an_outage_or_a_wipe) {
    uint32_t matches;
    const struct tally tally = run(FAULT_OUTAGE | FAULT_WIPE, 4 * SECOND_US, MANY_SEEDS, &matches);
    ck_assert_uint_gt(tally.misplaced_writes, 0);
    ck_assert_uint_eq(tally.takeovers + tally.fenced_writes + tally.waived, 0);
    ck_assert_uint_eq(tally.longest_gap_us, 0);
    ck_assert_uint_eq(tally.results, matches);
}
END_TEST

START_TEST(an_owner_that_comes_back_is_fenced) {
    uint32_t matches;
    const struct tally tally = run(FAULT_FREEZE | FAULT_PARTITION, 0, MANY_SEEDS, &matches);
    ck_assert_uint_gt(tally.fenced_writes, 0);
    ck_assert_uint_eq(tally.waived, 0);
}
END_TEST

START_TEST(any_mix_leaves_one_history_and_one_result) {
    uint32_t matches;
    struct tally tally = run(FAULTS_ALL & ~FAULT_WIPE, 0, MANY_SEEDS, &matches);
    ck_assert_uint_eq(tally.waived, 0);
    ck_assert_uint_gt(tally.hand_overs, 0);
    ck_assert_uint_gt(tally.takeovers, 0);
}
END_TEST

START_TEST(so_does_one_with_wipes_unless_a_deposed_owner_is_about) {
    uint32_t matches;
    const struct tally tally = run(FAULTS_ALL, 0, MANY_SEEDS, &matches);
    ck_assert_uint_lt(tally.waived, matches / 4);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_unchecked_fixture(tests, test_redis_start, test_redis_stop);
    tcase_add_test(tests, a_kill_costs_under_eight_seconds_and_one_of_play);
    tcase_add_test(tests, a_drain_costs_under_two_seconds_and_no_play);
    tcase_add_test(tests, no_match_notices_an_outage_or_a_wipe);
    tcase_add_test(tests, an_owner_that_comes_back_is_fenced);
    tcase_add_test(tests, any_mix_leaves_one_history_and_one_result);
    tcase_add_test(tests, so_does_one_with_wipes_unless_a_deposed_owner_is_about);
}
