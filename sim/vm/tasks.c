// Tasks: their stacks, their families, and the order in which an actor's tasks run.
#include "sim/vm/vm.h"

enum { STACK_IDLE_MAX = 256, START_INSTRUCTIONS = 16 };

// ---- Stacks ----

static void release_frames(world *w, task *t) {
    if (t->frames != t->own_frames)
        slab_give(&w->slab, t->frames, t->frame_capacity * sizeof *t->frames);
}

static void release_stack(world *w, task *t) {
    if (t->stack != t->own_stack)
        slab_give(&w->slab, t->stack, t->stack_capacity * sizeof *t->stack);
}

static bool resize_frames(bs_vm *vm, world *w, task *t, uint32_t capacity) {
    frame *frames = slab_take(&w->slab, &vm->memory, capacity * sizeof *frames);
    if (!frames) return false;
    memcpy(frames, t->frames, t->depth * sizeof *frames);
    release_frames(w, t);
    t->frames = frames;
    t->frame_capacity = capacity;
    return true;
}

static bool resize_stack(bs_vm *vm, world *w, task *t, uint32_t capacity) {
    value *stack = slab_take(&w->slab, &vm->memory, capacity * sizeof *stack);
    if (!stack) return false;
    memcpy(stack, t->stack, task_top(t) * sizeof *stack);
    release_stack(w, t);
    t->stack = stack;
    t->stack_capacity = capacity;
    return true;
}

bool task_grow(bs_vm *vm, world *w, task *t, uint32_t frames, uint32_t cells) {
    if (frames > t->frame_capacity && !resize_frames(vm, w, t, frames + t->frame_capacity))
        return false;
    if (cells <= t->stack_capacity) return true;
    return resize_stack(vm, w, t, cells + t->stack_capacity / 2);
}

// A task that once called deep does not keep that memory while it sleeps.
static void shrink_stack(bs_vm *vm, task *t) {
    if (t->stack_capacity <= STACK_IDLE_MAX) return;
    uint32_t needed = task_top(t);
    if (t->stack_capacity > 8 * needed) resize_stack(vm, &vm->world, t, needed);
}

void task_free(world *w, task *t) {
    while (t->depth > 0) task_pop(w, t);
    release_frames(w, t);
    release_stack(w, t);
    slab_give(&w->slab, t, sizeof *t);
    assert(w->task_count > 0 && "`task_count` counts every task");
    w->task_count--;
}

// ---- Starting and ending ----

task *task_start(bs_call *call, actor a, value function, const value *arguments, uint32_t count,
                 uint64_t random) {
    bs_vm *vm = call->vm;
    world *w = &vm->world;
    if (w->task_count >= vm->limits.max_tasks || w->next_task == UINT32_MAX) {
        call_fail(call, "too many tasks; the limit is %u", vm->limits.max_tasks);
        return NULL;
    }
    record *r = actor_need_record(vm, w, a);
    task *t = r ? task_new(w, &vm->memory) : NULL;
    if (!t) {
        vm_note_memory(vm, false);
        call_fail(call, "out of memory");
        return NULL;
    }
    t->id = t->origin = w->next_task;
    t->random = random;
    w->task_count++;
    if (!call_enter(call, t, function, arguments, count, 0)) {
        task_free(w, t);
        return NULL;
    }
    w->next_task++;
    call->budget -= START_INSTRUCTIONS;
    *(r->last ? &r->last->next : &r->first) = t;
    r->last = t;
    a.table->flags[a.row] |= BS_FLAG_SCRIPTED;
    a.table->wake_mark[a.row] = wake_mark_for(w->tick);
    return t;
}

// Marks the children of `parent` that `first_origin` and `awaited_only` pick, and all that descend
// from them. A child always follows its parent in the list.
static void drop_children(bs_vm *vm, task *parent, double first_origin, bool awaited_only) {
    for (task *t = parent->next; t; t = t->next, vm->budget--) {
        bool picked =
            t->parent == parent && t->origin >= first_origin && (t->awaited || !awaited_only);
        t->dropped |= picked || (t->parent && t->parent->dropped);
        if (t->parent == parent) t->awaited = false;
    }
    parent->join = JOIN_NONE;
    parent->pending = 0;
}

static void end_task(bs_vm *vm, task *ended) {
    task *parent = ended->parent;
    for (task *t = ended->forked ? ended->next : NULL; t; t = t->next, vm->budget--) {
        if (t->parent != ended) continue;
        t->parent = parent;
        t->origin = ended->origin;
        t->awaited = false;
    }
    ended->dropped = true;
    if (!ended->awaited) return;
    assert(parent && parent->pending > 0 && "an awaited task has a parent that waits for it");
    if (parent->join == JOIN_FIRST) drop_children(vm, parent, 0, true);
    if (parent->join == JOIN_ALL && --parent->pending == 0) parent->join = JOIN_NONE;
}

// ---- `until` ----

