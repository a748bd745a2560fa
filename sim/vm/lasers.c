// What lasers have beyond a shot's motion: phases, trails and their view.
#include "sim/vm/trig.h"
#include "sim/vm/vm.h"

size_t beam_size(uint32_t point_limit) {
    return sizeof(beam) + 2 * point_limit * sizeof(float);
}

static beam *beam_at(const world *w, uint32_t row) {
    assert(w->lasers.record[row] && "a living laser has a record");
    return record_at(w, w->lasers.record[row])->beam;
}

static uint8_t beam_phase(const world *w, uint32_t row, float *progress) {
    const beam *b = beam_at(w, row);
    uint32_t age = table_age(&w->lasers, row), spans[] = {b->warn, b->active, b->fade};
    *progress = 0;
    if (b->point_limit > 0) return w->lasers.delay[row] > 0 ? BS_LASER_WARN : BS_LASER_ACTIVE;
    uint8_t phase = BS_LASER_WARN;
    for (; phase < BS_LASER_FADE && age >= spans[phase]; phase++) age -= spans[phase];
    *progress = age < spans[phase] ? (float)age / (float)spans[phase] : 1;
    return phase;
}

void laser_refresh(const world *w, uint32_t row) {
    float progress;
    uint8_t *flags = &w->lasers.flags[row];
    *flags &= (uint8_t)~BS_FLAG_CAN_HIT;
    if (beam_phase(w, row, &progress) == BS_LASER_ACTIVE) *flags |= BS_FLAG_CAN_HIT;
}

// Returns whether any of the trail is inside the bounds.
static bool extend_trail(beam *b, float x, float y, box bounds) {
    if (b->point_count == b->point_limit)
        memmove(b->points, b->points + 2, --b->point_count * 2 * sizeof(float));
    b->points[2 * b->point_count] = x;
    b->points[2 * b->point_count++ + 1] = y;
    for (const float *p = b->points; p < b->points + 2 * b->point_count; p += 2)
        if (p[0] >= bounds.min_x && p[0] <= bounds.max_x && p[1] >= bounds.min_y &&
            p[1] <= bounds.max_y)
            return true;
    return false;
}

// A straight laser may start outside the bounds, and a curvy one goes when all of it has left.
void lasers_step(bs_vm *vm) {
    world *w = &vm->world;
    table *t = &w->lasers;
    motion_step(vm, t, (box){-FLT_MAX, -FLT_MAX, FLT_MAX, FLT_MAX});
    for (actor a = {t, 0}; a.row < t->count; a.row++) {
        if (actor_is_dead(a)) continue;
        beam *b = beam_at(w, a.row);
        laser_refresh(w, a.row);
        if (b->point_limit > 0) {
            if (!extend_trail(b, t->x[a.row], t->y[a.row], w->bounds))
                actor_despawn(vm, a, BS_DESPAWN_CULLED);
        } else if (table_age(t, a.row) >= b->warn + b->active + b->fade) {
            actor_despawn(vm, a, BS_DESPAWN_FINISHED);
        }
    }
}

static uint32_t write_points(const world *w, uint32_t row, float *points) {
    const beam *b = beam_at(w, row);
    if (b->point_limit > 0) {
        memcpy(points, b->points, b->point_count * 2 * sizeof(float));
        return b->point_count;
    }
    double x, y;
    trig_direction(w->lasers.heading[row], &x, &y);
    points[0] = w->lasers.x[row];
    points[1] = w->lasers.y[row];
    points[2] = clamp_to_float(points[0] + x * b->length);
    points[3] = clamp_to_float(points[1] + y * b->length);
    return 2;
}

bs_laser_view lasers_view(bs_vm *vm) {
    const world *w = &vm->world;
    size_t count = w->lasers.count, room = 0;
    if (count == 0) return (bs_laser_view){0};
    for (uint32_t row = 0; row < count; row++) room += 2 + beam_at(w, row)->point_limit;
    if (!vm_note_memory(vm, bs_memory_reserve(&vm->memory, &vm->laser_view,
                                              &vm->laser_view_capacity, room * 8 + count * 17, 1)))
        return (bs_laser_view){0};

    float *points = (float *)(void *)vm->laser_view;
    float *width = points + 2 * room, *progress = width + count;
    uint32_t *start = (uint32_t *)(void *)(progress + count), *length = start + count, used = 0;
    uint8_t *phase = (uint8_t *)(length + count);
    for (uint32_t row = 0; row < count; row++) {
        width[row] = beam_at(w, row)->width;
        phase[row] = beam_phase(w, row, &progress[row]);
        start[row] = used;
        used += length[row] = write_points(w, row, points + 2 * used);
    }
    const table *t = &w->lasers;
    return (bs_laser_view){count,    t->id,   t->kind, width,  phase,  progress,
                           t->flags, t->tags, start,   length, points, used};
}

void lasers_free_view(bs_vm *vm) {
    bs_memory_free(&vm->memory, vm->laser_view, vm->laser_view_capacity);
    vm->laser_view = NULL;
    vm->laser_view_capacity = 0;
}
