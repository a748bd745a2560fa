// Loading and evaluating source, and starting scripts for the host.
#include "sim/rules/float_mode.h"
#include "sim/vm/vm.h"

#include <math.h>

extern const unsigned char library_bs[];
extern const size_t library_bs_size;

// ---- Loading ----

static bool run_setup(bs_vm *vm, const routine *setup) {
    world *w = &vm->world;
    task *t = task_new(w, &vm->memory);
    vm_note_memory(vm, t != NULL);
    if (!t) return false;
    t->random = random_next(&w->random);
    w->task_count++;

    bs_call call;
    call_start(&call, vm, t);
    if (call.budget > vm->budget) call.budget = vm->budget;
    vm->budget -= call.budget;
    vm->running_task = t;
    if (call_enter(&call, t, value_make(TAG_LAMBDA, setup->number), NULL, 0, 0))
        interpret(&call, NULL);
    if (call.failed) call_report(&call);
    vm->running_task = NULL;
    vm->budget += call.budget;
    task_free(w, t);
    return !call.failed && !vm->out_of_memory;
}

static bool add_globals(bs_vm *vm, uint32_t known) {
    world *w = &vm->world;
    if (!bs_memory_reserve(&vm->memory, &w->globals, &w->global_capacity, vm->program.global_count,
                           sizeof *w->globals))
        return false;
    for (; known < vm->program.global_count; known++) w->globals[known] = VALUE_UNSET;
    return true;
}

static bool set_up_globals(bs_vm *vm, const unit *compiled) {
    vm_begin_pass(vm, vm->world.tick);
    for (uint32_t i = 0; i < compiled->definition_count; i++) {
        const routine *setup = compiled->definitions[i]->setup;
        if (setup && !run_setup(vm, setup)) return false;
    }
    return true;
}

static bool define_globals(bs_vm *vm, const unit *compiled, uint32_t known, compile_mode mode) {
    if (!add_globals(vm, known)) return false;
    if (mode == COMPILE_LINK) return true;
    return set_up_globals(vm, compiled);
}

// Takes back what the `def` forms of a failed load did, and keeps their error.
static void undo_setup(bs_vm *vm, size_t saved) {
    diagnostics kept = vm->diagnostics;
    vm->diagnostics = (diagnostics){.strings.memory.allocator = vm->memory.allocator};
    vm_note_memory(vm, state_read(vm, vm->scratch, saved) == BS_OK);
    diagnostics_clear(&vm->diagnostics);
    vm->diagnostics = kept;
}

static bs_status load(bs_vm *vm, compile_request *request) {
    program *p = &vm->program;
    uint32_t units = p->unit_count, names = p->name_count, globals = p->global_count;
    diagnostics_clear(&vm->diagnostics);
    if (units == UNITS_MAX) return vm_fail(vm, "too many loads; the limit is %d", UNITS_MAX);
    size_t saved = units > 0 ? snapshot_to_scratch(vm) : 0;
    if ((units > 0 && saved == 0) || !program_reserve_unit(p)) return vm_fail(vm, "out of memory");

    request->resolver = vm->resolver;
    request->resolver_context = vm->resolver_context;
    unit *compiled = compile_unit(p, request, &vm->diagnostics);
    if (compiled && define_globals(vm, compiled, globals, request->mode)) {
        program_keep(p, compiled);
        return BS_OK;
    }
    program_relink(p, units);
    program_forget_names(p, names);
    if (compiled) {
        undo_setup(vm, saved);
        unit_release(compiled);
    }
    return vm->diagnostics.error_count > 0 ? BS_ERROR : vm_fail(vm, "out of memory");
}

static bs_status load_source(bs_vm *vm, compile_request request) {
    if (!vm || !request.text || !vm_check_name(request.name, &request.name_size)) return BS_INVALID;
    if (request.size == BS_NUL_TERMINATED) request.size = strlen(request.text);
    request.max_bytes =
        request.mode == COMPILE_STANDARD ? request.size : vm->limits.max_source_bytes;
    float_mode mode;
    float_mode_enter(&mode);
    bs_status status = load(vm, &request);
    float_mode_leave(&mode);
    bool is_text = request.size > request.max_bytes ||
                   bs_utf8_prefix(request.text, request.size) == request.size;
    return is_text ? status : BS_INVALID;
}

