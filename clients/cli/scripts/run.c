// `volley run` and `volley repl`: scripts with no window.
#include "clients/cli/scripts/script_host.h"
#include "host/system/clock.h"
#include "host/system/interrupt.h"
#include "host/system/terminal.h"
#include "proto/wire/buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LOOK_US = 200000 };

// Returns how many script errors there were.
static size_t run_ticks(const struct script_host *host, int64_t ticks) {
    size_t errors = 0;
    progress bar = {0};
    for (int64_t tick = 0; tick < ticks && !interrupted(); tick++) {
        if (bs_tick(host->vm) != BS_OK) {
            script_host_print_errors(host);
            return errors + 1;
        }
        if (bs_events(host->vm).count > 0) progress_clear(&bar);
        errors += script_host_print_events(host);
        progress_update(&bar, (uint64_t)tick, (uint64_t)ticks, "tick %" PRId64, tick);
    }
    progress_clear(&bar);
    return errors;
}

static void print_counts(const struct script_host *host) {
    printf("%" PRIu64 " ticks: %zu bullets, %zu lasers, %u tasks\n", bs_tick_count(host->vm),
           bs_bullets(host->vm).count, bs_lasers(host->vm).count, bs_get_usage(host->vm).tasks);
}

// ---- run ----

static bool run_once(struct script_host *host, const command_call *call, const char *path,
                     int64_t ticks, bool hash) {
    bool started = script_host_open(host, call) && script_host_load(host, call, path) &&
                   script_host_spawn(host);
    bool good = started && run_ticks(host, ticks) == 0;
    if (started) print_counts(host);
    if (started && hash) printf("hash %016" PRIx64 "\n", bs_state_hash(host->vm));
    fflush(stdout);
    script_host_close(host);
    return good;
}

// Returns once the script or an import has changed, and has then stayed the same for one look.
static void await_change(const struct script_host *host, const command_call *call,
                         const char *path) {
    for (uint64_t last = host->sources; !interrupted();) {
        struct script_host probe = {.quiet = true};
        clock_sleep_us(LOOK_US);
        if (script_host_open(&probe, call)) script_host_load(&probe, call, path);
        script_host_close(&probe);
        if (probe.sources == last && last != host->sources) return;
        last = probe.sources;
    }
}

int command_run(const command_call *call) {
    struct script_host host = SCRIPT_HOST_DEFAULTS;
    const char *path = NULL;
    int64_t ticks = 600;
    bool hash = false, watch = false;
    const option table[] = {
        {NULL, "FILE", "The script; - is standard input", .text = &path, .required = true},
        SCRIPT_HOST_OPTIONS(host),
        {"ticks", "N", "How long to run", .integer = &ticks, .max = 1e12},
        {"hash", NULL, "Print the hash of the last state", .flag = &hash},
        {"watch", NULL, "Run it again whenever it or an import is saved", .flag = &watch},
        {0},
    };
    int status = command_parse(
        call, table,
        "The script starts at (192, 224), in a field of 384 by 448 with a target at (192, 64).");
    if (status != OPTIONS_PARSED) return status;
    if (watch && strcmp(path, "-") == 0)
        return options_usage_error(call->program, "--watch needs a file");
    if (!watch) return run_once(&host, call, path, ticks, hash) ? EXIT_OK : EXIT_FAILED;

    interrupt_catch();
    while (!interrupted()) {
        run_once(&host, call, path, ticks, hash);
        await_change(&host, call, path);
    }
    return EXIT_OK;
}

// ---- repl ----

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

static bool obey(struct script_host *host, const command_call *call, char *line) {
    const char *verb = strtok(line, " \t\r\n"), *rest = strtok(NULL, "\r\n");
    bool good = true;
    if (strcmp(verb, ":tick") == 0) {
        good = run_ticks(host, rest ? strtoll(rest, NULL, 10) : 1) == 0;
        print_counts(host);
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
            good &= obey(&host, call, line);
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
