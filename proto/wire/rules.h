// Checks a game's table of rules.
#ifndef PROTO_WIRE_RULES_H
#define PROTO_WIRE_RULES_H

#include "proto/wire/limits.h"

// Says what is wrong with a table that a studio wrote, if anything is.
bool rules_check(const volley_rules *rules, volley_error *error);

#endif