bs_status load_library(bs_vm *vm) {
    return load_source(vm,
                       (compile_request){COMPILE_STANDARD, "<library>", (const char *)library_bs,
                                         BS_NUL_TERMINATED, library_bs_size});
}

bs_status bs_load_named(bs_vm *vm, const char *name, size_t name_size, const char *text,
                        size_t size) {
    return load_source(vm, (compile_request){COMPILE_LOAD, name, text, name_size, size});
}

bs_status bs_link_named(bs_vm *vm, const char *name, size_t name_size, const char *text,
                        size_t size) {
    return load_source(vm, (compile_request){COMPILE_LINK, name, text, name_size, size});
}

bs_status bs_load(bs_vm *vm, const char *text, size_t size) {
    return bs_load_named(vm, "", 0, text, size);
}

void bs_set_resolver(bs_vm *vm, bs_resolver *resolver, void *context) {
    if (!vm) return;
    vm->resolver = resolver;
    vm->resolver_context = context;
}

const bs_error *bs_errors(const bs_vm *vm, size_t *count) {
    if (count) *count = vm ? vm->diagnostics.error_count : 0;
    return vm ? vm->diagnostics.errors : NULL;
}

const bs_error *bs_warnings(const bs_vm *vm, size_t *count) {
    if (count) *count = vm ? vm->diagnostics.warning_count : 0;
    return vm ? vm->diagnostics.warnings : NULL;
}

bs_status bs_add_builtins(bs_vm *vm, const bs_builtin *rows, size_t count) {
    if (!vm || (!rows && count > 0)) return BS_INVALID;
    for (const bs_builtin *row = rows; count > 0 && row < rows + count; row++) {
        size_t size = BS_NUL_TERMINATED;
        if (!vm_check_name(row->name, &size) || !row->parameters || !row->help || !row->function)
            return BS_INVALID;
        if (size == 0 || !compile_check_parameters(row->parameters, &vm->memory.allocator))
            return vm_fail(vm, "cannot read the parameters of the builtin `%s`", row->name);
    }
    if (program_add_builtins(&vm->program, rows, count)) return BS_OK;
    return vm_fail(vm, "no room for these builtins; the limit is %d", BUILTINS_MAX);
}

void bs_set_user(bs_vm *vm, void *user) {
    if (vm) vm->user = user;
}

// ---- Starting scripts ----

typedef struct script_call {
    value function, arguments[UINT8_MAX];
    uint32_t count;
    const char *kind;
    size_t kind_size;
} script_call;

// A refusal leaves no trace in the state.
static bs_status start_script(bs_vm *vm, const script_call *script, double x, double y, actor *a) {
    world *w = &vm->world;
    uint32_t kind = program_host_name(&vm->program, script->kind, script->kind_size);
    if (kind == NOT_FOUND)
        return vm_fail(vm, "no room for another name; the limit is %d", HOST_NAMES_MAX);
    *a = (actor){&w->bullets, w->bullets.count};
    const char *refusal = vm->out_of_memory ? "out of memory" : actors_add(vm, a->table, 1);
    if (refusal) return vm_fail(vm, "%s", refusal);

    bs_call call;
    uint64_t random = w->random;
    call_start(&call, vm, NULL);
    task *t = task_start(&call, *a, script->function, script->arguments, script->count,
                         random_next(&random));
    if (!t) {
        actor_despawn(vm, *a, DESPAWN_QUIETLY);
        actors_compact(vm);
        w->next_id--;
        return vm_fail(vm, "%s", call.message);
    }
    w->random = random;
    actor_record(w, *a)->script = t->id;
    a->table->kind[a->row] = (uint16_t)kind;
    a->table->flags[a->row] |= BS_FLAG_HOST;
    bs_set_position(vm, a->table->id[a->row], x, y);
    actor_born(vm, *a);
    return BS_OK;
}

