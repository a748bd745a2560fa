// A VM that runs script files from the disk, for the tools that a pattern's author uses.
#include "clients/cli/stage.h"

#include "os/file.h"
#include "os/terminal.h"
#include "proto/hash.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_number(const char *text) {
    char *end;
    return isfinite(strtod(text, &end)) && !*end && end != text;
}

bool stage_add_argument(void *context, const char *text, volley_error *error) {
    struct stage *stage = context;
    if (!is_number(text)) return volley_fail(error, "expected a number");
    if (stage->argument_count == STAGE_ARGUMENTS_MAX)
        return volley_fail(error, "at most %d arguments", STAGE_ARGUMENTS_MAX);
    stage->arguments[stage->argument_count++] = strtod(text, NULL);
    return true;
}

bool stage_add_input(void *context, const char *text, volley_error *error) {
    struct stage *stage = context;
    const char *equals = strchr(text, '=');
    if (!equals || !is_number(equals + 1)) return volley_fail(error, "expected NAME=NUMBER");
    if (stage->input_count == STAGE_INPUTS_MAX)
        return volley_fail(error, "at most %d inputs", STAGE_INPUTS_MAX);
    stage->inputs[stage->input_count++] = text;
    return true;
}

static bool read_source(struct stage *stage, const char *path, size_t *size) {
    free(stage->text);
    stage->text = strcmp(path, "-") == 0 ? file_read_stream(stdin, "standard input",
                                                            SCRIPT_BYTES_MAX, size, &stage->problem)
                                         : file_read(path, SCRIPT_BYTES_MAX, size, &stage->problem);
    stage->sources = hash_chain(stage->sources, stage->text ? hash_bytes(stage->text, *size) : 0);
    return stage->text != NULL;
}

// One name for every path to a file: relative to the working folder if it is inside that.
static const char *canonical_name(struct stage *stage, const char *path) {
    char here[PATH_MAX];
    if (!realpath(path, stage->name) || !realpath(".", here)) return path;
    size_t size = strlen(here);
    const char *name = strncmp(stage->name, here, size) == 0 && stage->name[size] == '/'
                           ? stage->name + size + 1
                           : stage->name;
    return name;
}

static bool resolve(void *context, const char *path, const char *importer, bs_source *source) {
    struct stage *stage = context;
    char joined[PATH_MAX];
    const char *slash = path[0] == '/' ? NULL : strrchr(importer, '/');
    snprintf(joined, sizeof joined, "%.*s%s", slash ? (int)(slash + 1 - importer) : 0, importer,
             path);
    source->problem = stage->problem.message;
    if (!read_source(stage, strcmp(joined, "-") == 0 ? "./-" : joined, &source->size)) return false;
    const char *name = canonical_name(stage, joined);
    source->text = stage->text;
    if (name != joined) source->name = name;
    return true;
}

bool stage_open(struct stage *stage, const command_call *call) {
    bs_vm *vm = stage->vm = bs_vm_new(stage->seed, NULL);
    bool good = vm && (!call->rules->add_builtins || call->rules->add_builtins(vm)) &&
                bs_set_targets(vm, &(bs_target){STAGE_X, 64, 0, 0}, 1) == BS_OK;
    bs_set_bounds(vm, -32, -32, 416, 480);
    bs_set_resolver(vm, resolve, stage);
    bs_set_despawn_events(vm, false);
    for (int i = 0; good && i < stage->input_count; i++) {
        size_t size = strcspn(stage->inputs[i], "=");
        good = bs_set_input(vm, stage->inputs[i], size,
                            strtod(stage->inputs[i] + size + 1, NULL)) == BS_OK;
    }
    if (!good) command_fail(call, "cannot make a VM with these inputs");
    return good;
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

void stage_print_errors(const struct stage *stage) {
    size_t count;
    const bs_error *found = bs_errors(stage->vm, &count);
    fflush(stdout);
    for (size_t i = 0; i < count; i++) print_report(found[i].text, TERMINAL_RED);
    found = bs_warnings(stage->vm, &count);
    for (size_t i = 0; i < count; i++) print_report(found[i].text, TERMINAL_YELLOW);
}

bool stage_load(struct stage *stage, const command_call *call, const char *path) {
    size_t size = 0;
    stage->sources = 0;
    if (!read_source(stage, path, &size)) {
        if (!stage->quiet)
            command_fail(call, "%s%s", stage->problem.message,
                         file_is_folder(path)
                             ? "; name a script in it, or run a whole pack with `synctest`"
                             : "");
        return false;
    }
    char *text = stage->text;
    stage->text = NULL;
    bs_status status =
        bs_load_named(stage->vm, canonical_name(stage, path), BS_NUL_TERMINATED, text, size);
    free(text);
    size_t errors;
    bs_errors(stage->vm, &errors);
    if (!stage->quiet) stage_print_errors(stage);
    if (!stage->quiet && status != BS_OK && errors == 0)
        command_fail(call, "%s: the path is not UTF-8, or is too long", path);
    return status == BS_OK;
}

bool stage_spawn(struct stage *stage) {
    bs_status status = bs_spawn(stage->vm, stage->entry, BS_NUL_TERMINATED, STAGE_X, STAGE_Y,
                                stage->arguments, (size_t)stage->argument_count, NULL, 0, NULL);
    stage_print_errors(stage);
    if (status != BS_OK) fputs("Say what to run with --entry and --argument.\n", stderr);
    return status == BS_OK;
}

size_t stage_print_events(const struct stage *stage) {
    bs_event_view view = bs_events(stage->vm);
    size_t errors = 0;
    for (size_t i = 0; i < view.count; i++) {
        const bs_event *e = &view.events[i];
        if (e->type == BS_EVENT_EMIT) {
            printf("tick %" PRIu64 ": ", bs_tick_count(stage->vm));
            terminal_write(stdout, bs_symbol_name(stage->vm, e->symbol));
            if (e->has_value) printf(" %.15g", e->value);
            printf("\n");
        } else if (e->type == BS_EVENT_ERROR) {
            fflush(stdout);
            print_report(e->text, TERMINAL_RED);
            fprintf(stderr, "  on tick %" PRIu64 "\n", bs_tick_count(stage->vm));
            errors++;
        }
    }
    bs_clear_events(stage->vm);
    return errors;
}

void stage_close(struct stage *stage) {
    bs_vm_free(stage->vm);
    free(stage->text);
    stage->vm = NULL;
    stage->text = NULL;
}

void stage_print_bullets(bs_vm *vm) {
    bs_bullet_view b = bs_bullets(vm);
    for (size_t i = 0; i < b.count; i++)
        printf("%6u  %-10s at (%.2f, %.2f), heading %.2f, speed %.2f\n", b.ids[i],
               bs_symbol_name(vm, b.kind[i]), b.x[i], b.y[i], b.heading[i], b.speed[i]);
}
