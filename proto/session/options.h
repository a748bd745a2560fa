// Checks a session's options.
#ifndef PROTO_SESSION_OPTIONS_H
#define PROTO_SESSION_OPTIONS_H

#include "proto/wire/hello.h"

enum { WINDOW_TICKS_MAX = 120, HISTORY_TICKS_MAX = 600, DELAY_TICKS_MAX = 15 };

// Checks the size and the numbers. The copy's strings are still the caller's.
bool session_options_copy(volley_session_options *copy, const volley_session_options *given,
                          volley_error *error);

// Checks the strings, and copies them.
bool session_options_to_hello(const volley_session_options *options, const volley_rules *rules,
                              struct hello *hello, volley_error *error);

#endif
