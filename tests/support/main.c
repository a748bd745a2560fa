// The entry point of every Check program.
#include "suite.h"

#include <stdlib.h>
#include <string.h>

// Only a guard against a hang: sanitizer builds on a busy machine are many times slower.
enum { TIMEOUT_S = 300 };

int seed_share(int count) {
    const char *percent = getenv("SEED_SHARE");
    return percent ? (int)((count * strtol(percent, NULL, 10) + 99) / 100) : count;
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
