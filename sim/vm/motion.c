// Moves actors: first what steers the few, then one vector loop for all, then the cull.
#include "sim/vm/trig.h"
#include "sim/vm/vm.h"

enum { ROWS_AT_ONCE = 2048 };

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
    if (*index && actor_motion(w, a)->users == 1) return actor_motion(w, a);
    uint32_t added = pool_take(&w->motions, &vm->memory, sizeof(motion));
    if (!vm_note_memory(vm, added != 0)) return NULL;

    motion own = {0};
    if (*index) {
        actor_motion(w, a)->users--;
        own = *actor_motion(w, a);
    }
    own.users = 1;
    *index = added;
    a.table->status[a.row] = ROW_STEERED;
    *actor_motion(w, a) = own;
    return actor_motion(w, a);
}

// A snapshot tells the two zeros apart.
static bool is_identical(float first, float second) {
    uint32_t first_bits, second_bits;
    memcpy(&first_bits, &first, sizeof first_bits);
    memcpy(&second_bits, &second, sizeof second_bits);
    return first_bits == second_bits;
}

static bool can_share(const motion *held, const motion *model) {
    if (held->parts != model->parts || model->parts & ~CONSTANT_PARTS) return false;
    if (model->parts & PART(PART_TURN) && !is_identical(held->turn, model->turn)) return false;
    return !(model->parts & PART(PART_ACCEL)) || (is_identical(held->accel, model->accel) &&
                                                  is_identical(held->min_speed, model->min_speed) &&
                                                  is_identical(held->max_speed, model->max_speed));
}

bool motion_start(bs_vm *vm, world *w, actor a, const motion *model) {
    table *t = a.table;
    assert(model->parts != 0 && !t->motion[a.row]);
    const actor before = {t, a.row - 1};
    if (a.row > 0 && t->motion[before.row] && can_share(actor_motion(w, before), model)) {
        actor_motion(w, before)->users++;
        t->motion[a.row] = t->motion[before.row];
        t->status[a.row] = ROW_STEERED;
        return true;
    }
    motion *own = motion_need(vm, w, a);
    if (!own) return false;
    *own = *model;
    own->users = 1;
    return true;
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

static inline float accelerate(const motion *m, float speed) {
    speed += m->accel;
    if (speed < m->min_speed) return m->min_speed;
    return speed > m->max_speed ? m->max_speed : speed;
}

static inline void steer_velocity(bs_vm *vm, const motion *m, actor a) {
    const world *w = &vm->world;
    const uint16_t parts = m->parts;
    const float old_heading = a.table->heading[a.row], old_speed = a.table->speed[a.row];
    float heading = old_heading, speed = old_speed;
    if (parts & PART(TWEEN_HEADING)) heading = trig_heading(advance(w, a, TWEEN_HEADING));
    if (parts & PART(TWEEN_SPEED)) speed = advance(w, a, TWEEN_SPEED);
    if (parts & PART(PART_TURN)) heading = trig_heading((double)heading + m->turn);
    if (parts & PART(PART_ACCEL)) speed = accelerate(m, speed);
    a.table->heading[a.row] = heading;
    a.table->speed[a.row] = speed;
    if (heading != old_heading || speed != old_speed || parts & PART(PART_LAUNCH))
        motion_aim(vm, a);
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
    if (m->parts != 0 && !(m->parts & ~CONSTANT_PARTS)) return true;

    assert(m->users == 1 && "only a constant motion is shared");
    m->parts &= (uint16_t)~PART(PART_LAUNCH);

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
    motion_release(w, a);
    actor_release_if_plain(vm, a);
    return true;
}

// Returns the first row from `row` that steering may change, or `count`. A shot that has reached
// the limit of its acceleration keeps its motion, and most steered shots are such.
static uint32_t next_row_to_steer(const world *w, const table *t, uint32_t row) {
    const motion *motions = w->motions.items;
    for (; (row = table_seek(t, t->status, row, ROW_STEERED)) < t->count; row++) {
        const motion *m = &motions[t->motion[row]];
        if (m->parts != PART(PART_ACCEL) || t->delay[row] > 0) break;
        const float speed = t->speed[row];
        if (!is_identical(accelerate(m, speed), speed)) break;

        // The rest of its volley is mostly alike.
        while (row + 1 < t->count && t->motion[row + 1] == t->motion[row] &&
               is_identical(t->speed[row + 1], speed) && t->delay[row + 1] == 0)
            row++;
    }
    return row;
}

// Stops the dead row inside the bounds, so that later ticks do not list it again.
static void cull(bs_vm *vm, actor a, box bounds) {
    actor_despawn(vm, a, BS_DESPAWN_CULLED);
    a.table->x[a.row] = bounds.min_x;
    a.table->y[a.row] = bounds.min_y;
    a.table->vx[a.row] = a.table->vy[a.row] = 0;
}

// An actor whose life ends stays where it is on that tick.
void motion_step(bs_vm *vm, table *t, box bounds) {
    for (actor a = {t, 0}; (a.row = next_row_to_steer(&vm->world, t, a.row)) < t->count; a.row++)
        if (!steer(vm, a)) actor_despawn(vm, a, BS_DESPAWN_EXPIRED);
    motion_settle(vm);
    t->pending_age++;

    // Each range of rows but the first starts on a cache line.
    for (uint32_t start = 0, end; start < t->count; start = end) {
        uint32_t outside[ROWS_AT_ONCE];
        end = start + ROWS_AT_ONCE - (t->offset + start) % ROWS_AT_ONCE;
        if (end > t->count) end = t->count;
        uint32_t count = vm->kernel->move(t, start, end, bounds, outside);
        for (uint32_t i = 0; i < count; i++) cull(vm, (actor){t, outside[i]}, bounds);
    }
}
