// The queue of events for the host. Nothing in the simulation depends on it.
#include "sim/vm/vm.h"

enum { KEPT_EVENTS = 32 };

bs_event *event_add(bs_vm *vm, bs_event_type type, actor a) {
    event_queue *q = &vm->events;
    if (q->count >= vm->limits.max_events) {
        q->dropped++;
        return NULL;
    }
    if (q->count == q->capacity &&
        !vm_note_memory(vm, bs_memory_reserve(&vm->memory, &q->events, &q->capacity, q->count + 1,
                                              sizeof *q->events)))
        return NULL;
    const table *t = a.table;
    bs_event *event = &q->events[q->count++];
    if (q->recent_peak < q->count) q->recent_peak = q->count;
    *event = (bs_event){.type = type,
                        .flags = t->flags[a.row],
                        .id = t->id[a.row],
                        .x = t->x[a.row],
                        .y = t->y[a.row],
                        .symbol = t->kind[a.row]};
    return event;
}

void events_trim(bs_vm *vm) {
    event_queue *q = &vm->events;
    if (q->count == 0 && q->capacity > KEPT_EVENTS && q->recent_peak < q->capacity / 8) {
        bs_memory_free(&vm->memory, q->events, q->capacity * sizeof *q->events);
        q->events = NULL;
        q->capacity = 0;
    }
    q->recent_peak = q->count;
}

bs_event_view bs_events(const bs_vm *vm) {
    if (!vm) return (bs_event_view){0};
    return (bs_event_view){vm->events.count, vm->events.events, vm->events.dropped};
}

void bs_clear_events(bs_vm *vm) {
    if (!vm) return;
    vm->events.count = 0;
    vm->events.dropped = 0;
    bs_arena_free(&vm->events.strings);
}

void bs_set_spawn_events(bs_vm *vm, bool on) {
    if (vm) vm->events.spawns = on;
}

void bs_set_despawn_events(bs_vm *vm, bool on) {
    if (vm) vm->events.despawns = on;
}
