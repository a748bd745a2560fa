// The formatter. It keeps the line breaks that an author chose, adds those that the width needs,
// and decides all spacing and indentation. So formatting its output changes nothing.
#include "sim/lang/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_WIDTH = 100, INDENT = 2, ALIGN_MAX = 40, SOURCE_MAX = 16 << 20 };

typedef struct printer {
    const char *source;
    uint32_t width, column;
    memory memory;
    char *text;
    uint32_t size, capacity;
    bool failed;
} printer;

static void put(printer *p, char c) {
    p->failed = p->failed || !bs_memory_reserve(&p->memory, &p->text, &p->capacity, p->size + 2, 1);
    if (p->failed) return;
    p->text[p->size++] = c;
    p->text[p->size] = '\0';
    p->column = c == '\n' ? 0 : p->column + (((uint8_t)c & 0xC0) != 0x80);
}

static void new_line(printer *p, uint32_t indent, bool blank) {
    if (blank) put(p, '\n');
    put(p, '\n');
    while (indent-- > 0) put(p, ' ');
}

static bool is_branch(const node *form) {
    return form->kind == NODE_LIST || form->kind == NODE_VECTOR;
}

// How wide a form is on one line; or up to its first line break, after setting `broken`.
static uint32_t measure(const printer *p, const node *form, uint32_t limit, bool *broken) {
    uint32_t width = 0;
    if (!is_branch(form)) {
        for (const char *c = p->source + form->span.offset, *end = c + form->span.size;
             c < end && width <= limit && !*broken; c++) {
            *broken = *c == '\n' || *c == '\r';
            width += ((uint8_t)*c & 0xC0) != 0x80;
        }
        return width;
    }
    for (const node *child = form->first; child && width <= limit; child = child->next) {
        *broken |= child->kind == NODE_COMMENT || (child != form->first && child->newlines_before);
        if (*broken) return width;
        width += 1 + measure(p, child, limit - width, broken);
    }
    return width + 1 + !form->first;
}

// The forms whose bodies are indented, and how many arguments come before the body.
static int header_size(const node *form) {
    static const struct {
        const char *name;
        int size;
    } FORMS[] = {{"defn", 2},   {"def", 1},   {"defvar", 1},  {"defstruct", 1}, {"defenum", 1},
                 {"fn", 1},     {"let", 1},   {"do", 0},      {"if", 1},        {"when", 1},
                 {"unless", 1}, {"cond", 0},  {"case", 1},    {"repeat", 1},    {"for", 1},
                 {"while", 1},  {"until", 1}, {"forever", 0}, {"fork", 0},      {"par", 0},
                 {"race", 0}};
    if (form->kind != NODE_LIST || !form->first || form->first->kind != NODE_NAME) return -1;
    for (size_t i = 0; i < sizeof FORMS / sizeof *FORMS; i++)
        if (strcmp(FORMS[i].name, form->first->text) == 0) return FORMS[i].size;
    return -1;
}

static void print_atom(printer *p, const node *form) {
    const char *c = p->source + form->span.offset, *end = c + form->span.size;
    for (; c < end; c++)
        if (*c != '\r' || c + 1 == end || c[1] != '\n') put(p, (char)(*c == '\r' ? '\n' : *c));
}

// Whether a child, with its value if it is a keyword, would run past the width.
static bool overflows(const printer *p, const node *child, uint32_t closers) {
    bool broken = false;
    uint32_t width = 1 + measure(p, child, p->width, &broken);
    if (child->kind == NODE_KEYWORD && child->next && !child->next->newlines_before) {
        child = child->next;
        width += 1 + measure(p, child, p->width, &broken);
    }
    return !broken && p->column + width + (child->next ? 0 : closers) > p->width;
}

static void print_form(printer *p, const node *form, uint32_t closers) {
    if (!is_branch(form)) {
        print_atom(p, form);
        return;
    }
    uint32_t start = p->column, indent = start + 1;
    int header = header_size(form), index = 0;
    if (header >= 0) indent = start + INDENT;
    put(p, form->kind == NODE_LIST ? '(' : '[');

    const node *last = NULL;
    for (const node *child = form->first; child; last = child, child = child->next, index++) {
        bool call = form->kind == NODE_LIST && header < 0;
        bool attached = !last || last->kind == NODE_KEYWORD || child->kind == NODE_COMMENT ||
                        index <= header || (call && index == 1);
        if (last &&
            (child->newlines_before > 0 || (!attached && overflows(p, child, closers + 1)))) {
            new_line(p, indent, child->newlines_before > 1);
        } else if (last) {
            put(p, ' ');
            if (call && index == 1 && p->column - start <= ALIGN_MAX) indent = p->column;
        }
        print_form(p, child, child->next ? 0 : closers + 1);
    }
    if (last && last->kind == NODE_COMMENT) new_line(p, indent, false);
    put(p, form->kind == NODE_LIST ? ')' : ']');
}

static void print_file(printer *p, const node *forms) {
    for (const node *form = forms->first; form; form = form->next) {
        if (form != forms->first && form->kind == NODE_COMMENT && form->newlines_before == 0) {
            put(p, ' ');
        } else if (form != forms->first) {
            new_line(p, 0, form->newlines_before > 1);
        }
        print_form(p, form, 0);
    }
    put(p, '\n');
    if (!forms->first && !p->failed) p->text[p->size = 0] = '\0';
}

bs_status bs_format(const char *text, size_t size, uint32_t width, bs_formatted *result) {
    if (!result) return BS_INVALID;
    *result = (bs_formatted){0};
    if (!text) return BS_INVALID;
    if (size == BS_NUL_TERMINATED) size = strlen(text);

    arena nodes = {0};
    read_error error = {.message = "the source is too large to format"};
    const node *forms = size <= SOURCE_MAX ? bs_read(&nodes, text, size, true, &error) : NULL;
    printer p = {.source = text, .width = width ? width : DEFAULT_WIDTH};
    if (forms) print_file(&p, forms);
    bs_arena_free(&nodes);
    if (forms && !p.failed) {
        *result = (bs_formatted){.text = p.text, .size = p.size};
        return BS_OK;
    }
    free(p.text);
    result->line = error.span.line;
    result->col = error.span.col;
    snprintf(result->message, sizeof result->message, "%s", error.message);
    return bs_utf8_prefix(text, size) == size ? BS_ERROR : BS_INVALID;
}

void bs_formatted_free(bs_formatted *result) {
    if (!result) return;
    free(result->text);
    result->text = NULL;
}
