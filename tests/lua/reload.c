// A reload takes what the author has changed, and keeps what the match has.
#include "tests/lua/harness.h"

#include <stdio.h>
#include <stdlib.h>

// Each script runs for two steps, is reloaded, and runs for two more. It defines `step` and `get`.
static const struct {
    const char *before, *after, *expected;
} EDITS[] = {
    // A constant changes, in a local, a global and a table, and the state beside it stays.
    {"local K, n = 1, 0 function step() n = n + K end function get() return n end",
     "local K, n = 10, 0 function step() n = n + K end function get() return n end", "22"},
    {"K, n = 1, 0 function step() n = n + K end function get() return n end",
     "K, n = 10, 0 function step() n = n + K end function get() return n end", "22"},
    {"local t = { k = { 1 }, n = 0, gone = 1 } function step() t.n = t.n + t.k[1] end "
     "function get() end",
     "local t = { k = { 10 }, n = 0, new = 5 } function step() t.n = t.n + t.k[1] end "
     "function get() return { t.n, t.new, t.gone } end",
     "[22,5]"},

    // The only function that uses a local is renamed and moved.
    {"local n = 0 local function a() n = n + 1 end function step() a() end function get() end",
     "\n\nlocal n = 0 local function b() n = n + 10 return n end function step() last = b() end "
     "function get() return last end",
     "22"},

    // Objects that exist get their class's new method, and a function that they hold its new code.
    {"local C = {} C.__index = C function C:f() return 1 end local function g() return 1 end "
     "local all, n = {}, 0 function step() all[1] = all[1] or setmetatable({ g = g }, C) "
     "n = n + all[1]:f() + all[1].g() end function get() return n end",
     "local C = {} C.__index = C function C:f() return 10 end local function g() return 100 end "
     "local all, n = {}, 0 function step() all[1] = all[1] or setmetatable({ g = g }, C) "
     "n = n + all[1]:f() + all[1].g() end function get() return n end",
     "224"},

    // A coroutine goes on from where it was, with new constants and new functions to call.
    {"local K, log = 1, {} local function f(i) return i end step = coroutine.wrap(function() "
     "for i = 1, 9 do log[i] = K * f(i) coroutine.yield() end end) function get() return log end",
     "local K, log = 10, {} local function f(i) return -i end step = coroutine.wrap(function() "
     "for i = 1, 9 do log[i] = K * f(i) coroutine.yield() end end) function get() return log end",
     "[1,2,-30,-40]"},

    // A variable that the match has pointed at another function stays there.
    {"local phase\nlocal function two() n = 2 end\nlocal function one() phase = two end\nphase = "
     "one "
     "function step() phase() end function get() return n end",
     "local phase\nlocal function two() n = 20 end\nlocal function one() n = -1 phase = two end\n"
     "phase = one function step() phase() end function get() return { n, volley.tick } end",
     "[20,4]"},

    // Closures of one function keep variables of their own.
    {"local function counter() local n = 0 return function(k) n = n + k return n end end "
     "local a, b = counter(), counter() function step() a(1) b(10) end function get() end",
     "local function counter() local n = 0 return function(k) n = n + 2 * k return n end end "
     "local a, b = counter(), counter() function step() a(1) b(10) end "
     "function get() return { a(0), b(0) } end",
     "[6,60]"},

    // What the top level draws at random has not been edited, and what the match removed stays so.
    {"local x, left = math.random(1 << 40), { {}, {} } function step() x = 0 left[2] = nil end "
     "function get() end",
     "local x, left = math.random(1 << 40), { {}, {} } function step() end "
     "function get() return { x, #left } end",
     "[0,1]"},

    // A new table's functions use the match's variables.
    {"local n = 0 function step() n = n + 1 end function get() end",
     "local n = 0 local extra = { add = function() n = n + 10 end } function step() extra.add() "
     "end "
     "function get() return n end",
     "22"},

    // A new closure does not take the variable of another.
    {"local function m(k) return function() return k end end local fast = m(5) "
     "function step() fast() end function get() end",
     "local function m(k) return function() return k end end local slow = m(1) local fast = m(5) "
     "function step() fast() end function get() return { slow(), fast() } end",
     "[1,5]"},

    // What the top level does to the players and the libraries is not done again.
    {"local p, abs = volley.players[1], math.abs p.n = 0 function math.abs(x) return abs(x) + 1 "
     "end "
     "function step() p.n = p.n + 1 end function get() end",
     "local p, abs = volley.players[1], math.abs p.n = 0 function math.abs(x) return abs(x) + 1 "
     "end "
     "function string.twice(s) return s .. s end local text = ('a'):twice() "
     "function step() p.n = p.n + 1 end function get() return { p.n, math.abs(0), text:twice() } "
     "end",
     "[4,1,\"aaaa\"]"},

    // The top level's effects happen once.
    {"volley.set_score(1) function step() volley.set_score(5) end function get() end",
     "volley.finish('defeat') function step() end function get() return 0 end", "0"},
};

static const char *as_game(const char *script) {
    static char text[1024];
    snprintf(text, sizeof text, "%s return { step = function() step() end, get = get }", script);
    return text;
}

START_TEST(an_edit_is_merged) {
    start(PACK(as_game(EDITS[_i].before)));
    run_steps(2);
    reload(PACK(as_game(EDITS[_i].after)));
    run_steps(2);
    ck_assert_str_eq(call("get"), EDITS[_i].expected);
    ck_assert_int_eq(rules->result(game).outcome, VOLLEY_RUNNING);
}

