// The verbs that make and remove actors.
#include "sim/vm/builtins.h"
#include "sim/vm/trig.h"

// The options of every shot, in the order of SHOT_OPTIONS.
enum {
    DIR,
    SPEED,
    KIND,
    TAGS,
    AT_X,
    AT_Y,
    TURN,
    CANCELLABLE,
    SCRIPT,
    DELAY,
    ACCEL,
    MIN_SPEED,
    MAX_SPEED,
    LIFE,
    SHOT_OPTION_COUNT,
    LASER_OPTION_COUNT = DELAY,
    SHOT_INSTRUCTIONS = 4,
    ROWS_PER_INSTRUCTION = 4,
};

#define PLACE_OPTIONS ":tags nil :x (x) :y (y) :turn 0"
#define FLIGHT_OPTIONS ":delay 0 :accel 0 :min-speed nil :max-speed nil :life nil"
#define SHOT_OPTIONS(kind)                               \
    ":dir (aim) :speed 1 :kind '" kind " " PLACE_OPTIONS \
    " :cancellable true :do nil " FLIGHT_OPTIONS

typedef struct shot {
    double dir;
    float x, y, speed;
    uint64_t tags;
    uint16_t kind, delay;
    uint8_t flags;
    value script;
    motion motion;
} shot;

// A tag gets its bit when a script first fires with it. Only looking one up gives it none.
static uint64_t tag_bit(bs_call *call, value tag, bool add) {
    world *w = &call->vm->world;
    if (!value_is(tag, TAG_SYMBOL) && !value_is(tag, TAG_MEMBER)) {
        call_fail_type(call, ":tags", "a symbol or a vector of symbols", tag);
        return 0;
    }
    uint32_t bit = 0;
    while (bit < w->tag_count && w->tags[bit] != value_index(tag)) bit++;
    if (bit == w->tag_count) {
        if (add && bit == TAGS_MAX) call_fail(call, "too many tags; the limit is %d", TAGS_MAX);
        if (!add || call->failed) return 0;
        w->tags[w->tag_count++] = value_index(tag);
    }
    return (uint64_t)1 << bit;
}

static uint64_t arg_tags(bs_call *call, uint32_t index, bool add) {
    value given = arg(call, index);
    const object *vector = heap_object(&call->vm->world, given, OBJECT_VECTOR);
    if (!vector) return given == VALUE_NIL ? 0 : tag_bit(call, given, add);
    uint64_t bits = 0;
    for (uint32_t i = 0; i < vector->count && call_charge(call, 4); i++)
        bits |= tag_bit(call, vector->cells[i], add);
    return bits;
}

static uint16_t arg_kind(bs_call *call, uint32_t index) {
    return (uint16_t)call->vm->program.symbols[arg_symbol(call, index)].name;
}

static value arg_script(bs_call *call, uint32_t index) {
    const routine *r = arg(call, index) == VALUE_NIL ? NULL : call_resolve(call, arg(call, index));
    if (r && r->arity > 0) arg_fail(call, index, "a function of no arguments");
    return arg(call, index);
}

static float arg_float_or(bs_call *call, uint32_t index, float fallback) {
    return arg(call, index) == VALUE_NIL ? fallback : arg_float(call, index);
}

static void read_flight(bs_call *call, uint32_t first, shot *s) {
    motion *m = &s->motion;
    s->delay = (uint16_t)arg_count(call, first + DELAY, DELAY_MAX);
    m->accel = arg_float(call, first + ACCEL);
    m->min_speed = arg_float_or(call, first + MIN_SPEED, -FLT_MAX);
    m->max_speed = arg_float_or(call, first + MAX_SPEED, FLT_MAX);
    if (m->accel != 0) m->parts |= PART(PART_ACCEL);
    if (s->delay > 0) m->parts |= PART(PART_LAUNCH);
    if (arg(call, first + LIFE) != VALUE_NIL) {
        m->life = arg_count(call, first + LIFE, DURATION_MAX);
        m->life += m->life == 0;
        m->parts |= PART(PART_LIFE);
    }
}

