// Finds the command that the user named, and runs it.
#include "clients/cli/command.h"

#include "host/options/suggest.h"
#include "host/system/terminal.h"
#include "volley/main.h"

#include <stdarg.h>
#include <string.h>

typedef struct command {
    int (*run)(const command_call *call);
    const char *name, *rules_name, *summary;
} command;

static const command commands[] = {
#define COMMAND(...) {__VA_ARGS__},
#include "clients/cli/commands.def"
#undef COMMAND
    {0},
};

static bool serves(const command *row, const volley_rules *rules) {
    return !row->rules_name || strcmp(row->rules_name, rules->name) == 0;
}

static void print_commands(FILE *stream, const volley_rules *rules, const char *tool) {
    const char *bold = terminal_style(stream, TERMINAL_BOLD);
    const char *plain = terminal_style(stream, TERMINAL_PLAIN);
    fprintf(stream, "%sUsage:%s %s COMMAND [OPTIONS]\n\n", bold, plain, tool);
    fprintf(stream, "%sCommands:%s\n", bold, plain);
    for (const command *row = commands; row->run; row++)
        if (serves(row, rules)) fprintf(stream, "  %-17s %s\n", row->name, row->summary);
    fprintf(stream, "\nEvery command takes --help and --version.\n");
}

static int dispatch(const volley_rules *rules, const char *tool, int argc, char **argv) {
    suggestion nearest = {.typed = argv[0]};
    for (const command *row = commands; row->run; row++) {
        if (!serves(row, rules)) continue;
        suggestion_offer(&nearest, row->name);
        if (strcmp(row->name, argv[0]) != 0) continue;
        char program[256];
        snprintf(program, sizeof program, "%s %s", tool, row->name);
        return row->run(&(command_call){rules, tool, program, row->summary, argc, argv});
    }
    if (!nearest.best) return options_usage_error(tool, "unknown command '%s'", argv[0]);
    return options_usage_error(tool, "unknown command '%s'; did you mean '%s'?", argv[0],
                               nearest.best);
}

int command_help(const command_call *call) {
    const char *name = NULL;
    const option table[] = {{NULL, "COMMAND", "The command to explain", .text = &name}, {0}};
    int status = command_parse(call, table, NULL);
    if (status != OPTIONS_PARSED) return status;
    if (name) return dispatch(call->rules, call->tool, 2, (char *[]){(char *)name, "--help", NULL});
    print_commands(stdout, call->rules, call->tool);
    return EXIT_OK;
}

int command_parse(const command_call *call, const option *table, const char *details) {
    options spec = {
        .program = call->program, .summary = call->summary, .details = details, .table = table};
    return options_parse(&spec, call->argc, call->argv);
}

int command_fail(const command_call *call, const char *format, ...) {
    char message[2 * sizeof(volley_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    terminal_error(call->program, message);
    return EXIT_FAILED;
}

int volley_tool_main(const volley_rules *rules, int argc, char **argv) {
    const char *tool = options_program_name(argc, argv);
    if (argc < 2) {
        print_commands(stderr, rules, tool);
        return EXIT_USAGE;
    }
    int status = EXIT_OK;
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        print_commands(stdout, rules, tool);
    else if (strcmp(argv[1], "--version") == 0)
        printf("%s %s\n", tool, VOLLEY_VERSION);
    else
        status = dispatch(rules, tool, argc - 1, argv + 1);

    // Output that was lost to a full disk is a failure, whatever the command thought.
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    terminal_error(tool, "cannot write to standard output");
    return EXIT_FAILED;
}
