// Sends the calls that loaded code makes to a library's function to another function.
#ifndef HOST_MODULES_REDIRECT_H
#define HOST_MODULES_REDIRECT_H

#include <stdint.h>

// For the program and every library that is loaded now. `dlsym` still finds the real function.
void redirect_calls(const char *name, uintptr_t replacement);

// Sends the calls of a function to the caller's `replace_` and that name.
#define REDIRECT(name) redirect_calls(#name, (uintptr_t)replace_##name)

#endif
