// What a script is given, what it gives back, and what becomes of its errors.
#include "host/records/pack_file.h"
#include "tests/lua/harness.h"

#include <stdio.h>

#define GAME(body) "local game = { step = function() end }\n" body "\nreturn game"

START_TEST(the_libraries_are_those_without_io) {
    start(PACK(
        GAME("function game.list() return { io, os, dofile, loadfile } end\n"
             "function game.use() return load('return ' .. utf8.char(55))() .. _VERSION end")));
    ck_assert_str_eq(call("list"), "[]");
    ck_assert_str_eq(call("use"), "\"7Lua 5.4\"");
}

START_TEST(require_reads_the_pack_as_users_save_it) {
    start(PACK("\xEF\xBB\xBF#!/usr/bin/lua\r\n" GAME(
                   "function game.get() return { require 'a.b', require 'é c', runs } end\r\n"
                   "require 'a.b'\r\n"
                   "function game.miss() require 'a.z' end\r\n"
                   "function game.part() return volley.read('a/b.lua', 1, 4) end"),
               "a/b.lua", "runs = (runs or 0) + 1 return ...", "é c/init.lua", "return 5"));
    ck_assert_str_eq(call("get"), "[\"a.b\",5,1]");
    assert_has(call("miss"), "main.lua:5: module 'a.z' not found: the pack has no a/z.lua");
    ck_assert_str_eq(call("part"), "\"runs\"");
}

static const struct {
    const char *main, *other, *message;
} BAD_PACKS[] = {
    {"x = = 1", "\n\nend", "main.lua:1: unexpected symbol near '='\nother.lua:3: <eof> expected"},
    {"return {}", "", "main.lua must return a table that has a function `step`"},
    {"require 'other'", "\nlocal x = nil + 1", "other.lua:2: attempt to perform arithmetic"},
    {"require 'other'", "require 'main'", "other.lua:1: module 'main' requires itself"},
    {"\xFF\xFEr", "", "main.lua:1: this looks like UTF-16"},
    {GAME("game.width = 0"), "", "`width` must be a whole number from 1"},
};

START_TEST(a_pack_that_cannot_start_is_refused) {
    ck_assert(!try_start(PACK(BAD_PACKS[_i].main, "other.lua", BAD_PACKS[_i].other), 1));
    assert_has(error.message, BAD_PACKS[_i].message);
}

START_TEST(the_top_level_draws_from_the_match_s_seed) {
    char drawn[3][32];
    for (int i = 0; i < 3; i++) {
        ck_assert(try_start(
            PACK(GAME("local n = math.random(1 << 40) game.get = function() return n end")),
            (uint64_t)i / 2));
        snprintf(drawn[i], sizeof drawn[i], "%s", call("get"));
    }
    ck_assert_str_eq(drawn[0], drawn[1]);
    ck_assert_str_ne(drawn[0], drawn[2]);
}

START_TEST(a_step_sees_players_inputs_and_commands) {
    start(PACK(GAME(
        "local log = {}\n"
        "function game.configure(s) return s.why or table.insert(log, s.deep.list[2]) end\n"
        "function game.join(p) table.insert(log, { p.seat, p.name, p.data.id, p.data.text }) end\n"
        "function game.command(p, text) table.insert(log, p.seat .. text) end\n"
        "function game.step(players) local p = players[4]\n"
        "  table.insert(log, { volley.tick, volley.seats, players[1].presence, "
        "players[3].presence,\n"
        "    p.held.down, p.held.a, p.pressed.r, p.move_x, p.aim_x, p.aim_y }) end\n"
        "function game.get() return log end")));
    ck_assert(!rules->configure(game, "{\"why\":\"no such level\"}", &error));
    ck_assert_str_eq(error.message, "no such level");
    ck_assert(rules->configure(game, "{\"deep\":{\"list\":[1,2.5]}}", &error));
    rules->join(
        game, 3,
        &(volley_player){"Zoë", "{\"id\":9007199254740993,\"text\":\"\\n\\ud83d\\ude00\"}"});
    send_command(3, " buy");
    inputs = (volley_step){{VOLLEY_SEAT_AWAY, [3] = VOLLEY_SEAT_PLAYING}, .seats = 4};
    const volley_script_input input = {VOLLEY_SCRIPT_DOWN, VOLLEY_SCRIPT_R, -128, 0, 0, 127};
    memcpy(inputs.input[3], &input, sizeof input);
    run_steps(1);
    ck_assert_str_eq(call("get"), "[2.5,[4,\"Zoë\",9007199254740993,\"\\u000A😀\"],\"4 buy\","
                                  "[1,4,\"away\",\"empty\",true,false,true,-1,0,1]]");
}

