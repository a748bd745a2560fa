// The system's loader of shared libraries.
#ifndef HOST_MODULES_LIBRARY_H
#define HOST_MODULES_LIBRARY_H

#include "volley/rules.h"

typedef void library_function(void);

// `path` names a file, also when it has no slash: no search path is consulted. Every symbol is
// bound now, and none is offered to libraries that are opened later. Errors begin with the path.
void *library_open(const char *path, volley_error *error);
void library_close(void *library);

// Opens a library again, at another address and with statics of its own. NULL if it cannot.
void *library_open_copy(const char *path);

// NULL if the library exports no such function.
library_function *library_find(void *library, const char *name);

#endif
