// The one description of a state, from which come its bytes, its restore, its hash and its diff.
#include "sim/vm/walker.h"

static void reserve(walker *w, void *array, uint32_t *capacity, uint32_t *count, size_t size) {
    if (!walk_is(w, WALK_READ) || bs_memory_reserve(&w->vm->memory, array, capacity, *count, size))
        return;
    walk_refuse(w, "count", "needs more memory than there is");
    *count = 0;
}

static void walk_program(walker *w) {
    program *p = &w->vm->program;
    uint32_t version = bs_sim_version(), loads = p->unit_count;
    uint64_t hash = p->units[loads - 1]->hash;
    walk_section(w, "program");
    walk_u32(w, "version", &version, UINT32_MAX);
    if (version != bs_sim_version()) walk_refuse(w, "version", "is another simulation version");
    walk_u32(w, "loads", &loads, UINT32_MAX);
    walk_u64(w, "hash", &hash, UINT64_MAX);
    if (!walk_is(w, WALK_READ) || w->failed) return;
    if (loads == 0 || loads > p->units_held || p->units[loads - 1]->hash != hash) {
        walk_refuse(w, "hash",
                    "is of a different program: load the same sources in the same order");
    } else if (loads != p->unit_count) {
        program_relink(p, loads);
    }
}

static void walk_settings(walker *w, world *s) {
    walk_section(w, "world");
    walk_u64(w, "tick", &s->tick, INT64_MAX);
    walk_u32(w, "next-id", &s->next_id, UINT32_MAX);
    walk_u32(w, "next-task", &s->next_task, UINT32_MAX);
    walk_require(w, s->next_id > 0 && s->next_task > 0, "next-id");
    walk_f32(w, "min-x", &s->bounds.min_x);
    walk_f32(w, "min-y", &s->bounds.min_y);
    walk_f32(w, "max-x", &s->bounds.max_x);
    walk_f32(w, "max-y", &s->bounds.max_y);
    walk_f64(w, "beats-per-minute", &s->beats_per_minute, DBL_MAX);
    walk_f64(w, "beat-start", &s->beat_start, DBL_MAX);

    walk_section(w, "random");
    walk_u64(w, "state", &s->random, UINT64_MAX);

    walk_section(w, "targets");
    walk_u32(w, "count", &s->target_count, BS_MAX_TARGETS);
    reserve(w, &s->targets, &s->target_capacity, &s->target_count, sizeof *s->targets);
    for (uint32_t i = 0; i < s->target_count; i++) {
        walk_row(w, NULL, i);
        walk_f64(w, "x", &s->targets[i].x, FLT_MAX);
        walk_f64(w, "y", &s->targets[i].y, FLT_MAX);
        walk_f64(w, "vx", &s->targets[i].vx, FLT_MAX);
        walk_f64(w, "vy", &s->targets[i].vy, FLT_MAX);
    }

    walk_section(w, "inputs");
    walk_u32(w, "count", &s->input_count, BS_MAX_INPUTS);
    reserve(w, &s->inputs, &s->input_capacity, &s->input_count, sizeof *s->inputs);
    for (uint32_t i = 0; i < s->input_count; i++) {
        walk_row(w, NULL, i);
        walk_names(w, "name", &s->inputs[i].name, 1);
        walk_f64(w, "value", &s->inputs[i].value, DBL_MAX);
    }

    walk_section(w, "tags");
    walk_u32(w, "count", &s->tag_count, TAGS_MAX);
    for (uint32_t i = 0; i < s->tag_count; i++) {
        walk_row(w, NULL, i);
        walk_u32(w, "name", &s->tags[i], w->vm->program.symbol_count - 1);
    }
}

static void walk_globals(walker *w, world *s) {
    const program *p = &w->vm->program;
    uint32_t count = p->global_count;
    walk_section(w, "globals");
    reserve(w, &s->globals, &s->global_capacity, &count, sizeof *s->globals);
    for (uint32_t i = 0; i < count; i++) {
        const char *name = walk_is(w, WALK_WRITE) ? "" : program_symbol_text(p, p->globals[i]);
        walk_value(w, name, &s->globals[i]);
    }
}

