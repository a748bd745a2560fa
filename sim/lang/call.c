// Compiles calls: of arithmetic, builtins, struct constructors and functions.
#include "sim/lang/compiler.h"

#include <stdio.h>

// A call's arguments: positional ones, then pairs of keyword and value.
typedef struct arguments {
    const node *form, *first, *keywords;
    const char *callee;
    uint32_t positional, pairs;
} arguments;

static bool split_arguments(compiler *c, const node *form, arguments *out) {
    const node *head = form->first, *at = head->next;
    *out = (arguments){form, at, NULL, head->kind == NODE_NAME ? head->text : "fn", 0, 0};
    for (; at && at->kind != NODE_KEYWORD; at = at->next) out->positional++;
    for (out->keywords = at; at; at = at->next->next, out->pairs++) {
        const char *fault = NULL;
        if (at->kind != NODE_KEYWORD || out->pairs == LOCALS_MAX) {
            compile_error(c, at, "positional arguments come before keywords");
            return false;
        }
        if (!at->next || at->next->kind == NODE_KEYWORD) fault = "needs a value";
        for (const node *k = out->keywords; k != at; k = k->next->next)
            if (strcmp(k->text, at->text) == 0) fault = "is given twice";
        if (fault) {
            compile_error(c, at, "`:%s` %s", at->text, fault);
            return false;
        }
    }
    return true;
}

static bool check_count(compiler *c, const arguments *given, const signature *s) {
    uint32_t count = given->positional;
    if (count >= s->required && (s->variadic || count <= s->positional)) return true;
    uint32_t bound = count < s->required ? s->required : s->positional;
    bool exact = s->required == s->positional && !s->variadic;
    const char *qualifier = count < bound ? "at least " : "at most ";
    if (exact) qualifier = "";
    compile_error(c, given->form, "`%s` takes %s%u argument%s, but got %u", given->callee,
                  qualifier, bound, bound == 1 ? "" : "s", count);
    return false;
}

// The parameter that a keyword names, or NOT_FOUND after an error.
static uint32_t find_keyword(compiler *c, const arguments *given, const signature *s,
                             const node *keyword) {
    speller spelling = {.word = keyword->text};
    for (uint32_t i = s->positional; i < s->count; i++) {
        if (strcmp(s->parameters[i].name, keyword->text) == 0) return i;
        speller_offer(&spelling, s->parameters[i].name);
    }
    char meant[BS_MAX_NAME_BYTES + 2];
    if (spelling.best) snprintf(meant, sizeof meant, ":%s", spelling.best);
    compile_misspelt(c, keyword, spelling.best ? meant : NULL, "`%s` has no `:%s`", given->callee,
                     keyword->text);
    return NOT_FOUND;
}

// ---- Arithmetic ----

// Returns false unless this is + - * or / with two operands or more.
static bool compile_arithmetic(compiler *c, const arguments *given, const bs_builtin *row) {
    static const char SIGNS[] = "+-*/";
    const char *sign = row->name[1] == '\0' ? strchr(SIGNS, row->name[0]) : NULL;
    if (!sign || given->positional < 2 || given->pairs > 0) return false;
    opcode op = (opcode)(OP_ADD + 2 * (sign - SIGNS));

    const node *left = given->first, *right = left->next;
    uint32_t top = c->function->top, sum;
    if (given->positional == 2 && left->kind == NODE_NUMBER && (*sign == '+' || *sign == '*')) {
        sum = compile_operand(c, right);
        emit(c, given->form, op + 1, top, sum,
             emit_constant(c, left, value_of_number(left->number)));
        scope_close(c, top);
        return true;
    }
    // A local can be read in place only if the next operand cannot set it.
    sum = right->first ? compile_push(c, left) : compile_operand(c, left);
    for (; right; right = right->next) {
        bool constant = right->kind == NODE_NUMBER;
        uint32_t operand = constant ? emit_constant(c, right, value_of_number(right->number))
                                    : compile_operand(c, right);
        emit(c, given->form, op + constant, top, sum, operand);
        scope_close(c, top);
        sum = scope_claim(c, right);
    }
    scope_close(c, top);
    return true;
}

// ---- Builtins and structs ----

// Lays values out in `count` registers, evaluating them in the order in which they were written.
// Literals come from a template in one copy.
typedef struct layout {
    uint32_t base, template;
} layout;

