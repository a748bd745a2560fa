// A script's value in 64 bits: a finite double, or a tag and an index in the bits of a NaN.
#ifndef SIM_LANG_VALUE_H
#define SIM_LANG_VALUE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef uint64_t value;

typedef enum value_tag {
    TAG_ATOM = 0xFFF9, // One of the four below.
    TAG_SYMBOL,        // The index of these four is a symbol of the program.
    TAG_STRING,
    TAG_MEMBER,   // "phase.entering".
    TAG_FUNCTION, // A `defn` by its name, so that each call finds the newest code.
    TAG_LAMBDA,   // A routine that captures nothing.
    TAG_OBJECT    // A vector, struct or closure on the heap.
} value_tag;

#define VALUE_NIL ((value)TAG_ATOM << 48)
#define VALUE_FALSE (VALUE_NIL + 1)
#define VALUE_TRUE (VALUE_NIL + 2)
#define VALUE_UNSET (VALUE_NIL + 3) // A global whose definition has not run.

static inline value value_make(value_tag tag, uint32_t index) {
    return (value)tag << 48 | index;
}

static inline bool value_is(value v, value_tag tag) {
    return v >> 48 == tag;
}

static inline uint32_t value_index(value v) {
    return (uint32_t)v;
}

static inline bool value_is_number(value v) {
    return v < VALUE_NIL;
}

static inline bool value_is_finite(value v) {
    return (v >> 52 & 0x7FF) != 0x7FF;
}

static inline bool value_is_true(value v) {
    return v - VALUE_NIL > 1;
}

static inline value value_of_bool(bool truth) {
    return VALUE_FALSE + truth;
}

static inline value value_of_number(double number) {
    value v;
    memcpy(&v, &number, sizeof v);
    return v;
}

// NaN for anything but a number. So arithmetic needs one test, of its result, and none before.
static inline double value_number(value v) {
    double number;
    memcpy(&number, &v, sizeof number);
    return number;
}

#endif
