// From outcomes and testimony to a verdict, in the cases that the zoo does not reach.
#include "proto/desync/verdict.h"
#include "tests/support/suite.h"

enum { TICK = 40, UNKNOWN = 0, SERVERS = 1, CLIENTS = 2, THIRD = 3 };

static struct known_hash hash_of(uint64_t number) {
    return (struct known_hash){number != UNKNOWN, number};
}

// `modules` has a letter each for the server, the client and this build; '?' names no module.
static struct testimony testify(const char *modules, uint64_t client_again, uint64_t local) {
    struct testimony testimony = {
        TICK,           hash_of(SERVERS),           hash_of(CLIENTS), hash_of(client_again),
        hash_of(local), local == SERVERS ? 0 : TICK};
    struct build *builds[] = {&testimony.server_build, &testimony.client_build,
                              &testimony.local_build};
    for (int i = 0; i < 3; i++) {
        *builds[i] = build_current();
        if (modules[i] != '?') builds[i]->module[0] = modules[i];
    }
    return testimony;
}

static void pass_all(struct outcome *outcomes) {
    for (int i = 0; i < EXPERIMENT_COUNT; i++) outcomes[i] = (struct outcome){OUTCOME_SAME};
}

static enum verdict judge(const struct outcome *outcomes, struct testimony testimony) {
    return verdict_on_desync(outcomes, true, &testimony).explanation->verdict;
}

START_TEST(sound_rules_are_judged_by_who_agrees) {
    static const struct {
        const char *modules;
        uint64_t client_again, local;
        enum verdict verdict;
    } ROWS[] = {
        {"aaa", SERVERS, SERVERS, VERDICT_OUTSIDE},
        {"aba", CLIENTS, SERVERS, VERDICT_SERVER},
        {"abb", CLIENTS, CLIENTS, VERDICT_CLIENT},
        {"abc", CLIENTS, THIRD, VERDICT_NEITHER},
        {"aaa", CLIENTS, THIRD, VERDICT_NEITHER},

        // No build is blamed that may be the other side's, or that does well here.
        {"aaa", CLIENTS, SERVERS, VERDICT_NONE},
        {"aaa", CLIENTS, CLIENTS, VERDICT_NONE},
        {"aab", CLIENTS, CLIENTS, VERDICT_NONE},
        {"??a", CLIENTS, SERVERS, VERDICT_NONE},
        {"abb", CLIENTS, SERVERS, VERDICT_NONE},
        {"aba", CLIENTS, CLIENTS, VERDICT_NONE},

        // Nor one that was not seen to repeat itself.
        {"aba", UNKNOWN, SERVERS, VERDICT_NONE},
        {"aba", THIRD, SERVERS, VERDICT_NONE},
        {"abc", CLIENTS, UNKNOWN, VERDICT_NONE},
    };
    static struct outcome outcomes[EXPERIMENT_COUNT];
    pass_all(outcomes);
    for (size_t i = 0; i < sizeof ROWS / sizeof *ROWS; i++)
        ck_assert_msg(judge(outcomes, testify(ROWS[i].modules, ROWS[i].client_again,
                                              ROWS[i].local)) == ROWS[i].verdict,
                      "row %zu", i);
}
END_TEST

START_TEST(a_fault_in_other_fields_is_the_cause_only_without_a_rival) {
    static struct outcome outcomes[EXPERIMENT_COUNT];
    pass_all(outcomes);
    outcomes[EXPERIMENT_ROLLBACK] = (struct outcome){OUTCOME_DIFFERS, .tick = 7, .elsewhere = true};
    ck_assert_int_eq(judge(outcomes, testify("aaa", CLIENTS, SERVERS)), VERDICT_ROLLBACK);
    ck_assert_int_eq(judge(outcomes, testify("aba", CLIENTS, SERVERS)), VERDICT_NONE);
    ck_assert_int_eq(judge(outcomes, testify("aaa", SERVERS, SERVERS)), VERDICT_OUTSIDE);

    // The client's second run may have agreed with the server by luck.
    outcomes[EXPERIMENT_RETRY] = outcomes[EXPERIMENT_ROLLBACK];
    ck_assert_int_eq(judge(outcomes, testify("aaa", SERVERS, SERVERS)), VERDICT_NONE);
    outcomes[EXPERIMENT_RETRY].tick = TICK;
    ck_assert_int_eq(judge(outcomes, testify("aaa", SERVERS, SERVERS)), VERDICT_ROLLBACK);
}
END_TEST

START_TEST(of_two_faults_the_one_that_repeats_the_client_is_the_cause) {
    static struct outcome outcomes[EXPERIMENT_COUNT];
    pass_all(outcomes);
    outcomes[EXPERIMENT_AFTER_OTHER] = (struct outcome){OUTCOME_DIFFERS, .tick = 7};
    outcomes[EXPERIMENT_RETRY] = (struct outcome){OUTCOME_DIFFERS, .tick = TICK, .hash = CLIENTS};
    ck_assert_int_eq(judge(outcomes, testify("aaa", CLIENTS, SERVERS)), VERDICT_ROLLBACK);

    // Unless the other fault would upset that experiment too.
    outcomes[EXPERIMENT_BESIDE_TWIN] = outcomes[EXPERIMENT_AFTER_OTHER];
    ck_assert_int_eq(judge(outcomes, testify("aaa", CLIENTS, SERVERS)), VERDICT_GLOBAL);
}
END_TEST

START_TEST(without_isolation_a_static_is_not_told_from_chance) {
    static struct outcome outcomes[EXPERIMENT_COUNT];
    pass_all(outcomes);
    outcomes[EXPERIMENT_ROLLBACK].kind = OUTCOME_DIFFERS;
    ck_assert_int_eq(verdict_on_synctest(outcomes, false).explanation->verdict, VERDICT_ROLLBACK);
    outcomes[EXPERIMENT_REPEAT].kind = OUTCOME_DIFFERS;
    ck_assert_int_eq(verdict_on_synctest(outcomes, false).explanation->verdict, VERDICT_NONE);
    ck_assert_int_eq(verdict_on_synctest(outcomes, true).explanation->verdict, VERDICT_NEITHER);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, sound_rules_are_judged_by_who_agrees);
    tcase_add_test(tests, a_fault_in_other_fields_is_the_cause_only_without_a_rival);
    tcase_add_test(tests, of_two_faults_the_one_that_repeats_the_client_is_the_cause);
    tcase_add_test(tests, without_isolation_a_static_is_not_told_from_chance);
}