static void walk_object(walker *w, uint32_t number) {
    bool reading = walk_is(w, WALK_READ);
    object *o = reading ? NULL : w->world->heap.objects[w->numbering->order[number]];
    uint8_t kind = o ? o->kind : 0;
    uint32_t count = o ? o->count : 0, index;
    walk_row(w, NULL, number);
    walk_u8(w, "kind", &kind, OBJECT_CLOSURE);
    walk_count(w, "count", &count, w->vm->limits.max_heap_cells, sizeof(value));
    if (!o) o = heap_add(w->vm, w->world, kind, count, &index);
    if (!o) {
        walk_refuse(w, "count", "needs more memory than there is");
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        WALK_PREFIX(w, "cell-%u", i);
        walk_value(w, "", &o->cells[i]);
    }
    walk_require(w, kind != OBJECT_CLOSURE || (count > 0 && value_is(o->cells[0], TAG_LAMBDA)),
                 "kind");
}

// Objects follow in the order of their first mention, so the list ends when it catches up.
static void walk_heap(walker *w, heap *h) {
    walk_section(w, "heap");
    walk_u32(w, "cells", &h->cells, w->vm->limits.max_heap_cells);
    walk_u32(w, "collect-at", &h->collect_at, UINT32_MAX);
    const uint32_t *mentioned = walk_is(w, WALK_READ) ? &w->objects_seen : &w->numbering->count;
    for (uint32_t number = 0; number < *mentioned && !w->failed; number++) walk_object(w, number);
}

static void walk_world(walker *w) {
    world *s = w->world;
    walk_program(w);
    walk_settings(w, s);
    walk_globals(w, s);
    if (walk_is(w, WALK_WRITE)) write_actors(w);
    if (walk_is(w, WALK_READ)) read_actors(w);
    if (walk_is(w, WALK_DESCRIBE)) describe_actors(w);
    walk_heap(w, &s->heap);
    walk_hosted_names(w);
}

// The notes' large arrays are written before they are read, so they are left as they are.
static walker start(walk_mode mode, const bs_vm *vm, walk_notes *notes) {
    walker w = {.mode = mode, .vm = (bs_vm *)vm, .notes = notes};
    w.world = mode == WALK_READ ? &w.vm->spare : &w.vm->world;
    w.numbering = &w.vm->numbering;
    notes->hosted_count = 0;
    return w;
}

size_t state_write(const bs_vm *vm, numbering *objects, uint8_t *bytes, size_t capacity) {
    walk_notes notes;
    walker w = start(WALK_WRITE, vm, &notes);
    w.bytes = bytes;
    w.size = bytes ? capacity : 0;
    w.numbering = objects;
    walk_world(&w);
    numbering_clear(objects);
    return w.offset;
}

void state_describe(bs_vm *vm, bs_field_visitor *visit, void *context) {
    walk_notes notes;
    walker w = start(WALK_DESCRIBE, vm, &notes);
    notes.visit = visit;
    notes.context = context;
    walk_world(&w);
    numbering_clear(w.numbering);
}

static void finish_names(walker *w) {
    world *s = w->world;
    const name_entry *names = w->vm->program.names;
    walk_translate_names(w, s->bullets.kind, s->bullets.count);
    walk_translate_names(w, s->lasers.kind, s->lasers.count);
    walk_translate_names(w, s->ghosts.kind, s->ghosts.count);
    walk_section(w, "inputs");
    for (uint32_t i = 0; i < s->input_count; i++) {
        walk_translate_names(w, &s->inputs[i].name, 1);
        const char *before = i > 0 ? names[s->inputs[i - 1].name].text : NULL;
        walk_require(w, !before || strcmp(before, names[s->inputs[i].name].text) < 0, "name");
    }
}

bs_status state_read(bs_vm *vm, const uint8_t *bytes, size_t size) {
    program *p = &vm->program;
    uint32_t loads = p->unit_count, names = p->name_count;
    bool was_out_of_memory = vm->out_of_memory;
    walk_notes notes;
    walker w = start(WALK_READ, vm, &notes);
    w.bytes = (uint8_t *)bytes;
    w.size = size;
    world_empty(w.world);
    walk_world(&w);
    if (w.offset != w.size) walk_refuse(&w, "count", "is followed by stray bytes");
    if (!w.failed) finish_names(&w);

    vm->out_of_memory = w.failed && was_out_of_memory;
    if (w.failed) {
        if (p->unit_count != loads) program_relink(p, loads);
        program_forget_names(p, names);
        return vm_fail(vm, "cannot restore this state: %s", notes.message);
    }
    world old = vm->world;
    vm->world = vm->spare;
    vm->spare = old;
    return BS_OK;
}
