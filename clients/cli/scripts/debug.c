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

    uint64_t lines; // How many lines have been started: the place in the run.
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

static void set_breakpoint(struct debugger *debugger, const char *where) {
    if (debugger->breakpoint_count == BREAKPOINTS_MAX) {
        printf("there can be at most %d breakpoints\n", BREAKPOINTS_MAX);
        return;
    }
    char *file = debugger->breakpoints[debugger->breakpoint_count].file;
    const char *colon = strrchr(where, ':');
    uint32_t line = (uint32_t)strtoul(colon ? colon + 1 : where, NULL, 10);
    snprintf(file, FILE_BYTES, "%.*s", colon ? (int)(colon - where) : 0, where);
    bs_function function;
    if (bs_find_function(debugger->host.vm, where, BS_NUL_TERMINATED, &function)) {
        snprintf(file, FILE_BYTES, "%s", function.file);
        line = function.line;
    }
    line = line ? bs_line_with_code(debugger->host.vm, file, line) : 0;
    if (line == 0) {
        puts("there is no code there; give a function, or [FILE:]LINE");
        return;
    }
    debugger->breakpoints[debugger->breakpoint_count++].line = line;
    printf("breakpoint %d at line %u\n", debugger->breakpoint_count, line);
}

static bool abbreviates(const char *typed, const char *command) {
    return strncmp(typed, command, strlen(typed)) == 0;
}

static void inspect(struct debugger *debugger, const char *verb, const char *rest, uint64_t number,
                    const bs_task *task) {
    bs_vm *vm = debugger->host.vm;
    bs_place place;
    if (abbreviates(verb, "delete")) {
        for (int i = 0; i < debugger->breakpoint_count; i++)
            if (!rest[0] || number == (uint64_t)i + 1) debugger->breakpoints[i].line = 0;
    } else if (abbreviates(verb, "tasks")) {
        bs_visit_tasks(vm, print_task, NULL);
    } else if (abbreviates(verb, "locals")) {
        if (!bs_visit_locals(vm, rest[0] || !task ? (uint32_t)number : task->id, 0, print_variable,
                             NULL))
            puts("there is no such task");
    } else if (abbreviates(verb, "globals")) {
        bs_visit_globals(vm, print_variable, NULL);
    } else if (abbreviates(verb, "where")) {
        for (uint32_t level = 0; task && bs_task_frame(vm, task->id, level, &place); level++)
            print_place(&place);
    } else if (abbreviates(verb, "bullets")) {
        if (task) puts("bullets are shown between ticks: use `tick` first");
        if (!task) script_host_print_bullets(vm);
    } else {
        puts(HELP);
    }
}

static void set_goal(struct debugger *debugger, enum goal goal, uint64_t target, bool backwards) {
    debugger->goal = goal;
    debugger->target = target;
    debugger->rewinding = debugger->replaying = backwards;
}

// Returns whether the run goes on. `task` is NULL between ticks.
static bool run_command(struct debugger *debugger, char *line, const bs_task *task) {
    const char *verb = strtok(line, " \t"), *rest = strtok(NULL, "");
    uint64_t number = rest ? strtoull(rest, NULL, 10) : 1, tick = bs_tick_count(debugger->host.vm);
    if (!verb) return false;
    if (abbreviates(verb, "break")) {
        set_breakpoint(debugger, rest ? rest : "");
        return false;
    }
    debugger->task = task ? task->id : 0;
    debugger->depth = task ? task->depth : 0;
    if (abbreviates(verb, "continue")) {
        set_goal(debugger, GOAL_BREAKPOINT, 0, false);
    } else if (abbreviates(verb, "step") || (abbreviates(verb, "next") && !task)) {
        set_goal(debugger, GOAL_LINE, debugger->lines + 1, false);
    } else if (abbreviates(verb, "next")) {
        set_goal(debugger, GOAL_FRAME, 0, false);
    } else if (abbreviates(verb, "tick")) {
        set_goal(debugger, GOAL_TICK, tick + number, false);
    } else if (abbreviates(verb, "back")) {
        set_goal(debugger, GOAL_LINE,
                 debugger->lines + !task > number ? debugger->lines + !task - number : 1, true);
    } else if (abbreviates(verb, "back-tick")) {
        set_goal(debugger, GOAL_TICK, tick + !!task > number ? tick + !!task - number : 0, true);
    } else if (abbreviates(verb, "quit")) {
        set_goal(debugger, GOAL_QUIT, 0, false);
    } else {
        inspect(debugger, verb, rest ? rest : "", number, task);
        return false;
    }
    return true;
}

