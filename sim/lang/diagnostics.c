// Errors and warnings as a person reads them: place, source line, caret and suggestion.
#include "sim/lang/diagnostics.h"

#include "sim/lang/edit_distance.h"

#include <stdio.h>

enum { EXCERPT_BEFORE = 80, EXCERPT_AFTER = 80 };

// The longer a word is, the more mistakes a suggestion forgives.
enum { ONE_EDIT_FROM_BYTES = 3, TWO_EDITS_FROM_BYTES = 6 };

static const bs_error OUT_OF_MEMORY = {
    .message = "out of memory", .file = "", .text = "error: out of memory\n"};

line_buffer line_start(char *text, size_t capacity) {
    text[0] = '\0';
    return (line_buffer){.text = text, .capacity = capacity};
}

void line_add_list(line_buffer *line, const char *format, va_list arguments) {
    char *end = line->text + line->size;
    size_t room = line->capacity - line->size;
    size_t wanted = (size_t)vsnprintf(end, room, format, arguments);
    if (wanted < room) {
        line->size += wanted;
        return;
    }
    line->size += bs_utf8_prefix(end, room - 1);
    line->text[line->size] = '\0';
    line->capacity = line->size + 1;
}

void line_add(line_buffer *line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    line_add_list(line, format, arguments);
    va_end(arguments);
}

void line_add_place(line_buffer *line, const source *in, span at) {
    line_add(line, "%s%s%u:%u", in->name, in->name[0] ? ":" : "", at.line, at.col);
}

static bool ends_line(char c) {
    return c == '\n' || c == '\r';
}

static bool continues_character(char c) {
    return ((uint8_t)c & 0xC0) == 0x80;
}

const char *source_line(const source *in, span at, size_t *size) {
    const char *start = in->text + at.offset;
    while (start > in->text && !ends_line(start[-1])) start--;
    if (start == in->text && strncmp(start, "\xEF\xBB\xBF", 3) == 0) start += 3;
    *size = bs_utf8_prefix(start, strcspn(start, "\r\n"));
    return start;
}

// Returns how many characters it marked. A very long line is shown around the fault only.
static uint32_t add_excerpt(line_buffer *out, const source *in, span at) {
    size_t size;
    const char *start = source_line(in, at, &size), *end = start + size;
    const char *fault = in->text + at.offset;
    if (fault - start > EXCERPT_BEFORE) start = fault - EXCERPT_BEFORE;
    if (end - fault > EXCERPT_AFTER) end = fault + EXCERPT_AFTER;
    while (start < fault && continues_character(*start)) start++;
    while (end > fault && continues_character(*end)) end--;

    line_add(out, "%5u | ", at.line);
    for (const char *c = start; c < end; c++) line_add(out, "%c", (uint8_t)*c < ' ' ? ' ' : *c);
    line_add(out, "\n      | ");
    for (const char *c = start; c < fault; c++)
        if (!continues_character(*c)) line_add(out, " ");

    uint32_t length = 1;
    line_add(out, "^");
    for (const char *c = fault + 1; c < end && c < fault + at.size; c++) {
        if (continues_character(*c)) continue;
        line_add(out, "~");
        length++;
    }
    line_add(out, "\n");
    return length;
}

static const char *keep(arena *strings, const char *text) {
    return bs_arena_text(strings, text, strlen(text));
}

bs_error diagnostic_render(arena *strings, const diagnostic *found) {
    char message[MESSAGE_BYTES], text[REPORT_BYTES];
    line_buffer summary = line_start(message, sizeof message), out = line_start(text, sizeof text);
    line_add(&summary, "%s", found->message);
    if (found->suggestion) line_add(&summary, "; did you mean `%s`?", found->suggestion);

    bs_error error = {.file = ""};
    bool placed = found->source && found->span.line > 0;
    if (placed) {
        line_add_place(&out, found->source, found->span);
        line_add(&out, ": ");
    }
    line_add(&out, "%s: %s\n", found->warning ? "warning" : "error", message);
    if (placed) {
        error.line = found->span.line;
        error.col = found->span.col;
        error.length = add_excerpt(&out, found->source, found->span);
        error.file = keep(strings, found->source->name);
    }
    if (found->trace) line_add(&out, "%s", found->trace);

    error.message = keep(strings, message);
    error.text = keep(strings, text);
    if (found->suggestion) error.suggestion = keep(strings, found->suggestion);
    return strings->failed ? OUT_OF_MEMORY : error;
}

void diagnostics_clear(diagnostics *list) {
    bs_arena_free(&list->strings);
    *list = (diagnostics){.strings = list->strings};
}

void diagnostics_add(diagnostics *list, const diagnostic *found) {
    bs_error **items = found->warning ? &list->warnings : &list->errors;
    uint32_t *count = found->warning ? &list->warning_count : &list->error_count;
    if (*count == DIAGNOSTICS_MAX || *items == &list->last_resort) return;
    if (!*items) *items = bs_arena_take(&list->strings, DIAGNOSTICS_MAX * sizeof **items);
    if (!*items) *items = &list->last_resort;
    (*items)[(*count)++] = diagnostic_render(&list->strings, found);
}

void speller_offer(speller *spelling, const char *candidate) {
    size_t size = strlen(spelling->word), other = strlen(candidate);
    uint32_t allowed = 0;
    if (size >= ONE_EDIT_FROM_BYTES) allowed = 1;
    if (size >= TWO_EDITS_FROM_BYTES) allowed = 2;
    if (size > other + allowed || other > size + allowed) return;

    uint32_t distance = edit_distance(spelling->word, candidate, CASE_MATTERS);
    if (distance > allowed || (spelling->best && distance >= spelling->distance)) return;
    spelling->best = candidate;
    spelling->distance = distance;
}
