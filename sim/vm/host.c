// What a host sets and reads between ticks.
#include "sim/rules/float_mode.h"
#include "sim/vm/vm.h"

#include <math.h>

enum { DEFAULT_BEATS_PER_MINUTE = 120 };

// Rounds to the nearest, whatever mode the host has chosen.
static float narrow(double number) {
    volatile double wide = number;
    float_mode mode;
    float_mode_enter(&mode);
    volatile float narrowed = clamp_to_float(wide);
    float_mode_leave(&mode);
    return narrowed;
}

// ---- Actors ----

bool bs_set_position(bs_vm *vm, uint32_t id, double x, double y) {
    actor a;
    if (!vm || !fits_float(x) || !fits_float(y) || !actor_find(vm, id, &a)) return false;
    motion_place(&vm->world, a, narrow(x), narrow(y));
    return true;
}

bool bs_kill(bs_vm *vm, uint32_t id) {
    actor a;
    if (!vm || !actor_find(vm, id, &a)) return false;
    actor_despawn(vm, a, BS_DESPAWN_KILLED);
    return true;
}

bool bs_alive(const bs_vm *vm, uint32_t id) {
    actor a;
    return vm && actor_find(vm, id, &a);
}

size_t bs_cancel(bs_vm *vm, const char *const *tags, const size_t *sizes, size_t count) {
    if (!vm || (!tags && count > 0)) return 0;
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = sizes ? sizes[i] : BS_NUL_TERMINATED;
        if (!vm_check_name(tags[i], &size)) continue;
        uint32_t symbol = program_find_symbol(&vm->program, tags[i], size);
        for (uint32_t bit = 0; bit < vm->world.tag_count; bit++)
            if (vm->world.tags[bit] == symbol) bits |= (uint64_t)1 << bit;
    }
    return actors_cancel(vm, bits, count == 0);
}

void bs_clear(bs_vm *vm) {
    if (!vm) return;
    table *tables[] = {&vm->world.bullets, &vm->world.lasers, &vm->world.ghosts};
    for (size_t i = 0; i < 3; i++)
        for (actor a = {tables[i], 0}; a.row < a.table->count; a.row++)
            actor_despawn(vm, a, DESPAWN_QUIETLY);
}

// ---- What scripts see ----

bs_status bs_set_targets(bs_vm *vm, const bs_target *targets, size_t count) {
    if (!vm || (!targets && count > 0)) return BS_INVALID;
    if (count > BS_MAX_TARGETS)
        return vm_fail(vm, "too many targets; the limit is %d", BS_MAX_TARGETS);
    for (size_t i = 0; i < count; i++) {
        const bs_target *t = &targets[i];
        if (!fits_float(t->x) || !fits_float(t->y) || !fits_float(t->vx) || !fits_float(t->vy))
            return BS_INVALID;
    }
    world *w = &vm->world;
    if (!vm_note_memory(vm, bs_memory_reserve(&vm->memory, &w->targets, &w->target_capacity, count,
                                              sizeof *targets)))
        return vm_fail(vm, "out of memory");
    for (w->target_count = 0; w->target_count < count; w->target_count++)
        w->targets[w->target_count] = targets[w->target_count];
    return BS_OK;
}

bs_status bs_set_bounds(bs_vm *vm, double min_x, double min_y, double max_x, double max_y) {
    if (!vm || !(min_x <= max_x && min_y <= max_y)) return BS_INVALID;
    vm->world.bounds = (box){narrow(min_x), narrow(min_y), narrow(max_x), narrow(max_y)};
    return BS_OK;
}

void bs_clear_bounds(bs_vm *vm) {
    bs_set_bounds(vm, -FLT_MAX, -FLT_MAX, FLT_MAX, FLT_MAX);
}

static uint32_t find_input(const world *w, uint32_t name) {
    uint32_t at = 0;
    while (at < w->input_count && w->inputs[at].name != name) at++;
    return at;
}

bs_status bs_set_input(bs_vm *vm, const char *name, size_t name_size, double number) {
    if (!vm || !vm_check_name(name, &name_size) || !isfinite(number)) return BS_INVALID;
    world *w = &vm->world;
    uint32_t named = program_host_name(&vm->program, name, name_size), at = find_input(w, named);
    if (at == w->input_count) {
        if (named == NOT_FOUND || at == BS_MAX_INPUTS)
            return vm_fail(vm, "no room for another input; the limits are %d at once and %d names",
                           BS_MAX_INPUTS, HOST_NAMES_MAX);
        if (!vm_note_memory(vm, bs_memory_reserve(&vm->memory, &w->inputs, &w->input_capacity,
                                                  at + 1, sizeof *w->inputs)))
            return vm_fail(vm, "out of memory");
        const name_entry *names = vm->program.names;
        for (; at > 0 && strcmp(names[w->inputs[at - 1].name].text, names[named].text) > 0; at--)
            w->inputs[at] = w->inputs[at - 1];
        w->input_count++;
    }
    w->inputs[at] = (input){(uint16_t)named, number};
    return BS_OK;
}

bs_status bs_clear_input(bs_vm *vm, const char *name, size_t name_size) {
    if (!vm || !vm_check_name(name, &name_size)) return BS_INVALID;
    world *w = &vm->world;
    uint32_t at = find_input(w, program_find_name(&vm->program, name, name_size));
    if (at == w->input_count) return BS_OK;
    for (w->input_count--; at < w->input_count; at++) w->inputs[at] = w->inputs[at + 1];
    return BS_OK;
}

bs_status bs_set_beat(bs_vm *vm, double beats_per_minute, double start_tick) {
    if (!vm || !(beats_per_minute > 0) || !isfinite(beats_per_minute) || !isfinite(start_tick))
        return BS_INVALID;
    vm->world.beats_per_minute = beats_per_minute;
    vm->world.beat_start = start_tick;
    return BS_OK;
}

void bs_clear_beat(bs_vm *vm) {
    bs_set_beat(vm, DEFAULT_BEATS_PER_MINUTE, 0);
}

// ---- Views ----

bs_bullet_view bs_uncompacted_bullets(bs_vm *vm) {
    if (!vm) return (bs_bullet_view){0};
    const table *t = &vm->world.bullets;
    return (bs_bullet_view){t->count, t->id,    t->x,     t->y,    t->heading, t->speed, NULL,
                            t->kind,  t->flags, t->delay, t->tags, t->vx,      t->vy};
}

bs_bullet_view bs_bullets(bs_vm *vm) {
    if (!vm) return (bs_bullet_view){0};
    actors_compact(vm);
    bs_bullet_view view = bs_uncompacted_bullets(vm);
    view.age = vm->world.bullets.age;
    return view;
}

bs_laser_view bs_lasers(bs_vm *vm) {
    if (!vm) return (bs_laser_view){0};
    float_mode mode;
    float_mode_enter(&mode);
    table_compact(&vm->world.lasers, vm->kernel->shift);
    bs_laser_view view = lasers_view(vm);
    float_mode_leave(&mode);
    return view;
}

const char *bs_symbol_name(const bs_vm *vm, uint32_t symbol) {
    return vm && symbol < vm->program.name_count ? vm->program.names[symbol].text : NULL;
}

size_t bs_tag_count(const bs_vm *vm) {
    return vm ? vm->world.tag_count : 0;
}

const char *bs_tag_name(const bs_vm *vm, size_t bit) {
    return bit < bs_tag_count(vm) ? program_symbol_text(&vm->program, vm->world.tags[bit]) : NULL;
}
