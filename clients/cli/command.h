// What every command of the `volley` program is given, and how it reads options and fails.
#ifndef CLIENTS_CLI_COMMAND_H
#define CLIENTS_CLI_COMMAND_H

#include "host/modules/module.h"
#include "host/options/options.h"

typedef struct command_call {
    const volley_rules *rules; // The module's if there is one, else the program's own.
    const char *tool;          // "volley", or what a studio named its own
    const char *program;       // "volley bot"
    const char *summary;
    int argc; // `argv[0]` is the command's name.
    char **argv;
    const char *game_path;       // The module that --game named, or NULL.
    const struct module *module; // That module, once it is open.
} command_call;

// Each returns its exit status.
#define COMMAND(function, name, rules_name, summary) int function(const command_call *call);
#include "clients/cli/commands.def"
#undef COMMAND

// As `options_parse`: anything but OPTIONS_PARSED is the status to return. `details` may be NULL.
// The table gains a row for --game, unless it has one.
int command_parse(const command_call *call, const option *table, const char *details);

// Writes "volley bot: message" to standard error, and returns EXIT_FAILED.
int command_fail(const command_call *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
