// Compiles literals, names, vectors and field reads, and hands other forms on.
#include "sim/lang/compile.h"
#include "sim/lang/compiler.h"
#include "sim/lang/lookalike.h"

#include <stdio.h>

const definition *compile_find_definition(const compiler *c, const char *name) {
    return program_find_definition(c->program, name, strlen(name));
}

bool compile_is_local(const compiler *c, const char *name) {
    for (const builder *f = c->function; f; f = f->outer)
        if (scope_find(f, name)) return true;
    return false;
}

bool compile_literal(compiler *c, const node *form, value *literal) {
    if (form->kind == NODE_NUMBER) {
        *literal = value_of_number(form->number);
    } else if (form->kind == NODE_SYMBOL || form->kind == NODE_STRING) {
        value_tag tag = form->kind == NODE_SYMBOL ? TAG_SYMBOL : TAG_STRING;
        *literal = value_make(tag, compile_symbol(c, form, form->text));
    } else if (form->kind == NODE_NAME && strcmp(form->text, "nil") == 0) {
        *literal = VALUE_NIL;
    } else if (form->kind == NODE_NAME && strcmp(form->text, "true") == 0) {
        *literal = VALUE_TRUE;
    } else if (form->kind == NODE_NAME && strcmp(form->text, "false") == 0) {
        *literal = VALUE_FALSE;
    } else {
        return false;
    }
    return true;
}

void compile_unknown_name(compiler *c, const node *name) {
    const program *p = c->program;
    speller spelling = {.word = name->text};
    for (const builder *f = c->function; f; f = f->outer)
        for (uint32_t i = 0; i < f->local_count; i++)
            speller_offer(&spelling, f->locals[i].name->text);
    for (uint32_t i = 0; i < p->builtin_count; i++) speller_offer(&spelling, p->builtins[i]->name);
    bs_reference form;
    for (size_t i = 0; compile_form_reference(i, &form); i++) speller_offer(&spelling, form.name);
    for (uint32_t i = 0; i < p->symbol_count; i++)
        if (p->symbols[i].definition) speller_offer(&spelling, program_symbol_text(p, i));

    // The error tells how to replace a curly quote or its like, so no suggestion may keep one.
    char quoted[BS_MAX_NAME_BYTES + 2] = "'";
    if (name == c->wanted_symbol && !lookalike_is_in_name(name->text))
        spelling.best = strcat(quoted, name->text);
    if (strcmp(name->text, "print") == 0) spelling.best = "emit";
    compile_misspelt(c, name, spelling.best, "unknown name `%s`", name->text);
}

static void compile_capture(compiler *c, const node *name) {
    builder *f = c->function;
    uint32_t index = 0;
    while (index < f->capture_count && strcmp(f->captures[index]->text, name->text) != 0) index++;
    if (index == LOCALS_MAX) {
        compile_error(c, name, "this closure captures too many locals; the limit is %d",
                      LOCALS_MAX);
    } else if (index == f->capture_count) {
        APPEND(&c->scratch, f->captures, f->capture_count, f->capacity.captures, name);
    }
    emit(c, name, OP_CAPTURE, f->top, index, 0);
}

// Returns false if the name is not of the form `enum.member`.
static bool compile_member(compiler *c, const node *name) {
    const char *dot = strrchr(name->text, '.');
    size_t prefix = dot ? (size_t)(dot - name->text) : 0;
    const definition *type = program_find_definition(c->program, name->text, prefix);
    if (!type || type->kind != DEFINED_ENUM) return false;

    speller spelling = {.word = name->text + prefix + 1};
    for (uint32_t i = 0; i < type->member_count; i++) {
        if (strcmp(type->members[i], spelling.word) == 0) {
            emit_value(c, name, value_make(TAG_MEMBER, compile_symbol(c, name, name->text)));
            return true;
        }
        speller_offer(&spelling, type->members[i]);
    }
    char meant[2 * BS_MAX_NAME_BYTES + 2];
    if (spelling.best)
        snprintf(meant, sizeof meant, "%.*s.%s", (int)prefix, name->text, spelling.best);
    compile_misspelt(c, name, spelling.best ? meant : NULL, "`%.*s` has no member `%s`",
                     (int)prefix, name->text, spelling.word);
    return true;
}

