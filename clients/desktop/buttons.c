// Keys and gamepads, as the buttons of clients/view/controls.h.
#include "clients/desktop/desktop.h"

#include <SDL.h>

enum { DEAD_ZONE = 12000 };

// By position, so that WASD is the same square on any layout.
static const struct {
    SDL_Scancode key;
    int source;
    uint32_t button;
} KEYS[] = {
    {SDL_SCANCODE_A, 0, VOLLEY_SHOOTER_LEFT},
    {SDL_SCANCODE_D, 0, VOLLEY_SHOOTER_RIGHT},
    {SDL_SCANCODE_W, 0, VOLLEY_SHOOTER_UP},
    {SDL_SCANCODE_S, 0, VOLLEY_SHOOTER_DOWN},
    {SDL_SCANCODE_SPACE, 0, VOLLEY_SHOOTER_FIRE},
    {SDL_SCANCODE_LSHIFT, 0, VOLLEY_SHOOTER_FOCUS},
    {SDL_SCANCODE_X, 0, VOLLEY_SHOOTER_BOMB},
    {SDL_SCANCODE_RETURN, 0, BUTTON_START},
    {SDL_SCANCODE_P, 0, BUTTON_PAUSE},
    {SDL_SCANCODE_F3, 0, BUTTON_FIGURES},
    {SDL_SCANCODE_LEFT, 1, VOLLEY_SHOOTER_LEFT},
    {SDL_SCANCODE_RIGHT, 1, VOLLEY_SHOOTER_RIGHT},
    {SDL_SCANCODE_UP, 1, VOLLEY_SHOOTER_UP},
    {SDL_SCANCODE_DOWN, 1, VOLLEY_SHOOTER_DOWN},
    {SDL_SCANCODE_RCTRL, 1, VOLLEY_SHOOTER_FIRE},
    {SDL_SCANCODE_RSHIFT, 1, VOLLEY_SHOOTER_FOCUS},
    {SDL_SCANCODE_SLASH, 1, VOLLEY_SHOOTER_BOMB},
    {SDL_SCANCODE_KP_ENTER, 1, BUTTON_START},
};

static const uint32_t PAD_BUTTONS[] = {
    [SDL_CONTROLLER_BUTTON_A] = VOLLEY_SHOOTER_FIRE,
    [SDL_CONTROLLER_BUTTON_B] = VOLLEY_SHOOTER_BOMB,
    [SDL_CONTROLLER_BUTTON_X] = VOLLEY_SHOOTER_FOCUS,
    [SDL_CONTROLLER_BUTTON_RIGHTSHOULDER] = VOLLEY_SHOOTER_FOCUS,
    [SDL_CONTROLLER_BUTTON_START] = BUTTON_START | BUTTON_PAUSE,
    [SDL_CONTROLLER_BUTTON_DPAD_UP] = VOLLEY_SHOOTER_UP,
    [SDL_CONTROLLER_BUTTON_DPAD_DOWN] = VOLLEY_SHOOTER_DOWN,
    [SDL_CONTROLLER_BUTTON_DPAD_LEFT] = VOLLEY_SHOOTER_LEFT,
    [SDL_CONTROLLER_BUTTON_DPAD_RIGHT] = VOLLEY_SHOOTER_RIGHT,
};

static uint32_t read_axis(SDL_GameController *pad, SDL_GameControllerAxis axis, uint32_t negative,
                          uint32_t positive) {
    int tilt = SDL_GameControllerGetAxis(pad, axis);
    if (tilt < -DEAD_ZONE) return negative;
    return tilt > DEAD_ZONE ? positive : 0;
}

static uint32_t read_pad(SDL_GameController *pad) {
    uint32_t buttons =
        read_axis(pad, SDL_CONTROLLER_AXIS_LEFTX, VOLLEY_SHOOTER_LEFT, VOLLEY_SHOOTER_RIGHT) |
        read_axis(pad, SDL_CONTROLLER_AXIS_LEFTY, VOLLEY_SHOOTER_UP, VOLLEY_SHOOTER_DOWN);
    for (size_t i = 0; i < sizeof PAD_BUTTONS / sizeof *PAD_BUTTONS; i++)
        if (SDL_GameControllerGetButton(pad, (SDL_GameControllerButton)i))
            buttons |= PAD_BUTTONS[i];
    return buttons;
}

// SDL gives a new pad the lowest player index that is free, so a pad keeps its ship when the other
// is unplugged.
static void hold_pads(struct game_client *client) {
    for (int player = 0; player < VOLLEY_SEATS; player++) {
        SDL_GameController *pad = SDL_GameControllerFromPlayerIndex(player);
        game_client_hold(client, SOURCE_FIRST_PAD + player, pad ? read_pad(pad) : 0);
    }
}

static void tap_pad(struct game_client *client, const SDL_ControllerButtonEvent *press) {
    int player = SDL_GameControllerGetPlayerIndex(SDL_GameControllerFromInstanceID(press->which));
    if (player < 0 || player >= VOLLEY_SEATS) return;
    if (press->button >= sizeof PAD_BUTTONS / sizeof *PAD_BUTTONS) return;
    int source = SOURCE_FIRST_PAD + player;
    game_client_hold(client, source, client->controls.held[source] | PAD_BUTTONS[press->button]);
}

static void hold_key(struct game_client *client, SDL_Scancode key, bool down) {
    for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++) {
        if (KEYS[i].key != key) continue;
        uint32_t others = client->controls.held[KEYS[i].source] & ~KEYS[i].button;
        game_client_hold(client, KEYS[i].source, down ? others | KEYS[i].button : others);
    }
}

// SDL itself sends the release of every key when the window loses focus.
bool buttons_poll(struct game_client *client) {
    for (SDL_Event event; SDL_PollEvent(&event);) {
        switch (event.type) {
        case SDL_QUIT: return false;
        case SDL_KEYDOWN:
            if (event.key.keysym.scancode == SDL_SCANCODE_ESCAPE) return false;
            hold_key(client, event.key.keysym.scancode, true);
            break;
        case SDL_KEYUP: hold_key(client, event.key.keysym.scancode, false); break;
        case SDL_CONTROLLERDEVICEADDED: SDL_GameControllerOpen(event.cdevice.which); break;
        case SDL_CONTROLLERDEVICEREMOVED:
            SDL_GameControllerClose(SDL_GameControllerFromInstanceID(event.cdevice.which));
            break;
        // A tap can begin and end between two frames, and only its events tell of it.
        case SDL_CONTROLLERBUTTONDOWN: tap_pad(client, &event.cbutton); break;
        default: break;
        }
    }
    hold_pads(client);
    return true;
}
