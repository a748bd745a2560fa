// The inside of a VM, and what its parts call in each other.
#ifndef SIM_VM_VM_H
#define SIM_VM_VM_H

#include "sim/lang/compile.h"
#include "sim/vm/world.h"

#include <assert.h>
#include <float.h>

typedef struct event_queue {
    bs_event *events;
    uint32_t count, capacity;
    uint32_t recent_peak; // The most that it has held since `events_trim`.
    uint64_t dropped;
    arena strings;
    bool spawns, despawns;
} event_queue;

// For the cost hook: the running task has been on this frame's line since its budget was `since`.
typedef struct cost_meter {
    frame place; // With a NULL routine before the turn's first instruction.
    int64_t since;
} cost_meter;

struct bs_vm {
    world world;
    program program;
    bs_limits limits;
    memory memory;
    const kernel *kernel;
    bs_simd simd;
    bool out_of_memory, compacts_lazily;
    event_queue events;
    diagnostics diagnostics;

    // A pass is a tick, a load or an eval.
    uint64_t pass;
    int64_t budget;                 // Instructions left in this pass.
    uint32_t dead_rows_before_pass; // Another peer may have removed these already.
    uint64_t next_tick;             // On which `(wait 1)` resumes.
    actor running;                  // `running.table` is NULL between tasks, and during a load.
    task *running_task;
    uint32_t running_live; // Registers of the running task's top frame, while it allocates.

    // For batches, on which only speed depends.
    uint32_t disturbances;   // How often a task has set a global, or named another actor.
    uint32_t futile_windows; // In a row: see schedule.c.
    int64_t batch_budget;    // Left in this pass, so that wasted work is bounded as real work is.

    aims aims; // Empty between passes.

    // A task that the host is waiting on: its error is the call's, and its value is kept.
    uint32_t direct_task;
    const char *direct_value;

    numbering numbering;
    world spare;     // A restore fills this in, and swaps it with `world` once all is well.
    task **siblings; // The tasks of one actor, during a restore.
    uint8_t *scratch, *laser_view;
    uint32_t sibling_capacity, scratch_capacity, laser_view_capacity;

    bs_resolver *resolver;
    bs_line_hook *line_hook;
    bs_fire_hook *fire_hook;
    bs_input_hook *input_hook;
    bs_cost_hook *cost_hook;
    void *resolver_context, *line_context, *fire_context, *input_context, *cost_context, *user;
    cost_meter meter;
    uint32_t core_builtins;
};

struct bs_call {
    bs_vm *vm;
    task *task;
    const bs_builtin *builtin;
    const value *arguments;
    uint32_t count;
    value result;
    int64_t budget; // Instructions left to the task.
    bool stopped;   // The task failed, or its actor is gone.
    bool failed;
    bool in_batch; // The call is speculation: see batch.h.
    char message[MESSAGE_BYTES];
};

static inline float clamp_to_float(double number) {
    if (number > FLT_MAX) return FLT_MAX;
    if (number < -FLT_MAX) return -FLT_MAX;
    return (float)number;
}

static inline bool fits_float(double number) {
    return number >= -FLT_MAX && number <= FLT_MAX;
}

// ---- vm.c ----

// When memory runs out, these two stop the VM until its next restore.
void *vm_take(bs_vm *vm, size_t size);
bool vm_note_memory(bs_vm *vm, bool enough);

// Replaces the VM's errors with this one, and returns BS_ERROR.
bs_status vm_fail(bs_vm *vm, const char *format, ...) PRINTF(2, 3);
void vm_begin_pass(bs_vm *vm, uint64_t next_tick);

// Checks a host's string, and gives it its real size.
bool vm_check_name(const char *text, size_t *size);

static inline bool vm_is_watched(const bs_vm *vm) {
    return vm->line_hook || vm->input_hook || vm->cost_hook;
}

// ---- events.c ----

// Returns the queued event for more to be filled in, or NULL.
bs_event *event_add(bs_vm *vm, bs_event_type type, actor a);

// Frees an empty queue that has been far from full since the last call.
void events_trim(bs_vm *vm);

// ---- actors.c ----

// Adds cleared rows with new ids. Returns why it cannot, or NULL.
const char *actors_add(bs_vm *vm, table *t, uint32_t count);

