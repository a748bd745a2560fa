// Another of Volley's programs, run beside this one, whose lines of output are read as they come.
#ifndef HOST_SYSTEM_CHILD_H
#define HOST_SYSTEM_CHILD_H

#include "volley/rules.h"

#include <sys/types.h>

// All zero is not running.
struct child {
    pid_t pid;
    int output;
    bool ended; // Whether the child's output has ended.
    char pending[8192];
    size_t size, taken;
};

// `arguments[0]` names a program in the same folder as this one. The child dies if this process
// does.
bool child_start(struct child *child, const char *const *arguments, volley_error *error);

// The next whole line, valid until the next call; or NULL if none comes within the time.
const char *child_line(struct child *child, int timeout_ms);

// Sends the signal, unless it is 0, and waits. Returns the exit status, or -1.
int child_finish(struct child *child, int signal_number);

// Runs a program from the PATH to its end, with this one's streams. Returns whether its status is
// 0, and sets the error only if it could not be started.
bool child_run(const char *const *arguments, volley_error *error);

#endif
