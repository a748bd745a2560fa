// The rules of the shooter, and how its packs are read.
#include "volley/shooter.h"

#include "proto/timeline/bot.h"
#include "tests/net/simulator.h"
#include "tests/support/vm.h"

#include <math.h>
#include <stdio.h>

static struct timeline game;
static struct tick_inputs inputs;
static uint32_t events[VOLLEY_SHOOTER_EMIT];

static void count_event(void *context, const volley_event *event) {
    (void)context;
    events[event->type % VOLLEY_SHOOTER_EMIT]++;
}

static const volley_shooter_picture *step(int ticks, uint8_t first, uint8_t second) {
    inputs.input[0][0] = first;
    inputs.input[1][0] = second;
    while (ticks-- > 0) timeline_step(&game, &inputs, &(struct listener){count_event}, NULL);
    return volley_shooter_look(game.game);
}

static void start(struct pack *pack) {
    volley_error error;
    ck_assert_msg(timeline_open(&game, volley_shooter_rules(), pack, 1, &error), "%s",
                  error.message);
    pack_release(pack);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        inputs_set_presence(&inputs, seat, VOLLEY_SEAT_PLAYING);
}

static void start_built_in(int index) {
    start(pack_from_files(volley_shooter_rules()->packs[index], NULL));
}

// Ships start at (153.6, 67.2) and (230.4, 67.2).
START_TEST(ships_move_focus_and_stay_inside) {
    start(sim_pack("(defn main [] (wait 999))", NULL));
    const volley_shooter_picture *p =
        step(10, VOLLEY_SHOOTER_LEFT, VOLLEY_SHOOTER_UP | VOLLEY_SHOOTER_FOCUS);
    ck_assert_float_eq_tol(p->ships[0].x, 113.6F, 1e-3);
    ck_assert_float_eq_tol(p->ships[1].y, 84.7F, 1e-3);
    ck_assert(p->ships[1].focused &&
              step(200, VOLLEY_SHOOTER_LEFT | VOLLEY_SHOOTER_DOWN, 0)->ships[0].x == 8);
}
END_TEST

START_TEST(hits_safety_falling_reviving_and_defeat) {
    start(sim_pack(
        "(defn main [] (wait 20) (repeat 100 (fire :x 153.6 :y 67.2 :speed 0 :life 2) (wait 1))"
        "  (wait 200) (laser :x 0 :y 67.2 :dir 0 :warn 30 :active 999) (wait 999))",
        "\"ship\": {\"lives\": 2, \"safe_ticks\": 10, \"revive_ticks\": 30}"));
    ck_assert_uint_eq(step(29, 0, 0)->ships[0].lives, 1);
    ck_assert_int_eq(step(100, 0, 0)->ships[0].status, VOLLEY_SHIP_FALLEN);
    step(15, 0, VOLLEY_SHOOTER_LEFT);
    const volley_shooter_picture *p = step(40, 0, 0);
    ck_assert(p->ships[0].status == VOLLEY_SHIP_FLYING && p->ships[0].lives == 1 &&
              p->ships[1].score == 5000);
    ck_assert_uint_eq(step(160, 0, 0)->ships[1].lives, 2);
    ck_assert_int_eq(step(60, 0, 0)->outcome, VOLLEY_DEFEAT);
}
END_TEST

START_TEST(a_ship_that_is_away_is_neither_hit_nor_aimed_at) {
    start(sim_pack("(defn main [] (wait 30) (fire :x 153.6 :y 67.2 :speed 0) (fire :x 100 :y 67.2 "
                   ":speed 0) (wait 99))",
                   "\"ship\": {\"safe_ticks\": 1}"));
    step(1, 0, 0);
    inputs_set_presence(&inputs, 0, VOLLEY_SEAT_AWAY);
    const volley_shooter_picture *p = step(60, 0, 0);
    bs_eval_result result;
    bs_eval(p->vm, TEXT("[(target-count) (round (target-x))]"), 0, 0, &result);
    ck_assert_str_eq(result.value, "[1 230]");
    ck_assert_uint_eq(p->ships[0].lives, 3);
}
END_TEST

