// Vectors, which never change: each of these makes a new one.
#include "sim/vm/builtins.h"

#include <math.h>

static void length(bs_call *call) {
    const object *vector = arg_vector(call, 0);
    if (vector) give_number(call, vector->count);
}

static void nth(bs_call *call) {
    const object *vector = arg_vector(call, 0);
    double index = arg_number(call, 1);
    if (call->failed) return;
    if (index >= 0 && index < vector->count) {
        call->result = vector->cells[(uint32_t)index];
    } else if (call->count > 2) {
        call->result = arg(call, 2);
    } else {
        call_fail(call, "`nth` is outside a vector of %u", vector->count);
    }
}

static void join_cells(bs_call *call, const object *front, const value *back, uint32_t count) {
    object *made = heap_make(call, OBJECT_VECTOR, (size_t)front->count + count);
    if (!made) return;
    memcpy(made->cells, front->cells, front->count * sizeof(value));
    memcpy(made->cells + front->count, back, count * sizeof(value));
}

static void append(bs_call *call) {
    const object *vector = arg_vector(call, 0);
    if (vector) join_cells(call, vector, call->arguments + 1, call->count - 1);
}

static void concatenate(bs_call *call) {
    const object *front = arg_vector(call, 0), *back = arg_vector(call, 1);
    if (front && back) join_cells(call, front, back->cells, back->count);
}

static void range(bs_call *call) {
    double start = call->count > 1 ? arg_number(call, 0) : 0;
    double end = arg_number(call, call->count > 1);
    double step = call->count > 2 ? arg_number(call, 2) : 1, count = ceil((end - start) / step);
    if (!isfinite(count)) call_fail(call, "this `range` has no end");
    if (call->failed) return;
    if (count < 0) count = 0;
    if (count > INT32_MAX) count = INT32_MAX;
    object *made = heap_make(call, OBJECT_VECTOR, (size_t)count);
    for (uint32_t i = 0; made && i < made->count; i++) {
        double number = start + i * step;
        made->cells[i] = value_of_number(isfinite(number) ? number : end);
    }
}

static const bs_builtin ROWS[] = {
    {"len", "vector", "How many elements it has.", length},
    {"nth", "vector index (default nil)", "An element, counting from 0.", nth},
    {"conj", "vector value ...", "The vector with more at its end.", append},
    {"concat", "a b", "One vector after the other.", concatenate},
    {"range", "a (end nil) (step nil)", "The numbers from 0 up to a, or from a up to end.", range},
};

BUILTIN_GROUP(VECTOR_BUILTINS, "Vectors", ROWS, true);
