// Sends the calls that loaded code makes to a library's function to another function.
#ifndef HOST_MODULES_REDIRECT_H
#define HOST_MODULES_REDIRECT_H

#include <stddef.h>

struct redirection {
    const char *name;
    void (*replacement)(void);
};

// Sends the calls of a function to the caller's `replace_` and that name.
#define REDIRECTION(name) \
    { #name, (void (*)(void))replace_##name }

// For the program and every library that is loaded now. `dlsym` still finds the real functions.
// Each call reads all their relocations, so one call with many rows is the quickest.
void redirect_calls(const struct redirection *rows, size_t count);

#endif
