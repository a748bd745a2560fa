// A place in a script's syntax tree.
#ifndef CLIENTS_CLI_LSP_CURSOR_H
#define CLIENTS_CLI_LSP_CURSOR_H

#include "sim/lang/reader.h"

struct cursor {
    size_t offset;

    // The lists and vectors whose brackets are round the place, outermost first. The first is the
    // file itself.
    const node *within[READER_MAX_NESTING + 1];
    size_t depth;

    const node *atom;   // The word or string that the place is in or touches, or NULL.
    const node *before; // The last item of the innermost bracket before `atom` or the place.
    bool in_comment;
};

void cursor_place(struct cursor *cursor, const char *text, const node *forms, size_t offset);

static inline const node *cursor_parent(const struct cursor *cursor) {
    return cursor->within[cursor->depth - 1];
}

static inline size_t form_end(const node *form) {
    return (size_t)form->span.offset + form->span.size;
}

// Whether a form is a list that starts with this name.
bool form_is(const node *form, const char *head);

// Whether the item that follows `before` in `list` names a kind. `before` may be NULL.
bool form_expects_kind(const node *list, const node *before);

#endif
