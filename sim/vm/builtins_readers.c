// What scripts can see: actors, targets, inputs and clocks.
#include "sim/vm/builtins.h"
#include "sim/vm/trig.h"

enum { DOWN = 270 };

// In a batch, a shot's heading and speed may be newer than its columns.
#define COLUMN_READER(column)                                                               \
    static void read_##column(bs_call *call) {                                              \
        actor a;                                                                            \
        if (!call_needs_interpreter(call)) return;                                          \
        if (arg_actor(call, 0, &a)) call->result = value_of_number(a.table->column[a.row]); \
    }

COLUMN_READER(x)
COLUMN_READER(y)
COLUMN_READER(heading)
COLUMN_READER(speed)

static void read_age(bs_call *call) {
    actor a;
    if (!call_needs_interpreter(call)) return;
    if (arg_actor(call, 0, &a)) call->result = value_of_number(table_age(a.table, a.row));
}

static void read_id(bs_call *call) {
    actor a;
    if (arg_actor(call, 0, &a)) call->result = value_of_number(a.table->id[a.row]);
}

static void is_alive(bs_call *call) {
    actor a;
    if (!call_needs_interpreter(call)) return;
    bool given = arg(call, 0) != VALUE_NIL;
    call->result = value_of_bool(given && actor_find(call->vm, bs_arg_actor(call, 0), &a));
}

static void read_tick(bs_call *call) {
    give_number(call, (double)call->vm->world.tick);
}

static void read_beat(bs_call *call) {
    const world *w = &call->vm->world;
    give_number(call, ((double)w->tick - w->beat_start) * w->beats_per_minute / 3600);
}

static void read_input(bs_call *call) {
    const world *w = &call->vm->world;
    uint16_t name = (uint16_t)call->vm->program.symbols[arg_symbol(call, 0)].name;
    call->result = arg(call, 1);
    if (call->vm->input_hook)
        call->vm->input_hook(call->vm->input_context, name, value_number(call->result));
    call->budget -= w->input_count / 8;
    for (uint32_t i = 0; i < w->input_count; i++)
        if (w->inputs[i].name == name) call->result = value_of_number(w->inputs[i].value);
}

// ---- Targets ----

static const bs_target *nearest_target(const world *w, double x, double y) {
    const bs_target *nearest = NULL;
    double least = 0;
    for (uint32_t i = 0; i < w->target_count; i++) {
        const bs_target *t = &w->targets[i];
        double distance = (t->x - x) * (t->x - x) + (t->y - y) * (t->y - y);
        if (nearest && distance >= least) continue;
        nearest = t;
        least = distance;
    }
    return nearest;
}

// With no target, or one on the shooter itself, shots go down.
static double angle_of(double dx, double dy) {
    if (dx == 0 && dy == 0) return DOWN;
    double degrees = bs_atan2(dy, dx);
    if (degrees < 0) degrees += 360;
    return degrees < 360 ? degrees : 0;
}

double aim_from(const world *w, double x, double y) {
    const bs_target *t = nearest_target(w, x, y);
    return t ? angle_of(t->x - x, t->y - y) : DOWN;
}

// The target that `index` names, else the nearest. NULL if there is none.
static const bs_target *arg_target(bs_call *call, uint32_t index, actor from) {
    const world *w = &call->vm->world;
    call->budget -= w->target_count;
    if (arg(call, index) == VALUE_NIL)
        return nearest_target(w, from.table->x[from.row], from.table->y[from.row]);
    double which = arg_number(call, index);
    return which >= 0 && which < w->target_count ? &w->targets[(uint32_t)which] : NULL;
}

// The first time at which a shot can be where the target will be, or 0 if there is none.
static double time_to_meet(double dx, double dy, const bs_target *t, double speed) {
    double a = t->vx * t->vx + t->vy * t->vy - speed * speed;
    double b = dx * t->vx + dy * t->vy, c = dx * dx + dy * dy;
    double discriminant = b * b - a * c;
    if (!(discriminant >= 0)) return 0;
    double time = c / (sqrt(discriminant) - b);
    return time > 0 && time < FLT_MAX ? time : 0;
}

static void aim(bs_call *call) {
    actor a;
    if (!arg_actor(call, 2, &a)) return;
    const bs_target *t = arg_target(call, 1, a);
    double dx = t ? t->x - a.table->x[a.row] : 0, dy = t ? t->y - a.table->y[a.row] : 0;
    if (t && arg(call, 0) != VALUE_NIL) {
        double time = time_to_meet(dx, dy, t, arg_float(call, 0));
        dx += t->vx * time;
        dy += t->vy * time;
    }
    give_number(call, angle_of(dx, dy));
}

static void target_x(bs_call *call) {
    actor a;
    if (!arg_actor(call, 1, &a)) return;
    const bs_target *t = arg_target(call, 0, a);
    give_number(call, t ? t->x : a.table->x[a.row]);
}

static void target_y(bs_call *call) {
    actor a;
    if (!arg_actor(call, 1, &a)) return;
    const bs_target *t = arg_target(call, 0, a);
    give_number(call, t ? t->y : a.table->y[a.row]);
}

static void target_count(bs_call *call) {
    give_number(call, call->vm->world.target_count);
}

static const bs_builtin ROWS[] = {
    {"self", "", "The id of this actor.", read_id},
    {"age", ":actor (self)",
     "Ticks since the actor was made. Of one that is gone, a reader gives nil.", read_age},
    {"x", ":actor (self)", "The actor's position, from left to right.", read_x},
    {"y", ":actor (self)", "The actor's position, from bottom to top.", read_y},
    {"dir", ":actor (self)", "The actor's heading, from 0 up to 360.", read_heading},
    {"speed", ":actor (self)", "The actor's speed. It is 0 during `move-to`.", read_speed},
    {"alive?", "id", "Whether the actor exists.", is_alive},
    {"tick", "", "How many ticks have run before this one.", read_tick},
    {"beat", "", "Beats since the host's clock began, with their fraction.", read_beat},
    {"input", "name (default 0)", "A number that the host has set.", read_input},
    {"aim", ":lead nil :target nil :actor (self)",
     "The angle to the nearest target, or 270. With `:lead speed`, to where such a shot meets it.",
     aim},
    {"target-x", ":target nil :actor (self)", "The nearest target's x, or with none, the actor's.",
     target_x},
    {"target-y", ":target nil :actor (self)", "The nearest target's y, or with none, the actor's.",
     target_y},
    {"target-count", "", "How many targets there are.", target_count},
};

BUILTIN_GROUP(READER_BUILTINS, "Readers", ROWS, true);