// A straight laser has its length where a shot has its speed, and none of the options of flight.
static bool read_shot(bs_call *call, uint32_t first, bool flies, shot *s) {
    actor self = call->vm->running;
    if (!call_needs_actor(call)) return false;
    s->x = arg_float_or(call, first + AT_X, self.table->x[self.row]);
    s->y = arg_float_or(call, first + AT_Y, self.table->y[self.row]);
    s->dir = arg(call, first + DIR) == VALUE_NIL ? aim_from(&call->vm->world, s->x, s->y)
                                                 : arg_number(call, first + DIR);
    if (fabs(s->dir) > 1e6) s->dir = trig_unwind(s->dir);
    s->speed = flies ? arg_float(call, first + SPEED) : 0;
    s->kind = arg_kind(call, first + KIND);
    s->script = arg_script(call, first + SCRIPT);
    s->motion.turn = arg_float(call, first + TURN);
    s->motion.parts = s->motion.turn != 0 ? PART(PART_TURN) : 0;
    s->delay = 0;
    if (flies) read_flight(call, first, s);
    s->tags = arg_tags(call, first + TAGS, true);
    s->flags = s->delay == 0 ? BS_FLAG_CAN_HIT : 0;
    if (value_is_true(arg(call, first + CANCELLABLE))) s->flags |= BS_FLAG_CANCELLABLE;
    return !call->failed;
}

// Adds all of the shots or none, and returns the first one's row, or a NULL table on failure.
static actor add_shots(bs_call *call, table *t, const shot *s, uint32_t count, double step) {
    bs_vm *vm = call->vm;
    uint32_t first = t->count;
    if (!call_charge(call, (uint64_t)count * SHOT_INSTRUCTIONS)) return (actor){0};
    const char *refusal = actors_add(vm, t, count);
    if (refusal) {
        call_fail(call, "%s", refusal);
        return (actor){0};
    }
    for (actor a = {t, first}; a.row < t->count; a.row++) {
        t->x[a.row] = s->x;
        t->y[a.row] = s->y;
        t->heading[a.row] = trig_heading(s->dir + (a.row - first) * step);
        t->speed[a.row] = s->speed;
        t->kind[a.row] = s->kind;
        t->tags[a.row] = s->tags;
        t->delay[a.row] = s->delay;
        t->flags[a.row] = s->flags;
        motion_aim(vm, a);
        if (s->motion.parts) motion_start(vm, &vm->world, a, &s->motion);
    }
    if (count > 0) call->result = value_of_number(t->id[first]);
    return (actor){t, first};
}

static void launch(bs_call *call, actor first, value script) {
    bs_vm *vm = call->vm;
    if (!first.table || (script == VALUE_NIL && !vm->events.spawns && !vm->fire_hook)) return;
    for (actor a = first; a.row < a.table->count; a.row++) {
        task *t = script == VALUE_NIL || call->failed
                      ? NULL
                      : task_start(call, a, script, NULL, 0, random_next(&call->task->random));
        if (t && a.table->flags[a.row] & BS_FLAG_HOST) actor_record(&vm->world, a)->script = t->id;
        if (script != VALUE_NIL && !t) {
            actor_despawn(vm, a, DESPAWN_QUIETLY);
        } else {
            actor_born(vm, a);
        }
    }
}

static void fire(bs_call *call) {
    shot s;
    if (read_shot(call, 0, true, &s))
        launch(call, add_shots(call, &call->vm->world.bullets, &s, 1, 0), s.script);
}

static void ring(bs_call *call) {
    shot s;
    uint32_t count = arg_count(call, 0, INT32_MAX);
    if (read_shot(call, 1, true, &s) && count > 0)
        launch(call, add_shots(call, &call->vm->world.bullets, &s, count, 360.0 / count), s.script);
}

static void fan(bs_call *call) {
    shot s;
    uint32_t count = arg_count(call, 0, INT32_MAX);
    arg_float(call, 1);
    double step = arg_number(call, 1);
    if (!read_shot(call, 2, true, &s) || count == 0) return;
    s.dir -= step * (count - 1) / 2;
    launch(call, add_shots(call, &call->vm->world.bullets, &s, count, step), s.script);
}

static void add_laser(bs_call *call, const shot *s, const beam *shape) {
    bs_vm *vm = call->vm;
    actor a = add_shots(call, &vm->world.lasers, s, 1, 0);
    record *r = a.table ? actor_need_record(vm, &vm->world, a) : NULL;
    beam *b = r ? vm_take(vm, beam_size(shape->point_limit)) : NULL;
    if (!b) {
        if (a.table) actor_despawn(vm, a, DESPAWN_QUIETLY);
        return;
    }
    *b = *shape;
    if (b->point_limit > 0) {
        b->point_count = 1;
        b->points[0] = s->x;
        b->points[1] = s->y;
    }
    r->beam = b;
    laser_refresh(&vm->world, a.row);
    launch(call, a, s->script);
}

static void laser(bs_call *call) {
    shot s;
    const uint32_t own = LASER_OPTION_COUNT;
    beam shape = {.length = arg_float(call, SPEED)};
    shape.width = arg_float(call, own);
    shape.warn = arg_count(call, own + 1, DURATION_MAX);
    shape.active = arg_count(call, own + 2, DURATION_MAX);
    shape.fade = arg_count(call, own + 3, DURATION_MAX);
    if (read_shot(call, 0, false, &s)) add_laser(call, &s, &shape);
}

