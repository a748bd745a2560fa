// Moves actors: first what steers the few, then one vector loop for all, then the cull.
#include "sim/vm/trig.h"
#include "sim/vm/vm.h"

enum { ROWS_AT_ONCE = 2048, STEERED_AT_ONCE = 128 };

double ease_apply(ease curve, double fraction) {
    switch (curve) {
    case EASE_IN: return fraction * fraction;
    case EASE_OUT: return fraction * (2 - fraction);
    case EASE_IN_OUT: return fraction * fraction * (3 - 2 * fraction);
    default: return fraction;
    }
}

motion *motion_need(bs_vm *vm, world *w, actor a) {
    assert(!actor_is_dead(a));
    uint32_t *index = &a.table->motion[a.row];
    if (*index) return actor_motion(w, a);
    *index = pool_take(&w->motions, &vm->memory, sizeof(motion));
    if (!vm_note_memory(vm, *index != 0)) return NULL;
    a.table->status[a.row] = ROW_STEERED;
    motion *added = actor_motion(w, a);
    added->parts = 0;
    return added;
}

void motion_settle(bs_vm *vm) {
    if (vm->aims.count > 0) vm->kernel->aim(&vm->world.bullets, &vm->aims);
    vm->aims.count = 0;
}

void motion_place(world *w, actor a, float x, float y) {
    motion_stop(w, a, PARTS_OF_GLIDE);
    a.table->x[a.row] = x;
    a.table->y[a.row] = y;
}

static float advance(const world *w, actor a, motion_part part) {
    tween *t = &actor_record(w, a)->tweens[part];
    if ((double)++t->elapsed >= t->ticks) {
        actor_motion(w, a)->parts &= (uint16_t)~PART(part);
        return t->to;
    }
    double fraction = ease_apply(t->ease, t->elapsed / (double)t->ticks);
    return (float)(t->from + ((double)t->to - t->from) * fraction);
}

static void steer_velocity(bs_vm *vm, motion *m, actor a) {
    const world *w = &vm->world;
    float *heading = &a.table->heading[a.row], *speed = &a.table->speed[a.row];
    float old_heading = *heading, old_speed = *speed;
    if (m->parts & PART(TWEEN_HEADING)) *heading = trig_heading(advance(w, a, TWEEN_HEADING));
    if (m->parts & PART(TWEEN_SPEED)) *speed = advance(w, a, TWEEN_SPEED);
    if (m->parts & PART(PART_TURN)) *heading = trig_heading((double)*heading + m->turn);
    if (m->parts & PART(PART_ACCEL)) {
        *speed += m->accel;
        if (*speed < m->min_speed) {
            *speed = m->min_speed;
        } else if (*speed > m->max_speed) {
            *speed = m->max_speed;
        }
    }
    if (*heading != old_heading || *speed != old_speed || m->parts & PART(PART_LAUNCH))
        motion_aim(vm, a);
    m->parts &= (uint16_t)~PART(PART_LAUNCH);
}

// Returns false when its life is over.
static bool steer(bs_vm *vm, actor a) {
    world *w = &vm->world;
    const table *t = a.table;
    motion *m = actor_motion(w, a);
    if (t->delay[a.row] > 0) {
        if (--t->delay[a.row] == 0) t->flags[a.row] |= BS_FLAG_CAN_HIT;
        return true;
    }
    steer_velocity(vm, m, a);

    float *position[2] = {&t->x[a.row], &t->y[a.row]};
    for (int axis = 0; axis < 2; axis++) {
        if (m->parts & PART(TWEEN_DRIFT_X + axis))
            m->drift[axis] = advance(w, a, TWEEN_DRIFT_X + axis);
        if (m->parts & PART(TWEEN_X + axis)) {
            *position[axis] = advance(w, a, TWEEN_X + axis);
        } else if (m->parts & PART(PART_DRIFT)) {
            *position[axis] += m->drift[axis];
        }
    }
    if (m->parts & PART(PART_LIFE) && --m->life == 0) return false;
    if (m->parts != 0) return true;
    motion_stop(w, a, 0);
    actor_release_if_plain(vm, a);
    return true;
}

// A server's many VMs push each other out of the cache. A loop that does nothing but load has many
// motions on their way at once.
static void fetch_motions(const world *w, table *t, const uint32_t *rows, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const volatile motion *m = actor_motion(w, (actor){t, rows[i]});
        (void)m->parts;
    }
}

// Returns the row to go on from.
static uint32_t steer_some(bs_vm *vm, table *t, uint32_t row) {
    uint32_t rows[STEERED_AT_ONCE], count = 0;
    while (count < STEERED_AT_ONCE && (row = table_seek(t, t->status, row, ROW_STEERED)) < t->count)
        rows[count++] = row++;
    fetch_motions(&vm->world, t, rows, count);
    for (uint32_t i = 0; i < count; i++) {
        actor a = {t, rows[i]};
        if (!steer(vm, a)) actor_despawn(vm, a, BS_DESPAWN_EXPIRED);
    }
    return row;
}

// An actor whose life ends stays where it is on that tick.
void motion_step(bs_vm *vm, table *t, box bounds) {
    for (uint32_t row = 0; row < t->count;) row = steer_some(vm, t, row);
    motion_settle(vm);
    for (uint32_t start = 0; start < t->count; start += ROWS_AT_ONCE) {
        uint32_t outside[ROWS_AT_ONCE];
        uint32_t end = t->count - start < ROWS_AT_ONCE ? t->count : start + ROWS_AT_ONCE;
        uint32_t count = vm->kernel->move(t, start, end, bounds, outside);
        for (uint32_t i = 0; i < count; i++)
            actor_despawn(vm, (actor){t, outside[i]}, BS_DESPAWN_CULLED);
    }
}
