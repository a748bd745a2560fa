// The shooter's controls in real games: SDL's virtual gamepads, and a finger that drags.
#include "clients/desktop/desktop.h"
#include "host/records/pack_file.h"
#include "tests/support/suite.h"

#include <SDL.h>
#include <math.h>

static struct game_client client;

// ---- Gamepads ----

static SDL_Joystick *plug_in(void) {
    int index = SDL_JoystickAttachVirtual(SDL_JOYSTICK_TYPE_GAMECONTROLLER, SDL_CONTROLLER_AXIS_MAX,
                                          SDL_CONTROLLER_BUTTON_MAX, 0);
    ck_assert_msg(index >= 0, "%s", SDL_GetError());
    SDL_Joystick *pad = SDL_JoystickOpen(index);
    ck_assert(buttons_poll(&client));
    return pad;
}

static struct screen *open_unseen(void) {
    volley_error error;
    SDL_setenv("SDL_VIDEODRIVER", "dummy", true);
    SDL_SetHint(SDL_HINT_JOYSTICK_ALLOW_BACKGROUND_EVENTS, "1");
    struct screen *screen = screen_open(&error);
    ck_assert_msg(screen, "%s", error.message);
    return screen;
}

static int next_input(int seat) {
    ck_assert(buttons_poll(&client));
    return controls_take_input(&client.controls, NULL, seat);
}

START_TEST(text_input_is_off) {
    struct screen *screen = open_unseen();
    ck_assert(!SDL_IsTextInputActive());
    screen_close(screen);
}
END_TEST

START_TEST(a_pad_moves_fires_and_bombs_once) {
    struct screen *screen = open_unseen();
    SDL_Joystick *pad = plug_in();
    SDL_JoystickSetVirtualAxis(pad, SDL_CONTROLLER_AXIS_LEFTX, 8000);
    ck_assert_int_eq(next_input(0), 0);

    SDL_JoystickSetVirtualAxis(pad, SDL_CONTROLLER_AXIS_LEFTX, INT16_MIN);
    SDL_JoystickSetVirtualAxis(pad, SDL_CONTROLLER_AXIS_LEFTY, -20000);
    SDL_JoystickSetVirtualButton(pad, SDL_CONTROLLER_BUTTON_A, true);
    SDL_JoystickSetVirtualButton(pad, SDL_CONTROLLER_BUTTON_B, true);
    const int held = VOLLEY_SHOOTER_LEFT | VOLLEY_SHOOTER_UP | VOLLEY_SHOOTER_FIRE;
    ck_assert_int_eq(next_input(0), held | VOLLEY_SHOOTER_BOMB);
    ck_assert_int_eq(next_input(0), held);

    ck_assert(!client.wants_start);
    SDL_JoystickSetVirtualButton(pad, SDL_CONTROLLER_BUTTON_START, true);
    ck_assert_int_eq(next_input(0), held);
    ck_assert(client.wants_start);
    screen_close(screen);
}
END_TEST

START_TEST(a_tap_between_two_frames_counts) {
    struct screen *screen = open_unseen();
    SDL_Joystick *pad = plug_in();
    for (int down = 1; down >= 0; down--) {
        SDL_JoystickSetVirtualButton(pad, SDL_CONTROLLER_BUTTON_B, down);
        SDL_JoystickUpdate();
    }
    ck_assert_int_eq(next_input(0), VOLLEY_SHOOTER_BOMB);
    ck_assert_int_eq(next_input(0), 0);
    screen_close(screen);
}
END_TEST

START_TEST(each_pad_keeps_its_player_when_the_other_is_unplugged) {
    struct screen *screen = open_unseen();
    client.controls.two_players = true;
    SDL_Joystick *first = plug_in(), *second = plug_in();
    SDL_JoystickSetVirtualButton(first, SDL_CONTROLLER_BUTTON_DPAD_RIGHT, true);
    SDL_JoystickSetVirtualButton(second, SDL_CONTROLLER_BUTTON_X, true);
    ck_assert_int_eq(next_input(0), VOLLEY_SHOOTER_RIGHT);
    ck_assert_int_eq(next_input(1), VOLLEY_SHOOTER_FOCUS);

    SDL_JoystickClose(first);
    SDL_JoystickDetachVirtual(0);
    ck_assert_int_eq(next_input(0), 0);
    ck_assert_int_eq(next_input(1), VOLLEY_SHOOTER_FOCUS);

    SDL_JoystickSetVirtualButton(plug_in(), SDL_CONTROLLER_BUTTON_DPAD_DOWN, true);
    ck_assert_int_eq(next_input(0), VOLLEY_SHOOTER_DOWN);
    screen_close(screen);
}
END_TEST

// ---- Dragging ----

// Plays seat 0 by the controls, and returns its ship.
static volley_shooter_ship fly(struct timeline *timeline, int ticks) {
    const volley_rules *rules = timeline->rules;
    for (int tick = 0; tick < ticks; tick++) {
        volley_step step = {{VOLLEY_SEAT_PLAYING}};
        step.input[0][0] = controls_take_input(&client.controls, timeline->game, 0);
        ck_assert(rules->step(timeline->game, &step));
    }
    return volley_shooter_look(timeline->game)->ships[0];
}

START_TEST(a_ship_goes_as_far_as_the_finger_and_stops) {
    struct timeline timeline;
    ck_assert(pack_start(volley_shooter_rules(), "aurora", 1, &timeline, NULL));
    const volley_shooter_ship start = fly(&timeline, 1);
    controls_drag(&client.controls, true, 70, 13);
    controls_drag(&client.controls, true, -17, 20);
    volley_shooter_ship ship = fly(&timeline, 30);
    ck_assert_float_eq_tol(ship.x, start.x + 53, 2);
    ck_assert_float_eq_tol(ship.y, start.y + 33, 2);
    ck_assert_int_eq(controls_take_input(&client.controls, timeline.game, 0), VOLLEY_SHOOTER_FIRE);

    // What the finger went past the edge does not have to be dragged back.
    controls_drag(&client.controls, true, -5000, 0);
    fly(&timeline, 60);
    controls_drag(&client.controls, true, 60, 0);
    ck_assert_float_eq_tol(fly(&timeline, 30).x, 60, 2);
    timeline_close(&timeline);
}
END_TEST

START_TEST(in_thrust_flight_a_drag_turns_the_ship_and_then_thrusts) {
    struct timeline timeline;
    ck_assert(pack_start(volley_shooter_rules(), "destroids", 1, &timeline, NULL));
    fly(&timeline, 1);
    controls_drag(&client.controls, true, -20, -20);
    volley_shooter_ship ship = fly(&timeline, 60);
    ck_assert_float_eq_tol(remainderf(ship.heading - 225, 360), 0, 7);
    ck_assert(!ship.thrusting && ship.turn == 0);

    controls_drag(&client.controls, true, -20, -20);
    ship = fly(&timeline, 10);
    ck_assert(ship.thrusting && ship.vx < 0 && ship.vy < 0);
    timeline_close(&timeline);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, text_input_is_off);
    tcase_add_test(tests, a_pad_moves_fires_and_bombs_once);
    tcase_add_test(tests, a_tap_between_two_frames_counts);
    tcase_add_test(tests, each_pad_keeps_its_player_when_the_other_is_unplugged);
    tcase_add_test(tests, a_ship_goes_as_far_as_the_finger_and_stops);
    tcase_add_test(tests, in_thrust_flight_a_drag_turns_the_ship_and_then_thrusts);
}
