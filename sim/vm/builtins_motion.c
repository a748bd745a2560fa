// The verbs that steer an actor. A later verb replaces what an earlier one began.
#include "sim/vm/builtins.h"
#include "sim/vm/trig.h"

#define COURSE (PART(TWEEN_HEADING) | PART(TWEEN_SPEED) | PART(PART_ACCEL) | PART(PART_TURN))

// A ghost stays where its actor died.
static bool arg_mover(bs_call *call, uint32_t index, actor *a) {
    return arg_actor(call, index, a) && a->table != &call->vm->world.ghosts;
}

static float arg_duration(bs_call *call, uint32_t index) {
    return arg(call, index) == VALUE_NIL ? 0 : (float)arg_count(call, index, DURATION_MAX);
}

static ease arg_curve(bs_call *call, uint32_t index) {
    return arg(call, index) == VALUE_NIL ? EASE_LINEAR : arg_ease(call, index);
}

static void start_tween(bs_call *call, actor a, motion_part part, tween change) {
    bs_vm *vm = call->vm;
    record *r = actor_need_record(vm, &vm->world, a);
    if (r && !r->tweens) r->tweens = vm_take(vm, TWEENS_BYTES);
    motion *m = r && r->tweens ? motion_need(vm, &vm->world, a) : NULL;
    if (!m) return;
    r->tweens[part] = change;
    m->parts |= PART(part);
}

static void move_to(bs_call *call) {
    actor a;
    float x = arg_float(call, 0), y = arg_float(call, 1), ticks = arg_duration(call, 3);
    bool paced = arg(call, 2) != VALUE_NIL;
    double speed = paced ? arg_number(call, 2) : 1;
    ease curve = arg_curve(call, 4);
    if (paced && arg(call, 3) != VALUE_NIL)
        call_fail(call, "`move-to` takes `:speed` or `:over`, not both");
    if (speed <= 0) arg_fail(call, 2, "a `:speed` above 0");
    if (!arg_mover(call, 5, &a)) return;

    const table *t = a.table;
    double dx = (double)x - t->x[a.row], dy = (double)y - t->y[a.row];
    if (arg(call, 3) == VALUE_NIL) {
        double needed = sqrt(dx * dx + dy * dy) / speed;
        ticks = needed < DURATION_MAX ? (float)needed : DURATION_MAX;
    }
    motion_stop(&call->vm->world, a, COURSE);
    if (dx != 0 || dy != 0) t->heading[a.row] = trig_heading(bs_atan2(dy, dx));
    motion_settle(call->vm);
    t->speed[a.row] = t->vx[a.row] = t->vy[a.row] = 0;
    start_tween(call, a, TWEEN_X, (tween){t->x[a.row], x, ticks, 0, curve});
    start_tween(call, a, TWEEN_Y, (tween){t->y[a.row], y, ticks, 0, curve});
}

static void drift(bs_call *call) {
    actor a;
    float goal[2];
    for (uint32_t axis = 0; axis < 2; axis++) goal[axis] = arg_float(call, axis);
    float ticks = arg_duration(call, 2);
    motion *m = arg_mover(call, 3, &a) ? motion_need(call->vm, &call->vm->world, a) : NULL;
    if (!m) return;
    if (!(m->parts & PART(PART_DRIFT))) m->drift[0] = m->drift[1] = 0;
    m->parts |= PART(PART_DRIFT);
    for (int axis = 0; axis < 2; axis++)
        start_tween(call, a, TWEEN_DRIFT_X + axis, (tween){m->drift[axis], goal[axis], ticks});
}

static void velocity(bs_call *call) {
    actor a;
    double x = arg_float(call, 0), y = arg_float(call, 1);
    if (!arg_mover(call, 2, &a)) return;
    const table *t = a.table;
    motion_stop(&call->vm->world, a, PARTS_OF_HEADING | PARTS_OF_SPEED);
    if (x != 0 || y != 0) t->heading[a.row] = trig_heading(bs_atan2(y, x));
    t->speed[a.row] = clamp_to_float(sqrt(x * x + y * y));
    if (t->delay[a.row] > 0) return;
    motion_settle(call->vm);
    t->vx[a.row] = (float)x;
    t->vy[a.row] = (float)y;
}

