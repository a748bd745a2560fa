// The reader: source text to a syntax tree, for the compiler and the formatter.
#include "sim/lang/reader.h"

#include "sim/lang/lookalike.h"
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
    bool recovering;    // Faults are stepped over, for an editor.
    span outdented;     // The first bracket that opens a line inside another form, if any.
    span false_bracket; // The latest character that only looks like a bracket, if any.
    read_error *error;
} reader;

// ---- Characters ----

size_t bs_utf8_prefix(const char *text, size_t size) {
    const char *nul = size > 0 ? memchr(text, '\0', size) : NULL;
    return utf8_valid_length(text, nul ? (size_t)(nul - text) : size);
}

static int peek_at(const reader *in, size_t ahead) {
    size_t offset = in->here.offset + ahead;
    return offset < in->size ? (uint8_t)in->source[offset] : END;
}

static int peek(const reader *in) {
    return peek_at(in, 0);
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

static void advance(reader *in) {
    span_advance(&in->here, in->source, in->size);
}

static bool is_digit(int byte) {
    return byte >= '0' && byte <= '9';
}

// The size of a no-break space, as pasted from a web page, or of a byte-order mark, as left by
// joining two files; else 0. Nobody can see either.
static int unseen_space(const reader *in) {
    if (peek(in) == 0xC2 && peek_at(in, 1) == 0xA0) return 2;
    return peek(in) == 0xEF && peek_at(in, 1) == 0xBB && peek_at(in, 2) == 0xBF ? 3 : 0;
}

static bool at_word(const reader *in) {
    int byte = peek(in);
    return byte > ' ' && byte != 0x7F && !strchr("()[]{}\";,'`", byte) && !unseen_space(in);
}

static void skip_space(reader *in) {
    for (;;) {
        int size = peek(in) > 0 && strchr(" \t\r\n\f,", peek(in)) ? 1 : unseen_space(in);
        if (size == 0) return;
        while (size-- > 0) advance(in);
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

// Returns whether to read on.
__attribute__((format(printf, 3, 4))) static bool fail(reader *in, span at, const char *format,
                                                       ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(in->error->message, sizeof in->error->message, format, arguments);
    va_end(arguments);
    in->error->span = at;
    if (at.size == 0) in->error->span.size = 1;
    return in->recovering;
}

static bool take_text(reader *in, node *form, uint32_t start, uint32_t end) {
    form->span.size = end - form->span.offset;
    form->text = bs_arena_text(in->nodes, in->source + start, end - start);
    return form->text != NULL;
}

static bool read_comment(reader *in, node *form) {
    uint32_t end = in->here.offset;
    for (int byte = peek(in); byte != END && byte != '\n' && byte != '\r'; byte = peek(in)) {
        advance(in);
        if (byte != ' ' && byte != '\t') end = in->here.offset;
    }
    form->kind = NODE_COMMENT;
    return !in->keep_comments || take_text(in, form, form->span.offset, end);
}

static char escaped(char letter) {
    if (letter == 'n') return '\n';
    if (letter == 't') return '\t';
    return letter;
}

static void unescape(char *text) {
    char *out = text;
    for (const char *next = text; *next; next++) {
        if (*next == '\\' && next[1]) {
            *out++ = escaped(*++next);
        } else if (*next != '\r') {
            *out++ = *next;
        } else if (next[1] != '\n') {
            *out++ = '\n';
        }
    }
    *out = '\0';
}

// A string that is never closed is taken to end with its line.
static bool recover_string(reader *in, node *form) {
    in->here = form->span;
    while (peek(in) != END && peek(in) != '\n' && peek(in) != '\r') advance(in);
    form->unclosed = true;
    return take_text(in, form, form->span.offset + 1, in->here.offset);
}

static bool read_string(reader *in, node *form) {
    form->kind = NODE_STRING;
    for (advance(in); peek(in) != '"'; advance(in)) {
        if (peek(in) == END && in->recovering) return recover_string(in, form);
        if (peek(in) == END) return fail(in, form->span, "this string is never closed");
        if (peek(in) != '\\') continue;
        if (peek_at(in, 1) > 0 && strchr("nt\\\"", peek_at(in, 1)))
            advance(in);
        else if (!fail(in, in->here, "unknown escape: a string has \\n, \\t, \\\\ and \\\""))
            return false;
    }
    advance(in);

    form->span.size = in->here.offset - form->span.offset;
    char *text = bs_arena_text(in->nodes, in->source + form->span.offset + 1, form->span.size - 2);
    if (text) unescape(text);
    form->text = text;
    return text != NULL;
}

static node_kind kind_of_word(int mark) {
    if (mark == ':') return NODE_KEYWORD;
    return mark == '\'' ? NODE_SYMBOL : NODE_NAME;
}

static bool read_word(reader *in, node *form) {
    int mark = peek(in);
    form->kind = kind_of_word(mark);
    if (form->kind != NODE_NAME) advance(in);
    uint32_t start = in->here.offset;
    for (; at_word(in); advance(in))
        if (peek(in) > 0x7F &&
            lookalike_is_bracket(in->source + in->here.offset, in->size - in->here.offset))
            in->false_bracket = in->here;
    uint32_t size = in->here.offset - start;
    if (!take_text(in, form, start, in->here.offset)) return false;

    if (size > BS_MAX_NAME_BYTES) {
        return fail(in, form->span, "a name or a number has at most %d bytes", BS_MAX_NAME_BYTES);
    }
    if (size == 0) {
        if (form->kind != NODE_NAME)
            return fail(in, form->span, "expected a name after `%c`", mark);
        advance(in);
        if (mark > ' ' && mark < 0x7F) return fail(in, form->span, "unexpected `%c`", mark);
        return fail(in, form->span, "unexpected control character 0x%02X", (unsigned)mark);
    }
    if (form->kind != NODE_NAME || !starts_as_number(form->text)) return true;

    form->kind = NODE_NUMBER;
    if (!bs_read_number(form->text, size, &form->number)) {
        return fail(in, form->span, "this is not a number, and a name cannot start with a digit");
    }
    return isfinite(form->number) || fail(in, form->span, "this number is too large");
}

static bool read_children(reader *in, node *parent, int closer, int depth);

static bool read_form(reader *in, node *form, int depth) {
    int byte = peek(in);
    if (byte == ';') return read_comment(in, form);
    if (byte == '"') return read_string(in, form);
    if (byte != '(' && byte != '[') return read_word(in, form);

    if (depth == READER_MAX_NESTING) {
        form->kind = NODE_NAME;
        advance(in);
        return fail(in, form->span, "brackets nest more than %d deep", READER_MAX_NESTING);
    }
    if (depth == 0) in->outdented.line = 0;
    if (depth > 0 && in->here.col == 1 && in->outdented.line == 0) in->outdented = in->here;
    form->kind = byte == '(' ? NODE_LIST : NODE_VECTOR;
    advance(in);
    if (!read_children(in, form, byte == '(' ? ')' : ']', depth + 1)) return false;
    if (!form->unclosed) advance(in);
    form->span.size = in->here.offset - form->span.offset;
    return true;
}

static bool fail_to_close(reader *in, const node *parent, int closer) {
    int found = peek(in), opener = closer == ')' ? '(' : '[';
    if (in->false_bracket.line > 0) return fail(in, in->false_bracket, "the brackets do not match");
    if (closer == END) return fail(in, in->here, "unexpected `%c`: nothing is open", found);
    if (found != END) {
        return fail(in, in->here, "expected `%c` to close the `%c` at %u:%u, but found `%c`",
                    closer, opener, parent->span.line, parent->span.col, found);
    }
    if (in->outdented.line > parent->span.line) {
        return fail(in, parent->span,
                    "this `%c` is never closed; is a `%c` missing before line %u?", opener, closer,
                    in->outdented.line);
    }
    return fail(in, parent->span, "this `%c` is never closed", opener);
}

static bool read_children(reader *in, node *parent, int closer, int depth) {
    node **link = &parent->first;
    for (;;) {
        uint32_t last_line = in->here.line;
        skip_space(in);
        int byte = peek(in);
        if (byte == closer) return true;
        bool closes = byte == ')' || byte == ']';
        if (in->recovering && depth > 0) {
            // Any bracket closes a form, and one that opens a line starts a new definition.
            parent->unclosed = byte == END || (byte == '(' && in->here.col == 1);
            if (parent->unclosed || closes) return true;
        } else if (closes || byte == END) {
            if (!fail_to_close(in, parent, closer)) return false;
            advance(in);
            continue;
        }

        node form = {.span = in->here, .newlines_before = in->here.line - last_line, .text = ""};
        if (!read_form(in, &form, depth)) return false;
        if (form.kind == NODE_COMMENT && !in->keep_comments) continue;
        *link = bs_arena_copy(in->nodes, &form, sizeof form);
        if (!*link) return false;
        link = &(*link)->next;
        parent->count++;
    }
}

static bool check_encoding(reader *in) {
    if (in->size > INT32_MAX) return fail(in, in->here, "the source is too large");
    size_t valid = bs_utf8_prefix(in->source, in->size);
    if (valid == in->size) return true;
    if ((peek(in) == 0xFF && peek_at(in, 1) == 0xFE) ||
        (peek(in) == 0xFE && peek_at(in, 1) == 0xFF)) {
        return fail(in, in->here, "the source is UTF-16; save it as UTF-8");
    }
    while (in->here.offset < valid) advance(in);
    if (peek(in) == 0)
        return fail(in, in->here, "the source has a NUL byte; save it as UTF-8 text");
    return fail(in, in->here, "byte 0x%02X is not valid UTF-8; save the source as UTF-8",
                (unsigned)peek(in));
}

static node *read_source(reader *in) {
    in->here = span_start(in->source, in->size);
    *in->error = (read_error){.message = "out of memory"};
    node top = {.kind = NODE_LIST, .span = in->here, .text = ""};
    if (!in->recovering && !check_encoding(in)) return NULL;
    if (!read_children(in, &top, END, 0)) return NULL;
    top.span.size = in->here.offset - top.span.offset;
    return bs_arena_copy(in->nodes, &top, sizeof top);
}

node *bs_read(arena *nodes, const char *source, size_t size, bool keep_comments,
              read_error *error) {
    return read_source(
        &(reader){nodes, source, size, .keep_comments = keep_comments, .error = error});
}

node *bs_read_draft(arena *nodes, const char *source, size_t size) {
    read_error error;
    node *forms = bs_read(nodes, source, size, false, &error);
    if (forms || size > INT32_MAX) return forms;
    return read_source(&(reader){nodes, source, size, .recovering = true, .error = &error});
}
