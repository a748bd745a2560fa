// What the sources of options share: finding a row, storing its value, and describing the table.
#ifndef HOST_OPTIONS_OPTION_VALUE_H
#define HOST_OPTIONS_OPTION_VALUE_H

#include "host/options/options.h"

enum { OPTION_NAME_MAX = 64 };

// The row called `name`, in which '_' stands for '-', or NULL.
const option *option_find(const option *table, const char *name);

// The name of the row that `name` is most likely a slip for, or NULL.
const char *option_suggest(const option *table, const char *name);

// Checks `text` and stores it. An error begins with `label`, the option as the user spelt it.
bool option_set(const option *row, const char *label, const char *text, volley_error *error);

// Each sets the rows that are not `taken`, and marks them.
bool options_read_variables(options *spec, bool *taken, volley_error *error);
bool options_read_config(options *spec, const char *path, bool *taken, volley_error *error);

void options_print_help(const options *spec);

#endif
