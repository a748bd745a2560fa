// Finds the `lua` game, which is installed with Volley.
#ifndef HOST_MODULES_STOCK_H
#define HOST_MODULES_STOCK_H

#include "volley/script.h"

// Writes up to PATH_MAX bytes. Fails, and says how to get the game, if this Volley has none.
bool stock_find_lua(char *path, volley_error *error);

#endif