static bs_status fail_unknown_function(bs_vm *vm, const char *name, size_t size) {
    const program *p = &vm->program;
    char word[BS_MAX_NAME_BYTES + 1] = "", message[MESSAGE_BYTES];
    memcpy(word, name, size);
    speller spelling = {.word = word};
    for (uint32_t i = 0; i < p->function_count; i++)
        speller_offer(&spelling, program_symbol_text(p, p->functions[i]));
    line_buffer line = line_start(message, sizeof message);
    line_add(&line, "there is no function `%s`", word);
    diagnostics_add(&vm->diagnostics,
                    &(diagnostic){.message = message, .suggestion = spelling.best});
    return BS_ERROR;
}

bs_status bs_spawn(bs_vm *vm, const char *name, size_t name_size, double x, double y,
                   const double *args, size_t arg_count, const char *kind, size_t kind_size,
                   uint32_t *id) {
    script_call script = {.kind = kind ? kind : "emitter",
                          .kind_size = kind ? kind_size : BS_NUL_TERMINATED};
    if (!vm || !vm_check_name(name, &name_size) || !vm_check_name(script.kind, &script.kind_size) ||
        (!args && arg_count > 0) || !fits_float(x) || !fits_float(y))
        return BS_INVALID;
    if (arg_count > UINT8_MAX) return vm_fail(vm, "too many arguments; the limit is %d", UINT8_MAX);
    for (; script.count < arg_count; script.count++) {
        if (!isfinite(args[script.count])) return BS_INVALID;
        script.arguments[script.count] = value_of_number(args[script.count]);
    }
    diagnostics_clear(&vm->diagnostics);
    const definition *defined = program_find_definition(&vm->program, name, name_size);
    if (!defined || !defined->routine) return fail_unknown_function(vm, name, name_size);
    script.function = value_make(TAG_FUNCTION, defined->symbol);

    actor a = {0};
    bs_status status = start_script(vm, &script, x, y, &a);
    if (status == BS_OK && id) *id = a.table->id[a.row];
    return status;
}

// An eval runs as if in the tick that has just ended, so that `(wait 1)` resumes in the next.
static void run_at_once(bs_vm *vm, actor a) {
    float_mode mode;
    float_mode_enter(&mode);
    vm_begin_pass(vm, vm->world.tick);
    vm->direct_task = actor_record(&vm->world, a)->script;
    tasks_run_actor(vm, a);
    vm->direct_task = 0;
    motion_settle(vm);
    float_mode_leave(&mode);
}

bs_status bs_eval(bs_vm *vm, const char *text, size_t size, double x, double y,
                  bs_eval_result *result) {
    bs_eval_result ignored;
    if (!result) result = &ignored;
    *result = (bs_eval_result){.kind = BS_EVAL_DEFINED, .value = ""};
    if (!fits_float(x) || !fits_float(y)) return BS_INVALID;
    bs_status status = load_source(vm, (compile_request){COMPILE_EVAL, "", text, 0, size});
    if (status != BS_OK) return status;
    const routine *forms = vm->program.units[vm->program.unit_count - 1]->script;
    if (!forms) return BS_OK;

    actor a = {0};
    script_call script = {value_make(TAG_LAMBDA, forms->number), .kind = "emitter", .kind_size = 7};
    status = start_script(vm, &script, x, y, &a);
    if (status != BS_OK) return status;
    vm->direct_value = NULL;
    run_at_once(vm, a);
    if (vm->out_of_memory) return vm_fail(vm, "out of memory");
    if (vm->diagnostics.error_count > 0) return BS_ERROR;
    if (actor_is_dead(a)) {
        *result = (bs_eval_result){BS_EVAL_VALUE, vm->direct_value ? vm->direct_value : "nil", 0};
    } else {
        *result = (bs_eval_result){BS_EVAL_RUNNING, "", a.table->id[a.row]};
    }
    return BS_OK;
}
