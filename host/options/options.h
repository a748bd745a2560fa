// One table of options, from which come flags, arguments, variables, a config file and --help.
//
//     int64_t port = 7777;
//     const char *file = NULL;
//     const option table[] = {
//         {"port", "N", "UDP port to listen on", .integer = &port, .max = 65535},
//         {NULL, "FILE", "The replay to play", .text = &file, .required = true},
//         {0},
//     };
#ifndef HOST_OPTIONS_OPTIONS_H
#define HOST_OPTIONS_OPTIONS_H

#include "volley/rules.h"

// The exit statuses of every program.
enum { EXIT_OK = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

// From `options_parse`: the options are good, and the program has work to do.
enum { OPTIONS_PARSED = -1 };

enum { OPTIONS_MAX = 64, OPTIONS_CONFIG_MAX_BYTES = 64 * 1024 };

typedef struct option_list {
    char **items;
    int count;
} option_list;

typedef struct option {
    // "http-port" is --http-port, VOLLEY_HTTP_PORT, and "http-port" or "http_port" in the file.
    // NULL makes this a positional argument.
    const char *name;
    const char *placeholder; // What help calls the value. NULL for a flag.
    const char *help;        // NULL ends the table.

    // Exactly one of these says where the value goes. What is there already is the default.
    bool *flag;
    const char **text;
    int64_t *integer;
    uint64_t *u64;
    double *number;
    option_list *list; // All remaining positional arguments.
    bool (*each)(void *context, const char *value, volley_error *error); // For a repeated flag.
    void *context;

    double min, max;            // For `integer` and `number`. A `max` of 0 means no upper bound.
    const char *const *choices; // For `text`, ending in NULL. Optional.
    bool *given;                // Optional: set when the value did not come from the default.
    bool required;
    bool secret; // The value never appears in help or in a message.
    bool config; // This `text` names the JSON file that sets other options.
} option;

typedef struct options {
    const char *program; // As the user would type it: "volley replay".
    const char *summary;
    const char *details; // Optional: printed at the end of --help.
    const option *table;
    const char *variable_prefix; // Optional: "VOLLEY_" lets variables set the options.

    struct cJSON *config, *pieces; // Private: hold the strings from the file and from variables.
} options;

// Takes each value from its flag, else its variable, else the file. Returns OPTIONS_PARSED, or the
// status to exit with once it has printed help, the version or an error. `argv` is reordered.
int options_parse(options *spec, int argc, char **argv);

// Ends the life of strings from the file and from variables. Only a table that has either needs it.
void options_free(options *spec);

// Reports a wrong call that the table cannot express, and returns EXIT_USAGE.
int options_usage_error(const char *program, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// The last part of `argv[0]`, from which it cuts any ".exe".
const char *options_program_name(int argc, char **argv);

#endif
