// The order in which actors take their turns in a tick.
#include "sim/vm/batch.h"

// The next three functions return the row to go on from.

static uint32_t run_one_by_one(bs_vm *vm, table *t, uint32_t row) {
    uint8_t mark = wake_mark_for(vm->world.tick);
    for (; (row = table_seek(t, t->wake_mark, row, mark)) < t->count; row++)
        tasks_run_actor(vm, (actor){t, row});
    return row;
}

static uint32_t run_batch(bs_vm *vm, batch *b, uint32_t first_row) {
    table *shots = &vm->world.bullets;
    bool usable = batch_gather(b, vm, first_row);
    if (usable) usable = batch_interpret(b);

    uint32_t disturbances = vm->disturbances;
    for (uint32_t turn = 0; turn < b->turn_count; turn++) {
        actor shot = {shots, b->turn_row[turn]};
        if (actor_is_dead(shot)) continue;
        uint32_t lane = usable ? b->turn_lane[turn] : BATCH_NO_LANE;
        if (lane != BATCH_NO_LANE && batch_commit(b, lane)) continue;
        tasks_run_actor(vm, shot);
        usable &= vm->disturbances == disturbances;
    }
    return b->turn_row[b->turn_count - 1] + 1;
}

// A hook must see each turn as it happens, and once.
static uint32_t run_shots(bs_vm *vm, uint32_t row) {
    table *shots = &vm->world.bullets;
    if (vm_is_watched(vm)) return run_one_by_one(vm, shots, row);
    uint8_t mark = wake_mark_for(vm->world.tick);
    batch b;
    while (vm->budget > 0 && (row = table_seek(shots, shots->wake_mark, row, mark)) < shots->count)
        row = run_batch(vm, &b, row);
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
