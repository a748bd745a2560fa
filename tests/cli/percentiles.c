// The percentiles that `volley load` reports.
#include "clients/cli/percentiles.h"
#include "tests/support/suite.h"

static struct percentiles percentiles;

START_TEST(none_is_zero) {
    percentiles = (struct percentiles){0};
    ck_assert_uint_eq(percentiles_at(&percentiles, 0.99), 0);
}
END_TEST

START_TEST(each_is_close_from_microseconds_to_days) {
    for (uint64_t unit_us = 1; unit_us < 1000000000; unit_us *= 3) {
        percentiles = (struct percentiles){0};
        for (uint64_t units = 1024; units > 0; units--)
            percentiles_add(&percentiles, units * unit_us);
        for (uint64_t rank = 1; rank <= 1024; rank++) {
            const uint64_t exact = rank * unit_us;
            const uint64_t found = percentiles_at(&percentiles, (double)rank / 1024);
            ck_assert_uint_ge(found, exact);
            ck_assert_uint_le(found, exact + exact / 256);
        }
    }
}
END_TEST

START_TEST(the_longest_is_exact_and_moves_no_other) {
    percentiles = (struct percentiles){0};
    percentiles_add(&percentiles, 7);
    percentiles_add(&percentiles, UINT64_MAX);
    ck_assert_uint_eq(percentiles_at(&percentiles, 0.5), 7);
    ck_assert_uint_eq(percentiles_at(&percentiles, 1), UINT64_MAX);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, none_is_zero);
    tcase_add_test(tests, each_is_close_from_microseconds_to_days);
    tcase_add_test(tests, the_longest_is_exact_and_moves_no_other);
}