static void lay_out(compiler *c, layout slots, uint32_t index, const node *form) {
    routine *r = c->function->routine;
    value literal;
    if (compile_literal(c, form, &literal)) {
        if (slots.template + index < r->constant_count)
            r->constants[slots.template + index] = literal;
        return;
    }
    compile_expression(c, form, true);
    emit(c, form, OP_MOVE, slots.base + index, c->function->top, 0);
}

static bool takes_symbol(const node *keyword) {
    return strcmp(keyword->text, "kind") == 0 || strcmp(keyword->text, "tags") == 0 ||
           strcmp(keyword->text, "ease") == 0;
}

static layout start_layout(compiler *c, const node *at, const value *template, uint32_t count) {
    layout slots = {c->function->top, c->function->routine->constant_count};
    for (uint32_t i = 0; i < count; i++) {
        emit_constant(c, at, template[i]);
        scope_claim(c, at);
    }
    emit(c, at, OP_FILL, slots.base, slots.template, count);
    return slots;
}

static const signature *builtin_signature(compiler *c, uint32_t builtin) {
    if (!c->signatures[builtin])
        c->signatures[builtin] =
            signature_parse(&c->scratch, c->program->builtins[builtin]->parameters);
    return c->signatures[builtin];
}

static opcode builtin_opcode(const bs_builtin *row, uint32_t count) {
    static const struct {
        const char *name;
        uint32_t count;
        opcode op;
    } SHORT_CUTS[] = {{"x", 0, OP_X},         {"y", 0, OP_Y},     {"dir", 0, OP_DIR},
                      {"speed", 0, OP_SPEED}, {"age", 0, OP_AGE}, {"sin", 1, OP_SIN},
                      {"cos", 1, OP_COS},     {"<", 2, OP_LESS},  {">", 2, OP_GREATER}};
    for (size_t i = 0; i < sizeof SHORT_CUTS / sizeof *SHORT_CUTS; i++)
        if (SHORT_CUTS[i].count == count && strcmp(SHORT_CUTS[i].name, row->name) == 0)
            return SHORT_CUTS[i].op;
    return OP_BUILTIN;
}

static void compile_builtin(compiler *c, const arguments *given, uint32_t builtin) {
    const signature *s = builtin_signature(c, builtin);
    if (!s || compile_arithmetic(c, given, c->program->builtins[builtin])) return;
    if (!check_count(c, given, s)) return;

    value defaults[LOCALS_MAX];
    uint32_t top = c->function->top, count = given->positional;
    for (uint32_t i = 0; i < s->count; i++) {
        const node *fallback = s->parameters[i].fallback;
        if (!fallback || !compile_literal(c, fallback, &defaults[i])) defaults[i] = VALUE_NIL;
        if (i >= count && (defaults[i] != VALUE_NIL || given->pairs > 0)) count = i + 1;
    }

    const node *at = given->first;
    if (given->pairs == 0) {
        for (; at; at = at->next) compile_push(c, at);
        for (uint32_t i = given->positional; i < count; i++) {
            emit_value(c, given->form, defaults[i]);
            scope_claim(c, given->form);
        }
    } else if (s->count == s->positional) {
        find_keyword(c, given, s, given->keywords);
    } else {
        layout slots = start_layout(c, given->form, defaults, s->count);
        for (uint32_t i = 0; at != given->keywords; at = at->next) lay_out(c, slots, i++, at);
        for (; at; at = at->next->next) {
            uint32_t index = find_keyword(c, given, s, at);
            if (takes_symbol(at)) c->wanted_symbol = at->next;
            if (index != NOT_FOUND) lay_out(c, slots, index, at->next);
        }
    }
    emit(c, given->form, builtin_opcode(c->program->builtins[builtin], count), top, builtin, count);
    scope_close(c, top);
}