// What to add to a heading, so that a turn of this many degrees goes the short way round.
static float winding(float turn) {
    if (turn > 180) return 360;
    if (turn <= -180) return -360;
    return 0;
}

void builtin_set_dir(bs_call *call) {
    actor a;
    float goal = trig_heading(arg_number(call, 0)), ticks = arg_duration(call, 1);
    ease curve = arg_curve(call, 2);
    if (!arg_mover(call, 3, &a)) return;
    float *heading = &a.table->heading[a.row];
    if (ticks > 0) {
        float from = *heading + winding(goal - *heading);
        start_tween(call, a, TWEEN_HEADING, (tween){from, goal, ticks, 0, curve});
        return;
    }
    motion_stop(&call->vm->world, a, PARTS_OF_HEADING);
    *heading = goal;
    motion_aim(call->vm, a);
}

void builtin_set_speed(bs_call *call) {
    actor a;
    float goal = arg_float(call, 0), ticks = arg_duration(call, 1);
    ease curve = arg_curve(call, 2);
    if (!arg_mover(call, 3, &a)) return;
    motion_stop(&call->vm->world, a, PARTS_OF_SPEED);
    if (ticks > 0) {
        start_tween(call, a, TWEEN_SPEED, (tween){a.table->speed[a.row], goal, ticks, 0, curve});
        return;
    }
    a.table->speed[a.row] = goal;
    motion_aim(call->vm, a);
}

static void set_turn(bs_call *call) {
    actor a;
    float turn = arg_float(call, 0);
    motion *m = arg_mover(call, 1, &a) ? motion_need(call->vm, &call->vm->world, a) : NULL;
    if (!m) return;
    m->turn = turn;
    m->parts |= PART(PART_TURN);
    if (turn == 0) motion_stop(&call->vm->world, a, PART(PART_TURN));
}

static void set_accel(bs_call *call) {
    actor a;
    float accel = arg_float(call, 0);
    float min = arg(call, 1) == VALUE_NIL ? -FLT_MAX : arg_float(call, 1);
    float max = arg(call, 2) == VALUE_NIL ? FLT_MAX : arg_float(call, 2);
    motion *m = arg_mover(call, 3, &a) ? motion_need(call->vm, &call->vm->world, a) : NULL;
    if (!m) return;
    m->accel = accel;
    m->min_speed = min;
    m->max_speed = max;
    m->parts |= PART(PART_ACCEL);
    motion_stop(&call->vm->world, a, accel == 0 ? PART(PART_ACCEL) : PARTS_OF_GLIDE);
}

static void set_position(bs_call *call) {
    actor a;
    float x = arg_float(call, 0), y = arg_float(call, 1);
    if (arg_mover(call, 2, &a)) motion_place(&call->vm->world, a, x, y);
}

static const bs_builtin ROWS[] = {
    {"move-to", "x y :speed nil :over nil :ease nil :actor (self)",
     "Glides to a point at a speed (1 by default) or over some ticks, and stops exactly there.",
     move_to},
    {"drift", "dx dy :over nil :actor (self)",
     "Sets a second velocity, which is added to the one that heading and speed give.", drift},
    {"velocity", "dx dy :actor (self)", "Sets heading and speed from a velocity.", velocity},
    {"set-dir", "degrees :over nil :ease nil :actor (self)",
     "Sets the heading: at once, or the short way round over some ticks.", builtin_set_dir},
    {"set-speed", "speed :over nil :ease nil :actor (self)",
     "Sets the speed: at once, or over some ticks.", builtin_set_speed},
    {"set-turn", "degrees :actor (self)", "Sets what each tick adds to the heading.", set_turn},
    {"set-accel", "amount :min-speed nil :max-speed nil :actor (self)",
     "Sets what each tick adds to the speed.", set_accel},
    {"set-position", "x y :actor (self)", "Puts an actor at a point.", set_position},
};

BUILTIN_GROUP(MOTION_BUILTINS, "Motion", ROWS, false);
