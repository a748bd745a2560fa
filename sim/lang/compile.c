// Compiles the top level of each file: declares every name, and then defines it.
#include "sim/lang/compile.h"

#include "sim/hash/hash.h"
#include "sim/lang/compiler.h"

static const char *const DEFINERS[] = {
    [DEFINED_FUNCTION] = "defn",    [DEFINED_CONSTANT] = "def", [DEFINED_VARIABLE] = "defvar",
    [DEFINED_STRUCT] = "defstruct", [DEFINED_ENUM] = "defenum",
};

static bool is_definition(const node *form, definition_kind *kind) {
    for (*kind = 0; *kind <= DEFINED_ENUM; ++*kind)
        if (node_is_form(form, DEFINERS[*kind])) return true;
    return false;
}

static const char *keep_text(compiler *c, const char *text, size_t size) {
    return bs_arena_text(&c->unit->arena, text, size);
}

// ---- Declaring ----

// A doc string may come before the parameters, or after them if a body follows.
typedef struct function_parts {
    const node *parameters, *doc, *body;
} function_parts;

static function_parts split_function(const node *name) {
    function_parts parts = {.parameters = name->next};
    if (parts.parameters && parts.parameters->kind == NODE_STRING) {
        parts.doc = parts.parameters;
        parts.parameters = parts.doc->next;
    }
    parts.body = parts.parameters ? parts.parameters->next : NULL;
    if (parts.body && parts.body->kind == NODE_STRING && parts.body->next) parts.doc = parts.body;
    return parts;
}

static bool declare_function(compiler *c, definition *defined, const node *name) {
    function_parts parts = split_function(name);
    if (!parts.parameters || parts.parameters->kind != NODE_VECTOR) {
        compile_error(c, name, "expected a vector of parameters: (defn %s [] ...)", name->text);
        return false;
    }
    span at = parts.parameters->span;
    defined->parameters = keep_text(c, c->source->text + at.offset + 1, at.size - 2);
    defined->doc = parts.doc ? keep_text(c, parts.doc->text, strlen(parts.doc->text)) : "";
    defined->routine = routine_create(c, name->text);
    if (defined->routine) function_declare(c, defined->routine, parts.parameters);
    return defined->routine != NULL;
}

static void declare_members(compiler *c, definition *defined, const node *name) {
    uint32_t capacity = 0;
    for (const node *member = name->next; member; member = member->next) {
        if (member->kind != NODE_NAME || defined->member_count == LOCALS_MAX) {
            compile_error(c, member, "expected only names, and at most %d", LOCALS_MAX);
            return;
        }
        for (const node *other = name->next; other != member; other = other->next)
            if (strcmp(other->text, member->text) == 0)
                compile_error(c, member, "`%s` is listed twice", member->text);
        APPEND(&c->unit->arena, defined->members, defined->member_count, capacity,
               keep_text(c, member->text, strlen(member->text)));
    }
}

static bool check_name(compiler *c, const node *form) {
    const node *name = form->first->next;
    value literal;
    if (!name || name->kind != NODE_NAME || compile_literal(c, name, &literal)) {
        compile_error(c, name ? name : form, "expected a name after `%s`", form->first->text);
        return false;
    }
    if (compile_is_form(name->text)) {
        compile_error(c, name, "`%s` is a form of the language, and cannot be defined", name->text);
        return false;
    }
    const definition *old = compile_find_definition(c, name->text);
    if (old && old->source == c->source)
        compile_warning(c, name, "`%s` replaces its definition on line %u", name->text, old->line);
    return true;
}

static void declare(compiler *c, const node *form, definition_kind kind) {
    unit *u = c->unit;
    definition *defined = bs_arena_take(&u->arena, sizeof *defined);
    if (!defined || !check_name(c, form)) return;
    const node *name = form->first->next;
    *defined = (definition){.kind = kind,
                            .symbol = compile_symbol(c, name, name->text),
                            .source = c->source,
                            .line = form->span.line};
    if (compile_is_stopped(c)) return;

    if (kind == DEFINED_FUNCTION) {
        if (!declare_function(c, defined, name)) return;
    } else if (kind == DEFINED_STRUCT || kind == DEFINED_ENUM) {
        declare_members(c, defined, name);
    } else {
        if (form->count != 3) compile_error(c, form, "expected (%s name value)", DEFINERS[kind]);
        defined->slot = program_global_slot(c->program, defined->symbol);
        if (defined->slot == SYMBOLS_MAX)
            compile_error(c, name, "the program has too many globals");
    }
    APPEND(&u->arena, u->definitions, u->definition_count, c->capacity.definitions, defined);
    c->out_of_memory |= !program_define(c->program, defined);
}

