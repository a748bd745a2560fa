// `volley repl`: evaluates forms as they are typed.
#include "clients/cli/scripts/script_host.h"
#include "proto/wire/buffer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char REPL_HELP[] = "Type forms to evaluate them, or one of:\n"
                                "  :tick [N]    run N ticks\n"
                                "  :bullets     list the bullets\n"
                                "  :load FILE   load a script\n"
                                "  :doc NAME    explain a builtin or a function\n"
                                "  :hash  :clear  :help  :quit";

static bool explain_name(const struct script_host *host, const char *name) {
    bs_function function;
    bs_reference entry;
    if (bs_find_function(host->vm, name, BS_NUL_TERMINATED, &function)) {
        printf("(%s %s)\n  %s\n", name, function.parameters, function.doc);
        return true;
    }
    for (size_t i = 0; bs_reference_at(host->vm, i, &entry); i++) {
        if (strcmp(entry.name, name) != 0) continue;
        printf("(%s %s)\n  %s\n", name, entry.parameters, entry.help);
        return true;
    }
    fprintf(stderr, "nothing is called `%s`\n", name);
    return false;
}

static bool run_command(struct script_host *host, const command_call *call, char *line) {
    const char *verb = strtok(line, " \t\r\n"), *rest = strtok(NULL, "\r\n");
    bool good = true;
    if (strcmp(verb, ":tick") == 0) {
        good = script_host_run(host, rest ? strtoll(rest, NULL, 10) : 1) == 0;
        script_host_print_counts(host);
    } else if (strcmp(verb, ":bullets") == 0) {
        script_host_print_bullets(host->vm);
    } else if (strcmp(verb, ":load") == 0 && rest) {
        good = script_host_load(host, call, rest);
    } else if (strcmp(verb, ":doc") == 0 && rest) {
        good = explain_name(host, rest);
    } else if (strcmp(verb, ":hash") == 0) {
        printf("%016" PRIx64 "\n", bs_state_hash(host->vm));
    } else if (strcmp(verb, ":clear") == 0) {
        bs_clear(host->vm);
    } else {
        puts(REPL_HELP);
    }
    return good;
}

static bool evaluate(const struct script_host *host, const struct buffer *text) {
    bs_eval_result result;
    bs_status status = bs_eval(host->vm, (const char *)text->bytes, text->size, SCRIPT_HOST_X,
                               SCRIPT_HOST_Y, &result);
    size_t errors = script_host_print_events(host);
    script_host_print_errors(host);
    if (status != BS_OK) return false;
    if (result.kind == BS_EVAL_VALUE) puts(result.value);
    if (result.kind == BS_EVAL_RUNNING)
        printf("running as actor %u; :tick goes on\n", result.actor);
    const char *name;
    for (size_t i = 0; result.kind == BS_EVAL_DEFINED && (name = bs_defined_name(host->vm, i)); i++)
        printf("defined %s\n", name);
    return errors == 0;
}

static bool is_unfinished(const struct buffer *text) {
    bs_formatted out;
    bool open = bs_format((const char *)text->bytes, text->size, 0, &out) != BS_OK &&
                strstr(out.message, "never closed");
    bs_formatted_free(&out);
    return open;
}

int command_repl(const command_call *call) {
    struct script_host host = SCRIPT_HOST_DEFAULTS;
    option_list paths = {0};
    const option table[] = {
        {NULL, "FILE", "A script to load first", .list = &paths}, SCRIPT_HOST_OPTIONS(host), {0}};
    int status = command_parse(call, table, REPL_HELP);
    if (status != OPTIONS_PARSED) return status;
    if (!script_host_open(&host, call)) return EXIT_FAILED;

    bool good = true, typed = isatty(STDIN_FILENO);
    for (int i = 0; i < paths.count; i++) good &= script_host_load(&host, call, paths.items[i]);
    struct buffer text = {0};
    char *line = NULL;
    for (size_t capacity = 0;;) {
        if (typed) printf("%s", text.size > 0 ? "... " : "bs> ");
        fflush(stdout);
        ssize_t size = getline(&line, &capacity, stdin);
        if (size < 0 || (text.size == 0 && strncmp(line, ":quit", strlen(":quit")) == 0)) break;
        if (text.size == 0 && line[0] == ':') {
            good &= run_command(&host, call, line);
        } else if (buffer_append(&text, line, (size_t)size) && !is_unfinished(&text)) {
            good &= evaluate(&host, &text);
            text.size = 0;
        }
    }
    if (text.size > 0) good &= evaluate(&host, &text);
    free(line);
    buffer_free(&text);
    script_host_close(&host);
    return good || typed ? EXIT_OK : EXIT_FAILED;
}
