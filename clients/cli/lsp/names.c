// What the names in a script stand for: locals, the program's definitions, and builtins.
#include "clients/cli/lsp/names.h"

#include <stdio.h>
#include <string.h>

enum { EXCERPT_BYTES = 200 };

static const char *const DEFINERS[] = {
    [NAME_FUNCTION] = "defn",    [NAME_CONSTANT] = "def", [NAME_VARIABLE] = "defvar",
    [NAME_STRUCT] = "defstruct", [NAME_ENUM] = "defenum",
};

static void add_name(struct project *project, struct names *names, struct name name) {
    if (bs_arena_reserve(&project->arena, &names->items, &names->capacity, names->count + 1,
                         sizeof name))
        names->items[names->count++] = name;
}

// ---- Definitions ----

// A doc string may come before the parameters, or after them if a body follows.
static const node *function_parameters(const node *form, const node **doc) {
    const node *item = form->first->next;
    if (item && form_is(form, "defn")) item = item->next;
    if (item && item->kind == NODE_STRING) {
        *doc = item;
        item = item->next;
    }
    if (!item || item->kind != NODE_VECTOR) return NULL;
    if (item->next && item->next->kind == NODE_STRING && item->next->next) *doc = item->next;
    return item;
}

static void describe_function(struct project *project, struct name *function) {
    const node *doc = NULL, *parameters = function_parameters(function->form, &doc);
    function->help = doc ? doc->text : "";
    function->parameters = "";
    if (!parameters) return;
    int size = (int)parameters->span.size - (parameters->unclosed ? 1 : 2);
    function->parameters =
        project_format(project, "%.*s", size, function->script->text + parameters->span.offset + 1);
}

// A struct's maker takes each field as a keyword.
static void describe_struct(struct project *project, struct name *maker) {
    size_t capacity = 1, size = 0;
    for (const node *field = maker->word->next; field; field = field->next)
        capacity += 2 * strlen(field->text) + strlen(":  ");
    char *text = bs_arena_take(&project->arena, capacity);
    for (const node *field = maker->word->next; text && field; field = field->next)
        if (field->kind == NODE_NAME)
            size +=
                (size_t)snprintf(text + size, capacity - size, ":%s %s ", field->text, field->text);
    maker->parameters = text;
}

static void add_members(struct project *project, struct names *names, const struct name *owner) {
    for (const node *member = owner->word->next; member; member = member->next) {
        if (member->kind != NODE_NAME) continue;
        const char *text = project_format(project, "%s.%s", owner->text, member->text);
        add_name(project, names,
                 (struct name){NAME_MEMBER, text, NULL, "", owner->script, member, owner->form});
    }
}

static void add_definitions(struct project *project, struct names *names,
                            const struct project_file *script) {
    for (const node *form = script->forms->first; form; form = form->next) {
        enum name_kind kind = NAME_FUNCTION;
        while (kind <= NAME_ENUM && !form_is(form, DEFINERS[kind])) kind++;
        const node *word = kind <= NAME_ENUM ? form->first->next : NULL;
        if (!word || word->kind != NODE_NAME || !word->text[0]) continue;

        struct name name = {kind, word->text, NULL, "", script, word, form};
        if (kind == NAME_FUNCTION) describe_function(project, &name);
        if (kind == NAME_STRUCT) describe_struct(project, &name);
        add_name(project, names, name);
        if (kind == NAME_ENUM) add_members(project, names, &name);
    }
}

struct names names_defined(struct project *project, const struct project_file *script) {
    struct names names = {0};
    add_definitions(project, &names, script);
    return names;
}

// ---- Locals ----

// A local is seen on its own word, and from `scope_start` on.
static void add_local(struct project *project, struct names *names, const struct cursor *cursor,
                      const node *word, size_t scope_start) {
    if (word->kind != NODE_NAME && word->kind != NODE_KEYWORD) return;
    if (!word->text[0] || (cursor->atom != word && cursor->offset <= scope_start)) return;
    add_name(project, names,
             (struct name){NAME_LOCAL, word->text, NULL, "", project->current, word, word});
}

