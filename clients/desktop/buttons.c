// Keys and gamepads, as the cabinet's buttons.
#include "clients/desktop/desktop.h"

#include <SDL.h>

enum { FIRST_PAD = 2, DEAD_ZONE = 12000 };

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

static uint32_t read_pad(SDL_GameController *pad) {
    int x = SDL_GameControllerGetAxis(pad, SDL_CONTROLLER_AXIS_LEFTX),
        y = SDL_GameControllerGetAxis(pad, SDL_CONTROLLER_AXIS_LEFTY);
    uint32_t buttons =
        (x < -DEAD_ZONE ? VOLLEY_SHOOTER_LEFT : 0) | (x > DEAD_ZONE ? VOLLEY_SHOOTER_RIGHT : 0) |
        (y < -DEAD_ZONE ? VOLLEY_SHOOTER_UP : 0) | (y > DEAD_ZONE ? VOLLEY_SHOOTER_DOWN : 0);
    for (size_t i = 0; i < sizeof PAD_BUTTONS / sizeof *PAD_BUTTONS; i++)
        if (SDL_GameControllerGetButton(pad, (SDL_GameControllerButton)i))
            buttons |= PAD_BUTTONS[i];
    return buttons;
}

// SDL itself sends the release of every key when the window loses focus.
bool buttons_poll(struct game_client *game_client) {
    for (SDL_Event event; SDL_PollEvent(&event);) {
        bool down = event.type == SDL_KEYDOWN;
        if (event.type == SDL_QUIT || (down && event.key.keysym.scancode == SDL_SCANCODE_ESCAPE))
            return false;
        if (event.type == SDL_CONTROLLERDEVICEADDED) SDL_GameControllerOpen(event.cdevice.which);
        if (event.type == SDL_CONTROLLERDEVICEREMOVED)
            SDL_GameControllerClose(SDL_GameControllerFromInstanceID(event.cdevice.which));
        for (size_t i = 0; (down || event.type == SDL_KEYUP) && i < sizeof KEYS / sizeof *KEYS;
             i++) {
            uint32_t others = game_client->held[KEYS[i].source] & ~KEYS[i].button;
            if (KEYS[i].key == event.key.keysym.scancode)
                game_client_hold(game_client, KEYS[i].source, others | (down ? KEYS[i].button : 0));
        }
    }
    for (int player = 0; player < VOLLEY_SEATS; player++) {
        SDL_GameController *pad = SDL_GameControllerFromPlayerIndex(player);
        game_client_hold(game_client, FIRST_PAD + player, pad ? read_pad(pad) : 0);
    }
    return true;
}
