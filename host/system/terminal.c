// Writes ANSI escape codes, where they are wanted.
#include "host/system/terminal.h"

#include "host/system/clock.h"
#include "sim/rules/utf8.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

enum { REDRAW_US = 100000, BAR_WIDTH = 20 };

bool terminal_is_live(FILE *stream) {
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

const char *terminal_style(FILE *stream, terminal_look look) {
    static const char *const codes[] = {
        [TERMINAL_PLAIN] = "\033[0m",  [TERMINAL_BOLD] = "\033[1m",
        [TERMINAL_DIM] = "\033[2m",    [TERMINAL_RED] = "\033[1;31m",
        [TERMINAL_GREEN] = "\033[32m", [TERMINAL_YELLOW] = "\033[33m",
        [TERMINAL_CYAN] = "\033[36m",
    };
    const char *no_color = getenv("NO_COLOR");
    return (no_color && *no_color) || !terminal_is_live(stream) ? "" : codes[look];
}

// ASCII's controls, and U+0080 to U+009F.
static bool is_control(const unsigned char *at) {
    if (*at == '\t' || *at == '\n') return false;
    return *at < ' ' || *at == 0x7F || (*at == 0xC2 && at[1] < 0xA0);
}

void terminal_write(FILE *stream, const char *text) {
    const char *end = text + strlen(text), *valid_end = text;
    while (text < end) {
        if (text >= valid_end) valid_end = text + utf8_valid_length(text, (size_t)(end - text));
        const char *stop = text;
        while (stop < valid_end && !is_control((const unsigned char *)stop)) stop++;
        fwrite(text, 1, (size_t)(stop - text), stream);
        if (stop == end) break;
        fputc('?', stream);
        text = stop + (stop < valid_end && *stop == '\xC2' ? 2 : 1);
    }
}

void terminal_error(const char *program, const char *message) {
    fflush(stdout);
    fprintf(stderr, "%s%s:%s ", terminal_style(stderr, TERMINAL_RED), program,
            terminal_style(stderr, TERMINAL_PLAIN));
    terminal_write(stderr, message);
    if (!*message || message[strlen(message) - 1] != '\n') fputc('\n', stderr);
    fflush(stderr);
}

void progress_update(progress *line, uint64_t done, uint64_t total, const char *format, ...) {
    uint64_t now_us = clock_now_us();
    if (now_us < line->due_us) return;
    bool first = line->due_us == 0;
    line->due_us = now_us + REDRAW_US;
    if (first || !terminal_is_live(stderr)) return;

    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    fflush(stdout);
    fputs(ERASE_LINE WRAP_OFF, stderr);
    if (total > 0) {
        double part = done < total ? (double)done / (double)total : 1;
        fprintf(stderr, "[%-*.*s] %3d%% ", BAR_WIDTH, (int)(part * BAR_WIDTH),
                "====================", (int)(part * 100));
    }
    terminal_write(stderr, text);
    fputs(WRAP_ON, stderr);
    fflush(stderr);
    line->shown = true;
}

void progress_clear(progress *line) {
    if (!line->shown) return;
    fputs(ERASE_LINE, stderr);
    fflush(stderr);
    line->shown = false;
}
