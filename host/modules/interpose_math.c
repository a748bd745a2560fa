// Stand-ins for libm's inexact functions. Each calls the real one, and may then move its result.
#include "host/modules/interpose_math.h"

#include "host/modules/redirect.h"

#include <assert.h>
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <math.h>
#include <pthread.h>

// A function's shape, name and type, for each of the two types.
#define BOTH(X, SHAPE, name) X(SHAPE, name, double) X(SHAPE, name##f, float)

// clang-format off
#define FUNCTIONS(X)                                                                               \
    BOTH(X, UNARY, sin) BOTH(X, UNARY, cos) BOTH(X, UNARY, tan) BOTH(X, PAIR, sincos)              \
    BOTH(X, UNARY, asin) BOTH(X, UNARY, acos) BOTH(X, UNARY, atan) BOTH(X, BINARY, atan2)          \
    BOTH(X, UNARY, sinh) BOTH(X, UNARY, cosh) BOTH(X, UNARY, tanh) BOTH(X, BINARY, hypot)          \
    BOTH(X, UNARY, exp) BOTH(X, UNARY, exp2) BOTH(X, BINARY, pow) BOTH(X, UNARY, cbrt)             \
    BOTH(X, UNARY, log) BOTH(X, UNARY, log2) BOTH(X, UNARY, log10) BOTH(X, UNARY, log1p)
// clang-format on

#define ENUMERATOR(SHAPE, name, type) FUNCTION_##name,
enum function { FUNCTIONS(ENUMERATOR) FUNCTION_COUNT };
static_assert((int)FUNCTION_COUNT == (int)MATH_FUNCTIONS, "the header counts the functions");

static void *real[FUNCTION_COUNT];
static uint64_t calls[FUNCTION_COUNT];
static struct math_results *watched;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // A game may have threads.

static int look_up_error(const struct math_result *wanted) {
    for (size_t i = 0; i < watched->count; i++) {
        const struct math_result *known = &watched->items[i];
        if (known->function == wanted->function && known->output == wanted->output &&
            known->arguments[0] == wanted->arguments[0] &&
            known->arguments[1] == wanted->arguments[1])
            return known->error;
    }
    if (watched->count < MATH_RESULTS_MAX) watched->items[watched->count++] = *wanted;
    return 0;
}

// Counts a result, and returns its error.
static int note_result(enum function function, uint8_t output, double first, double second) {
    const struct math_result result = {(uint8_t)function, output, .arguments = {first, second}};
    pthread_mutex_lock(&lock);
    calls[function]++;
    int error = watched ? look_up_error(&result) : 0;
    pthread_mutex_unlock(&lock);
    return error;
}

static double move_double(double value, int error) {
    return error ? nextafter(value, (double)error * INFINITY) : value;
}

static float move_float(float value, int error) {
    return error ? nextafterf(value, (float)error * INFINITY) : value;
}

#define UNARY(name, type)                                                  \
    static type replace_##name(type x) {                                   \
        type result = ((type(*)(type))real[FUNCTION_##name])(x);           \
        return move_##type(result, note_result(FUNCTION_##name, 0, x, 0)); \
    }

#define BINARY(name, type)                                                 \
    static type replace_##name(type x, type y) {                           \
        type result = ((type(*)(type, type))real[FUNCTION_##name])(x, y);  \
        return move_##type(result, note_result(FUNCTION_##name, 0, x, y)); \
    }

#define PAIR(name, type)                                                            \
    static void replace_##name(type x, type sine[1], type cosine[1]) {              \
        ((void (*)(type, type[1], type[1]))real[FUNCTION_##name])(x, sine, cosine); \
        *sine = move_##type(*sine, note_result(FUNCTION_##name, 0, x, 0));          \
        *cosine = move_##type(*cosine, note_result(FUNCTION_##name, 1, x, 0));      \
    }

#define DEFINITION(SHAPE, name, type) SHAPE(name, type)
FUNCTIONS(DEFINITION)

#define ROW(SHAPE, name, type) {#name, (void (*)(void))replace_##name},
static const struct redirection ROWS[] = {FUNCTIONS(ROW)};

void interpose_math_start(void) {
    dlopen(LIBM_SO, RTLD_NOW | RTLD_GLOBAL); // A program need not link it.
    for (size_t i = 0; i < FUNCTION_COUNT; i++) real[i] = dlsym(RTLD_DEFAULT, ROWS[i].name);
    redirect_calls(ROWS, FUNCTION_COUNT);
}

void interpose_math_watch(struct math_results *results) {
    watched = results;
}

const char *interpose_math_name(size_t function) {
    assert(function < FUNCTION_COUNT);
    return ROWS[function].name;
}

uint64_t interpose_math_calls(size_t function) {
    assert(function < FUNCTION_COUNT);
    return calls[function];
}
