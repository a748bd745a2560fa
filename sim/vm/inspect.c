// Shows tools the functions, tasks and variables of a VM.
#include "sim/lang/disassemble.h"
#include "sim/vm/builtins.h"

enum { PRINTED_BYTES = 200 };

// ---- Definitions ----

static const unit *last_unit(const bs_vm *vm) {
    return vm->program.units[vm->program.unit_count - 1];
}

static bool describe_function(const bs_vm *vm, const definition *defined, bs_function *function) {
    if (!defined || !defined->routine) return false;
    const unit *last = last_unit(vm);
    bool fresh = last->routine_count > 0 && defined->routine->number >= last->routines[0]->number;
    if (function)
        *function = (bs_function){program_symbol_text(&vm->program, defined->symbol),
                                  defined->parameters,
                                  defined->doc,
                                  defined->source->name,
                                  defined->line,
                                  defined->routine->arity,
                                  defined->source->standard,
                                  fresh && !defined->source->standard};
    return true;
}

bool bs_function_at(const bs_vm *vm, size_t index, bs_function *function) {
    if (!vm || index >= vm->program.function_count) return false;
    return describe_function(vm, vm->program.symbols[vm->program.functions[index]].definition,
                             function);
}

bool bs_find_function(const bs_vm *vm, const char *name, size_t name_size, bs_function *function) {
    if (!vm || !vm_check_name(name, &name_size)) return false;
    return describe_function(vm, program_find_definition(&vm->program, name, name_size), function);
}

const char *bs_defined_name(const bs_vm *vm, size_t index) {
    if (!vm || vm->program.unit_count == 1 || index >= last_unit(vm)->definition_count) return NULL;
    return program_symbol_text(&vm->program, last_unit(vm)->definitions[index]->symbol);
}

uint32_t bs_line_with_code(const bs_vm *vm, const char *file, uint32_t line) {
    uint32_t found = 0;
    for (uint32_t i = 0; vm && file && i < vm->program.routine_count; i++) {
        const routine *r = vm->program.routines[i];
        size_t size = strlen(r->source->name);
        if (r->source->standard || strlen(file) > size ||
            strcmp(r->source->name + size - strlen(file), file) != 0)
            continue;
        for (const span *at = r->spans; at < r->spans + r->code_size; at++)
            if (at->line >= line && (!found || at->line < found)) found = at->line;
    }
    return found;
}

bool bs_reference_at(const bs_vm *vm, size_t index, bs_reference *entry) {
    if (!vm || !entry) return false;
    for (size_t form = 0; compile_form_reference(form, entry); form++)
        if (index-- == 0) return true;

    const bs_builtin *row;
    for (const builtin_group *const *group = BUILTIN_GROUPS; *group; index -= (*group++)->count) {
        if (index >= (*group)->count) continue;
        row = &(*group)->rows[index];
        *entry = (bs_reference){(*group)->name, row->name, row->parameters, row->help};
        return true;
    }
    const unit *library = vm->program.units[0];
    if (index < library->definition_count) {
        const definition *d = library->definitions[index];
        *entry = (bs_reference){"Standard library", d->routine->name, d->parameters, d->doc};
        return true;
    }
    index -= library->definition_count;
    if (index >= vm->program.builtin_count - vm->core_builtins) return false;
    row = vm->program.builtins[vm->core_builtins + index];
    *entry = (bs_reference){"Host", row->name, row->parameters, row->help};
    return true;
}

static void print_constant(const void *vm, line_buffer *out, value constant) {
    value_print(vm, out, constant);
}

bool bs_disassemble(const bs_vm *vm, const char *name, bs_writer *write, void *context) {
    if (!vm || !write) return false;
    const program *p = &vm->program;
    const listing out = {p, print_constant, vm, write, context};
    bool found = !name;
    for (uint32_t i = 0; i < p->function_count; i++) {
        const routine *r = p->symbols[p->functions[i]].definition->routine;
        if (name ? strcmp(r->name, name) != 0 : r->source->standard) continue;
        disassemble(&out, r);
        found = true;
    }
    return found;
}

// ---- Tasks ----

static bs_place place_of(const frame *f) {
    const source *in = f->routine->source;
    span at = frame_span(f);
    bs_place place = {in->name, f->routine->name, at.line, at.col, .standard = in->standard};
    place.source_line = source_line(in, at, &place.source_line_size);
    return place;
}

static bs_task_state task_state(const bs_vm *vm, const task *t) {
    if (t == vm->running_task) return BS_TASK_RUNNING;
    if (t->join != JOIN_NONE) return BS_TASK_JOINING;
    return t->wake > vm->world.tick ? BS_TASK_WAITING : BS_TASK_READY;
}

static bs_task describe_task(const bs_vm *vm, const task *t, uint32_t actor_id) {
    uint64_t now = vm->world.tick;
    bs_task_state state = task_state(vm, t);
    return (bs_task){t->id,
                     actor_id,
                     t->parent ? t->parent->id : 0,
                     state,
                     state == BS_TASK_WAITING ? (uint32_t)(t->wake - now) : 0,
                     t->depth,
                     place_of(&t->frames[t->depth - 1])};
}

// Visits each task, if there is a visitor, and returns the one with this id.
static const task *search_tasks(const bs_vm *vm, uint32_t id, bs_task_visitor *visit,
                                void *context) {
    const table *tables[] = {&vm->world.bullets, &vm->world.lasers, &vm->world.ghosts};
    for (size_t i = 0; i < 3; i++) {
        for (uint32_t row = 0; row < tables[i]->count; row++) {
            const record *r = actor_record(&vm->world, (actor){(table *)tables[i], row});
            for (const task *t = r ? r->first : NULL; t; t = t->next) {
                if (t->dropped) continue;
                if (t->id == id) return t;
                if (!visit) continue;
                bs_task described = describe_task(vm, t, tables[i]->id[row]);
                visit(context, &described);
            }
        }
    }
    return NULL;
}