#define USER                                                                         \
    "return { step = function() require('late').add() end, get = function() return " \
    "require('late').n end }"
#define LATE(amount) "local m = { n = 0 } function m.add() m.n = m.n + " amount " end return m"

START_TEST(a_module_that_a_step_required_is_reloaded_again_and_again) {
    start(PACK(USER, "late.lua", LATE("1")));
    run_steps(1);
    reload(PACK(USER, "late.lua", LATE("10")));
    run_steps(1);
    reload(PACK(USER, "late.lua", "\n" LATE("require('new')"), "new.lua", "return 100"));
    run_steps(1);
    ck_assert_str_eq(call("get"), "111");
}

START_TEST(a_late_module_that_needs_the_match_blocks_no_other_edit) {
    static const char LATE_MODULE[] = "return 1 // volley.tick";
    start(PACK(as_game("function step() require 'late' end function get() end"), "late.lua",
               LATE_MODULE));
    run_steps(1);
    reload(PACK(as_game("function step() end function get() return require 'late' end"), "late.lua",
                LATE_MODULE));
    ck_assert_str_eq(call("get"), "1");
}

START_TEST(a_reload_leaves_the_random_numbers_alone) {
    const char *const *files =
        PACK(as_game("math.random() function step() n = math.random(1 << 40) end "
                     "function get() return n end"));
    char expected[32];
    start(files);
    run_steps(4);
    snprintf(expected, sizeof expected, "%s", call("get"));
    start(files);
    run_steps(2);
    reload(files);
    run_steps(2);
    ck_assert_str_eq(call("get"), expected);
}

START_TEST(a_bad_edit_changes_nothing) {
    start(PACK(USER, "late.lua", LATE("1")));
    run_steps(1);
    const uint64_t hash = rules->sandbox->hash(game);
    ck_assert(!try_reload(PACK(USER, "late.lua", "\nerror('not yet')")));
    assert_has(error.message, "late.lua:2: not yet");
    ck_assert_uint_eq(rules->sandbox->hash(game), hash);
}

START_TEST(in_a_watched_match_an_error_holds_it_until_a_reload) {
    is_watched = true;
    start(PACK(USER, "late.lua", LATE("typo")));
    run_steps(1);
    assert_has(output(), "late.lua:1: attempt to perform arithmetic");
    run_steps(5);
    ck_assert_str_eq(output(), "");
    ck_assert_str_eq(failure(), "");
    reload(PACK(USER, "late.lua", LATE("10")));
    run_steps(1);
    ck_assert_str_eq(call("get"), "10");
}

START_TEST(the_top_level_knows_the_seats_and_so_does_its_edit) {
#define SHARE(total)       \
    "local share = " total \
    " // volley.seats return { step = print, get = function() return share end }"
    inputs.seats = 3;
    start(PACK(SHARE("12")));
    ck_assert_str_eq(call("get"), "4");
    reload(PACK(SHARE("18")));
    ck_assert_str_eq(call("get"), "6");
}

START_TEST(a_pattern_is_reloaded) {
    static const char MAIN[] =
        "actors = { [volley.patterns.spawn('go', 0, 0)] = true } return { step = function() end, "
        "get = function() return volley.patterns.events() end }";
#define PATTERN(n) "(defn say [] (emit 'n " n ") (wait 1)) (defn go [] (forever (say)))"
    start(PACK(MAIN, "p.bs", PATTERN("1")));
    run_steps(2);
    reload(PACK(MAIN, "p.bs", PATTERN("2")));
    run_steps(2);
    assert_has(call("get"), "\"value\":2");
    ck_assert_ptr_null(strstr(call("get"), "},{"));
}

START_TEST(large_files_stay_out_of_the_state) {
    enum { LARGE_BYTES = 60 << 20 };
    uint8_t *large = memset(malloc(LARGE_BYTES), 'x', LARGE_BYTES);
    const char *main =
        as_game("function step() end function get() return volley.read('map', 9, 10) end");
    const volley_file files[] = {{"main.lua", (const uint8_t *)main, strlen(main)},
                                 {"map", large, LARGE_BYTES}};
    const volley_pack pack = {"large", files, 2};
    ck_assert_msg(try_start_pack(&pack, 1) && rules->reload(game, &pack, false, &error), "%s",
                  error.message);
    ck_assert_str_eq(call("get"), "\"xx\"");
    ck_assert_uint_lt(rules->save(game, NULL, 0), 1 << 20);

    large[0] = 'y';
    ck_assert(!rules->reload(game, &pack, false, &error));
    assert_has(error.message, "memory");
    ck_assert_str_eq(failure(), "");
    free(large);
}

void add_reload_tests(TCase *tests) {
    tcase_add_loop_test(tests, an_edit_is_merged, 0, sizeof EDITS / sizeof *EDITS);
    tcase_add_test(tests, a_module_that_a_step_required_is_reloaded_again_and_again);
    tcase_add_test(tests, a_late_module_that_needs_the_match_blocks_no_other_edit);
    tcase_add_test(tests, a_reload_leaves_the_random_numbers_alone);
    tcase_add_test(tests, a_bad_edit_changes_nothing);
    tcase_add_test(tests, in_a_watched_match_an_error_holds_it_until_a_reload);
    tcase_add_test(tests, the_top_level_knows_the_seats_and_so_does_its_edit);
    tcase_add_test(tests, a_pattern_is_reloaded);
    tcase_add_test(tests, large_files_stay_out_of_the_state);
}
