// `volley debug`: a step debugger. Since a run is deterministic, going back is running again.
#include "clients/cli/scripts/script_host.h"
#include "host/system/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BREAKPOINTS_MAX = 64, FILE_BYTES = 256 };

static const char HELP[] =
    "break [FILE:]LINE|FUNCTION      set a breakpoint\n"
    "delete [N]                      remove one, or all\n"
    "continue                        run to a breakpoint or an error\n"
    "step, next                      to the next line: of any task; of this frame\n"
    "tick [N]                        to the end of this tick, or of N ticks\n"
    "back [N], back-tick [N]         go back by lines, or by ticks\n"
    "where, locals [TASK], globals, tasks, bullets, quit\n"
    "A command may be shortened. An empty line repeats the last.";

enum goal { GOAL_BREAKPOINT, GOAL_LINE, GOAL_FRAME, GOAL_TICK, GOAL_QUIT };

struct debugger {
    struct script_host host;
    bs_vm *start;
    int64_t last_tick;
    struct {
        char file[FILE_BYTES];
        uint32_t line;
    } breakpoints[BREAKPOINTS_MAX];
    int breakpoint_count;

    uint64_t lines; // How many have been started: the place in the run.
    enum goal goal;
    uint64_t target; // A count of lines, or a tick.
    uint32_t task, depth;
    bool rewinding, replaying;
    char last_command[FILE_BYTES];
};

// ---- Showing ----

static void print_place(const bs_place *place) {
    printf("%s:%u in %s\n", place->file, place->line, place->function);
}

static void print_task(void *context, const bs_task *task) {
    (void)context;
    static const char *const STATES[] = {"ready", "running", "waiting", "joining"};
    printf("task %u of actor %u, %s", task->id, task->actor, STATES[task->state]);
    if (task->state == BS_TASK_WAITING) printf(" %u", task->wait_ticks);
    printf(", at ");
    print_place(&task->place);
}

static void print_variable(void *context, const char *name, const char *value) {
    (void)context;
    printf("%s = %s\n", name, value);
}

// ---- Commands ----

static void set_breakpoint(struct debugger *d, const char *where) {
    if (d->breakpoint_count == BREAKPOINTS_MAX) {
        printf("there can be at most %d breakpoints\n", BREAKPOINTS_MAX);
        return;
    }
    char *file = d->breakpoints[d->breakpoint_count].file;
    const char *colon = strrchr(where, ':');
    uint32_t line = (uint32_t)strtoul(colon ? colon + 1 : where, NULL, 10);
    snprintf(file, FILE_BYTES, "%.*s", colon ? (int)(colon - where) : 0, where);
    bs_function function;
    if (bs_find_function(d->host.vm, where, BS_NUL_TERMINATED, &function)) {
        snprintf(file, FILE_BYTES, "%s", function.file);
        line = function.line;
    }
    line = line ? bs_line_with_code(d->host.vm, file, line) : 0;
    if (line == 0) {
        puts("there is no code there; give a function, or [FILE:]LINE");
        return;
    }
    d->breakpoints[d->breakpoint_count++].line = line;
    printf("breakpoint %d at line %u\n", d->breakpoint_count, line);
}

static bool is(const char *typed, const char *command) {
    return strncmp(typed, command, strlen(typed)) == 0;
}

static void inspect(struct debugger *d, const char *verb, const char *rest, uint64_t number,
                    const bs_task *task) {
    bs_vm *vm = d->host.vm;
    bs_place place;
    if (is(verb, "delete")) {
        for (int i = 0; i < d->breakpoint_count; i++)
            if (!rest[0] || number == (uint64_t)i + 1) d->breakpoints[i].line = 0;
    } else if (is(verb, "tasks")) {
        bs_visit_tasks(vm, print_task, NULL);
    } else if (is(verb, "locals")) {
        if (!bs_visit_locals(vm, rest[0] || !task ? (uint32_t)number : task->id, 0, print_variable,
                             NULL))
            puts("there is no such task");
    } else if (is(verb, "globals")) {
        bs_visit_globals(vm, print_variable, NULL);
    } else if (is(verb, "where")) {
        for (uint32_t level = 0; task && bs_task_frame(vm, task->id, level, &place); level++)
            print_place(&place);
    } else if (is(verb, "bullets")) {
        if (task) puts("bullets are shown between ticks: use `tick` first");
        if (!task) script_host_print_bullets(vm);
    } else {
        puts(HELP);
    }
}

static void head_for(struct debugger *d, enum goal goal, uint64_t target, bool backwards) {
    d->goal = goal;
    d->target = target;
    d->rewinding = d->replaying = backwards;
}

