// Vectors, structs and closures, and the collector that frees those which nothing refers to.
#include "sim/vm/vm.h"

enum { SLACK_CELLS = 1024, CELLS_PER_INSTRUCTION = 8 };

static size_t object_size(uint32_t count) {
    return sizeof(object) + count * sizeof(value);
}

// ---- Numbering objects ----

bool numbering_reserve(numbering *c, memory *from, uint32_t objects) {
    uint32_t cleared = c->number_capacity;
    if (!bs_memory_reserve(from, &c->numbers, &c->number_capacity, objects, sizeof *c->numbers))
        return false;
    for (; cleared < c->number_capacity; cleared++) c->numbers[cleared] = 0;
    return bs_memory_reserve(from, &c->order, &c->order_capacity, objects, sizeof *c->order);
}

void numbering_clear(numbering *c) {
    while (c->count > 0) c->numbers[c->order[--c->count]] = 0;
}

void numbering_free(numbering *c, memory *from) {
    bs_memory_free(from, c->numbers, c->number_capacity * sizeof *c->numbers);
    bs_memory_free(from, c->order, c->order_capacity * sizeof *c->order);
}

// ---- Collecting ----

static void mark(numbering *c, const value *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (value_is(values[i], TAG_OBJECT)) numbering_visit(c, value_index(values[i]));
}

static void mark_task(bs_vm *vm, const task *t) {
    for (uint32_t i = 0; i < t->depth; i++) {
        bool running = t == vm->running_task && i + 1 == t->depth;
        const frame *f = &t->frames[i];
        mark(&vm->numbering, t->stack + f->base, running ? vm->running_live : frame_live(f));
    }
}

// Returns the cells that are live.
static uint32_t collect(bs_vm *vm) {
    world *w = &vm->world;
    numbering *c = &vm->numbering;
    assert(c->count == 0 && "each use of the numbering clears it");
    mark(c, w->globals, vm->program.global_count);
    if (vm->running_task && !vm->running.table) mark_task(vm, vm->running_task);
    for (uint32_t i = 1; i <= w->records.highest; i++) {
        mark(c, &record_at(w, i)->on_death, 1);
        for (const task *t = record_at(w, i)->first; t; t = t->next) mark_task(vm, t);
    }
    uint32_t live = 0;
    for (uint32_t i = 0; i < c->count; i++) {
        const object *found = w->heap.objects[c->order[i]];
        assert(found && "no live value names a freed object");
        mark(c, found->cells, found->count);
        live += OBJECT_HEADER_CELLS + found->count;
    }
    for (uint32_t i = 0; i < w->heap.count; i++) {
        object **entry = &w->heap.objects[i];
        if (!*entry || c->numbers[i] > 0) continue;
        slab_give(&w->slab, *entry, object_size((*entry)->count));
        *entry = NULL;
    }
    numbering_clear(c);
    w->heap.search_from = 0;
    return live;
}

void heap_free_garbage(bs_vm *vm) {
    assert(!vm->running_task);
    if (vm->world.heap.count > 0) collect(vm);
}

// A collection that comes in its turn is paid for by the allocations before it. One that the limit
// forces is charged to the task, so that a nearly full heap cannot make a tick slow.
static bool make_room(bs_call *call, uint64_t cells) {
    world *w = &call->vm->world;
    heap *h = &w->heap;
    uint32_t limit = call->vm->limits.max_heap_cells;
    if (heap_has_room(call->vm, cells)) return true;

    bool forced = h->cells + cells <= h->collect_at;
    h->cells = collect(call->vm);
    uint64_t work = (uint64_t)h->cells + w->stack_cells, next = h->cells + work + SLACK_CELLS;
    h->collect_at = next < UINT32_MAX ? (uint32_t)next : UINT32_MAX;
    if (h->cells + cells > limit) call_fail(call, "the heap is full; the limit is %u cells", limit);
    return call_charge(call, forced ? work / CELLS_PER_INSTRUCTION : 0);
}

// ---- Allocating ----

object *heap_add(bs_vm *vm, world *w, object_kind kind, uint32_t count, uint32_t *index) {
    heap *h = &w->heap;
    while (h->search_from < h->count && h->objects[h->search_from]) h->search_from++;
    *index = h->search_from;
    if (!bs_memory_reserve(&vm->memory, &h->objects, &h->capacity, *index + 1,
                           sizeof *h->objects) ||
        !numbering_reserve(&vm->numbering, &vm->memory, *index + 1))
        return NULL;
    object *made = slab_take(&w->slab, &vm->memory, object_size(count));
    if (!made) return NULL;
    made->count = count;
    made->kind = kind;
    if (*index == h->count) h->count++;
    return h->objects[*index] = made;
}

object *heap_make(bs_call *call, object_kind kind, size_t count) {
    bs_vm *vm = call->vm;
    if (!call_needs_interpreter(call)) return NULL;
    if (!make_room(call, (uint64_t)count + OBJECT_HEADER_CELLS)) return NULL;
    if (!call_charge(call, count)) return NULL;
    uint32_t index;
    object *made = heap_add(vm, &vm->world, kind, (uint32_t)count, &index);
    if (!vm_note_memory(vm, made != NULL)) {
        call_fail(call, "out of memory");
        return NULL;
    }
    vm->world.heap.cells += (uint32_t)count + OBJECT_HEADER_CELLS;
    call->result = value_make(TAG_OBJECT, index);
    return made;
}