// Announces a new actor, once its columns are filled in.
void actor_born(bs_vm *vm, actor a);
record *actor_need_record(bs_vm *vm, world *w, actor a);
bool actor_find(const bs_vm *vm, uint32_t id, actor *found);

enum { DESPAWN_CANCELLED = 100, DESPAWN_QUIETLY };
void actor_despawn(bs_vm *vm, actor a, int reason);
void actor_release(bs_vm *vm, actor a);
void actor_release_if_plain(bs_vm *vm, actor a); // So that a snapshot need not look at its record.
uint32_t actors_cancel(bs_vm *vm, uint64_t tags, bool all);
void actors_compact(bs_vm *vm);
void actors_compact_after_tick(bs_vm *vm);

// ---- motion.c ----

double ease_apply(ease curve, double fraction);

// The actor's motion, for the caller to change; or NULL. A new one has no parts yet. It stays where
// it is until another actor needs one.
motion *motion_need(bs_vm *vm, world *w, actor a);

// Gives a copy of `model`, which has parts, to an actor that has no motion. Returns false when out
// of memory.
bool motion_start(bs_vm *vm, world *w, actor a, const motion *model);
void motion_place(world *w, actor a, float x, float y);
void motion_step(bs_vm *vm, table *t, box bounds);

// Leaves the actor plain.
static inline void motion_release(world *w, actor a) {
    if (a.table->status[a.row] != ROW_STEERED) return;
    motion *m = actor_motion(w, a);
    if (--m->users == 0) pool_give(&w->motions, a.table->motion[a.row], sizeof *m);
    a.table->motion[a.row] = 0;
    a.table->status[a.row] = ROW_PLAIN;
}

// A motion that is shared can lose all of its parts, or none.
static inline void motion_stop(world *w, actor a, uint32_t parts) {
    if (a.table->status[a.row] != ROW_STEERED) return;
    motion *m = actor_motion(w, a);
    uint16_t kept = m->parts & (uint16_t)~parts;
    if (kept == 0) {
        motion_release(w, a);
    } else if (kept != m->parts) {
        assert(m->users == 1);
        m->parts = kept;
    }
}

// Brings `vx` and `vy` up to date. Whatever reads or writes those calls it first.
void motion_settle(bs_vm *vm);

// Has the velocity derived from the heading and the speed, by the next `motion_settle`.
static inline void motion_aim(bs_vm *vm, actor a) {
    aims *pending = &vm->aims;
    float heading = a.table->heading[a.row];
    float speed = a.table->delay[a.row] > 0 ? 0 : a.table->speed[a.row];
    if (a.table != &vm->world.bullets) {
        kernel_aim_one(a.table, a.row, heading, speed);
        return;
    }
    pending->heading[pending->count] = heading;
    pending->speed[pending->count] = speed;
    pending->row[pending->count] = a.row;
    if (++pending->count == AIMS_MAX) motion_settle(vm);
}

// ---- lasers.c ----

size_t beam_size(uint32_t point_limit);
void laser_refresh(const world *w, uint32_t row);
void lasers_step(bs_vm *vm);
bs_laser_view lasers_view(bs_vm *vm);
void lasers_free_view(bs_vm *vm);

// ---- heap.c ----

// Returns the new object with its cells unwritten, and sets the call's result; or fails the call.
object *heap_make(bs_call *call, object_kind kind, size_t count);
object *heap_add(bs_vm *vm, world *w, object_kind kind, uint32_t count, uint32_t *index);

// Call this only between passes. As with a restore, `cells` still counts the garbage, so no script
// can tell.
void heap_free_garbage(bs_vm *vm);

// Whether this many more cells start no collection.
static inline bool heap_has_room(const bs_vm *vm, uint64_t cells) {
    const heap *h = &vm->world.heap;
    return h->cells + cells <= h->collect_at && h->cells + cells <= vm->limits.max_heap_cells;
}

bool numbering_reserve(numbering *c, memory *from, uint32_t objects);
void numbering_clear(numbering *c);
void numbering_free(numbering *c, memory *from);

// The number of the object at this index of the heap: the next one, at its first visit.
static inline uint32_t numbering_visit(numbering *c, uint32_t index) {
    if (c->numbers[index] == 0) {
        c->order[c->count++] = index;
        c->numbers[index] = c->count;
    }
    return c->numbers[index] - 1;
}

