// Stand-ins for the functions of libm whose last place differs from one system to another. They
// count calls, and can give a chosen call the result that another libm might.
//
// As with interpose.h, this is only for a job of `isolate_run`.
#ifndef HOST_MODULES_INTERPOSE_MATH_H
#define HOST_MODULES_INTERPOSE_MATH_H

#include <stddef.h>
#include <stdint.h>

enum { MATH_FUNCTIONS = 40, MATH_RESULTS_MAX = 2048 };

// What one function returns for one list of arguments.
struct math_result {
    uint8_t function;
    uint8_t output; // 1 for the cosine of `sincos`; else 0.
    int8_t error;   // The result is moved by one in the last place, in this direction; or 0.
    double arguments[2];
};

struct math_results {
    struct math_result items[MATH_RESULTS_MAX];
    size_t count;
};

// Call this after the game's module is loaded.
void interpose_math_start(void);

// From now on, each result is looked up in `results`, and added if it is new and there is room.
void interpose_math_watch(struct math_results *results);

// Of a function from 0 to MATH_FUNCTIONS - 1.
const char *interpose_math_name(size_t function);
uint64_t interpose_math_calls(size_t function);

#endif
