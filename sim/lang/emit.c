// The compiler's output: instructions, constants, symbols, scopes and errors.
#include "sim/lang/compiler.h"
#include "sim/lang/lookalike.h"

// ---- Errors ----

PRINTF(4, 0)
static void report(compiler *c, const node *at, diagnostic found, const char *format,
                   va_list arguments) {
    char message[MESSAGE_BYTES];
    line_buffer line = line_start(message, sizeof message);
    line_add_list(&line, format, arguments);
    char note[LOOKALIKE_NOTE_BYTES];
    if (!found.warning && c->source && c->diagnostics->error_count < DIAGNOSTICS_MAX &&
        lookalike_explain(c->source->text, c->source->size, at->span, note))
        line_add(&line, "; %s", note);
    found.source = c->source;
    found.span = at->span;
    found.message = message;
    diagnostics_add(c->diagnostics, &found);
}

void compile_error(compiler *c, const node *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(c, at, (diagnostic){0}, format, arguments);
    va_end(arguments);
}

void compile_misspelt(compiler *c, const node *at, const char *suggestion, const char *format,
                      ...) {
    va_list arguments;
    va_start(arguments, format);
    report(c, at, (diagnostic){.suggestion = suggestion}, format, arguments);
    va_end(arguments);
}

void compile_warning(compiler *c, const node *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    report(c, at, (diagnostic){.warning = true}, format, arguments);
    va_end(arguments);
}

bool compile_is_stopped(const compiler *c) {
    return c->out_of_memory || c->scratch.failed || c->unit->arena.failed ||
           c->diagnostics->error_count == DIAGNOSTICS_MAX;
}

// A limit that is passed once is passed again by all that follows, so only the first is told.
static void report_limit(compiler *c, const node *at, const char *what, int limit) {
    if (c->diagnostics->error_count == 0) compile_error(c, at, "%s; the limit is %d", what, limit);
}

// ---- Code ----

uint32_t compile_symbol(compiler *c, const node *at, const char *text) {
    uint32_t symbol = program_find_symbol(c->program, text, strlen(text));
    if (symbol != NOT_FOUND) return symbol;
    if (c->program->symbol_count == SYMBOLS_MAX || c->program->name_count == NAMES_MAX) {
        report_limit(c, at, "the program has too many names and strings", SYMBOLS_MAX);
        return 0;
    }
    unit *u = c->unit;
    APPEND(&u->arena, u->symbols, u->symbol_count, c->capacity.symbols,
           bs_arena_text(&u->arena, text, strlen(text)));
    symbol = program_add_symbol(c->program, text);
    c->out_of_memory |= symbol == NOT_FOUND;
    return symbol == NOT_FOUND ? 0 : symbol;
}

uint32_t emit_next(const compiler *c) {
    return c->function->routine->code_size;
}

uint32_t emit(compiler *c, const node *at, opcode op, uint32_t a, uint32_t b, uint32_t third) {
    builder *f = c->function;
    routine *r = f->routine;
    uint32_t here = r->code_size;
    if (here == CODE_MAX) {
        report_limit(c, at, "this function has too many instructions", CODE_MAX);
        return here;
    }
    if (!bs_arena_reserve(&c->scratch, &r->code, &f->capacity.code, here + 1, sizeof *r->code))
        return here;
    if (!bs_arena_reserve(&c->scratch, &r->spans, &f->capacity.spans, here + 1, sizeof *r->spans))
        return here;
    r->code[here] = (instruction){op, (uint16_t)a, (uint16_t)b, (uint16_t)third};
    r->spans[r->code_size++] = at->span;
    return here;
}

uint32_t emit_constant(compiler *c, const node *at, value constant) {
    routine *r = c->function->routine;
    uint32_t index = r->constant_count;
    if (index == CODE_MAX) {
        report_limit(c, at, "this function has too many constants", CODE_MAX);
        return 0;
    }
    APPEND(&c->unit->arena, r->constants, r->constant_count, c->function->capacity.constants,
           constant);
    return index;
}