// As a value, a builtin is `(fn [its required parameters] (builtin those))`.
void compile_builtin_value(compiler *c, const node *name, uint32_t builtin) {
    const signature *s = builtin_signature(c, builtin);
    if (!s) return;
    uint32_t arity = s->variadic ? 2 : s->required;
    node *words = bs_arena_take(&c->scratch, (arity + 1) * sizeof *words);
    char(*texts)[16] = bs_arena_take(&c->scratch, (arity + 1) * sizeof *texts);
    if (!words || !texts) return;
    for (uint32_t i = 0; i <= arity; i++) {
        snprintf(texts[i], sizeof texts[i], "#%u", i);
        words[i] = (node){NODE_NAME, name->span, .text = i ? texts[i] : name->text,
                          .next = i < arity ? &words[i + 1] : NULL};
    }
    node parameters = {NODE_VECTOR, name->span, .count = arity, .first = words->next, .text = ""};
    node call = {NODE_LIST, name->span, .count = arity + 1, .first = words, .text = ""};
    function_closure(c, name, &parameters, &call, 1);
}

// A struct's cells are its name, then each field's name and value.
static void compile_struct(compiler *c, const arguments *given, const definition *type) {
    parameter fields[LOCALS_MAX];
    value cells[1 + 2 * LOCALS_MAX] = {value_make(TAG_SYMBOL, type->symbol)};
    const signature s = {.parameters = fields, .count = type->member_count};
    for (uint32_t i = 0; i < s.count; i++) {
        fields[i] = (parameter){.name = type->members[i]};
        cells[1 + 2 * i] = value_make(TAG_SYMBOL, compile_symbol(c, given->form, fields[i].name));
        cells[2 + 2 * i] = VALUE_NIL;
    }
    if (given->positional > 0) {
        compile_error(c, given->first, "`%s` takes its fields as keywords", given->callee);
        return;
    }

    bool known = true;
    layout slots = start_layout(c, given->form, cells, 1 + 2 * s.count);
    for (const node *at = given->keywords; at; at = at->next->next) {
        uint32_t index = find_keyword(c, given, &s, at);
        known &= index != NOT_FOUND;
        if (index == NOT_FOUND) continue;
        fields[index].fallback = at;
        lay_out(c, slots, 2 + 2 * index, at->next);
    }
    for (uint32_t i = 0; known && i < s.count; i++)
        if (!fields[i].fallback)
            compile_error(c, given->form, "`%s` needs `:%s`", given->callee, fields[i].name);
    emit(c, given->form, OP_STRUCT, slots.base, 1 + 2 * s.count, 0);
    scope_close(c, slots.base);
}

// ---- Functions ----

// A later load may change the function, so the VM checks each call again.
static void check_function_call(compiler *c, const arguments *given, const routine *callee) {
    parameter parameters[LOCALS_MAX];
    signature s = {parameters, callee->arity + callee->keyword_count, callee->arity, callee->arity};
    for (uint32_t i = 0; i < callee->keyword_count; i++)
        parameters[s.positional + i].name = program_symbol_text(c->program, callee->keywords[i]);
    check_count(c, given, &s);
    for (const node *at = given->keywords; at; at = at->next->next) find_keyword(c, given, &s, at);
}

static void compile_function_call(compiler *c, const arguments *given) {
    uint32_t top = compile_push(c, given->form->first);
    for (const node *at = given->first; at; at = at->next) {
        if (at->kind == NODE_KEYWORD) {
            emit_value(c, at, value_make(TAG_SYMBOL, compile_symbol(c, at, at->text)));
            scope_claim(c, at);
        } else {
            compile_push(c, at);
        }
    }
    emit(c, given->form, OP_CALL, top, given->positional, given->pairs);
    scope_close(c, top);
}

void compile_call(compiler *c, const node *form) {
    const node *head = form->first;
    arguments given;
    if (head->kind != NODE_NAME && head->kind != NODE_LIST) {
        compile_error(c, head, "a list is a call, and this is not a function; a vector is [a b]");
        return;
    }
    if (!split_arguments(c, form, &given)) return;

    bool global = head->kind == NODE_NAME && !compile_is_local(c, head->text);
    const definition *defined = global ? compile_find_definition(c, head->text) : NULL;
    uint32_t builtin =
        global && !defined ? program_find_builtin(c->program, head->text) : NOT_FOUND;
    if (builtin != NOT_FOUND) {
        compile_builtin(c, &given, builtin);
    } else if (defined && defined->kind == DEFINED_STRUCT) {
        compile_struct(c, &given, defined);
    } else {
        if (defined && defined->routine) check_function_call(c, &given, defined->routine);
        compile_function_call(c, &given);
    }
}