static void keep_event(void *kept, const volley_event *event) {
    *(volley_event *)kept = *event;
}

static void list_stat(void *list, const char *name, int seat, double value) {
    sprintf((char *)list + strlen(list), "%s %d %g;", name, seat, value);
}

START_TEST(a_script_gives_events_scores_stats_and_the_outcome) {
    start(PACK(
        GAME("function game.command() volley.emit(7, 8, 2, 1.5, 2.5, 3) end\n"
             "function game.position(seat) if seat == 2 then return 3, 4 end end\n"
             "function game.step() volley.set_score(5, 1) volley.set_score(6, 2)\n"
             "  volley.set_stat('gold', volley.tick) volley.set_stat('hits', 0.5, 2)\n"
             "  if volley.tick == 2 then volley.finish('defeat') volley.set_score(99) end end")));
    volley_event event = {0};
    inputs.emit = keep_event;
    inputs.listener = &event;
    send_command(0, "x");
    run_steps(1);
    ck_assert_mem_eq(&event, (&(volley_event){7, 8, 1, 1.5F, 2.5F, 3}), sizeof event);
    ck_assert(rules->result(game).outcome == VOLLEY_RUNNING &&
              rules->result(game).team_score == 11);
    run_steps(1);
    const volley_result result = rules->result(game);
    ck_assert(result.outcome == VOLLEY_DEFEAT && result.team_score == 99 && result.score[1] == 6);
    char stats[64] = "";
    rules->stats(game, list_stat, stats);
    ck_assert_str_eq(stats, "gold -1 2;hits 1 0.5;");
    float x, y;
    ck_assert(!rules->position(game, 0, &x, &y) && rules->position(game, 1, &x, &y) && x == 3 &&
              y == 4);
}

START_TEST(each_bot_has_random_numbers_of_its_own) {
    start(PACK(GAME("function game.bot_command() return tostring(math.random(1 << 60)) end")));
    uint8_t drawn[3][VOLLEY_COMMAND_MAX] = {0};
    for (int i = 0; i < 3; i++) rules->bot_command(game, i % 2, (uint64_t)i / 2, 1, drawn[i]);
    ck_assert_str_ne((char *)drawn[0], (char *)drawn[1]);
    ck_assert_str_ne((char *)drawn[0], (char *)drawn[2]);
}

START_TEST(a_match_with_too_many_seats_ends) {
    start(PACK(GAME("game.seats = 1")));
    run_steps(1);
    assert_has(failure(), "`seats = 1`, and this match was created with 2");
}

START_TEST(a_bot_gives_an_input_and_a_command) {
    start(PACK(
        GAME("function game.bot(p, seed) return { held = { b = p.seat == 2 }, aim_y = -seed } end\n"
             "function game.bot_command(p) return p.seat == 2 and 'ready' end")));
    uint8_t bytes[VOLLEY_COMMAND_MAX] = {0};
    rules->bot(game, 1, 9, 1, bytes);
    ck_assert_mem_eq(bytes, (&(volley_script_input){VOLLEY_SCRIPT_B, .aim_y = -127}),
                     rules->input_size);
    ck_assert_uint_eq(rules->bot_command(game, 0, 9, 1, bytes), 0);
    ck_assert_uint_eq(rules->bot_command(game, 1, 9, 1, bytes), 5);
    ck_assert_mem_eq(bytes, "ready", 5);
}

#define LOADER                                                                            \
    GAME("function game.load(d) data = d return d.why end\n"                              \
         "function game.get() return { math.type(data[3]), math.type(data.f), #data.s,\n" \
         "  data.deep[true], data.big == math.mininteger, data.far == math.huge } end")