void emit_value(compiler *c, const node *at, value constant) {
    emit(c, at, OP_CONST, c->function->top, emit_constant(c, at, constant), 0);
}

void emit_jump(compiler *c, const node *at, opcode op, uint32_t a, uint32_t *chain) {
    uint32_t here = emit(c, at, op, a, *chain, 0);
    if (here < emit_next(c)) *chain = here + 1;
}

void emit_landing(compiler *c, uint32_t chain) {
    while (chain > 0) {
        instruction *jump = &c->function->routine->code[chain - 1];
        chain = jump->b;
        jump->b = (uint16_t)emit_next(c);
    }
}

// ---- Scopes ----

uint32_t scope_claim(compiler *c, const node *at) {
    builder *f = c->function;
    if (f->top == REGISTERS_MAX)
        report_limit(c, at, "this expression holds too many values at once", REGISTERS_MAX);
    if (f->routine->registers < f->top + 2) f->routine->registers = f->top + 2;
    return f->top++;
}

void scope_name(compiler *c, const node *name, uint32_t slot, bool checked) {
    builder *f = c->function;
    routine *r = f->routine;
    value literal;
    if (name->kind != NODE_NAME || compile_literal(c, name, &literal)) {
        compile_error(c, name, "expected a name to bind");
        return;
    }
    if (f->local_count == LOCALS_MAX) {
        report_limit(c, name, "too many locals are in scope", LOCALS_MAX);
        return;
    }
    uint32_t index = r->variable_count;
    const char *text = bs_arena_text(&c->unit->arena, name->text, strlen(name->text));
    APPEND(&c->unit->arena, r->variables, r->variable_count, f->capacity.variables,
           (variable){text, slot, emit_next(c), CODE_MAX});
    if (index == r->variable_count) return;
    APPEND(&c->scratch, f->locals, f->local_count, f->capacity.locals,
           (local){.name = name, .slot = slot, .variable = index, .checked = checked});
}

local *scope_find(const builder *function, const char *name) {
    for (uint32_t i = function->local_count; i-- > 0;)
        if (strcmp(function->locals[i].name->text, name) == 0) return &function->locals[i];
    return NULL;
}

void scope_close(compiler *c, uint32_t top) {
    builder *f = c->function;
    while (f->local_count > 0 && f->locals[f->local_count - 1].slot >= top) {
        const local *ended = &f->locals[--f->local_count];
        f->routine->variables[ended->variable].end = emit_next(c);
        if (ended->checked && !ended->used && ended->name->text[0] != '_')
            compile_warning(c, ended->name, "`%s` is never used", ended->name->text);
    }
    f->top = top;
}

// ---- Routines ----

routine *routine_create(compiler *c, const char *name) {
    unit *u = c->unit;
    routine *made = bs_arena_take(&u->arena, sizeof *made);
    if (!made) return NULL;
    *made = (routine){.name = bs_arena_text(&u->arena, name, strlen(name)),
                      .source = c->source,
                      .registers = 2,
                      .number = c->program->routine_count};
    APPEND(&u->arena, u->routines, u->routine_count, c->capacity.routines, made);
    c->out_of_memory |= !program_add_routine(c->program, made);
    return made->name ? made : NULL;
}

void routine_begin(compiler *c, builder *function, routine *compiled) {
    *function = (builder){.outer = c->function, .routine = compiled, .top = 1};
    c->function = function;
}

void routine_end(compiler *c, const node *at) {
    routine *r = c->function->routine;

    emit(c, at, OP_RETURN, c->function->top, 0, 0);
    scope_close(c, 1);
    r->code = bs_arena_copy(&c->unit->arena, r->code, r->code_size * sizeof *r->code);
    r->spans = bs_arena_copy(&c->unit->arena, r->spans, r->code_size * sizeof *r->spans);
    c->function = c->function->outer;
}
