// The compiler: a source and its imports, to a unit.
#ifndef SIM_LANG_COMPILE_H
#define SIM_LANG_COMPILE_H

#include "sim/lang/diagnostics.h"
#include "sim/lang/program.h"
#include "sim/lang/request.h"

// Returns the unit, or NULL and at least one error. Either way this has added to the program's
// tables: follow it with `program_keep`, or with `program_relink` to take that back.
unit *compile_unit(program *into, const compile_request *request, diagnostics *found);

// Describes special form `index`, or returns false past the last.
bool compile_form_reference(size_t index, bs_reference *entry);

// Whether this is a parameter list that bs_builtin allows. False too when out of memory.
bool compile_check_parameters(const char *parameters, const bs_allocator *allocator);

#endif
