// The text of a script as it is written: line by line, with no care for indentation.
#ifndef SIM_BULLETML_SCRIPT_H
#define SIM_BULLETML_SCRIPT_H

#include "sim/bulletml/formula.h"
#include "volley/rules.h"

// Start from {0}.
struct script {
    memory memory;
    char *text;
    uint32_t size, capacity;
    bool failed;
};

void script_add(struct script *script, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Adds a space, and the formula or its negative.
void script_add_formula(struct script *script, const struct formula *formula, bool negate);

// Whether the language or a helper has this name, which a definition would then hide.
bool script_uses_name(const char *name);

// Adds the helpers that the script calls, formats it, and frees `script`. Returns text that loads,
// for the caller to free; or NULL.
char *script_finish(struct script *script, const char *name, volley_error *error);

#endif
