// Takes tasks into a batch, and gives them their results.
#include "sim/vm/batch.h"

// ---- Gathering ----

// The shot's task, if it is the only one, and has nothing to do but go on from where it stands.
static task *lone_due_task(const bs_vm *vm, uint32_t row) {
    const world *w = &vm->world;
    task *t = w->records[w->bullets.record[row]].first;
    bool due = t && task_is_lone(t) && t->wake <= w->tick;
    return due ? t : NULL;
}

static bool stands_with(const task *t, const task *leader) {
    if (t->depth != leader->depth) return false;
    for (uint32_t level = 0; level < t->depth; level++) {
        const frame *own = &t->frames[level], *led = &leader->frames[level];
        if (own->routine != led->routine || own->pc != led->pc) return false;
    }
    return true;
}

static void start(batch *b, bs_vm *vm, const task *leader) {
    const table *shots = &vm->world.bullets;
    b->vm = vm;
    b->lanes = b->turn_count;
    b->depth = leader->depth;
    memcpy(b->frames, leader->frames, leader->depth * sizeof *b->frames);
    b->first_top = b->highest_top = task_top(leader);
    b->charged = RESUME_INSTRUCTIONS;
    b->heap_cells = b->stopped_parts = b->object_count = 0;
    b->object_floor = BATCH_SLOTS_MAX - 1; // Even an empty object starts at a slot.
    b->present = b->written = 0;
    for (uint32_t lane = 0, lanes = b->lanes; lane < lanes; lane++) {
        uint32_t row = b->row[lane] = b->turn_row[lane];
        b->random[lane] = b->task[lane]->random;
        b->heading[lane] = shots->heading[row];
        b->speed[lane] = shots->speed[row];
    }
    memset(b->surcharge, 0, sizeof b->surcharge);
    for (uint32_t lane = 0; lane < BATCH_LANES_MAX; lane++)
        b->turn[lane] = b->turn_lane[lane] = (uint8_t)lane;
}

bool batch_gather(batch *b, bs_vm *vm, uint32_t row) {
    const table *shots = &vm->world.bullets;
    uint8_t mark = shots->wake_mark[row];
    task *leader = b->task[0] = lone_due_task(vm, row);
    uint32_t count = 1;
    b->turn_row[0] = row;
    for (; leader && count < BATCH_LANES_MAX; count++) {
        row = table_seek(shots, shots->wake_mark, row + 1, mark);
        task *t = row < shots->count ? lone_due_task(vm, row) : NULL;
        if (!t || !stands_with(t, leader)) break;
        b->task[count] = t;
        b->turn_row[count] = row;
    }
    b->turn_count = count;
    if (count < BATCH_LANES_MIN) return false;
    if (leader->depth > BATCH_DEPTH_MAX || task_top(leader) >= BATCH_SLOTS_MAX) return false;
    start(b, vm, leader);
    return true;
}

// ---- Committing ----

// The interpreter takes any turn that would fail, be put off, or start a collection.
static bool is_within_limits(const batch *b, uint32_t charged) {
    const bs_vm *vm = b->vm;
    const world *w = &vm->world;
    if (vm->budget <= 0 || charged > vm->limits.max_task_instructions) return false;
    if ((uint64_t)w->stack_cells + (b->highest_top - b->first_top) > vm->limits.max_stack_cells)
        return false;
    return b->heap_cells == 0 || heap_has_room(vm, b->heap_cells);
}

// `made` has the heap's values for the batch's objects.
static value settle(value v, const value *made) {
    return batch_owns(v) ? made[value_index(v) - BATCH_FIRST_OBJECT] : v;
}

// An object holds only older ones, so they can be made in order.
static bool make_objects(const batch *b, uint32_t lane, value *made) {
    for (uint32_t i = 0; i < b->object_count; i++) {
        const batch_object *model = &b->objects[i];
        uint32_t index;
        object *real = heap_add(b->vm, &b->vm->world, model->kind, model->count, &index);
        if (!real) return false;
        for (uint32_t cell = 0; cell < model->count; cell++)
            real->cells[cell] = settle(b->slots[model->first_slot + cell][lane], made);
        made[i] = value_make(TAG_OBJECT, index);
    }
    return true;
}

static bool store_registers(const batch *b, uint32_t lane, value *stack) {
    value made[BATCH_OBJECTS_MAX];
    if (b->objects_escape && !make_objects(b, lane, made)) return false;
    for (uint32_t i = 0; i < b->result_count; i++) {
        value result = b->slots[b->results[i]][lane];
        stack[b->results[i]] = b->objects_escape ? settle(result, made) : result;
    }
    return true;
}

bool batch_commit(const batch *b, uint32_t lane) {
    bs_vm *vm = b->vm;
    world *w = &vm->world;
    task *t = b->task[lane];
    uint32_t charged = b->charged + b->surcharge[lane], top = b->frames[b->depth - 1].top;
    if (!is_within_limits(b, charged)) return false;
    if (!task_reserve(vm, w, t, b->depth, top)) return false;
    if (!store_registers(b, lane, t->stack)) return false;

    t->depth = b->depth;
    for (uint32_t level = 0; level < b->depth; level++) t->frames[level] = b->frames[level];
    t->random = b->random[lane];
    t->wake = w->tick + (uint32_t)value_number(b->wait_ticks[lane]);
    w->stack_cells += top - b->first_top;
    w->heap.cells += b->heap_cells;
    vm->budget -= charged;

    actor shot = {&w->bullets, b->row[lane]};
    shot.table->wake_mark[shot.row] = wake_mark_for(t->wake);
    if (b->stopped_parts == 0) return true;
    motion_stop(w, shot, b->stopped_parts);
    shot.table->heading[shot.row] = b->heading[lane];
    shot.table->speed[shot.row] = b->speed[lane];
    motion_aim(vm, shot);
    return true;
}