START_TEST(a_bullet_grazes_once_and_a_bomb_turns_bullets_into_points) {
    start(sim_pack("(defn main [] (fire :x 163 :y 200 :dir 270 :speed 2) (wait 100) (ring 20 "
                   ":speed 0.1) (wait 999))",
                   "\"ship\": {\"safe_ticks\": 1}"));
    const volley_shooter_picture *p = step(110, 0, 0);
    ck_assert(p->ships[0].grazes == 1 && p->ships[1].grazes == 0 && p->team_score == 50);
    step(1, 0, VOLLEY_SHOOTER_BOMB);
    ck_assert_uint_eq(step(11, 0, 0)->item_count, 0);
    ck_assert_uint_eq(step(1, 0, 0)->item_count, 20);
    p = step(120, 0, 0);
    ck_assert(p->ships[1].bombs == 2 && p->item_count == 0 && p->team_score == 50 + 20 * 20);
}
END_TEST

START_TEST(both_ships_wear_down_one_boss_whose_health_scripts_see) {
    const char *config = "{\"kinds\": {\"boss\": {\"radius\": 60, \"health\": 100, \"boss\": true, "
                         "\"score\": 7}}, \"score\": {\"hit\": 1},"
                         "\"playlist\": [{\"run\": \"broken\", \"rest_ticks\": 0}, {\"run\": "
                         "\"boss\", \"kind\": \"boss\"}]}";
    const char *script = "(defn broken [] (/ 1 0))"
                         "(defn boss [] (wait-until (and (< (input 'boss-hp) 0.5) (= (hp) (input "
                         "'boss-hp)))) (emit 'phase (enemies)) (wait 999))";
    const volley_file files[] = {{"game.json", (const uint8_t *)config, strlen(config)},
                                 {"main.bs", (const uint8_t *)script, strlen(script)}};
    start(pack_from_files(&(volley_pack){"test", files, 2}, NULL));
    const volley_shooter_picture *p = step(50, VOLLEY_SHOOTER_FIRE, VOLLEY_SHOOTER_FIRE);
    ASSERT_HAS(p->error, "division by zero");
    ck_assert(p->boss_name && p->boss_health < 1 && p->ships[0].score > 0 && p->ships[1].score > 0);
    p = step(300, VOLLEY_SHOOTER_FIRE, VOLLEY_SHOOTER_FIRE);
    ck_assert(p->outcome == VOLLEY_VICTORY && p->team_score == 107 &&
              events[VOLLEY_SHOOTER_PHASE] == 1);
}
END_TEST

START_TEST(bots_win_the_default_stage_which_is_long_and_dense) {
    start_built_in(0);
    struct snapshot before = {0}, after = {0};
    size_t peak = 0;
    while (timeline_result(&game).outcome == VOLLEY_RUNNING && game.tick < 30000) {
        if (game.tick % 500 == 0) timeline_save(&game, &before, NULL);
        bots_fill_inputs(&game, 1, &inputs);
        const volley_shooter_picture *p = volley_shooter_look(game.game);
        if (bs_bullets(p->vm).count > peak) peak = bs_bullets(p->vm).count;
        if (p->error) ck_abort_msg("%s", p->error);
        if (game.tick % 500 == 0)
            ck_assert(timeline_save(&game, &after, NULL) && after.hash == before.hash);
        step(1, inputs.input[0][0], inputs.input[1][0]);
    }
    ck_assert(timeline_result(&game).outcome == VOLLEY_VICTORY && game.tick > 3 * 3600 &&
              peak > 1000 && events[VOLLEY_SHOOTER_PHASE] == 7);
    buffer_free(&before.state);
    buffer_free(&after.state);
}
END_TEST

