// What a game can read besides its state and its players' buttons, and must not depend on.
#ifndef HOST_MODULES_HIDDEN_INPUT_H
#define HOST_MODULES_HIDDEN_INPUT_H

#include <stdint.h>

// Each is a bit, so that a set of them is one number.
enum hidden_input {
    INPUT_HEAP_ADDRESSES = 1 << 0,
    INPUT_STACK_ADDRESS = 1 << 1,
    INPUT_MODULE_ADDRESS = 1 << 2,
    INPUTS_ADDRESSES = INPUT_HEAP_ADDRESSES | INPUT_STACK_ADDRESS | INPUT_MODULE_ADDRESS,

    INPUT_FRESH_HEAP = 1 << 3,
    INPUT_FREED_HEAP = 1 << 4,
    INPUT_FRESH_STACK = 1 << 5,
    INPUTS_MEMORY = INPUT_FRESH_HEAP | INPUT_FREED_HEAP | INPUT_FRESH_STACK,

    // From here on, each is what the C library's function of that name returns.
    INPUT_TIME = 1 << 6,
    INPUT_CLOCK = 1 << 7,
    INPUT_CLOCK_GETTIME = 1 << 8,
    INPUT_TIMESPEC_GET = 1 << 9,
    INPUT_GETTIMEOFDAY = 1 << 10,
    INPUTS_CLOCKS =
        INPUT_TIME | INPUT_CLOCK | INPUT_CLOCK_GETTIME | INPUT_TIMESPEC_GET | INPUT_GETTIMEOFDAY,

    // All the games of a process share the state of these.
    INPUT_RAND = 1 << 11,
    INPUT_RANDOM = 1 << 12,
    INPUT_DRAND48 = 1 << 13,
    INPUT_LRAND48 = 1 << 14,
    INPUT_MRAND48 = 1 << 15,
    INPUTS_GENERATORS = INPUT_RAND | INPUT_RANDOM | INPUT_DRAND48 | INPUT_LRAND48 | INPUT_MRAND48,

    // These differ from one process to the next.
    INPUT_GETRANDOM = 1 << 16,
    INPUT_GETENTROPY = 1 << 17,
    INPUT_ARC4RANDOM = 1 << 18,
    INPUT_ARC4RANDOM_UNIFORM = 1 << 19,
    INPUT_GETPID = 1 << 20,
    INPUTS_ENTROPY = INPUT_GETRANDOM | INPUT_GETENTROPY | INPUT_ARC4RANDOM |
                     INPUT_ARC4RANDOM_UNIFORM | INPUT_GETPID,
};

typedef uint32_t input_set;

#endif
