// Reads a game's table of rules, whichever ABI it was built with.
#ifndef PROTO_WIRE_RULES_H
#define PROTO_WIRE_RULES_H

#include "proto/wire/limits.h"

// Says what is wrong with a table that a studio wrote, if anything is.
bool rules_check(const volley_rules *rules, volley_error *error);

// The table in today's layout, with zero for all that its ABI lacks. An older table is shorter, so
// read whatever came after ABI 1 through this: `rules_complete(rules).stats`.
volley_rules rules_complete(const volley_rules *rules);

// The same for an event that a game has emitted.
volley_event rules_complete_event(const volley_rules *rules, const volley_event *event);

#endif