// Runs a test in a second frame on the same registers, and leaves its `until` if it is true.
static bool test_guard(bs_call *call, uint32_t level, const guard *g) {
    bs_vm *vm = call->vm;
    task *t = call->task;
    uint32_t guards = t->guards;
    if (!vm_note_memory(vm, task_reserve(vm, &vm->world, t, t->depth + 1, 0))) {
        call_fail(call, "out of memory");
        return true;
    }
    frame tested = t->frames[level];
    t->frames[t->depth] = (frame){tested.routine, g->start, tested.base, task_top(t)};
    t->depth++;
    vm->world.stack_cells += tested.routine->registers;
    if (interpret(call, g) != TASK_TESTED) return true;
    task_pop(&vm->world, t);
    t->guards = guards;
    if (!value_is_true(call->result)) return false;

    while (t->depth > level + 1) task_pop(&vm->world, t);
    t->frames[level].pc = g->end;
    t->guards = task_count_guards(t);
    t->wake = 0;
    value first_child = t->stack[tested.base + tested.routine->code[g->test].a - 1];
    drop_children(vm, t, value_number(first_child), false);
    return true;
}

static void test_guards(bs_call *call) {
    const task *t = call->task;
    for (uint32_t level = 0; level < t->depth; level++) {
        const routine *r = t->frames[level].routine;
        call->budget -= 1 + r->guard_count;
        for (uint32_t i = 0; i < r->guard_count; i++)
            if (frame_is_guarded(&t->frames[level], &r->guards[i]) &&
                test_guard(call, level, &r->guards[i]))
                return;
    }
}

// ---- Running ----

static bool is_due(const bs_vm *vm, const task *t) {
    return t->join == JOIN_NONE && t->wake <= vm->world.tick &&
           (t->wake < vm->next_tick || t->last_pass != vm->pass);
}

// Returns whether the task ended.
__attribute__((always_inline)) static inline bool run_task(bs_vm *vm, task *t) {
    bool first_turn = t->last_pass != vm->pass;
    if (first_turn) t->charged = 0;
    bs_call call;
    call_start(&call, vm, t);
    int64_t allowed = call.budget -= t->charged;
    call.budget -= RESUME_INSTRUCTIONS;

    vm->running_task = t;
    vm->meter.since = allowed;
    if (first_turn && t->guards > 0) test_guards(&call);
    outcome result = call.stopped ? TASK_STOPPED : TASK_PAUSED;
    if (!call.stopped && is_due(vm, t)) result = interpret(&call, NULL);
    if (vm->cost_hook) inspect_last_cost(vm, call.budget);
    if (call.failed) call_report(&call);
    if (result == TASK_RETURNED && t->id == vm->direct_task) call_keep_result(&call);
    vm->running_task = NULL;

    vm->budget -= allowed - call.budget;
    t->charged = call.budget < 0 ? vm->limits.max_task_instructions
                                 : t->charged + (uint32_t)(allowed - call.budget);
    t->last_pass = vm->pass;
    if (result == TASK_PAUSED) shrink_stack(vm, t);
    return result != TASK_PAUSED;
}

static void sweep_dropped(world *w, record *r) {
    task **link = &r->first;
    r->last = NULL;
    while (*link) {
        task *t = *link;
        if (t->dropped) {
            *link = t->next;
            task_free(w, t);
        } else {
            r->last = t;
            link = &t->next;
        }
    }
}

static void retire(bs_vm *vm, actor a, task *ended) {
    if (actor_is_dead(a)) return;
    if (ended->id == actor_record(&vm->world, a)->script) {
        actor_despawn(vm, a, BS_DESPAWN_FINISHED);
    } else {
        end_task(vm, ended);
    }
}

// Gives each task from `t` on that is due a turn, oldest first. Returns whether any has ended in
// this round, since that can make an older one due.
static bool run_round(bs_vm *vm, actor a, task *t, bool ended) {
    uint32_t skipped = 0;
    for (; t && vm->budget > 0 && !actor_is_dead(a); t = t->next) {
        bool tested = t->guards > 0 && t->last_pass != vm->pass;
        if (t->dropped || !(tested || is_due(vm, t))) {
            skipped++;
            continue;
        }
        bool over = run_task(vm, t);
        if (over) retire(vm, a, t);
        ended |= over || (tested && t->forked);
    }
    if (!ended || actor_is_dead(a)) return false;
    vm->budget -= skipped;
    sweep_dropped(&vm->world, actor_record(&vm->world, a));
    return true;
}

// Takes up the running actor's first round at `t`.
static void run_rounds(bs_vm *vm, actor a, task *t, bool ended) {
    world *w = &vm->world;
    for (; run_round(vm, a, t, ended); ended = false) t = actor_record(w, a)->first;
    vm->running.table = NULL;

    if (actor_is_dead(a)) {
        actor_release(vm, a);
        return;
    }
    tasks_mark_wake(w, a, vm->next_tick);
    if (actor_record(w, a)->first) return;
    a.table->flags[a.row] &= (uint8_t)~BS_FLAG_SCRIPTED;
    if (a.table == &w->ghosts) actor_despawn(vm, a, DESPAWN_QUIETLY);
    actor_release_if_plain(vm, a);
}

// Nearly every turn is of an actor's only task, which steers a little and goes back to sleep. That
// needs no rounds.
void tasks_run_actor(bs_vm *vm, actor a) {
    task *t = actor_record(&vm->world, a)->first;
    bool over = false;
    vm->running = a;
    if (t && task_is_lone(t) && is_due(vm, t) && vm->budget > 0) {
        over = run_task(vm, t);
        if (!over && task_is_lone(t) && !actor_is_dead(a)) {
            a.table->wake_mark[a.row] = wake_mark_for(t->wake);
            vm->running.table = NULL;
            return;
        }
        if (over) retire(vm, a, t);
        t = t->next;
    }
    run_rounds(vm, a, t, over);
}
