// The keyboard, the mouse and a gamepad, as the controls of the `lua` game.
#ifndef CLIENTS_DESKTOP_SCRIPT_KEYS_H
#define CLIENTS_DESKTOP_SCRIPT_KEYS_H

#include "clients/view/script_controls.h"

// Keys that are the client's own.
enum { KEY_START = KEY_AIM_DOWN << 1, KEY_PAUSE = KEY_START << 1, KEY_QUIT = KEY_START << 2 };

// Hands over what has happened since the last call, and returns the keys that went down.
uint32_t script_keys_poll(struct script_controls *controls);

#endif
