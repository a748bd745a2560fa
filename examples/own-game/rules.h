// Starcatch: two players slide baskets under falling stars, and share the score.
#ifndef STARCATCH_RULES_H
#define STARCATCH_RULES_H

#include <volley/rules.h>

typedef struct starcatch_input {
    int8_t stick;   // From -100, full left, to 100.
    uint8_t dashes; // A press.
} starcatch_input;

extern const volley_rules starcatch_rules;

#endif
