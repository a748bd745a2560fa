// Empties and frees the state of a simulation.
#include "sim/vm/world.h"

void world_empty(world *w) {
    table_clear(&w->bullets);
    table_clear(&w->lasers);
    table_clear(&w->ghosts);
    slab_reset(&w->slab);
    pool_reset(&w->motions);
    pool_reset(&w->records);
    w->task_count = w->stack_cells = 0;
    w->heap.count = w->heap.search_from = 0;
}

void world_free(world *w, memory *from) {
    table_free(&w->bullets, from);
    table_free(&w->lasers, from);
    table_free(&w->ghosts, from);
    pool_free(&w->motions, from, sizeof(motion));
    pool_free(&w->records, from, sizeof(record));
    slab_free(&w->slab, from);
    bs_memory_free(from, w->targets, w->target_capacity * sizeof *w->targets);
    bs_memory_free(from, w->inputs, w->input_capacity * sizeof *w->inputs);
    bs_memory_free(from, w->globals, w->global_capacity * sizeof *w->globals);
    bs_memory_free(from, w->heap.objects, w->heap.capacity * sizeof *w->heap.objects);
}
