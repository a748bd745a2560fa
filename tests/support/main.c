// The entry point of every Check program.
#include "tests/support/suite.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

// Only a guard against a hang: sanitizer builds on a busy machine are many times slower.
enum { TIMEOUT_S = 300 };

int seed_share(int count) {
    const char *percent = getenv("SEED_SHARE");
    return percent ? (int)((count * strtol(percent, NULL, 10) + 99) / 100) : count;
}

static void cap(void) {
    ck_assert(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30}) == 0 &&
              setrlimit(RLIMIT_CPU, &(struct rlimit){10, 10}) == 0);
}

void cap_memory_and_time(TCase *tests) {
    if (!SANITIZED) tcase_add_checked_fixture(tests, cap, NULL);
}

int main(int argc, char **argv) {
    (void)argc;
    const char *slash = strrchr(argv[0], '/');
    Suite *suite = suite_create(slash ? slash + 1 : argv[0]);
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, TIMEOUT_S);
    test_suite(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed > 0;
}
