// `volley run` and `volley repl`: scripts with no window.
#include "clients/cli/stage.h"
#include "os/clock.h"
#include "os/interrupt.h"
#include "os/terminal.h"
#include "proto/buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LOOK_US = 200000 };

// Returns how many script errors there were.
static size_t run_ticks(const struct stage *stage, int64_t ticks) {
    size_t errors = 0;
    progress bar = {0};
    for (int64_t tick = 0; tick < ticks && !interrupted(); tick++) {
        if (bs_tick(stage->vm) != BS_OK) {
            stage_print_errors(stage);
            return errors + 1;
        }
        if (bs_events(stage->vm).count > 0) progress_clear(&bar);
        errors += stage_print_events(stage);
        progress_update(&bar, (uint64_t)tick, (uint64_t)ticks, "tick %" PRId64, tick);
    }
    progress_clear(&bar);
    return errors;
}

static void print_counts(const struct stage *stage) {
    printf("%" PRIu64 " ticks: %zu bullets, %zu lasers, %u tasks\n", bs_tick_count(stage->vm),
           bs_bullets(stage->vm).count, bs_lasers(stage->vm).count, bs_get_usage(stage->vm).tasks);
}

// ---- run ----

static bool run_once(struct stage *stage, const command_call *call, const char *path, int64_t ticks,
                     bool hash) {
    bool started = stage_open(stage, call) && stage_load(stage, call, path) && stage_spawn(stage);
    bool good = started && run_ticks(stage, ticks) == 0;
    if (started) print_counts(stage);
    if (started && hash) printf("hash %016" PRIx64 "\n", bs_state_hash(stage->vm));
    fflush(stdout);
    stage_close(stage);
    return good;
}

// Returns once the script or an import has changed, and has then stayed the same for one look.
static void await_change(const struct stage *stage, const command_call *call, const char *path) {
    for (uint64_t last = stage->sources; !interrupted();) {
        struct stage probe = {.quiet = true};
        clock_sleep_us(LOOK_US);
        if (stage_open(&probe, call)) stage_load(&probe, call, path);
        stage_close(&probe);
        if (probe.sources == last && last != stage->sources) return;
        last = probe.sources;
    }
}

int command_run(const command_call *call) {
    struct stage stage = STAGE_DEFAULTS;
    const char *path = NULL;
    int64_t ticks = 600;
    bool hash = false, watch = false;
    const option table[] = {
        {NULL, "FILE", "The script; - is standard input", .text = &path, .required = true},
        STAGE_OPTIONS(stage),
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
    if (!watch) return run_once(&stage, call, path, ticks, hash) ? EXIT_OK : EXIT_FAILED;

    interrupt_catch();
    while (!interrupted()) {
        run_once(&stage, call, path, ticks, hash);
        await_change(&stage, call, path);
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

static bool explain_name(const struct stage *stage, const char *name) {
    bs_function function;
    bs_reference entry;
    if (bs_find_function(stage->vm, name, BS_NUL_TERMINATED, &function)) {
        printf("(%s %s)\n  %s\n", name, function.parameters, function.doc);
        return true;
    }
    for (size_t i = 0; bs_reference_at(stage->vm, i, &entry); i++) {
        if (strcmp(entry.name, name) != 0) continue;
        printf("(%s %s)\n  %s\n", name, entry.parameters, entry.help);
        return true;
    }
    fprintf(stderr, "nothing is called `%s`\n", name);
    return false;
}

static bool obey(struct stage *stage, const command_call *call, char *line) {
    const char *verb = strtok(line, " \t\r\n"), *rest = strtok(NULL, "\r\n");
    bool good = true;
    if (strcmp(verb, ":tick") == 0) {
        good = run_ticks(stage, rest ? strtoll(rest, NULL, 10) : 1) == 0;
        print_counts(stage);
    } else if (strcmp(verb, ":bullets") == 0) {
        stage_print_bullets(stage->vm);
    } else if (strcmp(verb, ":load") == 0 && rest) {
        good = stage_load(stage, call, rest);
    } else if (strcmp(verb, ":doc") == 0 && rest) {
        good = explain_name(stage, rest);
    } else if (strcmp(verb, ":hash") == 0) {
        printf("%016" PRIx64 "\n", bs_state_hash(stage->vm));
    } else if (strcmp(verb, ":clear") == 0) {
        bs_clear(stage->vm);
    } else {
        puts(REPL_HELP);
    }
    return good;
}

static bool evaluate(const struct stage *stage, const struct buffer *text) {
    bs_eval_result result;
    bs_status status =
        bs_eval(stage->vm, (const char *)text->bytes, text->size, STAGE_X, STAGE_Y, &result);
    size_t errors = stage_print_events(stage);
    stage_print_errors(stage);
    if (status != BS_OK) return false;
    if (result.kind == BS_EVAL_VALUE) puts(result.value);
    if (result.kind == BS_EVAL_RUNNING)
        printf("running as actor %u; :tick goes on\n", result.actor);
    const char *name;
    for (size_t i = 0; result.kind == BS_EVAL_DEFINED && (name = bs_defined_name(stage->vm, i));
         i++)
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
    struct stage stage = STAGE_DEFAULTS;
    option_list paths = {0};
    const option table[] = {
        {NULL, "FILE", "A script to load first", .list = &paths}, STAGE_OPTIONS(stage), {0}};
    int status = command_parse(call, table, REPL_HELP);
    if (status != OPTIONS_PARSED) return status;
    if (!stage_open(&stage, call)) return EXIT_FAILED;

    bool good = true, typed = isatty(STDIN_FILENO);
    for (int i = 0; i < paths.count; i++) good &= stage_load(&stage, call, paths.items[i]);
    struct buffer text = {0};
    char *line = NULL;
    for (size_t capacity = 0;;) {
        if (typed) printf("%s", text.size > 0 ? "... " : "bs> ");
        fflush(stdout);
        ssize_t size = getline(&line, &capacity, stdin);
        if (size < 0 || (text.size == 0 && strncmp(line, ":quit", strlen(":quit")) == 0)) break;
        if (text.size == 0 && line[0] == ':') {
            good &= obey(&stage, call, line);
        } else if (buffer_append(&text, line, (size_t)size) && !is_unfinished(&text)) {
            good &= evaluate(&stage, &text);
            text.size = 0;
        }
    }
    if (text.size > 0) good &= evaluate(&stage, &text);
    free(line);
    buffer_free(&text);
    stage_close(&stage);
    return good || typed ? EXIT_OK : EXIT_FAILED;
}
