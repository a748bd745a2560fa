// For a front end of the `lua` game: its input, and calls of a script's functions.
//
//     char ships[4096];
//     size_t size = volley_script_call(rules, game, "ships_near", "[320, 240]", ships,
//                                      sizeof ships, &error);
//     if (size > 0 && size < sizeof ships) draw(parse_json(ships));
//
// `volley_module_open("lua", &error)` gives the rules. docs/lua.md describes the scripts' side.
#ifndef VOLLEY_SCRIPT_H
#define VOLLEY_SCRIPT_H

#include "rules.h"

#ifdef __cplusplus
extern "C" {
#endif

// The name of the rules, and of the module for --game and `volley_module_open`.
#define VOLLEY_SCRIPT_GAME "lua"

enum {
    VOLLEY_SCRIPT_A = 1 << 0,
    VOLLEY_SCRIPT_B = 1 << 1,
    VOLLEY_SCRIPT_X = 1 << 2,
    VOLLEY_SCRIPT_Y = 1 << 3,
    VOLLEY_SCRIPT_L = 1 << 4,
    VOLLEY_SCRIPT_R = 1 << 5,
    VOLLEY_SCRIPT_LEFT = 1 << 6,
    VOLLEY_SCRIPT_RIGHT = 1 << 7,
    VOLLEY_SCRIPT_UP = 1 << 8,
    VOLLEY_SCRIPT_DOWN = 1 << 9
};

enum { VOLLEY_SCRIPT_AXIS_MAX = 127 };

// The bytes of one input, little-endian. An axis runs from -127 to 127, and y points down.
typedef struct volley_script_input {
    uint16_t held;    // The buttons that are down.
    uint16_t pressed; // The buttons that went down since the last tick.
    int8_t move_x, move_y, aim_x, aim_y;
} volley_script_input;

// Calls a function of the table that main.lua returns. `arguments` is a JSON list, or NULL for
// none. Each call starts from the game as Volley left it, and whatever it changes is undone, so it
// cannot cause a desync.
//
// The function's first result is written as JSON. As snprintf does, this returns the length of that
// text, and writes it with its NUL only if `capacity` is enough. It returns 0, and says why, if
// there is no such function, if that raises an error, or if its result is not plain data.
VOLLEY_API size_t volley_script_call(const volley_rules *rules, void *game, const char *function,
                                     const char *arguments, char *json, size_t capacity,
                                     volley_error *error);

#ifdef __cplusplus
}
#endif

#endif
