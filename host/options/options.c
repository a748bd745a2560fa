// Reads the command line, then lets variables and the config file fill in the rest.
#include "host/options/options.h"

#include "host/options/option_value.h"
#include "host/system/file.h"
#include "host/system/terminal.h"

#include <assert.h>
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct parser {
    options *spec;
    int argc, next;
    char **argv;
    int positional_count; // They gather at argv[1], over words that have been read.
    bool taken[OPTIONS_MAX];
    volley_error error;
};

static bool take(struct parser *parser, const option *row, const char *label, const char *text) {
    parser->taken[row - parser->spec->table] = true;
    return option_set(row, label, text, &parser->error);
}

static bool read_flag(struct parser *parser, const char *word) {
    char label[OPTION_NAME_MAX];
    size_t length = strcspn(word, "=");
    snprintf(label, sizeof label, "%.*s", (int)length, word);
    const char *name = label + strspn(label, "-");
    const option *row = name == label + 2 ? option_find(parser->spec->table, name) : NULL;
    if (!row) {
        const char *near = option_suggest(parser->spec->table, name);
        if (!near) return volley_fail(&parser->error, "unknown option %s", label);
        return volley_fail(&parser->error, "unknown option %s; did you mean --%s?", label, near);
    }
    if (word[length] == '=') return take(parser, row, label, word + length + 1);
    if (row->flag) return take(parser, row, label, "true");
    if (parser->next == parser->argc || strncmp(parser->argv[parser->next], "--", 2) == 0)
        return volley_fail(&parser->error, "%s needs a value: %s %s", label, label,
                           row->placeholder);
    return take(parser, row, label, parser->argv[parser->next++]);
}

static bool read_positionals(struct parser *parser) {
    char **word = parser->argv + 1, **end = word + parser->positional_count;
    bool has_secret = false;
    for (const option *row = parser->spec->table; row->help; row++) {
        has_secret |= row->secret;
        if (row->name || word == end) continue;
        if (row->list) {
            *row->list = (option_list){word, (int)(end - word)};
            parser->taken[row - parser->spec->table] = true;
            return true;
        }
        if (!take(parser, row, row->placeholder, *word++)) return false;
    }
    if (word == end) return true;
    // A stray word may be a secret that lost its flag, or half of one with a space in it.
    if (has_secret) return volley_fail(&parser->error, "too many arguments");
    return volley_fail(&parser->error, "unexpected argument '%.100s'", *word);
}

static bool read_words(struct parser *parser) {
    bool flags_ended = false;
    while (parser->next < parser->argc) {
        char *word = parser->argv[parser->next++];
        if (flags_ended || word[0] != '-' || !word[1] || isdigit((unsigned char)word[1]))
            parser->argv[++parser->positional_count] = word;
        else if (strcmp(word, "--") == 0)
            flags_ended = true;
        else if (!read_flag(parser, word))
            return false;
    }
    return read_positionals(parser);
}

static bool read_all(struct parser *parser) {
    const option *table = parser->spec->table;
    if (!read_words(parser)) return false;
    if (parser->spec->variable_prefix &&
        !options_read_variables(parser->spec, parser->taken, &parser->error))
        return false;
    for (const option *row = table; row->help; row++)
        if (row->config && *row->text &&
            !options_read_config(parser->spec, *row->text, parser->taken, &parser->error))
            return false;
    for (const option *row = table; row->help; row++) {
        if (!row->required || parser->taken[row - table]) continue;
        if (!row->name) return volley_fail(&parser->error, "missing %s", row->placeholder);
        return volley_fail(&parser->error, "missing --%s %s", row->name, row->placeholder);
    }
    return true;
}

static bool has_word(int argc, char **argv, const char *word) {
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (strcmp(argv[i], word) == 0) return true;
    return false;
}

int options_parse(options *spec, int argc, char **argv) {
    for (const option *row = spec->table; row->help; row++) assert(row - spec->table < OPTIONS_MAX);

    // Before any value is stored, so that help shows the defaults.
    if (has_word(argc, argv, "--help") || has_word(argc, argv, "-h")) {
        options_print_help(spec);
        return EXIT_OK;
    }
    if (has_word(argc, argv, "--version")) {
        printf("%.*s %s\n", (int)strcspn(spec->program, " "), spec->program, VOLLEY_VERSION);
        return EXIT_OK;
    }
    struct parser parser = {.spec = spec, .argc = argc, .argv = argv, .next = 1};
    if (read_all(&parser)) return OPTIONS_PARSED;
    options_free(spec);
    return options_usage_error(spec->program, "%s", parser.error.message);
}

int options_usage_error(const char *program, const char *format, ...) {
    volley_error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    terminal_error(program, error.message);
    fprintf(stderr, "Try '%s --help'.\n", program);
    return EXIT_USAGE;
}

const char *options_program_name(int argc, char **argv) {
    if (argc < 1) return "volley";
    char *extension = strrchr(argv[0], '.');
    if (extension && strcasecmp(extension, ".exe") == 0) *extension = '\0';
    return file_base_name(argv[0]);
}
