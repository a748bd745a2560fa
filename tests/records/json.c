// Numbers keep their digits on their way through proto/wire/json.h.
#include "proto/wire/json.h"
#include "tests/support/vm.h"

#include <string.h>

static volley_error error;

static cJSON *parse(const char *text) {
    return json_parse(text, strlen(text), &error);
}

static void assert_prints(cJSON *tree, const char *expected) {
    char *text = cJSON_PrintUnformatted(tree);
    ck_assert_pstr_eq(text, expected);
    cJSON_free(text);
    cJSON_Delete(tree);
}

static const char *const UNCHANGED[] = {
    "76561198012345677",
    "[999999999999999,1000000000000000,5000000000000001,9007199254740993,-9007199254740993]",
    "[18446744073709551615,123456789012345678901234567890]",
    "[0,-0,1.0,1.50,0.1,1e3,1E+3,-2.5e-7,0.12345678901234567890123]",
    "{\"1\":\"2\\\"3\\\\\",\"-4\":[true,{\"e\":76561198012345677},null,\"5\"],\"é\":6.0}",
};

START_TEST(a_number_prints_as_it_was_written) {
    cJSON *tree = parse(UNCHANGED[_i]);
    assert_prints(cJSON_Duplicate(tree, true), UNCHANGED[_i]);
    assert_prints(tree, UNCHANGED[_i]);
}
END_TEST

static const char *const REFUSED[][2] = {
    {"[1, 01]", "column 5: not valid JSON"},
    {"[1.]", "not valid JSON"},
    {"[-.5]", "not valid JSON"},
    {"[1234567890123456789012345678901234567890123456789012345678901234]", "not valid JSON"},
    {"{\"far\": 1e999}", "\"far\" is too large"},
};

START_TEST(a_number_that_json_does_not_have_is_refused) {
    ck_assert_ptr_null(parse(REFUSED[_i][0]));
    ASSERT_HAS(error.message, REFUSED[_i][1]);
}
END_TEST

START_TEST(a_key_that_appears_twice_is_refused_in_input_and_not_in_what_is_stored) {
    static const char TWICE[] = "[{\"a\":{\"b\":1,\"c\":2,\"\\u0062\":3}}]";
    static const char ONCE[] = "{\"a\":{\"a\":1,\"A\":2},\"b\":[{\"a\":3},{\"a\":4}]}";
    ck_assert_ptr_null(json_parse_input(TWICE, strlen(TWICE), &error));
    ASSERT_HAS(error.message, "\"b\" appears twice");
    assert_prints(parse(TWICE), "[{\"a\":{\"b\":1,\"c\":2,\"b\":3}}]");
    assert_prints(json_parse_input(ONCE, strlen(ONCE), &error), ONCE);
}
END_TEST

START_TEST(an_integer_is_read_exactly_or_not_at_all) {
    cJSON *tree =
        parse("{\"most\":18446744073709551615,\"over\":18446744073709551616,\"short\":6e1,"
              "\"rounded\":1.8e19,\"negative\":-1,\"half\":0.50,\"text\":\"1\"}");
    uint64_t value = 0;
    uint32_t whole = 0;
    ck_assert(json_get_whole(tree, "short", &whole) && whole == 60);
    ck_assert(!json_get_whole(tree, "most", &whole));
    ck_assert(json_get_u64(tree, "most", &value) && value == UINT64_MAX);
    for (const cJSON *item = tree->child->next; item; item = item->next)
        ck_assert_int_eq(json_get_u64(tree, item->string, &value),
                         strcmp(item->string, "short") == 0);
    cJSON_Delete(tree);
}
END_TEST

START_TEST(a_result_has_exact_scores) {
    cJSON *tree = cJSON_CreateObject();
    json_add_result(tree, &(volley_result){VOLLEY_VICTORY, UINT64_MAX, {76561198012345677, 3}},
                    VOLLEY_SEATS);
    assert_prints(tree, "{\"outcome\":\"victory\",\"team_score\":18446744073709551615,"
                        "\"scores\":[76561198012345677,3]}");
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_loop_test(tests, a_number_prints_as_it_was_written, 0,
                        sizeof UNCHANGED / sizeof *UNCHANGED);
    tcase_add_loop_test(tests, a_number_that_json_does_not_have_is_refused, 0,
                        sizeof REFUSED / sizeof *REFUSED);
    tcase_add_test(tests, a_key_that_appears_twice_is_refused_in_input_and_not_in_what_is_stored);
    tcase_add_test(tests, an_integer_is_read_exactly_or_not_at_all);
    tcase_add_test(tests, a_result_has_exact_scores);
}
