// What every Check program in the project has in common.
#ifndef TESTS_SUPPORT_SUITE_H
#define TESTS_SUPPORT_SUITE_H

#include <check.h>

// Each test program defines this, and adds its tests to `tests`.
void test_suite(TCase *tests);

// How many of `count` seeds to run: all, or in a slow build, the percentage in SEED_SHARE.
int seed_share(int count);

// Holds each test to 1 GiB of address space and 10 s of CPU time. A build with a sanitizer needs
// more of both, and is left alone.
void cap_memory_and_time(TCase *tests);

#endif