// Each item of `vector` is a name, or with `pairs` or as a keyword, a name and a value.
static void add_bindings(struct project *project, struct names *names, const struct cursor *cursor,
                         const node *vector, bool pairs) {
    if (!vector || vector->kind != NODE_VECTOR) return;
    for (const node *word = vector->first; word; word = word->next) {
        if (!pairs && word->kind != NODE_KEYWORD) {
            add_local(project, names, cursor, word, form_end(word));
            continue;
        }
        add_local(project, names, cursor, word, form_end(word->next ? word->next : vector));
        if (word->next) word = word->next;
    }
}

static void add_locals(struct project *project, struct names *names, const struct cursor *cursor) {
    for (size_t i = 1; i < cursor->depth; i++) {
        const node *form = cursor->within[i], *doc;
        if (form_is(form, "let") || form_is(form, "for"))
            add_bindings(project, names, cursor, form->first->next, true);
        if (form_is(form, "defn") || form_is(form, "fn"))
            add_bindings(project, names, cursor, function_parameters(form, &doc), false);
    }
}

// ---- Looking up ----

struct names names_visible(struct project *project, const struct cursor *cursor) {
    struct names names = {0};
    bs_reference entry;
    for (size_t i = 0; bs_reference_at(project->vm, i, &entry); i++) {
        enum name_kind kind = strcmp(entry.group, "Forms") == 0 ? NAME_FORM : NAME_BUILTIN;
        add_name(project, &names, (struct name){kind, entry.name, entry.parameters, entry.help});
    }
    for (size_t i = 0; i < project->script_count; i++)
        add_definitions(project, &names, project->scripts[i]);
    add_locals(project, &names, cursor);
    return names;
}

const struct name *names_find(const struct names *names, const char *text) {
    for (size_t i = names->count; i-- > 0;)
        if (strcmp(names->items[i].text, text) == 0) return &names->items[i];
    return NULL;
}

const struct name *names_find_callee(const struct names *names, const struct cursor *cursor,
                                     const node **list) {
    size_t depth = cursor->depth - 1;
    while (depth > 0 && cursor->within[depth]->kind != NODE_LIST) depth--;
    *list = cursor->within[depth];
    const node *head = (*list)->first;
    if (depth == 0 || !head || head->kind != NODE_NAME) return NULL;
    const struct name *callee = names_find(names, head->text);
    return callee && callee->parameters ? callee : NULL;
}

// ---- Describing ----

static bool ends_in_ellipsis(const char *text) {
    size_t size = strlen(text);
    return size >= 3 && strcmp(text + size - 3, "...") == 0;
}

size_t names_split_parameters(struct project *project, const struct name *name,
                              const struct parameter_label **labels) {
    const char *source = name->parameters;
    const node *list = bs_read_draft(&project->arena, source, strlen(source));
    struct parameter_label *found =
        list ? bs_arena_take(&project->arena, list->count * sizeof *found) : NULL;
    *labels = found;
    if (!found) return 0;

    size_t count = 0;
    for (const node *item = list->first; item; item = item->next) {
        struct parameter_label *label = &found[count++];
        const char *start = source + item->span.offset;
        if (item->kind == NODE_KEYWORD) {
            label->keyword = item->text;
            if (item->next) item = item->next;
        }
        label->repeats = ends_in_ellipsis(item->text);
        label->text =
            project_format(project, "%.*s", (int)(source + form_end(item) - start), start);
    }
    return count;
}

static const char *describe_call(struct project *project, const struct name *name) {
    const struct parameter_label *labels;
    size_t count = names_split_parameters(project, name, &labels);
    size_t capacity = strlen(name->text) + strlen(name->parameters) + count + sizeof "()";
    char *text = bs_arena_take(&project->arena, capacity);
    if (!text) return "";
    size_t size = (size_t)snprintf(text, capacity, "(%s", name->text);
    for (size_t i = 0; i < count; i++)
        size += (size_t)snprintf(text + size, capacity - size, " %s", labels[i].text);
    snprintf(text + size, capacity - size, ")");
    return text;
}

const char *names_describe(struct project *project, const struct name *name) {
    if (name->parameters) return describe_call(project, name);
    if (name->kind == NAME_LOCAL || !name->form) return name->text;
    const char *start = name->script->text + name->form->span.offset;
    size_t size = name->form->span.size;
    size_t shown = bs_utf8_prefix(start, size < EXCERPT_BYTES ? size : EXCERPT_BYTES);
    return project_format(project, "%.*s%s", (int)shown, start, shown < size ? " ..." : "");
}
