// The place of a fault, in words.
#ifndef CLIENTS_CLI_DESYNC_PLACE_TEXT_H
#define CLIENTS_CLI_DESYNC_PLACE_TEXT_H

#include "clients/cli/desync/summary.h"

// Adds nothing unless an experiment has shown a place, or has looked for one.
void place_describe(struct sentence *text, const struct diagnosis *diagnosis);

// For a script: "heap-addresses", or a function's name.
const char *place_input_label(enum hidden_input input);

#endif
