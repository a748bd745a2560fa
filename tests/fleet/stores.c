// What a caller may expect of a store. Each test runs on both: a lone server's, and a fleet's.
#include "server/common/wall_clock.h"
#include "tests/fleet/simulated_redis.h"
#include "tests/fleet/simulated_server.h"
#include "tests/support/suite.h"

#include <stdlib.h>
#include <string.h>

static struct simulated_server server;
static struct store *const store = &server.process.store;

static void run_for(uint64_t duration_us) {
    for (const uint64_t end_us = simulated.now_us + duration_us; simulated.now_us < end_us;) {
        simulated.now_us += 5000;
        server_step(&server);
        simulated_redis_step();
    }
}

static void begin(bool is_in_fleet) {
    simulated_system_reset(1);
    simulated_redis_reset();
    server_create(&server, 0, is_in_fleet);
    run_for(SECOND_US);
}

static void restart(void) {
    run_for(SECOND_US);
    server_kill(&server);
    run_for(SECOND_US);
}

static void count_answer(struct store_request *request) {
    ++*(int *)request->context;
}

#define ASK(function, asked)                                                                  \
    do {                                                                                      \
        int answers = 0;                                                                      \
        (asked)->request = (struct store_request){.done = count_answer, .context = &answers}; \
        function(store, asked);                                                               \
        ck_assert_int_eq(answers, 0);                                                         \
        run_for(SECOND_US / 5);                                                               \
        ck_assert_int_eq(answers, 1);                                                         \
    } while (0)

// Each result is unlike any other, and comes under a later fence.
static enum store_verdict end_match(uint64_t instance, enum result_kind kind, int tick) {
    static uint64_t fence;
    char result[96];
    snprintf(result, sizeof result, "{\"match\":\"m\",\"tick\":%d,\"kind\":\"%c\",\"fence\":%d}",
             tick, kind, (int)++fence);
    const struct match_record record = {.result_kind = kind, .result = result};
    struct match_write write = {.key = {"m", instance},
                                .what = {ACTION_END, fence},
                                .record = &record,
                                .journal = &(struct buffer){0},
                                .keyframe = &(struct buffer){0}};
    ASK(store_write, &write);
    return write.request.verdict;
}

// Gives the kinds of the results as letters, and the last one's cursor.
static const char *list_results(uint64_t *cursor, size_t limit) {
    static char kinds[16];
    struct list_request list = {.kind = LIST_RESULTS,
                                .has_cursor = cursor != NULL,
                                .cursor = cursor ? *cursor : 0,
                                .limit = limit};
    ASK(store_list, &list);
    ck_assert_int_eq(list.request.verdict, STORE_ACCEPTED);
    char *end = kinds;
    for (const cJSON *item = list.items->child; item; item = item->next) {
        cJSON *result = json_parse(item->valuestring, strlen(item->valuestring), NULL);
        *end++ = json_get_text(result, "kind")[0];
        if (cursor) *cursor = strtoull(json_get_text(result, "cursor"), NULL, 10);
        cJSON_Delete(result);
    }
    *end = '\0';
    cJSON_Delete(list.items);
    return kinds;
}

START_TEST(only_a_final_result_replaces_one_that_is_not) {
    static const char KINDS[] = "afpd", *const KEPT[] = {"aapd", "ffpd", "pppp", "dddd"};
    begin(_i);
    uint64_t cursor = 0, instance = 0;
    for (int first = 0; first < 4; first++)
        for (int second = 0; second < 4; second++) {
            const char kept[] = {KEPT[first][second], '\0'};
            const bool replaces = kept[0] != KINDS[first];
            ck_assert_int_eq(end_match(++instance, KINDS[first], 1), STORE_ACCEPTED);
            uint64_t before = cursor;
            ck_assert_int_eq(list_results(&cursor, 9)[0], KINDS[first]);
            ck_assert_int_eq(end_match(instance, KINDS[second], 1),
                             replaces ? STORE_ACCEPTED : STORE_REFUSED);
            ck_assert_str_eq(list_results(&cursor, 9), replaces ? kept : "");
            ck_assert_str_eq(list_results(&before, 9), kept);
        }
    server_destroy(&server);
}
END_TEST

START_TEST(a_cursor_misses_nothing_through_restarts_and_steps_of_the_clock) {
    begin(_i);
    uint64_t cursor = 0;
    simulated.wall_offset_us = INT64_C(3600) * SECOND_US;
    run_for(2 * SECOND_US);
    end_match(1, RESULT_PLAYED, 1);
    ck_assert_str_eq(list_results(&cursor, 9), "p");
    simulated.wall_offset_us = 0;
    restart();
    end_match(2, RESULT_ABANDONED, 1);
    end_match(3, RESULT_DELETED, 1);
    end_match(4, RESULT_FAULT, 1);
    ck_assert_str_eq(list_results(&cursor, 2), "ad");
    ck_assert_str_eq(list_results(&cursor, 2), "f");
    ck_assert_str_eq(list_results(NULL, 2), "df");
    cursor += INT64_C(86400) * SECOND_US;
    ck_assert_str_eq(list_results(&cursor, 9), "padf");
    server_destroy(&server);
}
END_TEST

