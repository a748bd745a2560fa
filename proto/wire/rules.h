// Checks a game's table of rules.
#ifndef PROTO_WIRE_RULES_H
#define PROTO_WIRE_RULES_H

#include "proto/wire/limits.h"

// Says what is wrong with a table that a studio wrote, if anything is.
bool rules_check(const volley_rules *rules, volley_error *error);

static inline uint32_t rules_most_seats(const volley_rules *rules) {
    return rules->seats > 0 ? rules->seats : VOLLEY_SEATS;
}

// Of a match that does not say.
static inline uint32_t rules_usual_seats(const volley_rules *rules) {
    return rules_most_seats(rules) < VOLLEY_SEATS ? rules_most_seats(rules) : VOLLEY_SEATS;
}

#endif
