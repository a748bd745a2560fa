// Lists bytecode for a person to read.
#ifndef SIM_LANG_DISASSEMBLE_H
#define SIM_LANG_DISASSEMBLE_H

#include "sim/lang/diagnostics.h"
#include "sim/lang/program.h"

typedef struct listing {
    const program *program;
    void (*print)(const void *printer, line_buffer *out, value constant);
    const void *printer;
    bs_writer *write;
    void *context;
} listing;

// Lists a routine, and then the closures that it makes.
void disassemble(const listing *out, const routine *r);

#endif
