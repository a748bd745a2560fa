// Settings and players' data: their check, volley/json.h, and what the shooter makes of them.
#include "tests/net/simulator.h"
#include "tests/support/vm.h"
#include "volley/json.h"
#include "volley/shooter.h"

static volley_error error;

START_TEST(an_object_is_kept_without_its_white_space) {
    static const char *const ROWS[][2] = {
        {"\xEF\xBB\xBF{ \"a b\" : [ 1, \"é \\\" \\\\\" ] ,\r\n \"c\":null }\r\n",
         "{\"a b\":[1,\"é \\\" \\\\\"],\"c\":null}"},
        {"{\"line\": \"a\\nb\"}", "{\"line\":\"a\\nb\"}"},
        {" { } ", ""},
        {"", ""},
    };
    char compact[64];
    ck_assert(json_object_compact(ROWS[_i][0], "it", compact, sizeof compact, &error));
    ck_assert_str_eq(compact, ROWS[_i][1]);
}
END_TEST

START_TEST(anything_else_is_refused_with_its_cause) {
    static const char *const ROWS[][2] = {
        {"[1]", "expected '{'"},
        {"{\"a\":1} x", "expected nothing more"},
        {"{\"a\":1,}", "no comma before"},
        {"{\"a\":1e999}", "too large"},
        {"{\"a\":\"\\u0000\"}", "bad \\ escape"},
        {"{\"a\":\"\xE9\"}", "not UTF-8"},
        {"{\"a\":\"\x7F\"}", "no control character"},
        {"{\"a\":[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]}", "more than 16 deep"},
        {"{\"a\":\"0123456789012345678901234567890123456789\"}", "at most 47 bytes"},
    };
    char compact[48];
    ck_assert(!json_object_compact(ROWS[_i][0], "it", compact, sizeof compact, &error));
    ASSERT_HAS(error.message, ROWS[_i][1]);
    ck_assert_str_eq(compact, "");
}
END_TEST

START_TEST(values_are_found_by_path_and_left_alone_on_failure) {
    const char *json = "{\"skip\":{\"n\":[1,{}]},\"n\":-3,\"on\":true,\"f\":0.25,"
                       "\"kit\":{\"items\":[\"rope\",\"lamp\"]}}";
    int32_t whole = 7;
    double number = 0;
    bool on = false;
    char text[5] = "";
    ck_assert(volley_json_integer(json, "absent", 0, 1, &whole, &error) && whole == 7);
    ck_assert(volley_json_integer(json, "kit.items.2", 0, 1, &whole, &error) && whole == 7);
    ck_assert(volley_json_integer(json, "n", -5, 5, &whole, &error) && whole == -3);
    ck_assert(volley_json_number(json, "f", 0, 1, &number, &error) && number == 0.25);
    ck_assert(volley_json_bool(json, "on", &on, &error) && on);
    ck_assert(volley_json_text(json, "kit.items.1", text, sizeof text, &error));
    ck_assert_str_eq(text, "lamp");
    ck_assert(volley_json_number("\xEF\xBB\xBF{\r\n\"f\": 1}\r\n", "f", 0, 1, &number, &error));
    ck_assert(number == 1);

    ck_assert(!volley_json_integer(json, "f", 0, 1, &whole, &error) && whole == -3);
    ck_assert_str_eq(error.message, "\"f\" must be a whole number from 0 to 1");
    ck_assert(!volley_json_text(json, "kit.items.0", text, 4, &error));
    ck_assert(!volley_json_bool(json, "n.deeper", &on, &error));
    ck_assert(!volley_json_choice(json, "kit.items.0", (const char *[]){"axe", "bow", NULL}, &whole,
                                  &error));
    ASSERT_HAS(error.message, "is \"rope\", and must be one of \"axe\", \"bow\"");
}
END_TEST

START_TEST(an_integer_of_64_bits_keeps_every_digit) {
    const char *json = "{\"id\": 76561198012345677, \"text\":\"76561198012345677\","
                       "\"most\":18446744073709551615,\"least\":-9223372036854775808}";
    uint64_t id = 7;
    int64_t balance = 7;
    ck_assert(volley_json_u64(json, "absent", &id, &error) && id == 7);
    ck_assert(volley_json_u64(json, "id", &id, &error) && id == 76561198012345677);
    ck_assert(volley_json_u64(json, "most", &id, &error) && id == UINT64_MAX);
    ck_assert(volley_json_u64(json, "text", &id, &error) && id == 76561198012345677);
    ck_assert(volley_json_i64(json, "id", &balance, &error) && balance == 76561198012345677);
    ck_assert(volley_json_i64(json, "least", &balance, &error) && balance == INT64_MIN);
    ck_assert(!volley_json_i64(json, "most", &balance, &error) && balance == INT64_MIN);

    static const char *const WRONG[] = {
        "[18446744073709551616]", "[-1]", "[1.5]", "[1e3]", "[\"\"]", "[\"12a\"]", "[null]", "[1"};
    for (size_t i = 0; i < sizeof WRONG / sizeof *WRONG; i++) {
        ck_assert_msg(!volley_json_u64(WRONG[i], "0", &id, &error), "%s", WRONG[i]);
        ASSERT_HAS(error.message, "\"0\" must be a whole number");
        ck_assert(id == 76561198012345677);
    }
}
END_TEST

