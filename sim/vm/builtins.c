// The list of the builtins' tables, and how a builtin reads its arguments and gives its result.
#include "sim/vm/builtins.h"

#include <math.h>

const builtin_group *const BUILTIN_GROUPS[] = {&SHOT_BUILTINS,   &MOTION_BUILTINS, &READER_BUILTINS,
                                               &NUMBER_BUILTINS, &VECTOR_BUILTINS, NULL};

bool builtin_is_pure(uint32_t index) {
    for (const builtin_group *const *group = BUILTIN_GROUPS; *group; group++) {
        if (index < (*group)->count) return (*group)->pure;
        index -= (uint32_t)(*group)->count;
    }
    return false;
}

// ---- Arguments ----

double arg_fail(bs_call *call, uint32_t index, const char *wanted) {
    call_fail_type(call, call->builtin->name, wanted, arg(call, index));
    return 0;
}

float arg_float(bs_call *call, uint32_t index) {
    double number = value_number(arg(call, index));
    if (fabs(number) <= FLT_MAX) return (float)number;
    return (float)arg_fail(call, index, isnan(number) ? "a number" : "a number that fits a float");
}

uint32_t arg_count(bs_call *call, uint32_t index, uint32_t max) {
    double number = arg_number(call, index);
    if (number < (double)max + 1) return number < 0 ? 0 : (uint32_t)number;
    call_fail(call, "`%s` takes at most %u here", call->builtin->name, max);
    return 0;
}

uint32_t arg_symbol(bs_call *call, uint32_t index) {
    value v = arg(call, index);
    if (value_is(v, TAG_SYMBOL) || value_is(v, TAG_STRING) || value_is(v, TAG_MEMBER))
        return value_index(v);
    return (uint32_t)arg_fail(call, index, "a symbol");
}

const object *arg_vector(bs_call *call, uint32_t index) {
    const object *vector = heap_object(&call->vm->world, arg(call, index), OBJECT_VECTOR);
    if (!vector) arg_fail(call, index, "a vector");
    return vector;
}

ease arg_ease(bs_call *call, uint32_t index) {
    const char *name = bs_arg_name(call, index);
#define X(constant, text) \
    if (strcmp(name, text) == 0) return EASE_##constant;
    EASES(X)
#undef X
    arg_fail(call, index, "'linear, 'in, 'out or 'in-out");
    return EASE_LINEAR;
}

bool call_needs_actor(bs_call *call) {
    if (!call->vm->running.table)
        call_fail(call, "`%s` needs an actor, and a `def` has none", call->builtin->name);
    return !call->failed;
}

bool arg_other_actor(bs_call *call, uint32_t index, actor *found) {
    uint32_t id = bs_arg_actor(call, index);
    *found = call->vm->running;
    if (!call_needs_actor(call)) return false;
    if (id == found->table->id[found->row]) return true;
    if (!call_needs_interpreter(call)) return false;
    call->vm->disturbances++;
    return actor_find(call->vm, id, found);
}

// ---- For a host's builtins ----

void *bs_call_user(const bs_call *call) {
    return call ? call->vm->user : NULL;
}

uint32_t bs_call_actor(const bs_call *call) {
    if (!call || !call->vm->running.table) return 0;
    return call->vm->running.table->id[call->vm->running.row];
}

bool bs_arg_is_nil(const bs_call *call, size_t index) {
    return !call || index >= call->count || call->arguments[index] == VALUE_NIL;
}

bool bs_arg_bool(const bs_call *call, size_t index) {
    return call && index < call->count && value_is_true(call->arguments[index]);
}

double bs_arg_number(bs_call *call, size_t index) {
    return call ? arg_number(call, (uint32_t)index) : 0;
}

const char *bs_arg_name(bs_call *call, size_t index) {
    uint32_t symbol = call ? arg_symbol(call, (uint32_t)index) : 0;
    return call && !call->failed ? program_symbol_text(&call->vm->program, symbol) : "";
}

uint32_t bs_arg_actor(bs_call *call, size_t index) {
    if (bs_arg_is_nil(call, index)) return bs_call_actor(call);
    double id = bs_arg_number(call, index);
    return id >= 0 && id <= UINT32_MAX && floor(id) == id ? (uint32_t)id : 0;
}

void bs_return_number(bs_call *call, double number) {
    if (call) give_number(call, number);
}

void bs_return_bool(bs_call *call, bool truth) {
    if (call) call->result = value_of_bool(truth);
}

void bs_call_fail(bs_call *call, const char *message) {
    if (!call) return;
    if (!message) message = "a builtin failed";
    call_fail(call, "%.*s", (int)bs_utf8_prefix(message, strlen(message)), message);
}
