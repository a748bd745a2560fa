// The reader: source text to a syntax tree, for the compiler and the formatter.
#include "sim/lang/reader.h"

#include "sim/rules/utf8.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { END = -1, MAX_EXPONENT = 99999 };

typedef struct reader {
    arena *nodes;
    const char *source;
    size_t size;
    span here;
    bool keep_comments;
    span outdented; // The first bracket that opens a line inside another form, if any.
    read_error *error;
} reader;

// ---- Characters ----

size_t bs_utf8_prefix(const char *text, size_t size) {
    const char *nul = size > 0 ? memchr(text, '\0', size) : NULL;
    return utf8_valid_length(text, nul ? (size_t)(nul - text) : size);
}

static int peek_at(const reader *r, size_t ahead) {
    size_t offset = r->here.offset + ahead;
    return offset < r->size ? (uint8_t)r->source[offset] : END;
}

static int peek(const reader *r) {
    return peek_at(r, 0);
}

span span_start(const char *source, size_t size) {
    bool marked = size >= 3 && memcmp(source, "\xEF\xBB\xBF", 3) == 0;
    return (span){.offset = marked ? 3 : 0, .line = 1, .col = 1};
}

void span_advance(span *place, const char *source, size_t size) {
    uint8_t byte = (uint8_t)source[place->offset++];
    bool before_feed = place->offset < size && source[place->offset] == '\n';
    if (byte == '\n' || (byte == '\r' && !before_feed)) {
        place->line++;
        place->col = 1;
    } else if ((byte & 0xC0) != 0x80) {
        place->col++;
    }
}

static void advance(reader *r) {
    span_advance(&r->here, r->source, r->size);
}

static bool is_digit(int c) {
    return c >= '0' && c <= '9';
}

// The size of a no-break space, as pasted from a web page, or of a byte-order mark, as left by
// joining two files; else 0. Nobody can see either.
static int unseen_space(const reader *r) {
    if (peek(r) == 0xC2 && peek_at(r, 1) == 0xA0) return 2;
    return peek(r) == 0xEF && peek_at(r, 1) == 0xBB && peek_at(r, 2) == 0xBF ? 3 : 0;
}

static bool at_word(const reader *r) {
    int c = peek(r);
    return c > ' ' && c != 0x7F && !strchr("()[]{}\";,'`", c) && !unseen_space(r);
}

static void skip_space(reader *r) {
    for (;;) {
        int size = peek(r) > 0 && strchr(" \t\r\n\f,", peek(r)) ? 1 : unseen_space(r);
        if (size == 0) return;
        while (size-- > 0) advance(r);
    }
}

// ---- Numbers ----

static bool read_exponent(const char *at, const char *end, long *exponent) {
    bool negative = at < end && *at == '-';
    if (at < end && (*at == '-' || *at == '+')) at++;
    if (at == end) return false;
    for (; at < end; at++) {
        if (!is_digit(*at)) return false;
        if (*exponent < MAX_EXPONENT) *exponent = *exponent * 10 + (*at - '0');
    }
    if (negative) *exponent = -*exponent;
    return true;
}

// strtod rounds correctly, but takes its decimal point from the locale: so it is given none.
bool bs_read_number(const char *text, size_t size, double *number) {
    char plain[BS_MAX_NAME_BYTES + 16];
    if (size == 0 || size > BS_MAX_NAME_BYTES) return false;

    const char *at = text, *end = text + size;
    size_t length = 0;
    long decimals = 0, exponent = 0;
    bool point = false, digits = false;
    if (*at == '-' || *at == '+') plain[length++] = *at++;
    for (; at < end && *at != 'e' && *at != 'E'; at++) {
        if (*at == '.' && !point) {
            point = true;
            continue;
        }
        if (!is_digit(*at)) return false;
        plain[length++] = *at;
        decimals += point;
        digits = true;
    }
    if (!digits || (at < end && !read_exponent(at + 1, end, &exponent))) return false;

    snprintf(plain + length, sizeof plain - length, "e%ld", exponent - decimals);
    *number = strtod(plain, NULL);
    return true;
}

static bool starts_as_number(const char *text) {
    if (*text == '-' || *text == '+') text++;
    if (*text == '.') text++;
    return is_digit(*text);
}

// ---- Forms ----

__attribute__((format(printf, 3, 4))) static bool fail(reader *r, span at, const char *format,
                                                       ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(r->error->message, sizeof r->error->message, format, arguments);
    va_end(arguments);
    r->error->span = at;
    if (at.size == 0) r->error->span.size = 1;
    return false;
}

static bool take_text(reader *r, node *form, uint32_t start, uint32_t end) {
    form->span.size = end - form->span.offset;
    form->text = bs_arena_text(r->nodes, r->source + start, end - start);
    return form->text != NULL;
}

static bool read_comment(reader *r, node *form) {
    uint32_t end = r->here.offset;
    for (int c = peek(r); c != END && c != '\n' && c != '\r'; c = peek(r)) {
        advance(r);
        if (c != ' ' && c != '\t') end = r->here.offset;
    }
    form->kind = NODE_COMMENT;
    return !r->keep_comments || take_text(r, form, form->span.offset, end);
}

static void unescape(char *text) {
    char *out = text;
    for (const char *in = text; *in; in++) {
        if (*in == '\\') {
            in++;
            *out++ = (char)(*in == 'n' ? '\n' : *in == 't' ? '\t' : *in);
        } else if (*in != '\r') {
            *out++ = *in;
        } else if (in[1] != '\n') {
            *out++ = '\n';
        }
    }
    *out = '\0';
}

