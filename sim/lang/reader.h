// The reader: source text to a syntax tree, for the compiler and the formatter.
#ifndef SIM_LANG_READER_H
#define SIM_LANG_READER_H

#include "sim/lang/arena.h"

// Brackets nest no deeper than this, so code may walk a tree by recursion.
enum { READER_MAX_NESTING = 128 };

typedef enum node_kind {
    NODE_LIST,    // (a b)
    NODE_VECTOR,  // [a b]
    NODE_NUMBER,  // -0.5
    NODE_NAME,    // wait, +, true, phase.entering
    NODE_KEYWORD, // :speed
    NODE_SYMBOL,  // 'orb
    NODE_STRING,  // "common.bs"
    NODE_COMMENT  // From a semicolon to the end of its line, without trailing space.
} node_kind;

// Lines and columns count from 1, and columns count characters.
typedef struct span {
    uint32_t offset, size; // Bytes of the source, with any brackets, quotes, colon or semicolon.
    uint32_t line, col;
} span;

// The place of a source's first character, which is after any byte order mark.
span span_start(const char *source, size_t size);

// Moves a place on by one byte.
void span_advance(span *place, const char *source, size_t size);

typedef struct node {
    node_kind kind;
    span span;
    uint32_t newlines_before; // Since the last token: 0 on the same line, 2 after a blank one.
    uint32_t count;           // How many children a list or a vector has.
    struct node *first, *next;

    // NUL-terminated. A keyword or symbol has lost its mark, and a string its quotes and escapes.
    // Numbers and comments are as written. Lists and vectors have "".
    const char *text;
    double number;
    bool unclosed; // Only from bs_read_draft: the closing bracket or quote is missing.
} node;

typedef struct read_error {
    span span; // Line 0 if memory ran out.
    char message[160];
} read_error;

// Returns a list of the top-level forms, which lives in `nodes`; or NULL, and fills `error`. A byte
// order mark is skipped, CRLF and CR end a line as LF does, and a comma is white space.
node *bs_read(arena *nodes, const char *source, size_t size, bool keep_comments, read_error *error);

// The same without comments, for text that is still being typed: it makes the best of every fault,
// and returns NULL only when out of memory. A name, a keyword or a symbol may then be "".
node *bs_read_draft(arena *nodes, const char *source, size_t size);

// Reads exactly `size` bytes as a number, whatever the locale. Too large a one is infinite.
bool bs_read_number(const char *text, size_t size, double *number);

// How many bytes at the start of `text` are valid UTF-8 with no NUL.
size_t bs_utf8_prefix(const char *text, size_t size);

#endif
