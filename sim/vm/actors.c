// The birth and death of actors.
#include "sim/vm/vm.h"

// A lazy tick compacts once more than an eighth of the rows are dead.
enum { ROWS_PER_DEAD_ROW_MIN = 8 };

const char *actors_add(bs_vm *vm, table *t, uint32_t count) {
    world *w = &vm->world;
    bool lasers = t == &w->lasers;
    uint32_t limit = lasers ? vm->limits.max_lasers : vm->limits.max_actors;
    if ((uint64_t)t->count - t->dead + count > limit)
        return lasers ? "too many lasers" : "too many actors";
    if (count > UINT32_MAX - w->next_id) return "this VM has used up its actor ids";
    if (!vm_note_memory(vm, table_reserve(t, &vm->memory, count))) return "out of memory";
    if (count == 0) return NULL;

#define X(type, name) memset(t->name + t->count, 0, count * sizeof(type));
    COLUMNS(X)
#undef X
    for (uint32_t i = 0; i < count; i++) t->id[t->count + i] = w->next_id + i;

    // The pending ticks came before these rows, whose ages then wrap round to 0.
    for (uint32_t i = 0; i < count; i++) t->age[t->count + i] = -t->pending_age;
    w->next_id += count;
    t->count += count;
    return NULL;
}

void actor_born(bs_vm *vm, actor a) {
    if (vm->events.spawns) event_add(vm, BS_EVENT_SPAWNED, a);
    if (vm->fire_hook && vm->running_task) inspect_fire(vm, a.table->id[a.row]);
}

record *actor_need_record(bs_vm *vm, world *w, actor a) {
    uint32_t *index = &a.table->record[a.row];
    if (*index) return record_at(w, *index);
    *index = pool_take(&w->records, &vm->memory, sizeof(record));
    if (!vm_note_memory(vm, *index != 0)) return NULL;
    record_clear(record_at(w, *index));
    return record_at(w, *index);
}

bool actor_find(const bs_vm *vm, uint32_t id, actor *found) {
    const table *tables[] = {&vm->world.bullets, &vm->world.lasers};
    for (size_t i = 0; i < 2; i++) {
        *found = (actor){(table *)tables[i], table_find(tables[i], id)};
        if (found->row < tables[i]->count) return true;
    }
    return false;
}

void actor_release(bs_vm *vm, actor a) {
    world *w = &vm->world;
    record *r = actor_record(w, a);
    if (!r) return;
    for (task *t = r->first, *next; t; t = next) {
        next = t->next;
        task_free(w, t);
    }
    slab_give(&w->slab, r->tweens, TWEENS_BYTES);
    if (r->beam) slab_give(&w->slab, r->beam, beam_size(r->beam->point_limit));
    record_clear(r);
    pool_give(&w->records, a.table->record[a.row], sizeof *r);
    a.table->record[a.row] = 0;
    a.table->wake_mark[a.row] = 0;
}

void actor_release_if_plain(bs_vm *vm, actor a) {
    const record *r = actor_record(&vm->world, a);
    if (!r || r->first || r->beam || r->on_death != VALUE_NIL) return;
    if (!a.table->motion[a.row] || !(actor_motion(&vm->world, a)->parts & TWEEN_PARTS))
        actor_release(vm, a);
}

static void raise_ghost(bs_vm *vm, actor dead, value handler, uint64_t random) {
    table *ghosts = &vm->world.ghosts;
    if (!vm_note_memory(vm, table_reserve(ghosts, &vm->memory, 1))) return;
    motion_settle(vm);
    actor ghost = {ghosts, ghosts->count++};
#define X(type, name) ghosts->name[ghost.row] = dead.table->name[dead.row];
    STORED_COLUMNS(X)
#undef X
#define X(type, name) ghosts->name[ghost.row] = 0;
    DERIVED_COLUMNS(X)
#undef X
    ghosts->flags[ghost.row] &= BS_FLAG_HOST;
    ghosts->delay[ghost.row] = 0;
    ghosts->age[ghost.row] = table_age(dead.table, dead.row);

    bs_call call;
    call_start(&call, vm, NULL);
    if (task_start(&call, ghost, handler, NULL, 0, random)) return;
    bs_event *event = event_add(vm, BS_EVENT_ERROR, ghost);
    if (event) call_describe_failure(&call, event);
    actor_despawn(vm, ghost, DESPAWN_QUIETLY);
}

static void release_and_start_handler(bs_vm *vm, actor dead, bool runs_handler) {
    record *r = actor_record(&vm->world, dead);
    value handler = r->on_death;
    uint64_t random = r->death_random;
    r->on_death = VALUE_NIL;

    // The running actor's tasks are still in use; the scheduler releases them.
    if (vm->running.table != dead.table || vm->running.row != dead.row) actor_release(vm, dead);
    if (handler == VALUE_NIL) return;
    assert(vm->world.task_count > 0 && "a handler counts as a task from when it is set");
    vm->world.task_count--;
    if (runs_handler) raise_ghost(vm, dead, handler, random);
}

void actor_despawn(bs_vm *vm, actor a, int reason) {
    table *t = a.table;
    if (actor_is_dead(a)) return;
    motion_release(&vm->world, a);
    t->status[a.row] = ROW_DEAD;
    t->dead++;
    t->x[a.row] = clamp_to_float(t->x[a.row]);
    t->y[a.row] = clamp_to_float(t->y[a.row]);

    if (reason == DESPAWN_CANCELLED) {
        event_add(vm, BS_EVENT_CANCELLED, a);
    } else if (reason != DESPAWN_QUIETLY && vm->events.despawns && t != &vm->world.ghosts) {
        bs_event *event = event_add(vm, BS_EVENT_DESPAWNED, a);
        if (event) event->reason = (uint8_t)reason;
    }
    if (t->record[a.row]) release_and_start_handler(vm, a, reason != DESPAWN_QUIETLY);
    t->flags[a.row] = 0; // Only now, since the event and the ghost have copied them.
}

// Shots and lasers go in one order of spawning.
uint32_t actors_cancel(bs_vm *vm, uint64_t tags, bool all) {
    actor shot = {&vm->world.bullets, 0}, laser = {&vm->world.lasers, 0};
    uint32_t cancelled = 0;
    while (shot.row < shot.table->count || laser.row < laser.table->count) {
        bool shot_first =
            laser.row == laser.table->count ||
            (shot.row < shot.table->count && shot.table->id[shot.row] < laser.table->id[laser.row]);
        actor *next = shot_first ? &shot : &laser;
        const table *t = next->table;
        if (t->flags[next->row] & BS_FLAG_CANCELLABLE && !actor_is_dead(*next) &&
            (all || t->tags[next->row] & tags)) {
            actor_despawn(vm, *next, DESPAWN_CANCELLED);
            cancelled++;
        }
        next->row++;
    }
    return cancelled;
}

void actors_compact(bs_vm *vm) {
    table_compact(&vm->world.bullets, vm->kernel->shift);
    table_compact(&vm->world.lasers, vm->kernel->shift);
    table_compact(&vm->world.ghosts, vm->kernel->shift);
}

// A compaction costs about as much after several ticks as after one, so the ticks of a rollback
// share one.
void actors_compact_after_tick(bs_vm *vm) {
    table *bullets = &vm->world.bullets;
    if (!vm->compacts_lazily || bullets->dead > bullets->count / ROWS_PER_DEAD_ROW_MIN)
        table_compact(bullets, vm->kernel->shift);
    table_compact(&vm->world.lasers, vm->kernel->shift);
    table_compact(&vm->world.ghosts, vm->kernel->shift);
}
