// A VM that runs script files from the disk, for the tools that a pattern's author uses.
#include "clients/cli/scripts/script_host.h"

#include "host/system/file.h"
#include "host/system/interrupt.h"
#include "host/system/terminal.h"
#include "proto/timeline/hash_chain.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_number(const char *text) {
    char *end;
    return isfinite(strtod(text, &end)) && !*end && end != text;
}

bool script_host_add_argument(void *context, const char *text, volley_error *error) {
    struct script_host *host = context;
    if (!is_number(text)) return volley_fail(error, "expected a number");
    if (host->argument_count == SCRIPT_HOST_ARGUMENTS_MAX)
        return volley_fail(error, "at most %d arguments", SCRIPT_HOST_ARGUMENTS_MAX);
    host->arguments[host->argument_count++] = strtod(text, NULL);
    return true;
}

bool script_host_add_input(void *context, const char *text, volley_error *error) {
    struct script_host *host = context;
    const char *equals = strchr(text, '=');
    if (!equals || !is_number(equals + 1)) return volley_fail(error, "expected NAME=NUMBER");
    if (host->input_count == SCRIPT_HOST_INPUTS_MAX)
        return volley_fail(error, "at most %d inputs", SCRIPT_HOST_INPUTS_MAX);
    host->inputs[host->input_count++] = text;
    return true;
}

static bool read_source(struct script_host *host, const char *path, size_t *size) {
    free(host->text);
    host->text = strcmp(path, "-") == 0 ? file_read_stream(stdin, "standard input",
                                                           SCRIPT_BYTES_MAX, size, &host->problem)
                                        : file_read(path, SCRIPT_BYTES_MAX, size, &host->problem);
    host->sources =
        hash_chain_extend(host->sources, host->text ? hash_bytes(host->text, *size) : 0);
    return host->text != NULL;
}

// One name for every path to a file: relative to the working folder if it is inside that.
static const char *canonical_name(struct script_host *host, const char *path) {
    char here[PATH_MAX];
    if (!realpath(path, host->name) || !realpath(".", here)) return path;
    size_t size = strlen(here);
    const char *name = strncmp(host->name, here, size) == 0 && host->name[size] == '/'
                           ? host->name + size + 1
                           : host->name;
    return name;
}

static bool resolve(void *context, const char *path, const char *importer, bs_source *source) {
    struct script_host *host = context;
    char joined[PATH_MAX];
    const char *slash = path[0] == '/' ? NULL : strrchr(importer, '/');
    snprintf(joined, sizeof joined, "%.*s%s", slash ? (int)(slash + 1 - importer) : 0, importer,
             path);
    source->problem = host->problem.message;
    if (!read_source(host, strcmp(joined, "-") == 0 ? "./-" : joined, &source->size)) return false;
    const char *name = canonical_name(host, joined);
    source->text = host->text;
    if (name != joined) source->name = name;
    return true;
}

static bool set_up(struct script_host *host, const volley_rules *rules) {
    bs_vm *vm = host->vm;
    if (rules->add_builtins && !rules->add_builtins(vm)) return false;
    if (bs_set_targets(vm, &(bs_target){SCRIPT_HOST_X, 64, 0, 0}, 1) != BS_OK) return false;
    bs_set_bounds(vm, -32, -32, 416, 480);
    bs_set_resolver(vm, resolve, host);
    bs_set_despawn_events(vm, false);
    for (int i = 0; i < host->input_count; i++) {
        const char *input = host->inputs[i];
        size_t size = strcspn(input, "=");
        if (bs_set_input(vm, input, size, strtod(input + size + 1, NULL)) != BS_OK) return false;
    }
    return true;
}

bool script_host_open(struct script_host *host, const command_call *call) {
    host->vm = bs_vm_new(host->seed, NULL);
    if (host->vm && set_up(host, call->rules)) return true;
    command_fail(call, "cannot make a VM with these inputs");
    return false;
}

static void print_report(const char *text, terminal_look look) {
    const char *rest = strchr(text, '\n');
    char first[1024];
    snprintf(first, sizeof first, "%.*s", (int)strcspn(text, "\n"), text);
    fputs(terminal_style(stderr, look), stderr);
    terminal_write(stderr, first);
    fputs(terminal_style(stderr, TERMINAL_PLAIN), stderr);
    terminal_write(stderr, rest ? rest : "\n");
}

