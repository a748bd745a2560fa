// What the parts of the compiler share.
//
// Registers are a stack. Compiling an expression leaves its value in register `top`, which is
// claimed only afterwards: so no register below `top` ever holds a stale value.
#ifndef SIM_LANG_COMPILER_H
#define SIM_LANG_COMPILER_H

#include "sim/lang/diagnostics.h"
#include "sim/lang/program.h"
#include "sim/lang/request.h"

enum {
    REGISTERS_MAX = 4096,
    LOCALS_MAX = 255, // In scope at once in one function; also captures, parameters and members.
    CODE_MAX = 65535, // Instructions, and constants, of one function.
};

typedef struct local {
    const node *name;
    uint32_t slot, variable;
    bool used, checked; // A checked local gets a warning if it is never used.
} local;

// The function that is being compiled.
typedef struct builder {
    struct builder *outer;
    routine *routine;
    uint32_t top;
    local *locals;
    const node **captures;
    uint32_t local_count, capture_count;
    struct {
        uint32_t locals, captures, code, spans, constants, guards, variables;
    } capacity;
} builder;

typedef struct parameter {
    const char *name;
    const node *fallback; // NULL if it is required.
    bool keyword;
} parameter;

typedef struct signature {
    parameter *parameters;
    uint32_t count, required, positional;
    bool variadic; // Written "a b ...".
} signature;

typedef struct compiler {
    program *program;
    unit *unit;
    const source *source;
    builder *function;
    diagnostics *diagnostics;
    arena scratch;
    signature **signatures;    // Of the builtins, parsed when first called.
    const node *wanted_symbol; // The value of the latest `:kind`, `:tags` or `:ease`.
    bool out_of_memory;
    struct {
        uint32_t symbols, routines, definitions, imports;
    } capacity;
} compiler;

// Appends to an array in an arena, unless memory has run out.
#define APPEND(in, array, count, capacity, ...)                                        \
    do {                                                                               \
        if (bs_arena_reserve(in, &(array), &(capacity), (count) + 1, sizeof *(array))) \
            (array)[(count)++] = __VA_ARGS__;                                          \
    } while (0)

// ---- emit.c ----

void compile_error(compiler *c, const node *at, const char *format, ...) PRINTF(3, 4);
void compile_misspelt(compiler *c, const node *at, const char *suggestion, const char *format, ...)
    PRINTF(4, 5);
void compile_warning(compiler *c, const node *at, const char *format, ...) PRINTF(3, 4);
bool compile_is_stopped(const compiler *c);

uint32_t compile_symbol(compiler *c, const node *at, const char *text);

// Returns where the instruction is.
uint32_t emit(compiler *c, const node *at, opcode op, uint32_t a, uint32_t b, uint32_t third);
uint32_t emit_next(const compiler *c);
uint32_t emit_constant(compiler *c, const node *at, value constant); // Returns its index.
void emit_value(compiler *c, const node *at, value constant);        // Into `top`.

// Forward jumps that share a target are chained through their operands; 0 is no jump.
void emit_jump(compiler *c, const node *at, opcode op, uint32_t a, uint32_t *chain);
void emit_landing(compiler *c, uint32_t chain);

// Claims the register that holds the last value, and returns it.
uint32_t scope_claim(compiler *c, const node *at);
void scope_name(compiler *c, const node *name, uint32_t slot, bool checked);
local *scope_find(const builder *function, const char *name);

// Frees the registers from `top` up, and ends the locals in them.
void scope_close(compiler *c, uint32_t top);

// NULL when out of memory.
routine *routine_create(compiler *c, const char *name);
void routine_begin(compiler *c, builder *function, routine *compiled);
void routine_end(compiler *c, const node *at); // Returns the last value.

// ---- expression.c ----

// Without `used`, the value may be left out.
void compile_expression(compiler *c, const node *form, bool used);
void compile_body(compiler *c, const node *at, const node *first, bool used);
uint32_t compile_push(compiler *c, const node *form);

// The register of a local, else as `compile_push`.
uint32_t compile_operand(compiler *c, const node *form);

bool compile_literal(compiler *c, const node *form, value *literal);
bool compile_is_local(const compiler *c, const char *name);
const definition *compile_find_definition(const compiler *c, const char *name);
void compile_unknown_name(compiler *c, const node *name);

// ---- function.c ----

// Fills in the arity and the keywords. `parameters` is a vector.
void function_declare(compiler *c, routine *compiled, const node *parameters);
void function_define(compiler *c, routine *compiled, const node *parameters, const node *body);

// The body is `count` forms from `first`. `parameters` may be NULL.
void function_closure(compiler *c, const node *at, const node *parameters, const node *first,
                      uint32_t count);

// ---- call.c ----

void compile_call(compiler *c, const node *form);
void compile_builtin_value(compiler *c, const node *name, uint32_t builtin);

// ---- signature.c ----

signature *signature_parse(arena *from, const char *text);

// ---- forms.c ----

// Returns false if `form` is not a special form.
bool compile_form(compiler *c, const node *form, bool used);
bool compile_is_form(const char *name);

// ---- imports.c ----

typedef struct parsed_file {
    source *source;
    const node *forms;
} parsed_file;

// Reads the request's source and what it imports. Returns those to compile, imports first.
parsed_file *imports_gather(compiler *c, const compile_request *request, uint32_t *count);
bool node_is_form(const node *form, const char *head);

#endif