START_TEST(no_result_is_listed_again_after_a_long_quiet_time) {
    static const uint64_t DAYS[] = {40, 400};
    begin(true);
    uint64_t cursor = 0;
    end_match(1, RESULT_PLAYED, 1);
    ck_assert_str_eq(list_results(&cursor, 9), "p");
    run_for(2 * SECOND_US);
    simulated.now_us += DAYS[_i] * 86400 * SECOND_US;
    run_for(20 * SECOND_US);
    ck_assert_str_eq(list_results(&cursor, 9), "");
    server_destroy(&server);
}
END_TEST

START_TEST(tokens_names_and_ended_instances_are_remembered_for_their_time) {
    begin(_i);
    const struct used_token use = {{7}, {true, true, 5, {9}}, wall_clock_s() + 60};
    store_note_token_use(store, &use);
    store_remember_name(store, ROW_SET_UP_NAME, "m", wall_clock_s() + 3600);
    store_remember_name(store, ROW_FAULTY_NAME, "m", wall_clock_s() + 10);
    end_match(5, RESULT_PLAYED, 60);
    end_match(6, RESULT_ABANDONED, 0);
    restart();

    struct match_lookup lookup = {.key = {"m", 5}, .has_token = true, .token_id = {7}};
    const struct lookup_answer *found = &lookup.answer;
    ASK(store_find, &lookup);
    ck_assert(found->token.used && found->token.match_began && found->token.instance == 5 &&
              found->token.ticket[0] == 9);
    ck_assert(found->is_set_up_name && found->is_faulty_name && found->instance_began &&
              found->standing.trusts_absence);
    run_for(12 * SECOND_US);
    lookup.key.instance = 6;
    lookup.token_id[0] = 8;
    ASK(store_find, &lookup);
    ck_assert(!found->token.used && found->is_set_up_name && !found->is_faulty_name &&
              !found->instance_began);
    lookup_answer_free(&lookup.answer);
    server_destroy(&server);
}
END_TEST

START_TEST(a_copy_of_a_match_that_has_its_result_cannot_be_taken) {
    begin(_i);
    end_match(5, RESULT_PLAYED, 60);
    run_for(4 * SECOND_US);
    for (uint64_t instance = 5; instance <= 6; instance++) {
        struct match_write write = {
            .key = {"m", instance}, .what = {ACTION_TAKE, 1}, .has_copy = true};
        ASK(store_write, &write);
        ck_assert_int_eq(write.request.verdict, instance == 5 ? STORE_REFUSED : STORE_ACCEPTED);
    }
    server_destroy(&server);
}
END_TEST

// Redis has the match as an earlier process's, under the fence 3. This server has a copy of it.
START_TEST(only_a_later_owner_is_put_back_when_it_asks_about_a_move) {
    const bool is_later = _i;
    begin(true);
    struct match_write write = {.key = {"m", 5},
                                .what = {ACTION_SAVE, 3},
                                .record = &(struct match_record){0},
                                .journal = &(struct buffer){0},
                                .keyframe = &(struct buffer){0}};
    run_for(SECOND_US / 10); // A renewal would offer the match to the table, which has no entry.
    ASK(store_write, &write);
    ck_assert_int_eq(write.request.verdict, STORE_ACCEPTED);
    server_kill(&server);
    run_for(4 * SECOND_US + SECOND_US / 10);

    write.what = (struct lifecycle_request){ACTION_CONFIRM, is_later ? 4 : 2};
    ASK(store_write, &write);
    ck_assert_int_eq(write.request.verdict, is_later ? STORE_REFUSED : STORE_ACCEPTED);
    struct match_lookup lookup = {.key = {"m", 5}, .wants_instance = true};
    ASK(store_find, &lookup);
    ck_assert_int_eq(lookup.answer.standing.owner, is_later ? OWNER_SELF : OWNER_LAPSED);
    lookup_answer_free(&lookup.answer);
    server_destroy(&server);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_unchecked_fixture(tests, simulated_redis_start, simulated_redis_stop);
    tcase_add_loop_test(tests, only_a_final_result_replaces_one_that_is_not, 0, 2);
    tcase_add_loop_test(tests, a_cursor_misses_nothing_through_restarts_and_steps_of_the_clock, 0,
                        2);
    tcase_add_loop_test(tests, no_result_is_listed_again_after_a_long_quiet_time, 0, 2);
    tcase_add_loop_test(tests, tokens_names_and_ended_instances_are_remembered_for_their_time, 0,
                        2);
    tcase_add_loop_test(tests, a_copy_of_a_match_that_has_its_result_cannot_be_taken, 0, 2);
    tcase_add_loop_test(tests, only_a_later_owner_is_put_back_when_it_asks_about_a_move, 0, 2);
}
