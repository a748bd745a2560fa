// Compiled code, which is immutable, and lives in the arena of its unit.
#ifndef SIM_LANG_CODE_H
#define SIM_LANG_CODE_H

#include "sim/lang/reader.h"
#include "sim/lang/value.h"

typedef enum opcode {
#define OP(name, operands) OP_##name,
#include "sim/lang/opcodes.def"
#undef OP
} opcode;

// What the instructions from OP_ADD to OP_DIVIDE_K do.
typedef enum operation {
    OPERATION_ADD,
    OPERATION_SUBTRACT,
    OPERATION_MULTIPLY,
    OPERATION_DIVIDE
} operation;

static inline operation opcode_operation(opcode op) {
    return (operation)((op - OP_ADD) / 2);
}

static inline bool opcode_takes_constant(opcode op) {
    return (op - OP_ADD) % 2 == 1;
}

typedef enum join { JOIN_NONE, JOIN_ALL, JOIN_FIRST } join; // fork, par, race

typedef struct instruction {
    uint16_t op, a, b, c;
} instruction;

typedef struct source {
    const char *name, *text;
    size_t size;
    uint64_t hash; // Of its forms: comments, spacing and line ends are not in it.
    bool standard;
} source;

// An `until`. While a task is paused after `test` and before `end`, each tick runs the code from
// `start` to `test` again, in registers that the body leaves alone. The first of those keeps the
// id that the body's first child task would get, and the others are nil between tests.
typedef struct guard {
    uint32_t start, test, end;
} guard;

// Register `slot` is called `name` from instruction `start` up to `end`.
typedef struct variable {
    const char *name;
    uint32_t slot, start, end;
} variable;

// A function's code. Register 0 holds the function, then come its parameters, keywords last.
typedef struct routine {
    const char *name;
    const source *source;
    instruction *code;
    span *spans; // One for each instruction.
    value *constants;
    guard *guards; // Outermost first.
    variable *variables;
    uint32_t *keywords; // Symbols.
    uint32_t code_size, constant_count, guard_count, variable_count;
    uint32_t arity, keyword_count, registers;
    uint32_t number; // In the program.
} routine;

// Which of the routine's keywords this is, or `keyword_count`.
static inline uint32_t routine_find_keyword(const routine *r, value keyword) {
    uint32_t index = 0;
    while (index < r->keyword_count && value_make(TAG_SYMBOL, r->keywords[index]) != keyword)
        index++;
    return index;
}

typedef enum definition_kind {
    DEFINED_FUNCTION,
    DEFINED_CONSTANT,
    DEFINED_VARIABLE,
    DEFINED_STRUCT,
    DEFINED_ENUM
} definition_kind;

typedef struct definition {
    definition_kind kind;
    uint32_t symbol;
    uint32_t slot;        // Of a constant or a variable, among the globals.
    routine *routine;     // Of a function.
    const routine *setup; // Gives a constant or a variable its value.
    const char *parameters, *doc;
    const char **members; // Of a struct or an enum.
    uint32_t member_count;
    const source *source;
    uint32_t line;
} definition;

// What one load adds to a program. A unit's numbers go on from those of the units before it.
typedef struct unit {
    _Atomic uint32_t references;
    arena arena;
    uint64_t hash; // Of its sources, and of every unit before it.

    const char **symbols;
    routine **routines;
    definition **definitions;
    source **imports;
    uint32_t symbol_count, routine_count, definition_count, import_count;

    const routine *script; // The other forms of an eval, if it has any.
} unit;

#endif