static bool open_with(struct timeline *timeline, const char *settings) {
    struct match_setup setup = {.instance = 1, .seed = 1};
    struct pack *pack = sim_pack("(defn foe [] (wait 999))"
                                 "(defn main [] (spawn 'foe 20 400 :do foe) (wait 999))",
                                 "\"ship\": {\"lives\": 3, \"radius\": 2}");
    strcpy(setup.settings, settings);
    bool opened = timeline_open_with(timeline, volley_shooter_rules(), pack, &setup, &error);
    pack_release(pack);
    return opened;
}

static uint64_t hash_after_some_ticks(struct timeline *timeline) {
    struct tick_inputs inputs = {0};
    struct snapshot snapshot = {0};
    inputs_set_presence(&inputs, 0, VOLLEY_SEAT_PLAYING);
    while (timeline->tick < 10) ck_assert(timeline_step(timeline, &inputs, NULL, NULL));
    ck_assert(timeline_save(timeline, &snapshot, NULL));
    buffer_free(&snapshot.state);
    return snapshot.hash;
}

START_TEST(the_shooter_takes_a_difficulty_and_lives) {
    static const struct {
        const char *settings;
        uint32_t lives;
        float radius;
        bool as_without;
    } ROWS[] = {
        {"{\"difficulty\":\"normal\"}", 3, 2, true},
        {"{\"difficulty\":\"easy\"}", 3, 1, false},
        {"{\"difficulty\":\"hard\",\"lives\":7}", 7, 3, false},
    };
    struct timeline plain, set;
    ck_assert(open_with(&plain, "") && open_with(&set, ROWS[_i].settings));
    ck_assert_int_eq(hash_after_some_ticks(&plain) == hash_after_some_ticks(&set),
                     ROWS[_i].as_without);
    ck_assert_uint_eq(volley_shooter_look(set.game)->ships[0].lives, ROWS[_i].lives);
    ck_assert_float_eq(volley_shooter_look(set.game)->ship_radius, ROWS[_i].radius);
    timeline_close(&plain);
    timeline_close(&set);
}
END_TEST

START_TEST(the_shooter_refuses_other_settings) {
    struct timeline timeline;
    ck_assert(!open_with(&timeline, "{\"live\":1}"));
    ASSERT_HAS(error.message, "unknown key \"live\"; the keys are \"difficulty\", \"lives\"");
    ck_assert(!open_with(&timeline, "{\"lives\":0}"));
    ASSERT_HAS(error.message, "\"lives\" must be a whole number from 1 to 99");
}
END_TEST

START_TEST(a_game_that_cannot_be_configured_refuses_settings) {
    volley_rules rules = *volley_shooter_rules();
    rules.configure = NULL;
    struct pack *pack = sim_pack("(defn main [])", NULL);
    struct timeline timeline;
    ck_assert(!timeline_open_with(&timeline, &rules, pack,
                                  &(struct match_setup){.settings = "{\"lives\":1}"}, &error));
    ck_assert_str_eq(error.message, "the game 'shooter' takes no settings");
    pack_release(pack);
}
END_TEST

START_TEST(a_kind_that_game_json_leaves_out_is_found) {
    static const char *const ROWS[][2] = {
        {"(defn main [] (spawn 'foe 1 1)) ; (spawn 'no 1 1)", NULL},
        {"(defn main []\r\n  ; \"\r\n  (spawn\n 'boss 1 1))",
         "main.bs:4: \"kinds\" in game.json has no \"boss\""},
        {"(defn main [] (fire :kind 'rice))", "has no \"rice\""},
    };
    const volley_rules *rules = volley_shooter_rules();
    struct pack *pack = sim_pack(ROWS[_i][0], NULL);
    ck_assert_msg(pack_load(pack, rules, &error), "%s", error.message);
    ck_assert_int_eq(rules->check(pack->content, &pack->files, &error), !ROWS[_i][1]);
    if (ROWS[_i][1]) ASSERT_HAS(error.message, ROWS[_i][1]);
    pack_release(pack);
}
END_TEST

START_TEST(the_built_in_packs_list_all_their_kinds) {
    const volley_rules *rules = volley_shooter_rules();
    void *content = rules->load(rules->packs[_i], &error);
    ck_assert_msg(rules->check(content, rules->packs[_i], &error), "%s", error.message);
    rules->unload(content);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_loop_test(tests, an_object_is_kept_without_its_white_space, 0, 4);
    tcase_add_loop_test(tests, anything_else_is_refused_with_its_cause, 0, 9);
    tcase_add_test(tests, values_are_found_by_path_and_left_alone_on_failure);
    tcase_add_test(tests, an_integer_of_64_bits_keeps_every_digit);
    tcase_add_loop_test(tests, the_shooter_takes_a_difficulty_and_lives, 0, 3);
    tcase_add_test(tests, the_shooter_refuses_other_settings);
    tcase_add_test(tests, a_game_that_cannot_be_configured_refuses_settings);
    tcase_add_loop_test(tests, a_kind_that_game_json_leaves_out_is_found, 0, 3);
    tcase_add_loop_test(tests, the_built_in_packs_list_all_their_kinds, 0, 3);
}
