// Loads a game's module, as the server and the tools do for --game. This is in volley-client.
//
//     volley_module *module = volley_module_open("build/arena.so", &error);
//     volley_client *client = volley_client_open(volley_module_rules(module), address, &options,
//                                                &error);
//
// However a module was compiled, it calls its own functions and reads its own variables, and not
// those of the same names in your program, in the system or in another module. Rebuilding its file
// does not disturb a module that is open.
#ifndef VOLLEY_MODULE_H
#define VOLLEY_MODULE_H

#include "volley/rules.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct volley_module volley_module;
typedef void volley_module_function(void);

// `name` is a path if it has a slash. Otherwise it is looked for where the system keeps libraries:
// "gems" finds libgems.so, gems.dll or libgems.dylib, and "lua" is the game that is installed with
// Volley. Returns NULL, and says why, if the file cannot be loaded or its rules are wrong.
VOLLEY_API volley_module *volley_module_open(const char *name, volley_error *error);

// Close every client, session and replay of the module's rules first. NULL does nothing.
VOLLEY_API void volley_module_close(volley_module *module);

// What the module's `volley_game` returned.
VOLLEY_API const volley_rules *volley_module_rules(const volley_module *module);

// Another function that the module exports, to be cast to its own type; or NULL.
VOLLEY_API volley_module_function *volley_module_find(const volley_module *module,
                                                      const char *name);

// For a foreign function interface that opens libraries itself. While the module is open, the
// system's loader gives this very module for this path. Opening the module's own file instead may
// load a second copy, which is not isolated.
VOLLEY_API const char *volley_module_loaded_path(const volley_module *module);

#ifdef __cplusplus
}
#endif

#endif
