// What the compiler is asked to compile.
#ifndef SIM_LANG_REQUEST_H
#define SIM_LANG_REQUEST_H

#include "bs.h"

typedef enum compile_mode {
    COMPILE_LOAD,
    COMPILE_LINK,
    COMPILE_EVAL,
    COMPILE_STANDARD
} compile_mode;

typedef struct compile_request {
    compile_mode mode;
    const char *name, *text;
    size_t name_size, size, max_bytes;
    bs_resolver *resolver;
    void *resolver_context;
} compile_request;

#endif
