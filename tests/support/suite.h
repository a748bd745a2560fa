// What every Check program in the project has in common.
#ifndef TESTS_SUITE_H
#define TESTS_SUITE_H

#include <check.h>

// Each test program defines this, and adds its tests to `tests`.
void test_suite(TCase *tests);

// How many of `count` seeds to run: all, or in a slow build, the percentage in SEED_SHARE.
int seed_share(int count);

#endif