START_TEST(a_save_keeps_plain_data_exactly) {
    uint8_t bytes[512];
    start(PACK(GAME("function game.save() return { [3] = 1, f = 1.0, s = 'a\\0\\n\\255',\n"
                    "  deep = { [true] = 0.1 }, big = math.mininteger, far = math.huge } end")));
    size_t size = rules->write_save(game, bytes, sizeof bytes);
    start(PACK(GAME("function game.save() return { print } end")));
    ck_assert_uint_eq(rules->write_save(game, NULL, 0), SIZE_MAX);
    start(PACK(LOADER));
    ck_assert_uint_eq(rules->write_save(game, NULL, 0), 0);
    ck_assert(!rules->read_save(game, bytes, size - 1, &error));
    assert_has(error.message, "the save is damaged");
    ck_assert_msg(rules->read_save(game, bytes, size, &error), "%s", error.message);
    ck_assert_str_eq(call("get"), "[\"integer\",\"float\",4,0.10000000000000001,true,true]");
}

// Backends keep saves, so this text must load in every release.
START_TEST(a_save_of_format_1_loads) {
    static const char SAVE[] =
        "-- Volley's save of a Lua game, format 1\nreturn {[3]=1,[\"f\"]=0x1p+0,"
        "[\"s\"]=\"a\\0\",[\"deep\"]={[true]=0x1p-1,},[\"far\"]=1e9999,}";
    start(PACK(LOADER));
    ck_assert(rules->read_save(game, (const uint8_t *)SAVE, sizeof SAVE - 1, &error));
    ck_assert_str_eq(call("get"), "[\"integer\",\"float\",2,0.5,false,true]");
}

static const struct {
    const char *body, *message;
} FAULTS[] = {
    {"local t = {}\nreturn t.x.y",
     "fault.lua:3: attempt to index a nil value (field 'x')\nstack traceback:\n"
     "  fault.lua:3: in function 'fault'\n  main.lua:2: in function 'main.step'"},
    {"local function f() return 1 + f() end f()", "fault.lua:2: stack overflow"},
    {"local function f() string.gsub('a', 'a', f) end f()", "stack overflow"},
    {"local function f() coroutine.wrap(f)() end f()", "fault.lua:2: fault.lua:2: "},
    // Releases of Lua 5.4 disagree on the line of a call that spans several, so none here does.
    {"local function inner()\nerror('deep') end\n"
     "local function outer()\ncoroutine.wrap(inner)() end\ncoroutine.wrap(outer)()",
     "fault.lua:3: deep\nstack traceback:\n  [C]: in function 'error'\n  fault.lua:3: in function "
     "<fault.lua:2>\n"
     "  fault.lua:5: in function <fault.lua:4>\n  fault.lua:6: in function 'fault'\n"},
    {"error('bad \\255 byte')", "fault.lua:2: bad ? byte"},
    {"volley.set_score(-1)", "fault.lua:2: bad argument #1 to 'set_score'"},
    {"volley.graphics.color(0)", "fault.lua:2: only `draw` can draw"},
    {"volley.patterns.spawn('bad', 0, 0)", "p.bs:1:"},
    {"while true do end", "an endless loop or too much work near:\n  fault.lua:"},
    {"keep = 'x' for _ = 1, 24 do keep = keep .. keep end", "memory"},
};

START_TEST(an_error_ends_the_match_and_names_its_place) {
    char fault[256];
    snprintf(fault, sizeof fault, "return function()\n%s end", FAULTS[_i].body);
    start(PACK(GAME("function game.step() if volley.tick == 2 then require('fault')() end end"),
               "fault.lua", fault, "p.bs",
               "(defn bad [] (fire :speed (input 'none nil)) (+ 1 [(x)]))"));
    run_steps(1);
    ck_assert_str_eq(failure(), "");
    run_steps(2);
    assert_has(failure(), FAULTS[_i].message);
}

START_TEST(an_endless_loop_in_a_coroutine_is_located) {
    start(PACK(GAME("game.step = coroutine.wrap(function() require('spin')() end)"), "spin.lua",
               "\nreturn function() while true do end end"));
    run_steps(1);
    assert_has(failure(), "too much work near:\n  spin.lua:2: in function 'spin'\n  main.lua:2:");
}

