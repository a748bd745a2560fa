// The formatter keeps the line breaks that an author chose, adds those that the width needs, and
// decides all spacing and indentation. So formatting its output changes nothing.
#include "sim/lang/lookalike.h"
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
    bool ends_lines_with_crlf, failed;
} printer;

static void put(printer *out, char byte) {
    if (byte == '\n' && out->ends_lines_with_crlf) put(out, '\r');
    out->failed = out->failed ||
                  !bs_memory_reserve(&out->memory, &out->text, &out->capacity, out->size + 2, 1);
    if (out->failed) return;
    out->text[out->size++] = byte;
    out->text[out->size] = '\0';
    out->column = byte == '\n' ? 0 : out->column + (((uint8_t)byte & 0xC0) != 0x80);
}

static void new_line(printer *out, uint32_t indent, bool blank) {
    if (blank) put(out, '\n');
    put(out, '\n');
    while (indent-- > 0) put(out, ' ');
}

static bool is_branch(const node *form) {
    return form->kind == NODE_LIST || form->kind == NODE_VECTOR;
}

// How wide a form is on one line; or up to its first line break, after setting `broken`.
static uint32_t measure(const printer *out, const node *form, uint32_t limit, bool *broken) {
    uint32_t width = 0;
    if (!is_branch(form)) {
        for (const char *byte = out->source + form->span.offset, *end = byte + form->span.size;
             byte < end && width <= limit && !*broken; byte++) {
            *broken = *byte == '\n' || *byte == '\r';
            width += ((uint8_t)*byte & 0xC0) != 0x80;
        }
        return width;
    }
    for (const node *child = form->first; child && width <= limit; child = child->next) {
        *broken |= child->kind == NODE_COMMENT || (child != form->first && child->newlines_before);
        if (*broken) return width;
        width += 1 + measure(out, child, limit - width, broken);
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

static void print_atom(printer *out, const node *form) {
    const char *byte = out->source + form->span.offset, *end = byte + form->span.size;
    for (; byte < end; byte++)
        if (*byte != '\r' || byte + 1 == end || byte[1] != '\n')
            put(out, (char)(*byte == '\r' ? '\n' : *byte));
}

// Whether a child, with its value if it is a keyword, would run past the width.
static bool overflows(const printer *out, const node *child, uint32_t closers) {
    bool broken = false;
    uint32_t width = 1 + measure(out, child, out->width, &broken);
    if (child->kind == NODE_KEYWORD && child->next && !child->next->newlines_before) {
        child = child->next;
        width += 1 + measure(out, child, out->width, &broken);
    }
    return !broken && out->column + width + (child->next ? 0 : closers) > out->width;
}

static void print_form(printer *out, const node *form, uint32_t closers) {
    if (!is_branch(form)) {
        print_atom(out, form);
        return;
    }
    uint32_t start = out->column, indent = start + 1;
    int header = header_size(form), index = 0;
    if (header >= 0) indent = start + INDENT;
    put(out, form->kind == NODE_LIST ? '(' : '[');

    const node *last = NULL;
    for (const node *child = form->first; child; last = child, child = child->next, index++) {
        bool call = form->kind == NODE_LIST && header < 0;
        bool attached = !last || last->kind == NODE_KEYWORD || child->kind == NODE_COMMENT ||
                        index <= header || (call && index == 1);
        if (last &&
            (child->newlines_before > 0 || (!attached && overflows(out, child, closers + 1)))) {
            new_line(out, indent, child->newlines_before > 1);
        } else if (last) {
            put(out, ' ');
            if (call && index == 1 && out->column - start <= ALIGN_MAX) indent = out->column;
        }
        print_form(out, child, child->next ? 0 : closers + 1);
    }
    if (last && last->kind == NODE_COMMENT) new_line(out, indent, false);
    put(out, form->kind == NODE_LIST ? ')' : ']');
}

static void print_file(printer *out, const node *forms) {
    for (const node *form = forms->first; form; form = form->next) {
        if (form != forms->first && form->kind == NODE_COMMENT && form->newlines_before == 0) {
            put(out, ' ');
        } else if (form != forms->first) {
            new_line(out, 0, form->newlines_before > 1);
        }
        print_form(out, form, 0);
    }
    put(out, '\n');
    if (!forms->first && !out->failed) out->text[out->size = 0] = '\0';
}

// The first line decides how all lines end.
static bool first_line_ends_with_crlf(const char *text, size_t size) {
    const char *feed = memchr(text, '\n', size);
    return feed && feed > text && feed[-1] == '\r';
}

bs_status bs_format(const char *text, size_t size, uint32_t width, bs_formatted *result) {
    if (!result) return BS_INVALID;
    *result = (bs_formatted){0};
    if (!text) return BS_INVALID;
    if (size == BS_NUL_TERMINATED) size = strlen(text);

    arena nodes = {0};
    read_error error = {.message = "the source is too large to format"};
    const node *forms = size <= SOURCE_MAX ? bs_read(&nodes, text, size, true, &error) : NULL;
    printer out = {.source = text, .width = width ? width : DEFAULT_WIDTH};
    out.ends_lines_with_crlf = first_line_ends_with_crlf(text, size);
    if (forms) print_file(&out, forms);
    bs_arena_free(&nodes);
    if (forms && !out.failed) {
        *result = (bs_formatted){.text = out.text, .size = out.size};
        return BS_OK;
    }
    free(out.text);
    result->line = error.span.line;
    result->col = error.span.col;
    int length = snprintf(result->message, sizeof result->message, "%s", error.message);
    char note[LOOKALIKE_NOTE_BYTES];
    if (lookalike_explain(text, size, error.span, note))
        snprintf(result->message + length, sizeof result->message - (size_t)length, "; %s", note);
    return bs_utf8_prefix(text, size) == size ? BS_ERROR : BS_INVALID;
}

void bs_formatted_free(bs_formatted *result) {
    if (!result) return;
    free(result->text);
    result->text = NULL;
}
