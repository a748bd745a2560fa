// The keyboard, the mouse and a gamepad, as the controls of the `lua` game.
#include "clients/desktop/script_keys.h"

#include <SDL.h>

enum { DIGITS = 9 };

// By position, so that WASD is the same square on any layout. The digits are not listed.
static const uint32_t KEYS[SDL_NUM_SCANCODES] = {
    [SDL_SCANCODE_A] = VOLLEY_SCRIPT_LEFT,
    [SDL_SCANCODE_LEFT] = VOLLEY_SCRIPT_LEFT,
    [SDL_SCANCODE_D] = VOLLEY_SCRIPT_RIGHT,
    [SDL_SCANCODE_RIGHT] = VOLLEY_SCRIPT_RIGHT,
    [SDL_SCANCODE_W] = VOLLEY_SCRIPT_UP,
    [SDL_SCANCODE_UP] = VOLLEY_SCRIPT_UP,
    [SDL_SCANCODE_S] = VOLLEY_SCRIPT_DOWN,
    [SDL_SCANCODE_DOWN] = VOLLEY_SCRIPT_DOWN,
    [SDL_SCANCODE_J] = KEY_AIM_LEFT,
    [SDL_SCANCODE_L] = KEY_AIM_RIGHT,
    [SDL_SCANCODE_I] = KEY_AIM_UP,
    [SDL_SCANCODE_K] = KEY_AIM_DOWN,
    [SDL_SCANCODE_SPACE] = VOLLEY_SCRIPT_A,
    [SDL_SCANCODE_LSHIFT] = VOLLEY_SCRIPT_B,
    [SDL_SCANCODE_RSHIFT] = VOLLEY_SCRIPT_B,
    [SDL_SCANCODE_X] = VOLLEY_SCRIPT_X,
    [SDL_SCANCODE_C] = VOLLEY_SCRIPT_Y,
    [SDL_SCANCODE_Q] = VOLLEY_SCRIPT_L,
    [SDL_SCANCODE_E] = VOLLEY_SCRIPT_R,
    [SDL_SCANCODE_RETURN] = KEY_START,
    [SDL_SCANCODE_P] = KEY_PAUSE,
    [SDL_SCANCODE_ESCAPE] = KEY_QUIT,
};

static const uint32_t PAD_BUTTONS[SDL_CONTROLLER_BUTTON_MAX] = {
    [SDL_CONTROLLER_BUTTON_A] = VOLLEY_SCRIPT_A,
    [SDL_CONTROLLER_BUTTON_B] = VOLLEY_SCRIPT_B,
    [SDL_CONTROLLER_BUTTON_X] = VOLLEY_SCRIPT_X,
    [SDL_CONTROLLER_BUTTON_Y] = VOLLEY_SCRIPT_Y,
    [SDL_CONTROLLER_BUTTON_LEFTSHOULDER] = VOLLEY_SCRIPT_L,
    [SDL_CONTROLLER_BUTTON_RIGHTSHOULDER] = VOLLEY_SCRIPT_R,
    [SDL_CONTROLLER_BUTTON_START] = KEY_START | KEY_PAUSE,
    [SDL_CONTROLLER_BUTTON_DPAD_LEFT] = VOLLEY_SCRIPT_LEFT,
    [SDL_CONTROLLER_BUTTON_DPAD_RIGHT] = VOLLEY_SCRIPT_RIGHT,
    [SDL_CONTROLLER_BUTTON_DPAD_UP] = VOLLEY_SCRIPT_UP,
    [SDL_CONTROLLER_BUTTON_DPAD_DOWN] = VOLLEY_SCRIPT_DOWN,
};

// What is down, as the events so far have told. SDL's own state is that after the last of them, and
// so misses a tap that begins and ends between two frames.
static struct devices {
    bool keys[SDL_NUM_SCANCODES], pad_buttons[SDL_CONTROLLER_BUTTON_MAX];
    float axes[SDL_CONTROLLER_AXIS_MAX];
    bool is_left_down, is_right_down;
} devices;

static uint32_t report(struct script_controls *controls) {
    const float *axes = devices.axes;
    uint32_t held = axes[SDL_CONTROLLER_AXIS_TRIGGERRIGHT] > 0.5F ? VOLLEY_SCRIPT_A : 0;
    if (devices.is_left_down) held |= FRAME_KEY_CLICK;
    if (devices.is_right_down) held |= FRAME_KEY_RIGHT_CLICK;
    for (int key = 0; key < SDL_NUM_SCANCODES; key++) held |= devices.keys[key] ? KEYS[key] : 0;
    for (int digit = 0; digit < DIGITS; digit++)
        held |= devices.keys[SDL_SCANCODE_1 + digit] ? FRAME_KEY_1 << digit : 0;
    for (int button = 0; button < SDL_CONTROLLER_BUTTON_MAX; button++)
        held |= devices.pad_buttons[button] ? PAD_BUTTONS[button] : 0;
    return script_controls_hold(
        controls, held,
        (struct vector){axes[SDL_CONTROLLER_AXIS_LEFTX], axes[SDL_CONTROLLER_AXIS_LEFTY]},
        (struct vector){axes[SDL_CONTROLLER_AXIS_RIGHTX], axes[SDL_CONTROLLER_AXIS_RIGHTY]});
}

static void take_pad_event(const SDL_Event *event) {
    if (event->type == SDL_CONTROLLERDEVICEADDED) {
        SDL_GameControllerOpen(event->cdevice.which);
    } else if (event->type == SDL_CONTROLLERDEVICEREMOVED) {
        SDL_GameControllerClose(SDL_GameControllerFromInstanceID(event->cdevice.which));
    } else if (event->type == SDL_CONTROLLERAXISMOTION) {
        devices.axes[event->caxis.axis] = (float)event->caxis.value / SDL_JOYSTICK_AXIS_MAX;
    } else if (event->type == SDL_CONTROLLERBUTTONDOWN || event->type == SDL_CONTROLLERBUTTONUP) {
        devices.pad_buttons[event->cbutton.button] = event->cbutton.state;
    }
}

// SDL gives the mouse's place in the picture's units, and releases all that a lost device held.
uint32_t script_keys_poll(struct script_controls *controls) {
    uint32_t pressed = 0;
    for (SDL_Event event; SDL_PollEvent(&event); pressed |= report(controls)) {
        switch (event.type) {
        case SDL_QUIT: return KEY_QUIT;
        case SDL_KEYDOWN:
        case SDL_KEYUP: devices.keys[event.key.keysym.scancode] = event.key.state; break;
        case SDL_MOUSEMOTION:
            script_controls_point(controls, (float)event.motion.x, (float)event.motion.y);
            break;
        case SDL_MOUSEBUTTONDOWN:
        case SDL_MOUSEBUTTONUP:
            if (event.button.button == SDL_BUTTON_LEFT) devices.is_left_down = event.button.state;
            if (event.button.button == SDL_BUTTON_RIGHT) devices.is_right_down = event.button.state;
            break;
        default: take_pad_event(&event); break;
        }
    }
    return pressed;
}