static void compile_defined(compiler *c, const node *name, const definition *defined) {
    switch (defined->kind) {
    case DEFINED_FUNCTION:
        // The standard library keeps its own functions, whatever a script calls by their names.
        emit_value(c, name,
                   c->source->standard ? value_make(TAG_LAMBDA, defined->routine->number)
                                       : value_make(TAG_FUNCTION, defined->symbol));
        break;
    case DEFINED_CONSTANT:
    case DEFINED_VARIABLE: emit(c, name, OP_GLOBAL, c->function->top, defined->slot, 0); break;
    case DEFINED_STRUCT:
        compile_error(c, name, "`%s` is a struct: make one with (%s :field value)", name->text,
                      name->text);
        break;
    case DEFINED_ENUM:
        compile_error(c, name, "`%s` is an enum: name a member, as %s.member", name->text,
                      name->text);
        break;
    }
}

static void compile_name(compiler *c, const node *name) {
    local *own = scope_find(c->function, name->text);
    if (own) {
        own->used = true;
        emit(c, name, OP_MOVE, c->function->top, own->slot, 0);
        return;
    }
    const definition *defined = compile_find_definition(c, name->text);
    uint32_t builtin = program_find_builtin(c->program, name->text);
    if (compile_is_local(c, name->text)) {
        compile_capture(c, name);
    } else if (defined) {
        compile_defined(c, name, defined);
    } else if (builtin != NOT_FOUND) {
        compile_builtin_value(c, name, builtin);
    } else if (compile_is_form(name->text)) {
        compile_error(c, name, "`%s` is a form, and must come first in a list", name->text);
    } else if (!compile_member(c, name)) {
        compile_unknown_name(c, name);
    }
}

static void compile_vector(compiler *c, const node *form) {
    uint32_t top = c->function->top;
    for (const node *item = form->first; item; item = item->next) compile_push(c, item);
    emit(c, form, OP_VECTOR, top, form->count, 0);
    scope_close(c, top);
}

static void compile_field(compiler *c, const node *form) {
    const node *key = form->first;
    if (form->count != 2) {
        compile_error(c, form, "expected one struct to read: (:%s struct)", key->text);
        return;
    }
    uint32_t top = c->function->top, holder = compile_operand(c, key->next);
    emit(c, form, OP_FIELD, top, holder, compile_symbol(c, key, key->text));
    scope_close(c, top);
}

void compile_expression(compiler *c, const node *form, bool used) {
    value literal;
    if (compile_is_stopped(c)) return;
    if (compile_literal(c, form, &literal)) {
        if (used) emit_value(c, form, literal);
    } else if (form->kind == NODE_NAME) {
        compile_name(c, form);
    } else if (form->kind == NODE_VECTOR) {
        compile_vector(c, form);
    } else if (form->kind == NODE_KEYWORD) {
        compile_error(c, form, "`:%s` names an argument, and is not a value; a symbol is '%s",
                      form->text, form->text);
    } else if (!form->first) {
        compile_error(c, form, "an empty list does nothing; an empty vector is []");
    } else if (form->first->kind == NODE_KEYWORD) {
        compile_field(c, form);
    } else if (!compile_form(c, form, used)) {
        compile_call(c, form);
    }
}

void compile_body(compiler *c, const node *at, const node *first, bool used) {
    if (!first && used) emit_value(c, at, VALUE_NIL);
    for (const node *form = first; form; form = form->next)
        compile_expression(c, form, used && !form->next);
}

uint32_t compile_push(compiler *c, const node *form) {
    compile_expression(c, form, true);
    return scope_claim(c, form);
}

uint32_t compile_operand(compiler *c, const node *form) {
    local *own = form->kind == NODE_NAME ? scope_find(c->function, form->text) : NULL;
    if (!own) return compile_push(c, form);
    own->used = true;
    return own->slot;
}
