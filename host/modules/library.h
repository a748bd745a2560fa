// Loads a shared library apart from the rest of the process. Each platform has its own way.
#ifndef HOST_MODULES_LIBRARY_H
#define HOST_MODULES_LIBRARY_H

#include "volley/rules.h"

struct library;
typedef void library_function(void);

// `path` names a file, also when it has no slash: no search path is consulted. Every symbol is
// bound now, and none is offered to libraries that are opened later. Errors begin with the path.
//
// On Linux each call loads the library anew, with statics of its own, and is done with its file.
struct library *library_open(const char *path, volley_error *error);

// The same for a name such as "gems", which is looked for where the system keeps libraries.
struct library *library_open_named(const char *name, volley_error *error);

void library_close(struct library *library);

// NULL if the library exports no such function.
library_function *library_find(const struct library *library, const char *name);

// The path by which the system's loader knows the library while it is open.
const char *library_loaded_path(const struct library *library);

#endif
