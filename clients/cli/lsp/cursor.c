// A place in a script's syntax tree.
#include "clients/cli/lsp/cursor.h"

#include <assert.h>
#include <string.h>

bool form_is(const node *form, const char *head) {
    if (form->kind != NODE_LIST || !form->first) return false;
    return form->first->kind == NODE_NAME && strcmp(form->first->text, head) == 0;
}

bool form_expects_kind(const node *list, const node *before) {
    if (!before) return false;
    if (before == list->first && form_is(list, "spawn")) return true;
    return before->kind == NODE_KEYWORD && strcmp(before->text, "kind") == 0;
}

static bool is_branch(const node *form) {
    return form->kind == NODE_LIST || form->kind == NODE_VECTOR;
}

// A word holds both of its edges. A bracket holds what lies between its two.
static bool holds(const node *form, size_t offset) {
    if (!is_branch(form)) return offset >= form->span.offset && offset <= form_end(form);
    if (offset <= form->span.offset) return false;
    return form->unclosed ? offset <= form_end(form) : offset < form_end(form);
}

// Between two items there is nothing but white space and comments.
static bool ends_in_comment(const char *text, size_t start, size_t end) {
    for (size_t i = end; i > start && text[i - 1] != '\n' && text[i - 1] != '\r'; i--)
        if (text[i - 1] == ';') return true;
    return false;
}

void cursor_place(struct cursor *cursor, const char *text, const node *forms, size_t offset) {
    *cursor = (struct cursor){offset, {forms}, 1};
    const node *item = forms->first;
    while (item && item->span.offset <= offset) {
        if (!holds(item, offset)) {
            if (item->span.offset == offset) break;
            cursor->before = item;
            item = item->next;
        } else if (is_branch(item)) {
            assert(cursor->depth <= READER_MAX_NESTING);
            cursor->within[cursor->depth++] = item;
            cursor->before = NULL;
            item = item->first;
        } else {
            cursor->atom = item;
            return;
        }
    }
    size_t gap = cursor->before ? form_end(cursor->before) : cursor_parent(cursor)->span.offset;
    cursor->in_comment = ends_in_comment(text, gap, offset);
}
