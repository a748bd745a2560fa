// Lists bytecode for a person to read.
#ifndef BS_DISASSEMBLE_H
#define BS_DISASSEMBLE_H

#include "diagnostics.h"
#include "program.h"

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