// ---- tasks.c ----

// Gives an actor a task that will call `function`. Returns NULL after failing the call.
task *task_start(bs_call *call, actor a, value function, const value *arguments, uint32_t count,
                 uint64_t random);
bool task_grow(bs_vm *vm, world *w, task *t, uint32_t frames, uint32_t cells);
void task_free(world *w, task *t);
void tasks_run_actor(bs_vm *vm, actor a);

enum { RESUME_INSTRUCTIONS = 4 }; // What a turn costs before its first instruction.

// Makes room for this many frames and registers in all. The stack may move.
static inline bool task_reserve(bs_vm *vm, world *w, task *t, uint32_t frames, uint32_t cells) {
    if (frames <= t->frame_capacity && cells <= t->stack_capacity) return true;
    return task_grow(vm, w, t, frames, cells);
}

static inline void task_pop(world *w, task *t) {
    assert(t->depth > 0);
    uint32_t registers = t->frames[--t->depth].routine->registers;
    assert(w->stack_cells >= registers && "`stack_cells` counts every frame");
    w->stack_cells -= registers;
}

// Whether `(wait ticks)` pauses, for a time that needs no clamping.
static inline bool is_usual_wait(double ticks) {
    return ticks >= 1 && ticks < INT32_MAX;
}

// ---- schedule.c ----

void schedule_run_due(bs_vm *vm);

// ---- interpret.c ----

typedef enum outcome {
    TASK_RUNNING,
    TASK_PAUSED,
    TASK_RETURNED,
    TASK_STOPPED,
    TASK_TESTED
} outcome;

// The routine behind a value, or NULL after failing the call.
const routine *call_resolve(bs_call *call, value function);

// Pushes a frame. Keyword arguments follow the positional ones, as pairs. If `t` has frames, all of
// them must lie in its stack.
bool call_enter(bs_call *call, task *t, value function, const value *arguments, uint32_t positional,
                uint32_t pairs);

// Runs until the task pauses or ends, or its top frame gets to the end of `testing`'s test.
outcome interpret(bs_call *call, const guard *testing);

// ---- call.c ----

static inline void call_start(bs_call *call, bs_vm *vm, task *t) {
    call->vm = vm;
    call->task = t;
    call->builtin = NULL;
    call->budget = vm->limits.max_task_instructions;
    call->stopped = call->failed = call->in_batch = false;
}

// A pure builtin calls this before it does what a batch cannot, and returns at once if it is false.
static inline bool call_needs_interpreter(bs_call *call) {
    if (call->in_batch) call->stopped = call->failed = true;
    return !call->in_batch;
}

void call_fail(bs_call *call, const char *format, ...) PRINTF(2, 3);
void call_fail_type(bs_call *call, const char *subject, const char *wanted, value got);
bool call_charge(bs_call *call, uint64_t instructions);

// Makes the failure an event, or an error of the host's call.
void call_report(bs_call *call);
void call_keep_result(bs_call *call);
void call_describe_failure(bs_call *call, bs_event *event);

// ---- print.c ----

void value_print(const bs_vm *vm, line_buffer *out, value v);

// ---- inspect.c ----

const char *frame_variable(const frame *f, uint32_t slot); // NULL for a temporary.
void inspect_line(bs_vm *vm, const task *t);
void inspect_fire(bs_vm *vm, uint32_t id);

// Tell the cost hook of the running task's budget: before an instruction, and after its turn.
void inspect_cost(bs_vm *vm, int64_t budget);
void inspect_last_cost(bs_vm *vm, int64_t budget);

// ---- snapshot.c ----

// Writes the state to `vm->scratch`, and returns its size, or 0 when out of memory.
size_t snapshot_to_scratch(bs_vm *vm);

// ---- load.c ----

bs_status load_library(bs_vm *vm);

// ---- state.c ----

// Writes no byte past `capacity`, and returns the whole size. Only `objects` is changed.
size_t state_write(const bs_vm *vm, numbering *objects, uint8_t *bytes, size_t capacity);
void state_describe(bs_vm *vm, bs_field_visitor *visit, void *context);
bs_status state_read(bs_vm *vm, const uint8_t *bytes, size_t size);

#endif