START_TEST(embers_loops_and_flashes_on_each_sweep) {
    start_built_in(1);
    for (int tick = 0; tick < 4000 && events[VOLLEY_SHOOTER_ENTRY_BEGAN] < 4; tick++) {
        inputs_set_presence(&inputs, 0, tick ? VOLLEY_SEAT_AWAY : VOLLEY_SEAT_PLAYING);
        inputs_set_presence(&inputs, 1, VOLLEY_SEAT_EMPTY);
        if (step(1, 0, 0)->error) ck_abort();
    }
    ck_assert(events[VOLLEY_SHOOTER_ENTRY_BEGAN] == 4 && events[VOLLEY_SHOOTER_FLASH] == 4);
}
END_TEST

START_TEST(destroids_flies_by_thrust_wraps_and_splits_rocks) {
    start_built_in(2);
    const volley_shooter_picture *p = step(60, VOLLEY_SHOOTER_LEFT, VOLLEY_SHOOTER_UP);
    ck_assert_float_eq_tol(p->ships[0].heading, 90 + 3.6F * 57.29578F, 0.01);
    ck_assert_float_eq_tol(p->ships[1].vy * 60, 260 * (1 - 0.6F) / -logf(0.6F), 1.5);
    ck_assert_float_lt(step(60, 0, VOLLEY_SHOOTER_UP)->ships[1].y, 200);
    step(3, VOLLEY_SHOOTER_FOCUS, 0);
    ck_assert_uint_eq(events[VOLLEY_SHOOTER_JUMPED], 1);
    while (events[VOLLEY_SHOOTER_ENTRY_BEGAN] < 2 && game.tick < 5000) {
        bots_fill_inputs(&game, 1, &inputs);
        step(1, inputs.input[0][0], inputs.input[1][0]);
    }
    ck_assert_uint_eq(events[VOLLEY_SHOOTER_ENEMY_KILLED], 4 * 7);
}
END_TEST

START_TEST(the_order_of_keys_changes_no_hash) {
    const char *const kinds[] = {"\"a\": {\"health\": 1}, \"b\": {}",
                                 "\"b\": {}, \"a\": {\"health\": 1}"};
    struct snapshot states[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        char config[128];
        const char *script = "(defn main [] (wait 9))";
        snprintf(config, sizeof config,
                 "{\"kinds\": {%s}, \"playlist\": [{\"run\": \"main\", \"kind\": \"a\"}]}",
                 kinds[i]);
        const volley_file files[] = {{"game.json", (const uint8_t *)config, strlen(config)},
                                     {"main.bs", (const uint8_t *)script, strlen(script)}};
        start(pack_from_files(&(volley_pack){"test", files, 2}, NULL));
        step(2, 0, 0);
        ck_assert(timeline_save(&game, &states[i], NULL));
        buffer_free(&states[i].state);
        timeline_close(&game);
    }
    ck_assert_uint_eq(states[0].hash, states[1].hash);
}
END_TEST

START_TEST(a_pack_has_escapes_inputs_folders_and_limits) {
    static uint8_t large[VOLLEY_PACK_BYTES_MAX + 1];
    const char *texts[] = {
        ("\xEF\xBB\xBF{\"title\": \"\\u00e9\\ud83d\\ude00\\/\",\r\n\"inputs\": {\"rank\": 1e-1}, "
         "\"playlist\": [{\"run\": \"f\", \"arguments\": [-2]}]}"),
        "(import \"./lib/a.bs\")", "(import \"../b.bs\")",
        "(defn f [n] (fire :x (* n (input 'rank))) (wait 9))"};
    const char *names[] = {"game.json", "main.bs", "lib/a.bs", "b.bs"};
    volley_file files[4];
    for (size_t i = 0; i < 4; i++)
        files[i] = (volley_file){names[i], (const uint8_t *)texts[i], strlen(texts[i])};
    start(pack_from_files(&(volley_pack){"test", files, 4}, NULL));
    ASSERT_HAS(step(1, 0, 0)->title, "\xC3\xA9\xF0\x9F\x98\x80");
    ck_assert_float_eq_tol(bs_bullets(step(0, 0, 0)->vm).x[1], -0.2F, 1);

    volley_error error;
    files[3] = (volley_file){"large", large, sizeof large};
    ck_assert_ptr_null(pack_from_files(&(volley_pack){"test", files, 4}, &error));
    ASSERT_HAS(error.message, "at most");
}
END_TEST

