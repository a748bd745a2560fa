// Completion: names, the keywords of the call in hand, and a pack's kinds and inputs.
//
// Every candidate of the right sort is offered. The editor narrows them down as the author types.
#include "clients/cli/lsp/answers.h"
#include "clients/cli/lsp/position.h"
#include "clients/cli/lsp/rpc.h"
#include "proto/wire/json.h"

#include <stdlib.h>
#include <string.h>

// The protocol's CompletionItemKind.
enum item_kind {
    ITEM_FUNCTION = 3,
    ITEM_FIELD = 5,
    ITEM_VARIABLE = 6,
    ITEM_PROPERTY = 10,
    ITEM_VALUE = 12,
    ITEM_ENUM = 13,
    ITEM_KEYWORD = 14,
    ITEM_ENUM_MEMBER = 20,
    ITEM_CONSTANT = 21,
    ITEM_STRUCT = 22,
};

static const enum item_kind ITEM_KINDS[] = {
    [NAME_LOCAL] = ITEM_VARIABLE,     [NAME_FUNCTION] = ITEM_FUNCTION,
    [NAME_CONSTANT] = ITEM_CONSTANT,  [NAME_VARIABLE] = ITEM_VARIABLE,
    [NAME_STRUCT] = ITEM_STRUCT,      [NAME_ENUM] = ITEM_ENUM,
    [NAME_MEMBER] = ITEM_ENUM_MEMBER, [NAME_FORM] = ITEM_KEYWORD,
    [NAME_BUILTIN] = ITEM_FUNCTION,
};

struct offer {
    const char *label;
    enum item_kind kind;
    const char *detail;      // Optional.
    const struct name *name; // Optional: gives the detail and the help.
    uint32_t order;          // Of two offers with one label, the later counts.
};

struct offers {
    struct question *question;
    struct offer *items;
    uint32_t count, capacity;
};

static void offer(struct offers *offers, struct offer added) {
    added.order = offers->count;
    if (bs_arena_reserve(&offers->question->project.arena, &offers->items, &offers->capacity,
                         offers->count + 1, sizeof added))
        offers->items[offers->count++] = added;
}

// ---- Names and keywords ----

static void offer_names(struct offers *offers) {
    const struct question *question = offers->question;
    for (size_t i = 0; i < question->names.count; i++) {
        const struct name *name = &question->names.items[i];
        if (name->word && name->word == question->cursor.atom) continue;
        offer(offers, (struct offer){name->text, ITEM_KINDS[name->kind], .name = name});
    }
    for (const char *const *word = (const char *[]){"true", "false", "nil", NULL}; *word; word++)
        offer(offers, (struct offer){*word, ITEM_CONSTANT});
}

static bool is_given(const node *list, const char *keyword, const node *being_typed) {
    for (const node *item = list->first; item; item = item->next)
        if (item != being_typed && item->kind == NODE_KEYWORD && strcmp(item->text, keyword) == 0)
            return true;
    return false;
}

static void offer_keywords_of(struct offers *offers, const struct name *callee, const node *list) {
    struct question *question = offers->question;
    const struct parameter_label *labels;
    size_t count = names_split_parameters(&question->project, callee, &labels);
    for (size_t i = 0; i < count; i++) {
        if (!labels[i].keyword || is_given(list, labels[i].keyword, question->cursor.atom))
            continue;
        const char *label = project_format(&question->project, ":%s", labels[i].keyword);
        enum item_kind kind = callee->kind == NAME_STRUCT ? ITEM_FIELD : ITEM_PROPERTY;
        offer(offers, (struct offer){label, kind, labels[i].text});
    }
}

// At the head of a list, a keyword reads a field of any struct.
static void offer_keywords(struct offers *offers) {
    const struct question *question = offers->question;
    const struct names *names = &question->names;
    const node *list;
    const struct name *callee = names_find_callee(names, &question->cursor, &list);
    if (list != cursor_parent(&question->cursor)) return;
    if (callee) offer_keywords_of(offers, callee, list);
    for (size_t i = 0; !question->cursor.before && i < names->count; i++)
        if (names->items[i].kind == NAME_STRUCT) offer_keywords_of(offers, &names->items[i], list);
}

// ---- Symbols ----

static void offer_symbol(struct offers *offers, const char *symbol, const char *detail) {
    const char *label = project_format(&offers->question->project, "'%s", symbol);
    offer(offers, (struct offer){label, ITEM_VALUE, detail});
}

static bool is_first_argument(const node *list, const node *before, const char *function) {
    return before && before == list->first && form_is(list, function);
}

