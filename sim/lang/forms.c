// The special forms: those that decide whether, when and where their arguments are evaluated.
#include "sim/lang/compile.h"
#include "sim/lang/compiler.h"

// `rest` is what follows the form's name.
typedef void form_compiler(compiler *c, const node *form, const node *rest, bool used);

static void give_nil(compiler *c, const node *form, bool used) {
    if (used) emit_value(c, form, VALUE_NIL);
}

// Moves the last value down to `top`, and frees the registers from there up.
static void close_with_value(compiler *c, const node *form, uint32_t top, bool used) {
    if (used && c->function->top != top) emit(c, form, OP_MOVE, top, c->function->top, 0);
    scope_close(c, top);
}

static void jump_on(compiler *c, const node *test, opcode op, uint32_t *chain) {
    uint32_t top = c->function->top;
    emit_jump(c, test, op, compile_operand(c, test), chain);
    scope_close(c, top);
}

static void call_builtin(compiler *c, const node *at, const char *name, uint32_t top) {
    emit(c, at, OP_BUILTIN, top, program_find_builtin(c->program, name), c->function->top - top);
    scope_close(c, top);
}

static bool is_else(const node *test) {
    return (test->kind == NODE_KEYWORD || test->kind == NODE_NAME) && !strcmp(test->text, "else");
}

// ---- Names ----

static void form_let(compiler *c, const node *form, const node *rest, bool used) {
    if (rest->kind != NODE_VECTOR || rest->count % 2 != 0) {
        compile_error(c, rest, "expected pairs of a name and a value: [a 1 b 2]");
        return;
    }
    uint32_t top = c->function->top;
    for (const node *name = rest->first; name; name = name->next->next)
        scope_name(c, name, compile_push(c, name->next), true);
    compile_body(c, form, rest->next, used);
    close_with_value(c, form, top, used);
}

static void form_set(compiler *c, const node *form, const node *name, bool used) {
    (void)used;
    compile_expression(c, name->next, true);
    const local *own = scope_find(c->function, name->text);
    const definition *defined = compile_find_definition(c, name->text);
    if (name->kind != NODE_NAME) {
        compile_error(c, name, "expected a name to set");
    } else if (own) {
        emit(c, form, OP_MOVE, own->slot, c->function->top, 0);
    } else if (compile_is_local(c, name->text)) {
        compile_error(c, name, "cannot set `%s` here: a closure or a child task has only a copy",
                      name->text);
    } else if (defined && defined->kind == DEFINED_VARIABLE) {
        emit(c, form, OP_SET_GLOBAL, c->function->top, defined->slot, 0);
    } else if (defined || program_find_builtin(c->program, name->text) != NOT_FOUND) {
        compile_error(c, name, "cannot set `%s`: only a local or a `defvar` can change",
                      name->text);
    } else {
        compile_unknown_name(c, name);
    }
}

static void form_fn(compiler *c, const node *form, const node *rest, bool used) {
    (void)used;
    if (rest->kind == NODE_VECTOR) {
        function_closure(c, form, rest, rest->next, form->count - 2);
    } else {
        compile_error(c, rest, "expected a vector of parameters");
    }
}

static void form_misplaced(compiler *c, const node *form, const node *rest, bool used) {
    (void)rest, (void)used;
    compile_error(c, form->first, "`%s` belongs at the top level of a file", form->first->text);
}

// ---- Choices ----

static void form_do(compiler *c, const node *form, const node *rest, bool used) {
    compile_body(c, form, rest, used);
}

static void form_if(compiler *c, const node *form, const node *test, bool used) {
    uint32_t otherwise = 0, end = 0;
    jump_on(c, test, OP_JUMP_UNLESS, &otherwise);
    compile_expression(c, test->next, used);
    if (used || test->next->next) emit_jump(c, form, OP_JUMP, 0, &end);
    emit_landing(c, otherwise);
    compile_body(c, form, test->next->next, used);
    emit_landing(c, end);
}

