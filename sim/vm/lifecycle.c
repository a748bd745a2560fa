// Making, copying, ticking and freeing a VM.
#include "sim/rules/float_mode.h"
#include "sim/vm/builtins.h"

enum { TRIM_TICKS = 256, TRIM_EVENTS_TICKS = 64 };

bs_limits bs_default_limits(void) {
    return (bs_limits){.max_actors = 1 << 18,
                       .max_lasers = 1 << 10,
                       .max_tasks = 1 << 16,
                       .max_call_depth = 256,
                       .max_source_bytes = 1 << 20,
                       .max_heap_cells = 1 << 20,
                       .max_task_instructions = 1000000,
                       .max_tick_instructions = 4000000,
                       .max_events = 1 << 16,
                       .max_stack_cells = 1 << 22};
}

static bs_vm *allocate(const bs_limits *limits, const bs_allocator *allocator) {
    memory from = {.allocator = *allocator};
    bs_vm *vm = bs_memory_resize(&from, NULL, 0, sizeof *vm);
    if (!vm) return NULL;
    *vm = (bs_vm){.memory = from, .limits = *limits, .events.despawns = true};
    vm->program.memory = &vm->memory;
    vm->events.strings.memory.allocator = vm->diagnostics.strings.memory.allocator = *allocator;
    for (int level = 0; level < BS_SIMD_COUNT; level++) bs_set_simd(vm, (bs_simd)level);
    return vm;
}

bs_vm *bs_vm_new_with(uint64_t seed, const bs_limits *limits, const bs_allocator *allocator) {
    bs_limits defaults = bs_default_limits();
    bs_vm *vm = allocate(limits ? limits : &defaults, allocator ? allocator : &(bs_allocator){0});
    if (!vm) return NULL;
    vm->world.random = seed;
    vm->world.next_id = vm->world.next_task = 1;
    bs_clear_bounds(vm);
    bs_clear_beat(vm);

    bool ready = true;
    for (const builtin_group *const *group = BUILTIN_GROUPS; *group; group++)
        ready &= program_add_builtins(&vm->program, (*group)->rows, (*group)->count);
    vm->core_builtins = vm->program.builtin_count;
    if (ready && load_library(vm) == BS_OK) return vm;
    bs_vm_free(vm);
    return NULL;
}

bs_vm *bs_vm_new(uint64_t seed, const bs_limits *limits) {
    return bs_vm_new_with(seed, limits, NULL);
}

// The state goes through its own bytes, so that a clone cannot miss a field.
static bool copy_state(bs_vm *to, const bs_vm *from) {
    if (!numbering_reserve(&to->numbering, &to->memory, from->world.heap.count)) return false;
    size_t size = state_write(from, &to->numbering, NULL, 0);
    uint8_t *bytes = bs_memory_resize(&to->memory, NULL, 0, size);
    if (!bytes) return false;
    state_write(from, &to->numbering, bytes, size);
    bool copied = bs_read_state(to, bytes, size) == BS_OK;
    bs_memory_free(&to->memory, bytes, size);
    return copied;
}

bs_vm *bs_clone(bs_vm *vm) {
    bs_vm *copy = vm && !vm->out_of_memory ? allocate(&vm->limits, &vm->memory.allocator) : NULL;
    if (!copy) return NULL;
    actors_compact(vm);
    bs_set_simd(copy, vm->simd);
    bs_set_resolver(copy, vm->resolver, vm->resolver_context);
    copy->user = vm->user;
    copy->compacts_lazily = vm->compacts_lazily;
    copy->core_builtins = vm->core_builtins;
    copy->events.spawns = vm->events.spawns;
    copy->events.despawns = vm->events.despawns;
    if (program_copy(&copy->program, &vm->program) && copy_state(copy, vm)) return copy;
    bs_vm_free(copy);
    return NULL;
}

void bs_vm_free(bs_vm *vm) {
    if (!vm) return;
    memory *from = &vm->memory;
    world_free(&vm->world, from);
    world_free(&vm->spare, from);
    program_free(&vm->program);
    numbering_free(&vm->numbering, from);
    bs_clear_events(vm);
    diagnostics_clear(&vm->diagnostics);
    bs_memory_free(from, vm->events.events, vm->events.capacity * sizeof *vm->events.events);
    bs_memory_free(from, vm->siblings, vm->sibling_capacity * sizeof *vm->siblings);
    bs_memory_free(from, vm->scratch, vm->scratch_capacity);
    lasers_free_view(vm);
    memory last = *from;
    bs_memory_free(&last, vm, sizeof *vm);
}

// On a server, a VM has left the cache since its last tick. The processor follows a column by
// itself once it has begun, so only the starts of the arrays are prefetched.
static void prefetch_state(const bs_vm *vm) {
    const world *w = &vm->world;
    prefetch_bytes(vm, offsetof(bs_vm, aims));
#define X(type, name) prefetch_bytes(w->bullets.name, 2 * CACHE_LINE_BYTES);
    COLUMNS(X)
#undef X
    prefetch_bytes(w->records.items, 4 * CACHE_LINE_BYTES);
    prefetch_bytes(w->motions.items, 8 * CACHE_LINE_BYTES);
    __builtin_prefetch(&vm->program.units[vm->program.unit_count - 1]);
    prefetch_bytes(w->globals, 2 * CACHE_LINE_BYTES);
    __builtin_prefetch(w->inputs);
    __builtin_prefetch(w->heap.objects);
    __builtin_prefetch(vm->numbering.numbers);
    __builtin_prefetch(vm->numbering.order);
}

// A server has hundreds of games, each of which needs much memory only now and then.
static void trim_memory(bs_vm *vm) {
    world *w = &vm->world;
    table_trim(&w->bullets, &vm->memory);
    table_trim(&w->lasers, &vm->memory);
    table_trim(&w->ghosts, &vm->memory);
    if (w->lasers.capacity == 0) lasers_free_view(vm);
    heap_free_garbage(vm);
}

bs_status bs_tick(bs_vm *vm) {
    if (!vm) return BS_INVALID;
    world *w = &vm->world;
    if (!vm->out_of_memory) {
        float_mode mode;
        float_mode_enter(&mode);
        prefetch_state(vm);
        if (w->tick % TRIM_TICKS == TRIM_TICKS - 1) trim_memory(vm);
        if (w->tick % TRIM_EVENTS_TICKS == 0) events_trim(vm);
        vm_begin_pass(vm, w->tick + 1);
        schedule_run_due(vm);
        motion_settle(vm);
        w->tick++;
        if (!vm->out_of_memory) motion_step(vm, &w->bullets, w->bounds);
        if (!vm->out_of_memory) lasers_step(vm);
        actors_compact_after_tick(vm);
        float_mode_leave(&mode);
    }
    return vm->out_of_memory ? vm_fail(vm, "out of memory") : BS_OK;
}

uint64_t bs_tick_count(const bs_vm *vm) {
    return vm ? vm->world.tick : 0;
}

bool bs_out_of_memory(const bs_vm *vm) {
    return vm && vm->out_of_memory;
}

void bs_reseed(bs_vm *vm, uint64_t seed) {
    if (vm) vm->world.random = seed;
}

void bs_set_lazy_compaction(bs_vm *vm, bool on) {
    if (vm) vm->compacts_lazily = on;
}

bool bs_set_simd(bs_vm *vm, bs_simd level) {
    if (!vm || !kernel_for(level)) return false;
    vm->kernel = kernel_for(level);
    vm->simd = level;
    return true;
}

bs_simd bs_get_simd(const bs_vm *vm) {
    return vm ? vm->simd : BS_SIMD_SCALAR;
}