static bool read_string(reader *r, node *form) {
    for (advance(r); peek(r) != '"'; advance(r)) {
        if (peek(r) == END) return fail(r, form->span, "this string is never closed");
        if (peek(r) != '\\') continue;
        span escape = r->here;
        advance(r);
        if (peek(r) == END || !strchr("nt\\\"", peek(r))) {
            return fail(r, escape, "unknown escape: a string has \\n, \\t, \\\\ and \\\"");
        }
    }
    advance(r);

    form->kind = NODE_STRING;
    form->span.size = r->here.offset - form->span.offset;
    char *text = bs_arena_text(r->nodes, r->source + form->span.offset + 1, form->span.size - 2);
    if (text) unescape(text);
    form->text = text;
    return text != NULL;
}

static bool read_word(reader *r, node *form) {
    int mark = peek(r);
    form->kind = mark == ':' ? NODE_KEYWORD : mark == '\'' ? NODE_SYMBOL : NODE_NAME;
    if (form->kind != NODE_NAME) advance(r);
    uint32_t start = r->here.offset;
    while (at_word(r)) advance(r);
    uint32_t size = r->here.offset - start;
    if (!take_text(r, form, start, r->here.offset)) return false;

    if (size > BS_MAX_NAME_BYTES) {
        return fail(r, form->span, "a name or a number has at most %d bytes", BS_MAX_NAME_BYTES);
    }
    if (size == 0) {
        if (form->kind != NODE_NAME) return fail(r, form->span, "expected a name after `%c`", mark);
        if (mark > ' ' && mark < 0x7F) return fail(r, form->span, "unexpected `%c`", mark);
        return fail(r, form->span, "unexpected control character 0x%02X", (unsigned)mark);
    }
    if (form->kind != NODE_NAME || !starts_as_number(form->text)) return true;

    form->kind = NODE_NUMBER;
    if (!bs_read_number(form->text, size, &form->number)) {
        return fail(r, form->span, "this is not a number, and a name cannot start with a digit");
    }
    return isfinite(form->number) || fail(r, form->span, "this number is too large");
}

static bool read_children(reader *r, node *parent, int closer, int depth);

static bool read_form(reader *r, node *form, int depth) {
    int c = peek(r);
    if (c == ';') return read_comment(r, form);
    if (c == '"') return read_string(r, form);
    if (c != '(' && c != '[') return read_word(r, form);

    if (depth == READER_MAX_NESTING) {
        return fail(r, form->span, "brackets nest more than %d deep", READER_MAX_NESTING);
    }
    if (depth == 0) r->outdented.line = 0;
    if (depth > 0 && r->here.col == 1 && r->outdented.line == 0) r->outdented = r->here;
    form->kind = c == '(' ? NODE_LIST : NODE_VECTOR;
    advance(r);
    if (!read_children(r, form, c == '(' ? ')' : ']', depth + 1)) return false;
    advance(r);
    form->span.size = r->here.offset - form->span.offset;
    return true;
}

static bool fail_to_close(reader *r, const node *parent, int closer) {
    int found = peek(r), opener = closer == ')' ? '(' : '[';
    if (closer == END) return fail(r, r->here, "unexpected `%c`: nothing is open", found);
    if (found != END) {
        return fail(r, r->here, "expected `%c` to close the `%c` at %u:%u, but found `%c`", closer,
                    opener, parent->span.line, parent->span.col, found);
    }
    if (r->outdented.line > parent->span.line) {
        return fail(r, parent->span, "this `%c` is never closed; is a `%c` missing before line %u?",
                    opener, closer, r->outdented.line);
    }
    return fail(r, parent->span, "this `%c` is never closed", opener);
}

static bool read_children(reader *r, node *parent, int closer, int depth) {
    node **link = &parent->first;
    for (;;) {
        uint32_t last_line = r->here.line;
        skip_space(r);
        int c = peek(r);
        if (c == closer) return true;
        if (c == END || c == ')' || c == ']') return fail_to_close(r, parent, closer);

        node form = {.span = r->here, .newlines_before = r->here.line - last_line, .text = ""};
        if (!read_form(r, &form, depth)) return false;
        if (form.kind == NODE_COMMENT && !r->keep_comments) continue;
        *link = bs_arena_copy(r->nodes, &form, sizeof form);
        if (!*link) return false;
        link = &(*link)->next;
        parent->count++;
    }
}

static bool check_encoding(reader *r) {
    if (r->size > INT32_MAX) return fail(r, r->here, "the source is too large");
    size_t valid = bs_utf8_prefix(r->source, r->size);
    if (valid == r->size) return true;
    if ((peek(r) == 0xFF && peek_at(r, 1) == 0xFE) || (peek(r) == 0xFE && peek_at(r, 1) == 0xFF)) {
        return fail(r, r->here, "the source is UTF-16; save it as UTF-8");
    }
    while (r->here.offset < valid) advance(r);
    if (peek(r) == 0) return fail(r, r->here, "the source has a NUL byte; save it as UTF-8 text");
    return fail(r, r->here, "byte 0x%02X is not valid UTF-8; save the source as UTF-8",
                (unsigned)peek(r));
}

node *bs_read(arena *nodes, const char *source, size_t size, bool keep_comments,
              read_error *error) {
    reader r = {.nodes = nodes,
                .source = source,
                .size = size,
                .here = span_start(source, size),
                .keep_comments = keep_comments,
                .error = error};
    *error = (read_error){.message = "out of memory"};

    node top = {.kind = NODE_LIST, .span = r.here, .text = ""};
    if (!check_encoding(&r) || !read_children(&r, &top, END, 0)) return NULL;
    top.span.size = r.here.offset - top.span.offset;
    return bs_arena_copy(nodes, &top, sizeof top);
}