static void form_when(compiler *c, const node *form, const node *test, bool used) {
    uint32_t skipped = 0, end = 0;
    jump_on(c, test, node_is_form(form, "when") ? OP_JUMP_UNLESS : OP_JUMP_IF, &skipped);
    compile_body(c, form, test->next, used);
    if (used) emit_jump(c, form, OP_JUMP, 0, &end);
    emit_landing(c, skipped);
    give_nil(c, form, used);
    emit_landing(c, end);
}

static void form_cond(compiler *c, const node *form, const node *rest, bool used) {
    if (form->count % 2 == 0) {
        compile_error(c, form, "`cond` takes pairs of a test and a result");
        return;
    }
    uint32_t end = 0;
    for (const node *test = rest; test; test = test->next->next) {
        uint32_t next = 0;
        if (!is_else(test)) jump_on(c, test, OP_JUMP_UNLESS, &next);
        compile_expression(c, test->next, used);
        emit_jump(c, test, OP_JUMP, 0, &end);
        emit_landing(c, next);
    }
    give_nil(c, form, used);
    emit_landing(c, end);
}

static void jump_if_equal(compiler *c, uint32_t subject, const node *key, uint32_t *chain) {
    uint32_t top = c->function->top;
    emit(c, key, OP_MOVE, scope_claim(c, key), subject, 0);
    compile_push(c, key);
    call_builtin(c, key, "=", top);
    emit_jump(c, key, OP_JUMP_IF, top, chain);
}

static void form_case(compiler *c, const node *form, const node *rest, bool used) {
    uint32_t subject = compile_push(c, rest), end = 0;
    const node *key = rest->next;
    for (; key && key->next && !is_else(key); key = key->next->next) {
        uint32_t matched = 0, next = 0;
        if (key->kind != NODE_LIST) jump_if_equal(c, subject, key, &matched);
        for (const node *one = key->kind == NODE_LIST ? key->first : NULL; one; one = one->next)
            jump_if_equal(c, subject, one, &matched);
        emit_jump(c, key, OP_JUMP, 0, &next);
        emit_landing(c, matched);
        compile_expression(c, key->next, used);
        emit_jump(c, key, OP_JUMP, 0, &end);
        emit_landing(c, next);
    }
    if (key && is_else(key)) key = key->next;
    if (key && key->next) compile_error(c, key->next, "nothing may follow the default of `case`");
    compile_body(c, form, key, used);
    emit_landing(c, end);
    close_with_value(c, form, subject, used);
}

static void form_and_or(compiler *c, const node *form, const node *rest, bool used) {
    (void)used;
    bool all = node_is_form(form, "and");
    uint32_t end = 0;
    if (!rest) emit_value(c, form, all ? VALUE_TRUE : VALUE_NIL);
    for (; rest; rest = rest->next) {
        compile_expression(c, rest, true);
        if (rest->next)
            emit_jump(c, rest, all ? OP_JUMP_UNLESS : OP_JUMP_IF, c->function->top, &end);
    }
    emit_landing(c, end);
}

// ---- Loops ----

static void compile_each(compiler *c, const node *form, const node *name, const node *over,
                         const node *body) {
    uint32_t top = compile_push(c, over), test = 0;
    emit_value(c, over, value_of_number(0));
    scope_claim(c, over);
    emit_jump(c, over, OP_JUMP, 0, &test);

    uint32_t start = emit_next(c), item = scope_claim(c, over);
    if (name) scope_name(c, name, item, false);
    compile_body(c, form, body, false);
    emit_landing(c, test);
    emit(c, over, OP_EACH, top, start, 0);
    scope_close(c, top);
}

static void form_repeat(compiler *c, const node *form, const node *rest, bool used) {
    compile_each(c, form, NULL, rest, rest->next);
    give_nil(c, form, used);
}