void script_host_print_errors(const struct script_host *host) {
    size_t count;
    const bs_error *found = bs_errors(host->vm, &count);
    fflush(stdout);
    for (size_t i = 0; i < count; i++) print_report(found[i].text, TERMINAL_RED);
    found = bs_warnings(host->vm, &count);
    for (size_t i = 0; i < count; i++) print_report(found[i].text, TERMINAL_YELLOW);
}

bool script_host_load(struct script_host *host, const command_call *call, const char *path) {
    size_t size = 0;
    host->sources = 0;
    if (!read_source(host, path, &size)) {
        if (!host->quiet)
            command_fail(call, "%s%s", host->problem.message,
                         file_is_folder(path)
                             ? "; name a script in it, or run a whole pack with `synctest`"
                             : "");
        return false;
    }
    char *text = host->text;
    host->text = NULL;
    bs_status status =
        bs_load_named(host->vm, canonical_name(host, path), BS_NUL_TERMINATED, text, size);
    free(text);
    size_t errors;
    bs_errors(host->vm, &errors);
    if (!host->quiet) script_host_print_errors(host);
    if (!host->quiet && status != BS_OK && errors == 0)
        command_fail(call, "%s: the path is not UTF-8, or is too long", path);
    return status == BS_OK;
}

bool script_host_spawn(struct script_host *host) {
    bs_status status =
        bs_spawn(host->vm, host->entry, BS_NUL_TERMINATED, SCRIPT_HOST_X, SCRIPT_HOST_Y,
                 host->arguments, (size_t)host->argument_count, NULL, 0, NULL);
    script_host_print_errors(host);
    if (status != BS_OK) fputs("Say what to run with --entry and --argument.\n", stderr);
    return status == BS_OK;
}

bool script_host_start(struct script_host *host, const command_call *call, const char *path) {
    if (!script_host_open(host, call)) return false;
    if (!script_host_load(host, call, path)) return false;
    return script_host_spawn(host);
}

size_t script_host_print_events(const struct script_host *host) {
    bs_event_view view = bs_events(host->vm);
    size_t errors = 0;
    for (size_t i = 0; i < view.count; i++) {
        const bs_event *e = &view.events[i];
        if (e->type == BS_EVENT_EMIT) {
            printf("tick %" PRIu64 ": ", bs_tick_count(host->vm));
            terminal_write(stdout, bs_symbol_name(host->vm, e->symbol));
            if (e->has_value) printf(" %.15g", e->value);
            printf("\n");
        } else if (e->type == BS_EVENT_ERROR) {
            fflush(stdout);
            print_report(e->text, TERMINAL_RED);
            fprintf(stderr, "  on tick %" PRIu64 "\n", bs_tick_count(host->vm));
            errors++;
        }
    }
    bs_clear_events(host->vm);
    return errors;
}

size_t script_host_run(const struct script_host *host, int64_t ticks) {
    size_t errors = 0;
    progress bar = {0};
    for (int64_t tick = 0; tick < ticks && !interrupted(); tick++) {
        if (bs_tick(host->vm) != BS_OK) {
            script_host_print_errors(host);
            return errors + 1;
        }
        if (host->profile) profile_end_tick(host->profile, host->vm);
        if (bs_events(host->vm).count > 0) progress_clear(&bar);
        errors += script_host_print_events(host);
        progress_update(&bar, (uint64_t)tick, (uint64_t)ticks, "tick %" PRId64, tick);
    }
    progress_clear(&bar);
    return errors;
}

void script_host_print_counts(const struct script_host *host) {
    printf("%" PRIu64 " ticks: %zu bullets, %zu lasers, %u tasks\n", bs_tick_count(host->vm),
           bs_bullets(host->vm).count, bs_lasers(host->vm).count, bs_get_usage(host->vm).tasks);
}

void script_host_close(struct script_host *host) {
    bs_vm_free(host->vm);
    free(host->text);
    host->vm = NULL;
    host->text = NULL;
}

void script_host_print_bullets(bs_vm *vm) {
    bs_bullet_view b = bs_bullets(vm);
    for (size_t i = 0; i < b.count; i++)
        printf("%6u  %-10s at (%.2f, %.2f), heading %.2f, speed %.2f\n", b.ids[i],
               bs_symbol_name(vm, b.kind[i]), b.x[i], b.y[i], b.heading[i], b.speed[i]);
}
