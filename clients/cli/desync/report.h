// A diagnosis, for a terminal, a script or a browser.
#ifndef CLIENTS_CLI_DESYNC_REPORT_H
#define CLIENTS_CLI_DESYNC_REPORT_H

#include "clients/cli/command.h"
#include "clients/cli/desync/summary.h"

void report_print(const struct diagnosis *diagnosis);
cJSON *report_json(const struct diagnosis *diagnosis);

// One page that needs no other file.
bool report_write_html(const struct diagnosis *diagnosis, const char *path, volley_error *error);

// Prints "label    text", with the text wrapped under itself. Prints nothing if `text` is empty.
void report_print_row(const char *label, const char *text);
void report_print_build(const char *side, const struct build *build);

// Adds what was ruled out, what was not tried, and each experiment's outcome.
void report_add_experiments(cJSON *tree, const struct subject *subject);

// For input that cannot be used, which a script must not take for a desync. Says why on standard
// error and, with `json`, as {"error": ...}. Returns the exit status.
int report_unreadable(const command_call *call, bool json, const char *message);

#endif