START_TEST(a_wrapped_coroutine_behaves_as_in_lua) {
    start(PACK(
        GAME("function game.get() local closed, self\n"
             "  local sum = coroutine.wrap(function(a, b) return coroutine.yield(a + b, 'y') end)\n"
             "  local raise = coroutine.wrap(function() error { 7 } end)\n"
             "  local close = coroutine.wrap(function()\n"
             "    local _ <close> = setmetatable({}, { __close = function(_, why) closed = why "
             "error('b', 0) end })\n"
             "    error('a', 0) end)\n"
             "  self = coroutine.wrap(function() return pcall(self) end)\n"
             "  return { { sum(1, 2) }, { sum(4, 5) }, { pcall(sum) }, { pcall(raise) }, { "
             "pcall(raise) },\n"
             "    { pcall(close) }, closed, { self() } } end")));
    ck_assert_str_eq(call("get"),
                     "[[3,\"y\"],[4,5],[false,\"cannot resume dead coroutine\"],[false,[7]],"
                     "[false,\"cannot resume dead coroutine\"],[false,\"b\"],\"a\","
                     "[false,\"cannot resume non-suspended coroutine\"]]");
}

// Over a network, what the bots do would depend on when their inputs arrive.
START_TEST(starfall_s_bots_win_its_first_wave) {
    static const struct pack *pack;
    pack = pack_read(rules, STARFALL, &error);
    ck_assert_msg(pack && try_start_pack(&pack->files, 1) &&
                      rules->configure(game, "{\"waves\":1}", &error),
                  "%s", error.message);
    for (int seat = 0; seat < inputs.seats; seat++)
        rules->join(game, seat, &(volley_player){"bot", "{}"});
    for (uint32_t tick = 1; tick < 3600 && rules->result(game).outcome == VOLLEY_RUNNING; tick++) {
        for (int seat = 0; seat < inputs.seats; seat++)
            rules->bot(game, seat, 1, tick, inputs.input[seat]);
        run_steps(1);
    }
    ck_assert_int_eq(rules->result(game).outcome, VOLLEY_VICTORY);
    ck_assert_uint_eq(rules->result(game).team_score, 1200);
}

START_TEST(a_front_end_s_call_changes_nothing) {
    start(PACK(GAME(
        "local count = 0\n"
        "function game.bump(by, t) count = count + by return { [t.key] = { count, t.list } } end\n"
        "function game.circle() local t = {} t.t = t return t end\n"
        "function game.code() return { print } end\n"
        "function game.sparse() return { [2] = true } end\n"
        "function game.spin() while true do end end")));
    const uint64_t hash = rules->sandbox->hash(game);
    for (int i = 0; i < 2; i++)
        ck_assert_str_eq(call_with("bump", "[2, {\"key\": \"k\", \"list\": [false]}]"),
                         "{\"k\":[2,[false]]}");
    ck_assert_uint_eq(volley_script_call(rules, game, "sparse", NULL, NULL, 0, NULL), 10);
    ck_assert_str_eq(call("sparse"), "{\"2\":true}");
    assert_has(call("bump"), "main.lua:3: attempt to perform arithmetic");
    assert_has(call("circle"), "holds itself");
    assert_has(call("code"), "not a function");
    assert_has(call("absent"), "has no function `absent`");
    assert_has(call_with("bump", "[1,"), "this is not JSON");
    assert_has(call("spin"), "an endless loop or too much work near:\n  main.lua:");
    ck_assert_uint_eq(rules->sandbox->hash(game), hash);
    ck_assert_str_eq(failure(), "");
}

