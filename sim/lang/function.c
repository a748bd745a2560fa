// Compiles parameter lists, function bodies and closures.
#include "sim/lang/compiler.h"

static const node *after_parameter(const node *item) {
    bool has_default = item->kind == NODE_KEYWORD && item->next;
    return has_default ? item->next->next : item->next;
}

static bool is_repeated(const node *parameters, const node *item) {
    for (const node *p = parameters->first; p != item; p = after_parameter(p))
        if (strcmp(p->text, item->text) == 0 && strcmp(p->text, "_") != 0) return true;
    return false;
}

void function_declare(compiler *c, routine *compiled, const node *parameters) {
    uint32_t capacity = 0;
    for (const node *p = parameters->first; p; p = after_parameter(p)) {
        if (compiled->arity + compiled->keyword_count == LOCALS_MAX) {
            compile_error(c, p, "too many parameters; the limit is %d", LOCALS_MAX);
            return;
        }
        if (is_repeated(parameters, p)) compile_error(c, p, "`%s` is a parameter twice", p->text);
        if (p->kind != NODE_KEYWORD) {
            if (compiled->keyword_count > 0)
                compile_error(c, p, "positional parameters come before keywords");
            compiled->arity++;
            continue;
        }
        if (!p->next) compile_error(c, p, "`:%s` needs a default", p->text);
        APPEND(&c->unit->arena, compiled->keywords, compiled->keyword_count, capacity,
               compile_symbol(c, p, p->text));
    }
}

// A keyword that was not given arrives as nil. A default may use the parameters before its own.
static void bind_keyword(compiler *c, const node *keyword, uint32_t slot) {
    node *name = bs_arena_copy(&c->scratch, keyword, sizeof *keyword);
    if (!name || !keyword->next) return;
    uint32_t given = 0;
    emit_jump(c, keyword, OP_JUMP_GIVEN, slot, &given);
    compile_expression(c, keyword->next, true);
    emit(c, keyword, OP_MOVE, slot, c->function->top, 0);
    emit_landing(c, given);
    name->kind = NODE_NAME;
    scope_name(c, name, slot, false);
}

static void bind_parameters(compiler *c, const node *parameters) {
    for (const node *p = parameters->first; p; p = after_parameter(p)) scope_claim(c, p);
    uint32_t slot = 1;
    for (const node *p = parameters->first; p; p = after_parameter(p), slot++) {
        if (p->kind == NODE_KEYWORD) {
            bind_keyword(c, p, slot);
        } else {
            scope_name(c, p, slot, false);
        }
    }
}

static void compile_routine(compiler *c, const node *at, const node *parameters, const node *first,
                            uint32_t count) {
    if (parameters) bind_parameters(c, parameters);
    if (count == 0) emit_value(c, at, VALUE_NIL);
    for (const node *form = first; count > 0; form = form->next, count--) {
        compile_expression(c, form, count == 1);
        at = form;
    }
    routine_end(c, at);
}

void function_define(compiler *c, routine *compiled, const node *parameters, const node *body) {
    builder function;
    uint32_t count = 0;
    for (const node *form = body; form; form = form->next) count++;
    routine_begin(c, &function, compiled);
    compile_routine(c, parameters, parameters, body, count);
}

void function_closure(compiler *c, const node *at, const node *parameters, const node *first,
                      uint32_t count) {
    char name[BS_MAX_NAME_BYTES + 1];
    const char *outer = c->function->routine->name;
    line_buffer line = line_start(name, sizeof name);
    line_add(&line, "%s%s", c->function->outer ? "" : "fn in ", outer);
    routine *compiled = routine_create(c, name);
    if (!compiled) return;

    builder function;
    if (parameters) function_declare(c, compiled, parameters);
    routine_begin(c, &function, compiled);
    compile_routine(c, at, parameters, first, count);

    emit_value(c, at, value_make(TAG_LAMBDA, compiled->number));
    if (function.capture_count == 0) return;
    uint32_t top = scope_claim(c, at);
    for (uint32_t i = 0; i < function.capture_count; i++) {
        node *captured = bs_arena_copy(&c->scratch, function.captures[i], sizeof *captured);
        if (!captured) break;
        captured->span = at->span;
        compile_push(c, captured);
    }
    emit(c, at, OP_CLOSURE, top, function.capture_count + 1, 0);
    scope_close(c, top);
}
