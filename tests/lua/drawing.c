// A script's `draw`, through the view that both stock clients use.
#include "clients/view/script_view.h"
#include "proto/sandbox/script_call.h"
#include "tests/lua/harness.h"

#include <stdio.h>

#define DRAW(body)                                                                           \
    "local g = volley.graphics return { step = function() end, draw = function(view)\n" body \
    " end }"
#define WAV "RIFF....WAVE................"

static struct script_view view;
static char told[1024];

#define TELL(...) snprintf(told + strlen(told), sizeof told - strlen(told), __VA_ARGS__)

static void clear(void *context, float width, float height, uint32_t rgb) {
    (void)context;
    TELL("%gx%g %X;", width, height, rgb);
}

static void draw(void *context, const struct vertex *vertices, uint32_t quads, bool is_additive,
                 const struct frame_file *image) {
    (void)context, (void)image;
    TELL("%u%s from %g,%g to %g,%g red %d;", quads, is_additive ? " added" : "", vertices[0].x,
         vertices[0].y, vertices[2].x, vertices[2].y, vertices[0].colour[0]);
}

static void play(void *context, const struct frame_file *sound, float volume) {
    (void)context;
    TELL("sound of %u at %g;", sound->size, volume);
}

static void send_bytes(void *context, const uint8_t *command, size_t size) {
    (void)context;
    TELL("%.*s;", (int)size, (const char *)command);
}

static const char *show(void) {
    static uint8_t frame[FRAME_BYTES_MAX];
    const struct frame_request wanted = script_view_request(&view, 1, 1, 0.1F);
    const struct script_request request = {"volley_script_draw", "draw", &wanted, sizeof wanted};
    struct script_answer answer;
    ck_assert_msg(script_ask(rules, game, &request, &answer, &error), "%s", error.message);
    ck_assert(volley_sandbox_read(rules, game, answer.address, frame, answer.size, &error));
    told[0] = '\0';
    script_view_show(&view, frame, answer.size,
                     &(struct script_output){NULL, clear, draw, play, send_bytes});
    return told;
}

START_TEST(items_are_batched_in_their_order) {
    start(
        PACK(DRAW("g.background(0xABC) g.rectangle(1, 2, 3, 4) g.text('hi', 0, 0)\n"
                  "g.blend('add') g.color(0x400000) g.camera(10, 10, 2) g.line(10, 20, 30, 20, 4)\n"
                  "g.blend('cover') g.camera() g.rectangle(0, 0, 5, 5)")));
    ck_assert_str_eq(show(),
                     "640x480 ABC;3 from 1,2 to 4,6 red 255;1 added from 0,16 to 40,24 red 64;"
                     "1 from 0,0 to 5,5 red 64;");
}

START_TEST(a_sound_plays_once_for_each_key) {
    start(PACK(DRAW("g.sound('a.wav', volley.tick, 0.5)"), "a.wav", WAV));
    ck_assert_str_eq(show(), "640x480 0;");
    run_steps(1);
    ck_assert_str_eq(show(), "640x480 0;sound of 28 at 0.5;");
    for (int frame = 0; frame < 20; frame++) ck_assert_str_eq(show(), "640x480 0;");
}

START_TEST(a_tap_reaches_one_frame_and_one_tick) {
    start(PACK(
        DRAW("g.aim_from(100, 100)\n"
             "if view.pressed['2'] then volley.send(view.seat .. ' at ' .. view.pointer_y) end")));
    const struct vector none = {0};
    script_controls_point(&view.controls, 100, 30);
    script_controls_hold(&view.controls, FRAME_KEY_1 << 1 | FRAME_KEY_CLICK, none, none);
    script_controls_hold(&view.controls, VOLLEY_SCRIPT_LEFT, none, none);
    ck_assert_str_eq(show(), "640x480 0;2 at 30.0;");
    ck_assert_str_eq(show(), "640x480 0;");

    const uint16_t both = VOLLEY_SCRIPT_A | VOLLEY_SCRIPT_LEFT;
    const volley_script_input expected[] = {{both, both, -127, 0, 0, -127},
                                            {VOLLEY_SCRIPT_LEFT, 0, -127, 0, 0, -127}};
    for (int tick = 0; tick < 2; tick++) {
        uint8_t input[sizeof *expected] = {0};
        script_controls_take_input(&view.controls, input);
        ck_assert(memcmp(input, &expected[tick], sizeof input) == 0);
    }
}

static const char *const FAULTS[][2] = {
    {DRAW("g.circle(0 / 0, 0, 1)"),
     "main.lua:2: bad argument #1 to 'circle' (not a finite number)"},
    {DRAW("g.image('b.png', 0, 0)"), "main.lua:2: the pack has no file 'b.png'"},
    {DRAW("g.image('a.png', 0, 0, 1, 0, 200) g.image('a.png', 0, 0, 1, 0, 200, 0, 58)"),
     "is 257 by 257"},
    {DRAW("g.image('a.wav', 0, 0)"), "'a.wav' is not a PNG"},
    {DRAW("g.text(('x'):rep(256), 0, 0)"), "at most 255 bytes"},
    {DRAW("for _ = 1, 70000 do g.rectangle(0, 0, 1, 1) end"),
     "a frame has room for about 65536 calls"},
    {"return { step = print }", "has no function `draw`"},
};

START_TEST(an_error_in_draw_is_shown_and_stops_nothing) {
    static const char PNG[] = "\x89PNG............\0\0\1\1\0\0\1\1";
    const volley_file files[] = {
        {"main.lua", (const uint8_t *)FAULTS[_i][0], strlen(FAULTS[_i][0])},
        {"a.wav", (const uint8_t *)WAV, strlen(WAV)},
        {"a.png", (const uint8_t *)PNG, sizeof PNG - 1}};
    ck_assert(try_start_pack(&(volley_pack){"faults", files, 3}, 1));
    show();
    assert_has(view.error.message, FAULTS[_i][1]);
    run_steps(1);
    ck_assert_str_eq(failure(), "");
}

void add_drawing_tests(TCase *tests) {
    tcase_add_test(tests, items_are_batched_in_their_order);
    tcase_add_test(tests, a_sound_plays_once_for_each_key);
    tcase_add_test(tests, a_tap_reaches_one_frame_and_one_tick);
    tcase_add_loop_test(tests, an_error_in_draw_is_shown_and_stops_nothing, 0,
                        sizeof FAULTS / sizeof *FAULTS);
}