static void prompt(struct debugger *debugger, const bs_task *task) {
    char line[FILE_BYTES];
    debugger->replaying = false;
    do {
        if (isatty(STDIN_FILENO)) printf("debug> ");
        fflush(stdout);
        if (!fgets(line, sizeof line, stdin)) strcpy(line, "quit");
        line[strcspn(line, "\r\n")] = '\0';
        if (line[0]) strcpy(debugger->last_command, line);
        strcpy(line, debugger->last_command);
    } while (!run_command(debugger, line, task));
}

// ---- Running ----

static bool is_breakpoint(const struct debugger *debugger, const bs_place *place) {
    for (int i = 0; i < debugger->breakpoint_count; i++) {
        size_t wanted = strlen(debugger->breakpoints[i].file), size = strlen(place->file);
        if (debugger->breakpoints[i].line == place->line && wanted <= size &&
            strcmp(place->file + size - wanted, debugger->breakpoints[i].file) == 0)
            return true;
    }
    return false;
}

// Whether the line that `task` is about to start is the one that the last command asked for.
static bool is_goal(const struct debugger *debugger, const bs_vm *vm, const bs_task *task) {
    if (debugger->goal == GOAL_LINE) return debugger->lines >= debugger->target;
    if (debugger->goal != GOAL_FRAME) return false;
    if (task->id == debugger->task) return task->depth <= debugger->depth;
    bs_place unused;
    return !bs_task_frame(vm, debugger->task, 0, &unused); // The task that was stepped has ended.
}

static void on_line(void *context, const bs_vm *vm, const bs_task *task) {
    struct debugger *debugger = context;
    if (task->place.standard || debugger->rewinding || debugger->goal == GOAL_QUIT) return;
    debugger->lines++;
    bool breaks = !debugger->replaying && is_breakpoint(debugger, &task->place);
    if (!breaks && !is_goal(debugger, vm, task)) return;
    printf("tick %" PRIu64 ", task %u, ", bs_tick_count(vm) + 1, task->id);
    print_place(&task->place);
    printf("%5u | %.*s\n", task->place.line, (int)task->place.source_line_size,
           task->place.source_line);
    prompt(debugger, task);
}

static bool restart(struct debugger *debugger) {
    bs_vm_free(debugger->host.vm);
    debugger->host.vm = bs_clone(debugger->start);
    bs_set_line_hook(debugger->host.vm, on_line, debugger);
    debugger->lines = 0;
    debugger->rewinding = false;
    return debugger->host.vm != NULL;
}

static void run(struct debugger *debugger) {
    set_goal(debugger, GOAL_TICK, 0, true);
    while (debugger->goal != GOAL_QUIT && (!debugger->rewinding || restart(debugger))) {
        bs_vm *vm = debugger->host.vm;
        if (debugger->replaying) bs_clear_events(vm);
        bool failed = script_host_print_events(&debugger->host) > 0,
             arrived = debugger->goal == GOAL_TICK && bs_tick_count(vm) >= debugger->target;
        bool idle =
            debugger->goal != GOAL_TICK &&
            (bs_get_usage(vm).tasks == 0 || bs_tick_count(vm) >= (uint64_t)debugger->last_tick);
        if (failed || arrived || idle) {
            printf("after tick %" PRIu64 ": %zu bullets, %u tasks\n", bs_tick_count(vm),
                   bs_bullets(vm).count, bs_get_usage(vm).tasks);
            prompt(debugger, NULL);
        }
        if (!debugger->rewinding && debugger->goal != GOAL_QUIT && bs_tick(vm) != BS_OK) break;
    }
}

int command_debug(const command_call *call) {
    struct debugger debugger = {.host = SCRIPT_HOST_DEFAULTS, .last_tick = 36000};
    const char *path = NULL;
    const option table[] = {
        {NULL, "FILE", "The script", .text = &path, .required = true},
        SCRIPT_HOST_OPTIONS(debugger.host),
        {"ticks", "N", "Where `continue` stops if nothing else stops it",
         .integer = &debugger.last_tick, .max = 1e12},
        {0},
    };
    int status = command_parse(call, table, HELP);
    if (status != OPTIONS_PARSED) return status;
    bool good = script_host_start(&debugger.host, call, path);
    debugger.start = good ? bs_clone(debugger.host.vm) : NULL;
    if (debugger.start) run(&debugger);
    bs_vm_free(debugger.start);
    script_host_close(&debugger.host);
    return good ? EXIT_OK : EXIT_FAILED;
}
