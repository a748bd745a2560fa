// Takes tasks into a batch, and gives them their results.
#include "sim/vm/batch.h"

// ---- Starting ----

bool batch_run(batch *b, bs_vm *vm, value *slots) {
    const table *shots = &vm->world.bullets;
    const task *first = b->task[0];
    if (b->lanes < BATCH_LANES_MIN) return false;
    if (first->depth > BATCH_DEPTH_MAX || task_top(first) >= BATCH_SLOTS_MAX) return false;

    b->vm = vm;
    b->slots = slots;
    b->depth = first->depth;
    for (uint32_t level = 0; level < b->depth; level++) b->frames[level] = first->frames[level];
    b->first_top = b->highest_top = task_top(first);
    b->charged = RESUME_INSTRUCTIONS;
    b->heap_cells = b->stopped_parts = b->object_count = 0;
    b->object_floor = BATCH_SLOTS_MAX - 1; // Even an empty object starts at a slot.
    b->present = b->shared = b->written = 0;
    for (size_t lane = 0, lanes = b->lanes; lane < lanes; lane++) {
        b->random[lane] = b->task[lane]->random;
        b->heading[lane] = shots->heading[b->row[lane]];
        b->speed[lane] = shots->speed[b->row[lane]];
    }
    for (size_t lane = 0; lane < BATCH_LANES_MAX; lane++) {
        b->joined[lane] = b->lane_of[lane] = (uint8_t)lane;
        b->surcharge[lane] = 0;
    }
    if (!batch_interpret(b)) return false;
    b->moved = !task_stands_at(b->task[0], b->frames, b->depth);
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
            real->cells[cell] = settle(batch_column(b, model->first_slot + cell)[lane], made);
        made[i] = value_make(TAG_OBJECT, index);
    }
    return true;
}

static bool store_registers(const batch *b, uint32_t lane, value *stack) {
    value made[BATCH_OBJECTS_MAX];
    if (b->objects_escape && !make_objects(b, lane, made)) return false;
    for (uint32_t i = 0; i < b->result_count; i++) {
        value result = batch_column(b, b->results[i])[lane];
        stack[b->results[i]] = b->objects_escape ? settle(result, made) : result;
    }
    return true;
}

bool batch_commit(const batch *restrict b, uint32_t lane) {
    bs_vm *vm = b->vm;
    world *w = &vm->world;
    task *t = b->task[lane];
    uint32_t charged = b->charged + b->surcharge[lane], top = b->frames[b->depth - 1].top;
    if (!is_within_limits(b, charged)) return false;
    if (b->moved && !task_reserve(vm, w, t, b->depth, top)) return false;
    if (!store_registers(b, lane, t->stack)) return false;

    if (b->moved) {
        t->depth = b->depth;
        for (uint32_t level = 0; level < b->depth; level++) t->frames[level] = b->frames[level];
        w->stack_cells += top - b->first_top;
    }
    t->random = b->random[lane];
    t->wake = w->tick + (uint32_t)value_number(b->wait_ticks[lane]);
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
