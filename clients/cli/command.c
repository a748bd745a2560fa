// Finds the command that the user named, and runs it.
#include "clients/cli/command.h"

#include "host/modules/module.h"
#include "host/options/suggest.h"
#include "host/system/terminal.h"
#include "volley/main.h"

#include <assert.h>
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
    fprintf(stream,
            "\nEvery command takes --help and --version, and --game FILE for a game's module.\n");
}

// A command's defaults may come from the rules, so --game is read ahead of its other options. A
// --game with no value is left for `command_parse` to report.
static bool find_game_path(command_call *call) {
    for (int i = 1; i < call->argc && strcmp(call->argv[i], "--") != 0; i++) {
        const char *word = call->argv[i], *path = NULL;
        bool value_follows = i + 1 < call->argc && strncmp(call->argv[i + 1], "--", 2) != 0;
        if (strncmp(word, "--game=", strlen("--game=")) == 0) path = word + strlen("--game=");
        if (strcmp(word, "--game") == 0 && value_follows) path = call->argv[++i];
        if (!path) continue;
        if (call->game_path) return false;
        call->game_path = path;
    }
    return true;
}

static int run_command(const command *row, command_call *call) {
    // The --game of `new` names a folder to write.
    if (row->run == command_new) return row->run(call);
    if (!find_game_path(call))
        return options_usage_error(call->program, "--game can be given only once");
    if (!call->game_path) return row->run(call);

    // The module stays loaded, since a game may have left a thread or an exit handler behind.
    static struct module module;
    volley_error error;
    if (!module_open(&module, call->game_path, &error)) {
        command_fail(call, "--game %s", error.message);
        return EXIT_USAGE;
    }
    call->rules = module.rules;
    call->module = &module;
    return row->run(call);
}

static int dispatch(const volley_rules *rules, const char *tool, int argc, char **argv) {
    suggestion nearest = {.typed = argv[0]};
    for (const command *row = commands; row->run; row++) {
        if (!serves(row, rules)) continue;
        suggestion_offer(&nearest, row->name);
        if (strcmp(row->name, argv[0]) != 0) continue;
        char program[256];
        snprintf(program, sizeof program, "%s %s", tool, row->name);
        return run_command(row, &(command_call){rules, tool, program, row->summary, argc, argv});
    }
    if (strncmp(argv[0], "--game", strlen("--game")) == 0)
        return options_usage_error(tool, "--game comes after the command: %s COMMAND --game FILE",
                                   tool);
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
    option rows[OPTIONS_MAX + 1] = {0};
    size_t count = 0;
    bool has_game = false;
    for (; table[count].help; count++) {
        assert(count + 1 < OPTIONS_MAX);
        rows[count] = table[count];
        has_game |= table[count].name && strcmp(table[count].name, "game") == 0;
    }
    const char *already_loaded = NULL;
    if (!has_game)
        rows[count] = (option){"game", "FILE", "A game's module, in place of the built-in rules",
                               .text = &already_loaded};
    options spec = {
        .program = call->program, .summary = call->summary, .details = details, .table = rows};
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
