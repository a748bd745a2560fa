// Only `volley demo` and `volley build` start other programs, and this platform lacks those.
#include "host/system/child.h"

bool child_start(struct child *child, const char *const *arguments, volley_error *error) {
    *child = (struct child){.ended = true};
    return volley_fail(error, "this needs %s, which runs only on Linux", arguments[0]);
}

const char *child_line(struct child *child, int timeout_ms) {
    (void)child, (void)timeout_ms;
    return NULL;
}

int child_finish(struct child *child, int signal_number) {
    (void)child, (void)signal_number;
    return -1;
}

bool child_run(const char *const *arguments, volley_error *error) {
    (void)arguments;
    return volley_fail(error, "this runs only on Linux");
}