static void form_for(compiler *c, const node *form, const node *rest, bool used) {
    if (rest->kind != NODE_VECTOR || rest->count != 2) {
        compile_error(c, rest, "expected a name and a count or a vector: [i 10]");
        return;
    }
    compile_each(c, form, rest->first, rest->first->next, rest->next);
    give_nil(c, form, used);
}

static void form_while(compiler *c, const node *form, const node *test, bool used) {
    uint32_t start = emit_next(c), end = 0;
    jump_on(c, test, OP_JUMP_UNLESS, &end);
    compile_body(c, form, test->next, false);
    emit(c, form, OP_LOOP, 0, start, 0);
    emit_landing(c, end);
    give_nil(c, form, used);
}

static void form_forever(compiler *c, const node *form, const node *rest, bool used) {
    uint32_t start = emit_next(c);
    compile_body(c, form, rest, false);
    emit(c, form, OP_LOOP, 0, start, 0);
    give_nil(c, form, used);
}

// ---- Time and tasks ----

static void form_wait(compiler *c, const node *form, const node *rest, bool used) {
    compile_expression(c, rest, true);
    emit(c, form, OP_WAIT, c->function->top, 0, 0);
    give_nil(c, form, used);
}

static void form_wait_until(compiler *c, const node *form, const node *test, bool used) {
    uint32_t start = emit_next(c), end = 0;
    jump_on(c, test, OP_JUMP_IF, &end);
    emit_value(c, form, value_of_number(1));
    emit(c, form, OP_WAIT, c->function->top, 0, 0);
    emit(c, form, OP_LOOP, 0, start, 0);
    emit_landing(c, end);
    give_nil(c, form, used);
}

static void form_until(compiler *c, const node *form, const node *test, bool used) {
    builder *f = c->function;
    routine *r = f->routine;
    uint32_t top = f->top, index = r->guard_count, end = 0;
    APPEND(&c->unit->arena, r->guards, r->guard_count, f->capacity.guards, (guard){0});
    emit_value(c, form, VALUE_NIL);
    scope_claim(c, form);

    uint32_t start = emit_next(c), registers = r->registers;
    r->registers = f->top + 1;
    compile_expression(c, test, true);
    uint32_t borrowed = r->registers - f->top;
    if (r->registers < registers) r->registers = registers;

    uint32_t at = emit_next(c);
    emit_jump(c, test, OP_UNTIL, f->top, &end);
    for (uint32_t i = 0; i < borrowed; i++) scope_claim(c, test);
    compile_body(c, form, test->next, false);
    emit(c, form, OP_UNTIL_END, 0, 0, 0);
    emit_landing(c, end);
    if (end > 0 && index < r->guard_count) {
        r->code[at].c = (uint16_t)borrowed;
        r->guards[index] = (guard){start, at, emit_next(c)};
    }
    scope_close(c, top);
    give_nil(c, form, used);
}

static void form_fork(compiler *c, const node *form, const node *rest, bool used) {
    function_closure(c, form, NULL, rest, form->count - 1);
    emit(c, form, OP_FORK, c->function->top, 1, JOIN_NONE);
    give_nil(c, form, used);
}

static void form_par_race(compiler *c, const node *form, const node *rest, bool used) {
    uint32_t top = c->function->top;
    for (; rest; rest = rest->next) {
        function_closure(c, rest, NULL, rest, 1);
        scope_claim(c, rest);
    }
    emit(c, form, OP_FORK, top, form->count - 1, node_is_form(form, "par") ? JOIN_ALL : JOIN_FIRST);
    scope_close(c, top);
    give_nil(c, form, used);
}

// ---- The table ----

enum { MANY = INT32_MAX };

