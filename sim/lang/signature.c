// Reads the parameter list of a builtin.
#include "sim/lang/compile.h"
#include "sim/lang/compiler.h"

// Returns the last node of the parameter that starts at `at`, or NULL if it is out of place.
static const node *read_parameter(signature *s, const node *at) {
    parameter *p = &s->parameters[s->count];
    bool after_keyword = s->count > s->positional;
    if (s->variadic) return NULL;
    if (at->kind == NODE_KEYWORD) {
        *p = (parameter){.name = at->text, .fallback = at->next, .keyword = true};
        s->count++;
        return at->next;
    }
    if (after_keyword) return NULL;
    if (at->kind == NODE_LIST && at->count == 2 && at->first->kind == NODE_NAME) {
        *p = (parameter){.name = at->first->text, .fallback = at->first->next};
    } else if (at->kind != NODE_NAME || s->required < s->count) {
        return NULL;
    } else if (strcmp(at->text, "...") == 0) {
        s->variadic = true;
        return at;
    } else {
        p->name = at->text;
        s->required++;
    }
    s->positional = ++s->count;
    return at;
}

signature *signature_parse(arena *from, const char *text) {
    read_error error;
    const node *list = bs_read(from, text, strlen(text), false, &error);
    signature *s = bs_arena_take(from, sizeof *s);
    if (!list || !s || list->count > LOCALS_MAX) return NULL;
    s->parameters = bs_arena_take(from, list->count * sizeof *s->parameters);
    if (!s->parameters) return NULL;

    for (const node *at = list->first; at; at = at->next) {
        at = read_parameter(s, at);
        if (!at) return NULL;
    }
    return s;
}

bool compile_check_parameters(const char *parameters, const bs_allocator *allocator) {
    arena scratch = {.memory.allocator = *allocator};
    bool good = signature_parse(&scratch, parameters) != NULL;
    bs_arena_free(&scratch);
    return good;
}
