// The state of a simulation: everything that a snapshot holds, as it lies in memory.
#ifndef SIM_VM_WORLD_H
#define SIM_VM_WORLD_H

#include "sim/lang/code.h"
#include "sim/rules/prefetch.h"
#include "sim/vm/kernel.h"
#include "sim/vm/pool.h"
#include "sim/vm/slab.h"

enum { TAGS_MAX = 64, TRAIL_POINTS_MAX = 257, DURATION_MAX = 1 << 24, DELAY_MAX = UINT16_MAX };

// ---- Tasks ----

typedef struct frame {
    const routine *routine;
    uint32_t pc;   // The next instruction.
    uint32_t base; // Of its registers in the task's stack.
    uint32_t top;
} frame;

enum { TASK_OWN_FRAMES = 2, TASK_OWN_CELLS = 14 };

typedef struct task {
    struct task *next;   // Of the same actor, oldest first.
    struct task *parent; // The nearest living ancestor, or NULL.
    frame *frames;
    value *stack;
    uint64_t wake; // The tick on which the task is due.
    uint64_t random;
    uint64_t last_pass; // The pass in which the task has run `charged` instructions.
    uint32_t charged, id;
    uint32_t origin; // The id of the parent's own child from which this task descends.
    uint32_t depth, frame_capacity, stack_capacity;
    uint32_t guards;  // How many `until` forms the task is inside.
    uint32_t pending; // How many of its children are `awaited`.
    uint8_t join;     // How the task waits for those children: a `join`.
    bool awaited, forked, dropped;

    // Where `frames` and `stack` point until they outgrow these, which most shots' never do.
    frame own_frames[TASK_OWN_FRAMES];
    value own_stack[TASK_OWN_CELLS];
} task;

// ---- Actors ----

#define EASES(X) X(LINEAR, "linear") X(IN, "in") X(OUT, "out") X(IN_OUT, "in-out")

typedef enum ease {
#define X(name, text) EASE_##name,
    EASES(X)
#undef X
        EASE_COUNT
} ease;

typedef struct tween {
    float from, to, ticks;
    uint32_t elapsed;
    uint8_t ease;
} tween;

typedef enum motion_part {
    TWEEN_HEADING,
    TWEEN_SPEED,
    TWEEN_X,
    TWEEN_Y,
    TWEEN_DRIFT_X,
    TWEEN_DRIFT_Y,
    TWEEN_COUNT,
    PART_ACCEL = TWEEN_COUNT,
    PART_TURN,
    PART_DRIFT,
    PART_LIFE,
    PART_LAUNCH, // A delayed shot has yet to get its velocity.
    PART_COUNT
} motion_part;

#define PART(part) (1U << (part))
#define TWEEN_PARTS (PART(TWEEN_COUNT) - 1)

// What stops when a script sets the heading, or the speed.
#define PARTS_OF_GLIDE (PART(TWEEN_X) | PART(TWEEN_Y))
#define PARTS_OF_HEADING PART(TWEEN_HEADING)
#define PARTS_OF_SPEED (PARTS_OF_GLIDE | PART(TWEEN_SPEED))

// No tick changes a motion that has only these, so the shots of a volley can share one.
#define CONSTANT_PARTS (PART(PART_ACCEL) | PART(PART_TURN))

// What steers an actor, which has one for as long as any part is in use. Only those parts mean
// anything, and only those are stored. Each tick reads every motion twice, to step and to save, so
// they lie close together, apart from the records.
typedef struct motion {
    uint32_t users; // While the motion is free, the pool's link.
    uint16_t parts;
    float accel, min_speed, max_speed, turn, drift[2];
    uint32_t life;
} motion;

enum { TWEENS_BYTES = TWEEN_COUNT * sizeof(tween) };

typedef struct beam {
    float width, length;
    uint32_t warn, active, fade;
    uint32_t point_limit, point_count; // Of a curvy laser's trail; both 0 for a straight one.
    float points[];
} beam;

// What else only some actors have.
typedef struct record {
    uint32_t next_free; // The pool's link.
    uint32_t script;    // The id of the task whose end is an enemy's end, or 0.
    beam *beam;
    value on_death; // A function, or nil.
    task *first, *last;
    tween *tweens; // By part, or NULL until one is needed.
    uint64_t death_random;
} record;

// A row of a table, valid until its table is compacted, which no task ever sees.
typedef struct actor {
    table *table;
    uint32_t row;
} actor;

// ---- The heap ----

typedef enum object_kind { OBJECT_VECTOR, OBJECT_STRUCT, OBJECT_CLOSURE } object_kind;

static inline object_kind opcode_object_kind(opcode op) {
    return (object_kind)(op - OP_VECTOR);
}

enum { OBJECT_HEADER_CELLS = 4 }; // What an object costs of the heap's limit, besides its cells.

// A struct's cells are its name, then each field's name and value. A closure's are its lambda,
// then its captures.
typedef struct object {
    uint32_t count;
    uint8_t kind;
    value cells[];
} object;

// Numbers objects in the order in which they are first visited, for a snapshot or a collection.
typedef struct numbering {
    uint32_t *numbers; // By index: an object's number plus one, or 0.
    uint32_t *order;   // By number: an object's index.
    uint32_t count, number_capacity, order_capacity;
} numbering;

