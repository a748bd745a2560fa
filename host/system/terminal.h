// Colour and progress for a person at a terminal, and neither for a pipe or a file.
#ifndef HOST_SYSTEM_TERMINAL_H
#define HOST_SYSTEM_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum terminal_look {
    TERMINAL_PLAIN,
    TERMINAL_BOLD,
    TERMINAL_DIM,
    TERMINAL_RED,
    TERMINAL_GREEN,
    TERMINAL_YELLOW,
    TERMINAL_CYAN
} terminal_look;

// Whether `stream` is a terminal that can redraw a line.
bool terminal_is_live(FILE *stream);

// The escape code for `look`, or "" if `stream` is no terminal or NO_COLOR is set.
const char *terminal_style(FILE *stream, terminal_look look);

// Writes text that someone else chose, with '?' for whatever a terminal would obey rather than
// show. Tabs and line ends pass.
void terminal_write(FILE *stream, const char *text);

// Writes "program: message" to standard error.
void terminal_error(const char *program, const char *message);

// One line on standard error that redraws itself. Start from {0}.
typedef struct progress {
    uint64_t due_us;
    bool shown;
} progress;

// Cheap enough to call every tick: it draws ten times a second, and never for work that ends
// sooner. With a `total` above 0, a bar comes before the text.
void progress_update(progress *line, uint64_t done, uint64_t total, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

// Erases the line. Call it at the end, and before printing anything else.
void progress_clear(progress *line);

#endif
