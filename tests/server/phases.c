// The phase of a tick that a new match is given.
#include "server/matches/capacity.h"
#include "tests/support/suite.h"

enum { MATCHES_MAX = 640 };

static struct match_entry entries[MATCHES_MAX];
static struct table_slot slots[MATCHES_MAX];
static struct match_table table;
static int counts[PHASES_PER_TICK];

static uint32_t add_match(double turn_us) {
    struct match_entry *entry = &entries[table.count];
    table.slots = slots;
    entry->phase = capacity_choose_phase(&table);
    entry->match = (struct match *)entry; // It is never looked into.
    entry->turn_share = turn_us * VOLLEY_TICK_HZ / 1e6;
    slots[table.count++].entry = entry;
    counts[entry->phase]++;
    return entry->phase;
}

START_TEST(a_few_matches_wake_the_loop_no_more_often_than_none) {
    for (int i = 0; i < 40; i++) ck_assert_uint_eq(add_match(10) % PHASES_PER_PASS, 0);
}
END_TEST

START_TEST(many_matches_fill_every_phase_and_leave_a_heavy_one_alone) {
    const uint32_t heavy = add_match(3000);
    for (int i = 0; i < 40 * (PHASES_PER_TICK - 1); i++) add_match(10);
    for (uint32_t phase = 0; phase < PHASES_PER_TICK; phase++)
        ck_assert_int_eq(counts[phase], phase == heavy ? 1 : 40);
}
END_TEST

START_TEST(the_phases_in_use_are_evenly_apart) {
    for (int i = 0; i < 260; i++) ck_assert_uint_eq(add_match(10) % 2, 0);
    for (uint32_t phase = 0; phase < PHASES_PER_TICK; phase += 2)
        ck_assert_int_gt(counts[phase], 0);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, a_few_matches_wake_the_loop_no_more_often_than_none);
    tcase_add_test(tests, the_phases_in_use_are_evenly_apart);
    tcase_add_test(tests, many_matches_fill_every_phase_and_leave_a_heavy_one_alone);
}