// Garbage is not stored, so a restored heap has less of it. `cells` counts it all the same, and so
// every peer collects, and meets the limit, at the same instruction.
typedef struct heap {
    object **objects; // NULL where an index is free.
    uint32_t count, capacity, search_from;
    uint32_t cells, collect_at;
} heap;

// ---- The whole ----

typedef struct input {
    uint16_t name;
    double value;
} input;

typedef struct world {
    uint64_t tick, random;
    uint32_t next_id, next_task;
    box bounds; // The whole range of a float when there are none.
    double beats_per_minute, beat_start;

    bs_target *targets;
    input *inputs; // Sorted by their text.
    value *globals;
    uint32_t target_count, input_count, tag_count;
    uint32_t tags[TAGS_MAX]; // Symbols.

    // A ghost is a dead actor whose `on-death` handler is running. Ghosts are in order of death.
    table bullets, lasers, ghosts;
    pool motions, records;
    uint32_t task_count;  // A handler counts from when it is set, so it can always run.
    uint32_t stack_cells; // The registers of every frame.
    heap heap;
    slab slab;

    uint32_t target_capacity, input_capacity, global_capacity;
} world;

// Leaves no actor, task or object, and keeps the memory.
void world_empty(world *w);
void world_free(world *w, memory *from);

// SplitMix64.
static inline uint64_t random_next(uint64_t *stream) {
    uint64_t z = *stream += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
}

static inline bool actor_is_dead(actor a) {
    return a.table->status[a.row] == ROW_DEAD;
}

static inline record *record_at(const world *w, uint32_t index) {
    return (record *)w->records.items + index;
}

static inline record *actor_record(const world *w, actor a) {
    uint32_t index = a.table->record[a.row];
    return index ? record_at(w, index) : NULL;
}

// The actor must have one.
static inline motion *actor_motion(const world *w, actor a) {
    return (motion *)w->motions.items + a.table->motion[a.row];
}

static inline const object *heap_object(const world *w, value v, object_kind kind) {
    const object *found = value_is(v, TAG_OBJECT) ? w->heap.objects[value_index(v)] : NULL;
    return found && found->kind == kind ? found : NULL;
}

// The first cell above every frame. A frame that tests an `until` lies on an older one's registers.
static inline uint32_t task_top(const task *t) {
    return t->depth > 0 ? t->frames[t->depth - 1].top : 0;
}

// Whether nothing but its own `wait` decides when the task runs.
static inline bool task_is_lone(const task *t) {
    return !t->next && t->guards == 0 && t->join == JOIN_NONE;
}

static inline bool task_stands_at(const task *t, const frame *frames, uint32_t depth) {
    if (t->depth != depth) return false;
    for (uint32_t level = 0; level < depth; level++) {
        const frame *own = &t->frames[level];
        if (own->routine != frames[level].routine || own->pc != frames[level].pc) return false;
    }
    return true;
}

static inline void task_prefetch(const task *t) {
    prefetch_bytes(t, sizeof *t);
}

// Returns a task with no frames and all else zero, or NULL when out of memory. Here and for a
// record, a store for each field is several times faster than what gcc makes of an initialiser.
static inline task *task_new(world *w, memory *from) {
    task *t = slab_take(&w->slab, from, sizeof *t);
    if (!t) return NULL;
    t->next = t->parent = NULL;
    t->frames = t->own_frames;
    t->stack = t->own_stack;
    t->wake = t->random = t->last_pass = 0;
    t->charged = t->id = t->origin = t->depth = t->guards = t->pending = 0;
    t->frame_capacity = TASK_OWN_FRAMES;
    t->stack_capacity = TASK_OWN_CELLS;
    t->join = JOIN_NONE;
    t->awaited = t->forked = t->dropped = false;
    return t;
}

static inline void record_clear(record *r) {
    r->beam = NULL;
    r->on_death = VALUE_NIL;
    r->first = r->last = NULL;
    r->tweens = NULL;
    r->death_random = 0;
    r->script = 0;
}

static inline bool frame_is_guarded(const frame *f, const guard *g) {
    return f->pc > g->test && f->pc < g->end;
}

static inline uint32_t task_count_guards(const task *t) {
    uint32_t count = 0;
    for (const frame *f = t->frames; f < t->frames + t->depth; f++)
        for (uint32_t i = 0; i < f->routine->guard_count; i++)
            count += frame_is_guarded(f, &f->routine->guards[i]);
    return count;
}

// Marks the actor's row for the first tick, from `earliest` on, on which any of its tasks has work.
static inline void tasks_mark_wake(world *w, actor a, uint64_t earliest) {
    uint64_t wake = UINT64_MAX;
    for (const task *t = actor_record(w, a)->first; t; t = t->next) {
        if (t->guards > 0) wake = 0;
        if (t->join == JOIN_NONE && t->wake < wake) wake = t->wake;
    }
    if (wake < earliest) wake = earliest;
    a.table->wake_mark[a.row] = wake == UINT64_MAX ? 0 : wake_mark_for(wake);
}

static inline span frame_span(const frame *f) {
    return f->routine->spans[f->pc > 0 ? f->pc - 1 : 0];
}

// How many of a paused frame's registers hold values.
static inline uint32_t frame_live(const frame *f) {
    const routine *r = f->routine;
    return f->pc > 0 ? r->code[f->pc - 1].a : 1 + r->arity + r->keyword_count;
}

#endif