void bs_visit_tasks(const bs_vm *vm, bs_task_visitor *visit, void *context) {
    if (vm) search_tasks(vm, 0, visit, context);
}

bool bs_task_frame(const bs_vm *vm, uint32_t id, uint32_t level, bs_place *place) {
    const task *t = vm ? search_tasks(vm, id, NULL, NULL) : NULL;
    if (!t || level >= t->depth || !place) return false;
    *place = place_of(&t->frames[t->depth - 1 - level]);
    return true;
}

static const variable *variable_in(const frame *f, uint32_t slot) {
    uint32_t at = f->pc > 0 ? f->pc - 1 : 0;
    const routine *r = f->routine;
    for (uint32_t i = 0; i < r->variable_count; i++) {
        const variable *v = &r->variables[i];
        if (v->slot == slot && v->start <= at && at < v->end) return v;
    }
    return NULL;
}

// A local that a later one hides has no name.
const char *frame_variable(const frame *f, uint32_t slot) {
    const variable *found = variable_in(f, slot);
    const routine *r = f->routine;
    for (const variable *v = found; v && v < r->variables + r->variable_count; v++)
        if (v->slot > slot && strcmp(v->name, found->name) == 0 && variable_in(f, v->slot) == v)
            return NULL;
    return found ? found->name : NULL;
}

static void visit_variable(const bs_vm *vm, const char *name, value v, bs_variable_visitor *visit,
                           void *context) {
    char printed[PRINTED_BYTES];
    line_buffer line = line_start(printed, sizeof printed);
    value_print(vm, &line, v);
    visit(context, name, printed);
}

bool bs_visit_locals(const bs_vm *vm, uint32_t id, uint32_t level, bs_variable_visitor *visit,
                     void *context) {
    const task *t = vm ? search_tasks(vm, id, NULL, NULL) : NULL;
    if (!t || level >= t->depth || !visit) return false;
    const frame *f = &t->frames[t->depth - 1 - level];
    bool looping = f->pc > 0 && f->routine->code[f->pc - 1].op == OP_EACH;
    uint32_t count = looping ? frame_live(f) : f->routine->registers;
    for (uint32_t slot = 0; slot < count; slot++) {
        const char *name = frame_variable(f, slot);
        if (name) visit_variable(vm, name, t->stack[f->base + slot], visit, context);
    }
    return true;
}

void bs_visit_globals(const bs_vm *vm, bs_variable_visitor *visit, void *context) {
    for (uint32_t i = 0; vm && visit && i < vm->program.global_count; i++)
        visit_variable(vm, program_symbol_text(&vm->program, vm->program.globals[i]),
                       vm->world.globals[i], visit, context);
}

// ---- Hooks ----

void inspect_line(bs_vm *vm, const task *t) {
    if (!vm->running.table || !vm->line_hook) return;
    bs_task described = describe_task(vm, t, vm->running.table->id[vm->running.row]);
    vm->line_hook(vm->line_context, vm, &described);
}

// The running task's innermost frame outside the standard library.
static const frame *authors_frame(const bs_vm *vm) {
    const task *t = vm->running_task;
    const frame *f = &t->frames[t->depth - 1];
    while (f > t->frames && f->routine->source->standard) f--;
    return f;
}

void inspect_fire(bs_vm *vm, uint32_t id) {
    bs_place place = place_of(authors_frame(vm));
    vm->fire_hook(vm->fire_context, id, &place);
}

void inspect_last_cost(bs_vm *vm, int64_t budget) {
    cost_meter *meter = &vm->meter;
    if (!meter->place.routine) return;
    bs_place place = place_of(&meter->place);
    uint64_t instructions = (uint64_t)(meter->since - budget);
    *meter = (cost_meter){.since = budget};
    vm->cost_hook(vm->cost_context, &place, instructions);
}

void inspect_cost(bs_vm *vm, int64_t budget) {
    if (!vm->running.table) return;
    const frame *now = authors_frame(vm), *before = &vm->meter.place;
    if (now->routine == before->routine && frame_span(now).line == frame_span(before).line) return;
    inspect_last_cost(vm, budget);
    vm->meter.place = *now;
}

void bs_set_cost_hook(bs_vm *vm, bs_cost_hook *hook, void *context) {
    if (!vm) return;
    vm->cost_hook = hook;
    vm->cost_context = context;
    vm->meter.place.routine = NULL;
}

void bs_set_line_hook(bs_vm *vm, bs_line_hook *hook, void *context) {
    if (!vm) return;
    vm->line_hook = hook;
    vm->line_context = context;
}

void bs_set_fire_hook(bs_vm *vm, bs_fire_hook *hook, void *context) {
    if (!vm) return;
    vm->fire_hook = hook;
    vm->fire_context = context;
}

void bs_set_input_hook(bs_vm *vm, bs_input_hook *hook, void *context) {
    if (!vm) return;
    vm->input_hook = hook;
    vm->input_context = context;
}

bs_usage bs_get_usage(const bs_vm *vm) {
    if (!vm) return (bs_usage){0};
    return (bs_usage){.allocations = vm->memory.allocations,
                      .bytes = vm->memory.bytes,
                      .instructions = (uint64_t)(vm->limits.max_tick_instructions - vm->budget),
                      .tasks = vm->world.task_count,
                      .heap_cells = vm->world.heap.cells,
                      .loads = vm->program.unit_count - 1};
}