START_TEST(an_enemy_has_full_health_at_once_and_none_when_it_is_gone) {
    start(sim_pack("(defn idle [] (wait 99))"
                   "(defn main [] (let [e (spawn 'foe 9 400 :do idle)]"
                   "  (when (= (hp :actor e) 1) (emit 'phase))"
                   "  (wait 2) (vanish :actor e) (wait 5)"
                   "  (when (= (hp :actor e) 0) (emit 'phase))))",
                   NULL));
    step(20, 0, 0);
    ck_assert_uint_eq(events[VOLLEY_SHOOTER_PHASE], 2);
}
END_TEST

static int warnings;
static char last_warning[256];

static void keep_warning(void *context, const char *text) {
    (void)context;
    warnings++;
    snprintf(last_warning, sizeof last_warning, "%s", text);
}

START_TEST(a_pack_with_too_many_enemies_or_shots_is_warned_of_once) {
    static const char *const ROWS[][3] = {
        {"(defn main [] (repeat 257 (spawn 'foe 20 400 :do (fn [] (wait 999)))) (wait 999))", NULL,
         "more than 256 enemies"},
        {"(defn main [] (wait 999))",
         "\"gun\": {\"interval_ticks\": 1, \"streams\": 8, \"speed\": 1}", "256 shots in flight"},
    };
    start(sim_pack(ROWS[_i][0], ROWS[_i][1]));
    inputs.input[0][0] = VOLLEY_SHOOTER_FIRE;
    for (int tick = 0; tick < 300; tick++)
        timeline_step(&game, &inputs, &(struct listener){.warn = keep_warning}, NULL);
    ck_assert_int_eq(warnings, 1);
    ASSERT_HAS(last_warning, ROWS[_i][2]);
}
END_TEST

static void look_at_bullets(void *context, const volley_event *event) {
    count_event(context, event);
    bs_bullets(volley_shooter_look(game.game)->vm);
}

// The bullet that grazes is followed by one that dies on that tick, and then by many others.
START_TEST(a_listener_that_looks_at_the_game_changes_nothing) {
    start(sim_pack("(defn main [] (wait 20) (fire :x 153.6 :y 90 :dir 270 :speed 10) "
                   "(fire :speed 0 :life 1) (ring 40 :speed 0) (wait 99))",
                   "\"ship\": {\"safe_ticks\": 10}"));
    for (int tick = 0; tick < 21; tick++)
        timeline_step(&game, &inputs, &(struct listener){look_at_bullets}, NULL);
    ck_assert_uint_eq(volley_shooter_look(game.game)->ships[0].grazes, 1);
    ck_assert_uint_eq(events[VOLLEY_SHOOTER_GRAZED], 1);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, ships_move_focus_and_stay_inside);
    tcase_add_test(tests, hits_safety_falling_reviving_and_defeat);
    tcase_add_test(tests, a_ship_that_is_away_is_neither_hit_nor_aimed_at);
    tcase_add_test(tests, a_bullet_grazes_once_and_a_bomb_turns_bullets_into_points);
    tcase_add_test(tests, a_listener_that_looks_at_the_game_changes_nothing);
    tcase_add_test(tests, both_ships_wear_down_one_boss_whose_health_scripts_see);
    tcase_add_test(tests, bots_win_the_default_stage_which_is_long_and_dense);
    tcase_add_test(tests, embers_loops_and_flashes_on_each_sweep);
    tcase_add_test(tests, destroids_flies_by_thrust_wraps_and_splits_rocks);
    tcase_add_loop_test(tests, a_pack_with_too_many_enemies_or_shots_is_warned_of_once, 0, 2);
    tcase_add_test(tests, the_order_of_keys_changes_no_hash);
    tcase_add_test(tests, a_pack_has_escapes_inputs_folders_and_limits);
    tcase_add_test(tests, an_enemy_has_full_health_at_once_and_none_when_it_is_gone);
}