// ---- Defining ----

// Each global gets a routine of its own, since a routine belongs to one source.
static void define_global(compiler *c, definition *defined, const node *form) {
    const node *name = form->first->next;
    routine *setup = routine_create(c, name->text);
    if (!setup) return;
    builder function;
    uint32_t kept = 0;
    routine_begin(c, &function, setup);
    if (defined->kind == DEFINED_VARIABLE)
        emit_jump(c, form, OP_JUMP_DEFINED, defined->slot, &kept);
    compile_expression(c, name->next, true);
    emit(c, form, OP_SET_GLOBAL, function.top, defined->slot, 0);
    emit_landing(c, kept);
    emit_value(c, form, VALUE_NIL);
    routine_end(c, form);
    defined->setup = setup;
}

static void compile_script(compiler *c, const node *forms) {
    const node *last = NULL;
    definition_kind kind;
    builder function;
    for (const node *form = forms->first; form; form = form->next) {
        if (is_definition(form, &kind) || node_is_form(form, "import")) continue;
        if (!last) {
            routine *script = routine_create(c, "eval");
            if (!script) return;
            routine_begin(c, &function, script);
            c->unit->script = script;
        }
        compile_expression(c, form, true);
        last = form;
    }
    if (last) routine_end(c, last);
}

static void declare_file(compiler *c, const parsed_file *file, bool evaluated) {
    definition_kind kind;
    c->source = file->source;
    for (const node *form = file->forms->first; form && !compile_is_stopped(c); form = form->next) {
        if (is_definition(form, &kind)) {
            declare(c, form, kind);
        } else if (!evaluated && !node_is_form(form, "import")) {
            speller spelling = {.word = form->first ? form->first->text : ""};
            for (kind = 0; kind <= DEFINED_ENUM; kind++) speller_offer(&spelling, DEFINERS[kind]);
            compile_misspelt(c, form->first ? form->first : form, spelling.best,
                             "a file holds only definitions and imports at its top level");
        }
    }
}

static void compile_files(compiler *c, const parsed_file *files, uint32_t count, bool evaluated) {
    for (uint32_t i = 0; i < count; i++) declare_file(c, &files[i], evaluated && i + 1 == count);
    if (c->diagnostics->error_count > 0) return;

    definition **next = c->unit->definitions;
    for (uint32_t i = 0; i < count; i++) {
        c->source = files[i].source;
        c->unit->hash = hash_seeded("", 0, c->unit->hash ^ c->source->hash);
        for (const node *form = files[i].forms->first; form; form = form->next) {
            definition_kind kind;
            if (compile_is_stopped(c)) return;
            if (!is_definition(form, &kind)) continue;
            definition *defined = *next++;
            if (kind == DEFINED_FUNCTION) {
                function_parts parts = split_function(form->first->next);
                function_define(c, defined->routine, parts.parameters, parts.body);
            } else if (kind == DEFINED_CONSTANT || kind == DEFINED_VARIABLE) {
                define_global(c, defined, form);
            }
        }
    }
    if (evaluated && count > 0) compile_script(c, files[count - 1].forms);
}

unit *compile_unit(program *into, const compile_request *request, diagnostics *found) {
    arena holder = {.memory.allocator = into->memory->allocator};
    compiler c = {.program = into, .diagnostics = found, .scratch = holder};
    c.unit = bs_arena_take(&holder, sizeof *c.unit);
    c.signatures = bs_arena_take(&c.scratch, into->builtin_count * sizeof *c.signatures);
    if (c.unit) {
        c.unit->references = 1;
        c.unit->arena = holder;
        c.unit->hash = into->unit_count ? into->units[into->unit_count - 1]->hash : 0;
        uint32_t count;
        const parsed_file *files = imports_gather(&c, request, &count);
        if (files) compile_files(&c, files, count, request->mode == COMPILE_EVAL);
    }
    if (found->error_count == 0 && (!c.unit || compile_is_stopped(&c)))
        diagnostics_add(found, &(diagnostic){.message = "out of memory"});
    bs_arena_free(&c.scratch);
    if (found->error_count == 0) return c.unit;
    if (c.unit) unit_release(c.unit);
    return NULL;
}
