// The tables of builtins, and how a builtin reads its arguments.
//
// An argument of the wrong type fails the call and reads as zero. So a builtin reads them all, and
// then checks `call->failed` once, before it changes anything.
#ifndef SIM_VM_BUILTINS_H
#define SIM_VM_BUILTINS_H

#include "sim/vm/vm.h"

typedef struct builtin_group {
    const char *name;
    const bs_builtin *rows;
    size_t count;

    // Each row changes nothing but its result, its budget and its task's random stream, or else
    // first calls `call_needs_interpreter`. A batch may call such a builtin.
    bool pure;
} builtin_group;

#define BUILTIN_GROUP(variable, name, rows, is_pure) \
    const builtin_group variable = {name, rows, sizeof rows / sizeof *rows, is_pure}

extern const builtin_group SHOT_BUILTINS, MOTION_BUILTINS, READER_BUILTINS, NUMBER_BUILTINS,
    VECTOR_BUILTINS;
extern const builtin_group *const BUILTIN_GROUPS[]; // Ends in NULL.

// `index` counts through the groups' rows, and then through the host's, which are never pure.
bool builtin_is_pure(uint32_t index);

// A batch does the work of these two itself.
void builtin_set_dir(bs_call *call);
void builtin_set_speed(bs_call *call);

static inline value arg(const bs_call *call, uint32_t index) {
    return index < call->count ? call->arguments[index] : VALUE_NIL;
}

double arg_fail(bs_call *call, uint32_t index, const char *wanted);

static inline double arg_number(bs_call *call, uint32_t index) {
    value v = arg(call, index);
    return value_is_number(v) ? value_number(v) : arg_fail(call, index, "a number");
}

float arg_float(bs_call *call, uint32_t index);
uint32_t arg_count(bs_call *call, uint32_t index, uint32_t max); // Rounded down, and 0 at least.
uint32_t arg_symbol(bs_call *call, uint32_t index);
const object *arg_vector(bs_call *call, uint32_t index);
ease arg_ease(bs_call *call, uint32_t index);

bool call_needs_actor(bs_call *call);
bool arg_other_actor(bs_call *call, uint32_t index, actor *found);

// Nil is the caller's actor, which may be a ghost. False if the actor is gone or the call failed.
static inline bool arg_actor(bs_call *call, uint32_t index, actor *found) {
    *found = call->vm->running;
    if (arg(call, index) == VALUE_NIL && found->table) return !call->failed;
    return arg_other_actor(call, index, found);
}

static inline void give_number(bs_call *call, double number) {
    call->result = value_of_number(number);
    if (!value_is_finite(call->result))
        call_fail(call, "the result of `%s` is not a finite number", call->builtin->name);
}

// The angle from a point to the target nearest to it.
double aim_from(const world *w, double x, double y);

#endif