static const struct form {
    const char *name, *syntax;
    uint32_t min, max;
    form_compiler *compile;
    const char *help;
} FORMS[] = {
    {"defn", "name [a b :option default] \"doc\" body...", 0, MANY, form_misplaced,
     "Defines a function. A keyword that is left out, or nil, takes its default."},
    {"def", "name value", 0, MANY, form_misplaced, "Defines a constant."},
    {"defvar", "name value", 0, MANY, form_misplaced,
     "Defines a global that `set!` may change. It keeps its value through a reload."},
    {"defstruct", "name field...", 0, MANY, form_misplaced,
     "Defines a struct: `(name :field 1)` makes one, and `(:field s)` reads it."},
    {"defenum", "name member...", 0, MANY, form_misplaced, "Defines the values `name.member`."},
    {"import", "\"file.bs\"", 0, MANY, form_misplaced, "Loads another file's definitions, once."},
    {"fn", "[a b] body...", 1, MANY, form_fn, "A closure, with copies of the locals that it uses."},
    {"let", "[a 1 b 2] body...", 1, MANY, form_let, "Binds locals, in order."},
    {"set!", "name value", 2, 2, form_set, "Changes a local of this function, or a `defvar`."},
    {"do", "body...", 0, MANY, form_do, "Evaluates each form, and gives the last value."},
    {"if", "test then else", 2, 3, form_if, "Chooses. Only `false` and `nil` are false."},
    {"when", "test body...", 1, MANY, form_when, "Runs the body if the test is true."},
    {"unless", "test body...", 1, MANY, form_when, "Runs the body if the test is false."},
    {"cond", "test result ... :else result", 0, MANY, form_cond,
     "Gives the result of the first true test, or nil."},
    {"case", "value key result ... default", 1, MANY, form_case,
     "Gives the result of the first equal key, else the default or nil. A list is several keys."},
    {"and", "value...", 0, MANY, form_and_or, "Gives the first false value, or the last."},
    {"or", "value...", 0, MANY, form_and_or, "Gives the first true value, or the last."},
    {"repeat", "n body...", 1, MANY, form_repeat, "Runs the body n times, rounded down."},
    {"for", "[name n-or-vector] body...", 1, MANY, form_for,
     "Runs the body for each number from 0 to n - 1, or for each element."},
    {"while", "test body...", 1, MANY, form_while,
     "Runs the body for as long as the test is true."},
    {"forever", "body...", 0, MANY, form_forever, "Runs the body again and again. It must wait."},
    {"wait", "ticks", 1, 1, form_wait, "Pauses this task. Ticks are rounded down; 0 is no pause."},
    {"wait-until", "test", 1, 1, form_wait_until,
     "Pauses until the test is true: now or on a later tick."},
    {"until", "test body...", 1, MANY, form_until,
     "Runs the body, and drops it with the tasks that it forked on the first tick that the test is "
     "true."},
    {"fork", "body...", 0, MANY, form_fork,
     "Runs the body as a child task, which dies with its actor."},
    {"par", "form...", 1, MANY, form_par_race,
     "Runs each form as a child task, and waits for all."},
    {"race", "form...", 1, MANY, form_par_race,
     "Runs each form as a child task, waits for the first to end, and drops the rest."},
};

enum { FORM_COUNT = sizeof FORMS / sizeof *FORMS };

static const struct form *find_form(const char *name) {
    for (const struct form *row = FORMS; row < FORMS + FORM_COUNT; row++)
        if (row->name[0] == name[0] && strcmp(row->name, name) == 0) return row;
    return NULL;
}

bool compile_is_form(const char *name) {
    return find_form(name) != NULL;
}

bool compile_form(compiler *c, const node *form, bool used) {
    const struct form *row = form->first->kind == NODE_NAME ? find_form(form->first->text) : NULL;
    if (!row) return false;
    if (form->count - 1 < row->min || form->count - 1 > row->max) {
        compile_error(c, form, "expected (%s %s)", row->name, row->syntax);
    } else {
        row->compile(c, form, form->first->next, used);
    }
    return true;
}

bool compile_form_reference(size_t index, bs_reference *entry) {
    if (index >= FORM_COUNT) return false;
    *entry = (bs_reference){"Forms", FORMS[index].name, FORMS[index].syntax, FORMS[index].help};
    return true;
}
