// The order in which actors take their turns in a tick.
#include "sim/vm/batch.h"

enum { BATCHES_MAX = 4 };

// After this many windows in a row without a finished batch, only one in so many is tried.
enum { FUTILE_WINDOWS = 4 };

// A shot that is due, and its place in a batch if it has one.
typedef struct turn {
    uint32_t row, joined;
    task *task;
    batch *batch;
} turn;

// The next shots that are due, in order, sorted into batches by where their tasks stand.
typedef struct window {
    turn turns[BATCH_LANES_MAX];
    batch batches[BATCHES_MAX];
    uint32_t turn_count, batch_count;
    batch_slots slots;
} window;

// Tasks are scattered over more memory than the cache holds, so all are asked for before any is
// read. Returns the row to go on from.
static uint32_t list_due(window *due, const world *w, uint32_t row) {
    const table *shots = &w->bullets;
    uint8_t mark = wake_mark_for(w->tick);
    uint32_t count = 0;
    for (; count < BATCH_LANES_MAX; row++) {
        row = table_seek(shots, shots->wake_mark, row, mark);
        if (row == shots->count) break;
        __builtin_prefetch(&record_at(w, shots->record[row])->first);
        due->turns[count++].row = row;
    }
    for (turn *next = due->turns; next < due->turns + count; next++) {
        next->task = record_at(w, shots->record[next->row])->first;
        next->batch = NULL;
        assert(next->task && "only a row with a task has a wake mark");
        task_prefetch(next->task);
    }
    due->turn_count = count;
    return row;
}

static batch *find_batch(window *due, const task *t) {
    for (uint32_t i = due->batch_count; i-- > 0;) {
        const task *first = due->batches[i].task[0];
        if (task_stands_at(t, first->frames, first->depth)) return &due->batches[i];
    }
    if (due->batch_count == BATCHES_MAX) return NULL;
    batch *opened = &due->batches[due->batch_count++];
    opened->lanes = 0;
    return opened;
}

// Returns whether any batch got to its `wait`.
static bool run_batches(bs_vm *vm, window *due) {
    due->batch_count = 0;
    for (turn *next = due->turns, *end = next + due->turn_count; next < end; next++) {
        if (!task_is_lone(next->task) || next->task->wake > vm->world.tick) continue;
        next->batch = find_batch(due, next->task);
        if (next->batch) next->joined = batch_join(next->batch, next->task, next->row);
    }
    value *slots = due->slots;
    bool any = false;
    for (batch *b = due->batches; b < due->batches + due->batch_count; b++) {
        uint32_t lanes = b->lanes;
        bool finished = batch_run(b, vm, slots);
        if (!finished) memset(b->lane_of, BATCH_NO_LANE, sizeof b->lane_of);
        any |= finished;
        slots += lanes;
    }
    return any;
}

// A script that no batch can finish should not pay for the attempt each time.
static void speculate(bs_vm *vm, window *due) {
    if (vm->batch_budget <= 0) return;
    uint32_t futile = vm->futile_windows++;
    if (futile > FUTILE_WINDOWS && futile % FUTILE_WINDOWS != 0) return;
    if (run_batches(vm, due)) vm->futile_windows = 0;
}

static void take_turns(bs_vm *vm, const window *due) {
    uint32_t disturbances = vm->disturbances;
    for (const turn *next = due->turns, *end = next + due->turn_count; next < end; next++) {
        actor shot = {&vm->world.bullets, next->row};
        if (actor_is_dead(shot)) continue;
        bool fresh = next->batch && vm->disturbances == disturbances;
        uint32_t lane = fresh ? next->batch->lane_of[next->joined] : BATCH_NO_LANE;
        if (lane == BATCH_NO_LANE || !batch_commit(next->batch, lane)) tasks_run_actor(vm, shot);
    }
}

// Returns the row to go on from.
static uint32_t run_one_by_one(bs_vm *vm, table *t, uint32_t row) {
    uint8_t mark = wake_mark_for(vm->world.tick);
    for (; (row = table_seek(t, t->wake_mark, row, mark)) < t->count; row++)
        tasks_run_actor(vm, (actor){t, row});
    return row;
}

// As `run_one_by_one`, but in batches, unless a hook must see each turn as it happens.
static uint32_t run_shots(bs_vm *vm, uint32_t row) {
    table *shots = &vm->world.bullets;
    window due;
    while (row < shots->count && vm->budget > 0 && !vm_is_watched(vm)) {
        row = list_due(&due, &vm->world, row);
        if (due.turn_count >= BATCH_LANES_MIN) speculate(vm, &due);
        take_turns(vm, &due);
    }
    return run_one_by_one(vm, shots, row);
}

// A task can add rows to any table, so each is taken up again until none has grown.
void schedule_run_due(bs_vm *vm) {
    world *w = &vm->world;
    uint32_t ghost = 0, shot = 0, laser = 0;
    do {
        ghost = run_one_by_one(vm, &w->ghosts, ghost);
        shot = run_shots(vm, shot);
        laser = run_one_by_one(vm, &w->lasers, laser);
    } while (ghost < w->ghosts.count || shot < w->bullets.count);
}