// Returns whether the run goes on. `task` is NULL between ticks.
static bool obey(struct debugger *d, char *line, const bs_task *task) {
    const char *verb = strtok(line, " \t"), *rest = strtok(NULL, "");
    uint64_t number = rest ? strtoull(rest, NULL, 10) : 1, tick = bs_tick_count(d->host.vm);
    if (!verb) return false;
    if (is(verb, "break")) {
        set_breakpoint(d, rest ? rest : "");
        return false;
    }
    d->task = task ? task->id : 0;
    d->depth = task ? task->depth : 0;
    if (is(verb, "continue")) {
        head_for(d, GOAL_BREAKPOINT, 0, false);
    } else if (is(verb, "step") || (is(verb, "next") && !task)) {
        head_for(d, GOAL_LINE, d->lines + 1, false);
    } else if (is(verb, "next")) {
        head_for(d, GOAL_FRAME, 0, false);
    } else if (is(verb, "tick")) {
        head_for(d, GOAL_TICK, tick + number, false);
    } else if (is(verb, "back")) {
        head_for(d, GOAL_LINE, d->lines + !task > number ? d->lines + !task - number : 1, true);
    } else if (is(verb, "back-tick")) {
        head_for(d, GOAL_TICK, tick + !!task > number ? tick + !!task - number : 0, true);
    } else if (is(verb, "quit")) {
        head_for(d, GOAL_QUIT, 0, false);
    } else {
        inspect(d, verb, rest ? rest : "", number, task);
        return false;
    }
    return true;
}

static void prompt(struct debugger *d, const bs_task *task) {
    char line[FILE_BYTES];
    d->replaying = false;
    do {
        if (isatty(STDIN_FILENO)) printf("debug> ");
        fflush(stdout);
        if (!fgets(line, sizeof line, stdin)) strcpy(line, "quit");
        line[strcspn(line, "\r\n")] = '\0';
        if (line[0]) strcpy(d->last_command, line);
        strcpy(line, d->last_command);
    } while (!obey(d, line, task));
}

// ---- Running ----

static bool is_breakpoint(const struct debugger *d, const bs_place *place) {
    for (int i = 0; i < d->breakpoint_count; i++) {
        size_t wanted = strlen(d->breakpoints[i].file), size = strlen(place->file);
        if (d->breakpoints[i].line == place->line && wanted <= size &&
            strcmp(place->file + size - wanted, d->breakpoints[i].file) == 0)
            return true;
    }
    return false;
}

static void on_line(void *context, const bs_vm *vm, const bs_task *task) {
    struct debugger *d = context;
    if (task->place.standard || d->rewinding || d->goal == GOAL_QUIT) return;
    d->lines++;
    bs_place unused;
    bool arrived = d->goal == GOAL_LINE
                       ? d->lines >= d->target
                       : d->goal == GOAL_FRAME &&
                             (task->id == d->task ? task->depth <= d->depth
                                                  : !bs_task_frame(vm, d->task, 0, &unused));
    if (!arrived && (d->replaying || !is_breakpoint(d, &task->place))) return;
    printf("tick %" PRIu64 ", task %u, ", bs_tick_count(vm) + 1, task->id);
    print_place(&task->place);
    printf("%5u | %.*s\n", task->place.line, (int)task->place.source_line_size,
           task->place.source_line);
    prompt(d, task);
}

static bool restart(struct debugger *d) {
    bs_vm_free(d->host.vm);
    d->host.vm = bs_clone(d->start);
    bs_set_line_hook(d->host.vm, on_line, d);
    d->lines = 0;
    d->rewinding = false;
    return d->host.vm != NULL;
}

static void run(struct debugger *d) {
    head_for(d, GOAL_TICK, 0, true);
    while (d->goal != GOAL_QUIT && (!d->rewinding || restart(d))) {
        bs_vm *vm = d->host.vm;
        if (d->replaying) bs_clear_events(vm);
        bool failed = script_host_print_events(&d->host) > 0,
             arrived = d->goal == GOAL_TICK && bs_tick_count(vm) >= d->target;
        bool idle = d->goal != GOAL_TICK &&
                    (bs_get_usage(vm).tasks == 0 || bs_tick_count(vm) >= (uint64_t)d->last_tick);
        if (failed || arrived || idle) {
            printf("after tick %" PRIu64 ": %zu bullets, %u tasks\n", bs_tick_count(vm),
                   bs_bullets(vm).count, bs_get_usage(vm).tasks);
            prompt(d, NULL);
        }
        if (!d->rewinding && d->goal != GOAL_QUIT && bs_tick(vm) != BS_OK) break;
    }
}

int command_debug(const command_call *call) {
    struct debugger d = {.host = SCRIPT_HOST_DEFAULTS, .last_tick = 36000};
    const char *path = NULL;
    const option table[] = {
        {NULL, "FILE", "The script", .text = &path, .required = true},
        SCRIPT_HOST_OPTIONS(d.host),
        {"ticks", "N", "Where `continue` stops if nothing else stops it", .integer = &d.last_tick,
         .max = 1e12},
        {0},
    };
    int status = command_parse(call, table, HELP);
    if (status != OPTIONS_PARSED) return status;
    bool good = script_host_open(&d.host, call) && script_host_load(&d.host, call, path) &&
                script_host_spawn(&d.host);
    d.start = good ? bs_clone(d.host.vm) : NULL;
    if (d.start) run(&d);
    bs_vm_free(d.start);
    script_host_close(&d.host);
    return good ? EXIT_OK : EXIT_FAILED;
}