// What a symbol names, by the item before it: the keyword or function that takes it, or NULL.
static const char *role_of_symbol(const node *list, const node *before) {
    if (form_expects_kind(list, before)) return "kind";
    if (before && before->kind == NODE_KEYWORD) return before->text;
    if (is_first_argument(list, before, "input")) return "input";
    if (is_first_argument(list, before, "ease")) return "ease";
    if (is_first_argument(list, before, "emit")) return "emit";
    return NULL;
}

// With a `role`, only the symbols that the program already uses in that role.
static void offer_used_symbols(struct offers *offers, const node *list, const char *role) {
    const node *before = NULL;
    for (const node *item = list->first; item; before = item, item = item->next) {
        offer_used_symbols(offers, item, role);
        if (item->kind != NODE_SYMBOL || !item->text[0]) continue;
        if (item == offers->question->cursor.atom) continue;
        const char *used_as = role_of_symbol(list, before);
        if (!role || (used_as && strcmp(used_as, role) == 0))
            offer_symbol(offers, item->text, NULL);
    }
}

static bool offer_listing(struct offers *offers, const char *key) {
    const cJSON *listing = project_listing(&offers->question->project, key), *entry;
    cJSON_ArrayForEach(entry, listing) offer_symbol(offers, entry->string, PACK_CONFIG_NAME);
    return listing != NULL;
}

static void offer_symbols(struct offers *offers, const char *role) {
    static const char *const CURVES[] = {"linear", "in", "out", "in-out"};
    if (role && strcmp(role, "ease") == 0) {
        for (size_t i = 0; i < sizeof CURVES / sizeof *CURVES; i++)
            offer_symbol(offers, CURVES[i], NULL);
        return;
    }
    if (role && strcmp(role, "kind") == 0 && offer_listing(offers, "kinds")) return;
    const struct project *project = &offers->question->project;
    for (size_t i = 0; i < project->script_count; i++)
        offer_used_symbols(offers, project->scripts[i]->forms, role);
    if (role && strcmp(role, "input") == 0) offer_listing(offers, "inputs");
}

// ---- The answer ----

static void gather_offers(struct offers *offers) {
    const struct cursor *cursor = &offers->question->cursor;
    const char *role = role_of_symbol(cursor_parent(cursor), cursor->before);
    if (cursor->in_comment) return;
    if (cursor->atom) {
        if (cursor->atom->kind == NODE_KEYWORD) offer_keywords(offers);
        if (cursor->atom->kind == NODE_SYMBOL) offer_symbols(offers, role);
        if (cursor->atom->kind == NODE_NAME) offer_names(offers);
        return;
    }
    if (role)
        offer_symbols(offers, role);
    else if (cursor->before)
        offer_keywords(offers);
    offer_names(offers);
}

static int by_label_then_latest(const void *left, const void *right) {
    const struct offer *first = left, *second = right;
    int order = strcmp(first->label, second->label);
    if (order != 0) return order;
    return first->order > second->order ? -1 : 1;
}

static void add_item(cJSON *items, struct question *question, const struct offer *offered,
                     struct locator *locator) {
    cJSON *item = rpc_append_object(items);
    json_add_text(item, "label", offered->label);
    cJSON_AddNumberToObject(item, "kind", offered->kind);
    if (offered->detail) json_add_text(item, "detail", offered->detail);
    if (offered->name) {
        json_add_text(item, "detail", names_describe(&question->project, offered->name));
        if (offered->name->help[0]) json_add_text(item, "documentation", offered->name->help);
    }

    // Editors disagree on whether `-`, `:` and `'` belong to a word, so each item says what it
    // replaces.
    const struct cursor *cursor = &question->cursor;
    uint32_t start = cursor->atom ? cursor->atom->span.offset : (uint32_t)cursor->offset;
    cJSON *edit = cJSON_AddObjectToObject(item, "textEdit");
    position_add_range(edit, "range", locator, (span){start, (uint32_t)cursor->offset - start});
    json_add_text(edit, "newText", offered->label);
}

cJSON *answer_completion(struct question *question) {
    struct offers offers = {question};
    gather_offers(&offers);
    if (offers.count > 0)
        qsort(offers.items, offers.count, sizeof *offers.items, by_label_then_latest);

    const struct project_file *script = question->project.current;
    struct locator locator = {script->text, script->size};
    cJSON *items = cJSON_CreateArray();
    for (size_t i = 0; i < offers.count; i++)
        if (i == 0 || strcmp(offers.items[i].label, offers.items[i - 1].label) != 0)
            add_item(items, question, &offers.items[i], &locator);
    return items;
}
