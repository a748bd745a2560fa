// Errors and warnings as a person reads them: place, source line, caret and suggestion.
#ifndef SIM_LANG_DIAGNOSTICS_H
#define SIM_LANG_DIAGNOSTICS_H

#include "sim/lang/code.h"

#include <stdarg.h>

#define PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

enum { DIAGNOSTICS_MAX = 20, MESSAGE_BYTES = 512, REPORT_BYTES = 2048 };

// Text in fixed room, cut short at a whole character when it does not fit.
typedef struct line_buffer {
    char *text;
    size_t size, capacity;
} line_buffer;

line_buffer line_start(char *text, size_t capacity);
void line_add(line_buffer *line, const char *format, ...) PRINTF(2, 3);
void line_add_list(line_buffer *line, const char *format, va_list arguments) PRINTF(2, 0);

// "file:line:col", or "line:col" for a source with no name.
void line_add_place(line_buffer *line, const source *in, span at);

// The source line that holds `at`, without its line end.
const char *source_line(const source *in, span at, size_t *size);

typedef struct diagnostic {
    const source *source; // NULL if no source is at fault.
    span span;
    const char *message;
    const char *suggestion, *trace; // Optional.
    bool warning;
} diagnostic;

// Renders it, with strings that live in `strings`. When out of memory, it is an error that says so.
bs_error diagnostic_render(arena *strings, const diagnostic *found);

typedef struct diagnostics {
    arena strings;
    bs_error *errors, *warnings;
    uint32_t error_count, warning_count;
    bs_error last_resort; // Stands in when there is no memory for a list.
} diagnostics;

void diagnostics_clear(diagnostics *list);
void diagnostics_add(diagnostics *list, const diagnostic *found);

// Finds the candidate that a misspelt word most likely meant. Start from {.word = word}.
typedef struct speller {
    const char *word, *best;
    uint32_t distance;
} speller;

void speller_offer(speller *spelling, const char *candidate);

#endif