static void curvy_laser(bs_call *call) {
    shot s;
    uint32_t ticks = arg_count(call, SHOT_OPTION_COUNT, INT32_MAX);
    beam shape = {.width = arg_float(call, SHOT_OPTION_COUNT + 1)};
    if (ticks == 0) ticks = 1;
    shape.point_limit = ticks < TRAIL_POINTS_MAX ? ticks + 1 : TRAIL_POINTS_MAX;
    if (read_shot(call, 0, true, &s)) add_laser(call, &s, &shape);
}

static void spawn(bs_call *call) {
    shot s = {.kind = arg_kind(call, 0), .flags = BS_FLAG_HOST};
    s.x = arg_float(call, 1);
    s.y = arg_float(call, 2);
    s.script = arg_script(call, 3);
    s.tags = arg_tags(call, 4, true);
    if (call_needs_actor(call))
        launch(call, add_shots(call, &call->vm->world.bullets, &s, 1, 0), s.script);
}

static void stop_if_dead(bs_call *call) {
    call->stopped |= actor_is_dead(call->vm->running);
}

static void vanish(bs_call *call) {
    actor a;
    if (!arg_actor(call, 0, &a)) return;
    actor_despawn(call->vm, a, BS_DESPAWN_VANISHED);
    stop_if_dead(call);
}

static void cancel(bs_call *call) {
    const world *w = &call->vm->world;
    uint64_t tags = arg_tags(call, 0, false);
    uint32_t rows = w->bullets.count + w->lasers.count - call->vm->dead_rows_before_pass;
    if (!call_needs_actor(call) || !call_charge(call, rows / ROWS_PER_INSTRUCTION)) return;
    give_number(call, actors_cancel(call->vm, tags, arg(call, 0) == VALUE_NIL));
    stop_if_dead(call);
}

static void on_death(bs_call *call) {
    bs_vm *vm = call->vm;
    value handler = arg_script(call, 0);
    actor a;
    if (!arg_actor(call, 1, &a) || a.table == &vm->world.ghosts) return;
    record *r = actor_need_record(vm, &vm->world, a);
    if (!r) return;
    uint32_t tasks = vm->world.task_count - (r->on_death != VALUE_NIL) + (handler != VALUE_NIL);
    if (tasks > vm->limits.max_tasks) {
        call_fail(call, "too many tasks; the limit is %u", vm->limits.max_tasks);
        return;
    }
    vm->world.task_count = tasks;
    r->on_death = handler;
    r->death_random = random_next(&call->task->random);
}

static void emit_event(bs_call *call) {
    uint16_t name = arg_kind(call, 0);
    bool has_value = arg(call, 1) != VALUE_NIL;
    double number = has_value ? arg_number(call, 1) : 0;
    actor a;
    bs_event *event = arg_actor(call, 2, &a) ? event_add(call->vm, BS_EVENT_EMIT, a) : NULL;
    if (!event) return;
    event->symbol = name;
    event->has_value = has_value;
    event->value = number;
}

static const bs_builtin ROWS[] = {
    {"fire", SHOT_OPTIONS("bullet"), "Fires one shot, and gives its id.", fire},
    {"ring", "n " SHOT_OPTIONS("bullet"),
     "Fires n shots evenly round the circle, counter-clockwise from `:dir`. Gives the first id.",
     ring},
    {"fan", "n :step 15 " SHOT_OPTIONS("bullet"),
     "Fires n shots `:step` degrees apart, centred on `:dir`. Gives the first id.", fan},
    {"laser",
     ":dir (aim) :length 512 :kind 'laser " PLACE_OPTIONS
     " :cancellable false :do nil :width 8 :warn 30 :active 60 :fade 10",
     "Fires a straight laser that warns, is active, and fades. Gives its id.", laser},
    {"curvy-laser", SHOT_OPTIONS("laser") " :length 32 :width 8",
     "Fires a head that moves as a shot does, with a trail of its last `:length` ticks (256 at "
     "most).",
     curvy_laser},
    {"spawn", "kind x y :do nil :tags nil",
     "Makes an enemy, and gives its id. It goes when its script ends; with none, it stays.", spawn},
    {"vanish", ":actor (self)", "Removes an actor, and ends its tasks.", vanish},
    {"cancel", ":tags nil",
     "Cancels the cancellable shots that have any of the tags, or all. Gives how many.", cancel},
    {"on-death", "function :actor (self)",
     "Sets the function that runs where the actor despawns, in place of the last; nil for none.",
     on_death},
    {"emit", "name (number nil) :actor (self)", "Queues an event for the host.", emit_event},
};

BUILTIN_GROUP(SHOT_BUILTINS, "Shots and enemies", ROWS, false);
