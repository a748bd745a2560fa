// How the shooter reads game.json.
#include "proto/timeline/pack.h"
#include "tests/support/vm.h"
#include "volley/shooter.h"

#include <stdio.h>

#define TEN "0123456789"
#define SEVENTY TEN TEN TEN TEN TEN TEN TEN

static struct pack *pack_with(const char *config) {
    const char *script = "(defn main [] (wait 9))";
    const volley_file files[] = {{"game.json", (const uint8_t *)config, strlen(config)},
                                 {"main.bs", (const uint8_t *)script, strlen(script)}};
    return pack_from_files(&(volley_pack){"test", files, 2}, NULL);
}

static void assert_refused(const char *config, const char *complaint) {
    volley_error error;
    struct pack *pack = pack_with(config);
    ck_assert_msg(!pack_load(pack, volley_shooter_rules(), &error), "%s", config);
    ASSERT_HAS(error.message, complaint);
    pack_release(pack);
}

static const char *const BAD_SETTINGS[][2] = {
    {"\"feild\": {}", "unknown key \"feild\""},
    {"\"field\": {\"width\": \"wide\"}", "\"field.width\" must be a number"},
    {"\"field\": {\"width\": 63}", "from 64 to 4096"},
    {"\"field\": {\"background\": \"red\"}", "\"field.background\" must be a colour"},
    {"\"field\": {\"background\": \"#fff\"}", "must be a colour"},
    {"\"field\": {\"background\": \"#ffffffg\"}", "must be a colour"},
    {"\"field\": {\"background\": 0}", "must be a string"},
    {"\"field\": []", "\"field\" must be an {object}"},
    {"\"ship\": {\"lives\": 1.5}", "\"ship.lives\" must be a whole number"},
    {"\"ship\": {\"flight\": \"thurst\"}", "one of \"direct\", \"thrust\""},
    {"\"ship\": {\"flight\": 1}", "must be a string"},
    {"\"aim_delay_ticks\": 61", "aim_delay_ticks"},
    {"\"aim_delay_ticks\": 1e+999", "aim_delay_ticks"},
    {"\"aim_delay_ticks\": 01", "a number is malformed"},
    {"\"aim_delay_ticks\": 1E", "a number is malformed"},
    {"\"aim_delay_ticks\": 1.", "a number is malformed"},
    {"\"loop\": 1", "true or false"},
    {"\"loop\": false, \"loop\": true", "duplicate key \"loop\""},
    {"\"title\": 5", "\"title\" must be a string"},
    {"\"title\": \"" SEVENTY "\"", "\"title\" must have"},
    {"\"title\": \"" SEVENTY SEVENTY SEVENTY SEVENTY "\"", "a string is over"},
    {"\"title\": \"\\ud800\"", "bad \\ escape"},
    {"\"title\": \"\\ud800\\u0041\"", "bad \\ escape"},
    {"\"title\": \"\\udc00\"", "bad \\ escape"},
    {"\"title\": \"\\u00g0\"", "bad \\ escape"},
    {"\"title\": \"C:\\games\"", "bad \\ escape"},
    {"\"title\": \"caf\xE9\"", "not UTF-8"},
    {"\"title\": \"\xFF\"", "not UTF-8"},
    {"\"title\": \"\xC0\xAF\"", "not UTF-8"},
    {"\"title\": \"\xED\xA0\x80\"", "not UTF-8"},
    {"\"title\": \"\xF4\x90\x80\x80\"", "not UTF-8"},
    {"\"title\": \"a\tb\"", "control character"},
    {"\"title\": \"open\r\n", "no closing quote"},
    {"\"script\": \"\"", "\"script\" must have 1 to"},
    {"\"script\": \"other.bs\"", "no other.bs"},
    {"\"format\": 2", "\"format\" must be"},
    {"\"inputs\": {\"\": 1}", "must have 1 to"},
    {"\"inputs\": {\"" SEVENTY "\": 1}", "must have 1 to"},
    {"\"inputs\": {\"a\": 1, \"a\": 2}", "duplicate key \"inputs.a\""},
    {"\"inputs\": {a: 1}", "a name in \"quotes\""},
    {"\n\"kinds\": {\"a\": {\"boss\": true}}", "game.json:2: \"kinds.a\" is a boss"},
};

START_TEST(a_wrong_setting_is_named) {
    char config[512];
    snprintf(config, sizeof config, "{\"playlist\": [{\"run\": \"main\"}], %s}",
             BAD_SETTINGS[_i][0]);
    assert_refused(config, BAD_SETTINGS[_i][1]);
}
END_TEST

static const char *const BAD_FILES[][2] = {
    {"", "expected '{', found the end of the file"},
    {"\xFF\xFE{", "UTF-16"},
    {"// Mine.\n{}", "JSON has no comments"},
    {"{\xE2\x80\x9Cloop", "found the byte 0xE2"},
    {"{\"loop", "no closing quote"},
    {"{\"loop\" true}", "expected ':'"},
    {"{\"loop\": true\r\n\t\"title\": \"\"}", "game.json:2: expected ',' or '}'"},
    {"{\"loop\": true,}", "no comma before '}'"},
    {"{}", "missing key \"playlist\""},
    {"{\"playlist\": {}}", "must be a [list]"},
    {"{\"playlist\": []}", "must not be empty"},
    {"{\"playlist\": [\n{\n}]}", "game.json:2: missing key \"playlist[0].run\""},
    {"{\"playlist\": [{\"run\": \"main\"} {}]}", "expected ',' or ']'"},
    {"{\"playlist\": [{\"run\": \"main\"}]} {", "expected the end of the file"},
    {"{\"playlist\": [{\"run\": \"main\", \"kind\": \"a\"}]}",
     "\"playlist[0].kind\" is not one of"},
    {"{\"playlist\": [{\"run\": \"main\", \"x\": -99}]}", "\"playlist[0].x\" is outside"},
    {"{\"playlist\": [{\"run\": \"main\", \"y\": 999}]}", "\"playlist[0].y\" is outside"},
    {"{\"playlist\": [{\"run\": \"mian\"}]}", "mian"},
    {"{\"playlist\": [{\"run\": \"main\", \"arguments\": [1]}]}", "argument"},
};

START_TEST(a_malformed_file_is_refused_with_its_cause) {
    assert_refused(BAD_FILES[_i][0], BAD_FILES[_i][1]);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_loop_test(tests, a_wrong_setting_is_named, 0,
                        sizeof BAD_SETTINGS / sizeof *BAD_SETTINGS);
    tcase_add_loop_test(tests, a_malformed_file_is_refused_with_its_cause, 0,
                        sizeof BAD_FILES / sizeof *BAD_FILES);
}
