// Prints --help from a table of options.
#include "host/options/option_value.h"

#include "host/system/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 28, LINE_WIDTH = 100 };

static void print_heading(const char *heading) {
    printf("%s%s%s", terminal_style(stdout, TERMINAL_BOLD), heading,
           terminal_style(stdout, TERMINAL_PLAIN));
}

static void print_usage(const options *spec) {
    print_heading("Usage:");
    printf(" %s [OPTIONS]", spec->program);
    for (const option *row = spec->table; row->help; row++)
        if (row->name && row->required) printf(" --%s %s", row->name, row->placeholder);
    for (const option *row = spec->table; row->help; row++)
        if (!row->name)
            printf(row->required ? " %s%s" : " [%s%s]", row->placeholder, row->list ? "..." : "");
    printf("\n\n%s\n", spec->summary);
}

static void print_entry(const char *term, const char *help) {
    int column = printf("  %s ", term);
    while (*help) {
        int length = (int)strcspn(help, " ");
        if (column >= HELP_COLUMN && column + 1 + length > LINE_WIDTH) column = printf("\n") - 1;
        if (column < HELP_COLUMN) column += printf("%*s", HELP_COLUMN - 1 - column, "");
        column += printf(" %.*s", length, help);
        help += length + strspn(help + length, " ");
    }
    printf("\n");
}

// A zero, or a value that the option would refuse, stands for "not given" and is left out.
static void describe_default(const option *row, char *text, size_t capacity) {
    if (row->secret || row->required) return;
    if (row->text && *row->text && **row->text)
        snprintf(text, capacity, " (default: %s)", *row->text);
    if (row->integer && *row->integer != 0 && (double)*row->integer >= row->min)
        snprintf(text, capacity, " (default: %" PRId64 ")", *row->integer);
    if (row->u64 && *row->u64 != 0) snprintf(text, capacity, " (default: %" PRIu64 ")", *row->u64);
    if (row->number && *row->number != 0 && *row->number >= row->min)
        snprintf(text, capacity, " (default: %g)", *row->number);
}

static void print_row(const option *row) {
    char term[2 * OPTION_NAME_MAX], fallback[128] = "", help[1024];
    const char *placeholder = row->placeholder ? row->placeholder : "";
    if (row->name)
        snprintf(term, sizeof term, "--%s %s", row->name, placeholder);
    else
        snprintf(term, sizeof term, "%s", placeholder);
    describe_default(row, fallback, sizeof fallback);
    snprintf(help, sizeof help, "%s%s", row->help, fallback);
    print_entry(term, help);
}

void options_print_help(const options *spec) {
    print_usage(spec);
    bool any_positional = false;
    for (const option *row = spec->table; row->help; row++) {
        if (row->name) continue;
        if (!any_positional) print_heading("\nArguments:\n");
        any_positional = true;
        print_row(row);
    }
    print_heading("\nOptions:\n");
    for (const option *row = spec->table; row->help; row++)
        if (row->name) print_row(row);
    print_entry("-h, --help", "Print this help");
    print_entry("--version", "Print the version");
    if (spec->variable_prefix)
        printf(
            "\nAn option such as --some-name is also the variable %sSOME_NAME, and the key\n"
            "\"some-name\" in the config file. Flags come first, then variables, then the file.\n",
            spec->variable_prefix);
    if (spec->details) printf("\n%s\n", spec->details);
}