START_TEST(patterns_spawn_aim_and_hit) {
    start(PACK(
        GAME("local p = volley.patterns\n"
             "game.width, game.field_width, game.aim_delay_ticks = 9, 300, 2\n"
             "function game.position(seat) if seat == 1 then return volley.tick < 4 and 100 or 0, "
             "250 end end\n"
             "function game.step() if volley.tick == 5 then p.set_input('speed', 4)\n"
             "  actor = p.spawn('gun', 100, 50, 7) end end\n"
             "function game.list() local all = {}\n"
             "  for _, x, y, kind, vx, vy in p.bullets() do all[#all + 1] = { x, y, kind, vx, vy } "
             "end\n"
             "  return all end\n"
             "function game.emitted() local e = p.events()[1] return { e.name, e.value, e.y } end\n"
             "function game.hit(...) return { select(2, p.hit(...)) } end\n"
             "function game.kill_all() local n = 0 for id in p.bullets() do p.kill(id) n = n + 1 "
             "end\n"
             "  return { n, p.bullets()(false, 0) == nil, p.position(actor) } end"),
        "guns/gun.bs",
        "(import \"../speed.bs\")\n"
        "(defn gun [n] (emit 'bang n) (fire :speed (pace) :kind 'aimed)\n"
        "  (fire :dir 0 :speed 1 :kind 'flat) (wait 99))",
        "speed.bs", "(defn pace [] (input 'speed 1))"));
    run_steps(5);
    ck_assert_str_eq(failure(), "");
    ck_assert_str_eq(call("emitted"), "[\"bang\",7,50]");
    run_steps(9);
    ck_assert_str_eq(call("list"), "[[100,90,\"aimed\",0,4],[110,50,\"flat\",1,0]]");
    ck_assert_str_eq(call_with("hit", "[100, 95, 4.9]"), "[]");
    ck_assert_str_eq(call_with("hit", "[100, 95, 100]"), "[100,90,\"aimed\"]");
    ck_assert_str_eq(call_with("hit", "[100, 95, 100, \"flat\"]"), "[110,50,\"flat\"]");
    ck_assert_str_eq(call("kill_all"), "[2,true,100,50]");
}

START_TEST(a_loop_can_kill_thousands_of_bullets) {
    start(PACK(GAME("local p, n = volley.patterns, 0 p.spawn('many', 99, 99)\n"
                    "function game.step() for id in p.bullets() do p.kill(id) n = n + 1 end end\n"
                    "function game.get() return n end"),
               "p.bs", "(defn many [] (repeat 50 (ring 200)))"));
    run_steps(2);
    ck_assert_str_eq(failure(), "");
    ck_assert_str_eq(call("get"), "10000");
}

START_TEST(a_laser_hits_along_its_length) {
    start(PACK(GAME("volley.patterns.spawn('beam', 0, 100)\n"
                    "function game.hit(...) return { select(2, volley.patterns.hit(...)) } end\n"
                    "function game.phase() return volley.patterns.lasers()[1].phase end"),
               "p.bs",
               "(defn beam [] (laser :dir 0 :length 200 :width 10 :warn 5 :kind 'ray) (wait 99))"));
    run_steps(2);
    ck_assert_str_eq(call("phase"), "\"warning\"");
    ck_assert_str_eq(call_with("hit", "[50, 106, 2]"), "[]");
    run_steps(20);
    ck_assert_str_eq(call_with("hit", "[50, 106, 2]"), "[50,100,\"ray\"]");
    ck_assert_str_eq(call_with("hit", "[50, 108, 2]"), "[]");
}

void add_rules_tests(TCase *tests) {
    tcase_add_test(tests, the_libraries_are_those_without_io);
    tcase_add_test(tests, require_reads_the_pack_as_users_save_it);
    tcase_add_loop_test(tests, a_pack_that_cannot_start_is_refused, 0,
                        sizeof BAD_PACKS / sizeof *BAD_PACKS);
    tcase_add_test(tests, the_top_level_draws_from_the_match_s_seed);
    tcase_add_test(tests, a_step_sees_players_inputs_and_commands);
    tcase_add_test(tests, a_script_gives_events_scores_stats_and_the_outcome);
    tcase_add_test(tests, each_bot_has_random_numbers_of_its_own);
    tcase_add_test(tests, a_match_with_too_many_seats_ends);
    tcase_add_test(tests, a_bot_gives_an_input_and_a_command);
    tcase_add_test(tests, a_save_keeps_plain_data_exactly);
    tcase_add_test(tests, a_save_of_format_1_loads);
    tcase_add_loop_test(tests, an_error_ends_the_match_and_names_its_place, 0,
                        sizeof FAULTS / sizeof *FAULTS);
    tcase_add_test(tests, an_endless_loop_in_a_coroutine_is_located);
    tcase_add_test(tests, a_wrapped_coroutine_behaves_as_in_lua);
    tcase_add_test(tests, starfall_s_bots_win_its_first_wave);
    tcase_add_test(tests, a_front_end_s_call_changes_nothing);
    tcase_add_test(tests, patterns_spawn_aim_and_hit);
    tcase_add_test(tests, a_loop_can_kill_thousands_of_bullets);
    tcase_add_test(tests, a_laser_hits_along_its_length);
}
