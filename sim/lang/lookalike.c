// Finds the characters that pass for plain ones, or that cannot be seen.
#include "sim/lang/lookalike.h"

#include "sim/rules/utf8.h"

#include <stdio.h>
#include <string.h>

enum { INVISIBLE = 0, SOME_LETTER = 1, FULL_WIDTH_FIRST = 0xFF01, FULL_WIDTH_LAST = 0xFF5E };

typedef struct lookalike {
    uint16_t first, last; // Code points.
    char plain;           // What was meant, or INVISIBLE, or SOME_LETTER.
    const char *name;
    bool is_letter; // Names use the character, so it is suspect only beside an ASCII one.
} lookalike;

static const lookalike LOOKALIKES[] = {
    {0x0080, 0x009F, INVISIBLE, "a control character"},
    {0x00AB, 0x00AB, '"', "an angle quote"},
    {0x00AD, 0x00AD, INVISIBLE, "a soft hyphen"},
    {0x00B4, 0x00B4, '\'', "an acute accent"},
    {0x00BB, 0x00BB, '"', "an angle quote"},
    {0x00D7, 0x00D7, '*', "a multiplication sign"},
    {0x00F7, 0x00F7, '/', "a division sign"},
    {0x02BC, 0x02BC, '\'', "a curly apostrophe"},
    {0x037E, 0x037E, ';', "a Greek question mark"},
    {0x0391, 0x03C9, SOME_LETTER, "a Greek letter", true},
    {0x0400, 0x04FF, SOME_LETTER, "a Cyrillic letter", true},
    {0x2000, 0x200A, ' ', "a typographic space"},
    {0x200B, 0x200B, INVISIBLE, "a zero-width space"},
    {0x200C, 0x200D, INVISIBLE, "a zero-width joining mark"},
    {0x200E, 0x200F, INVISIBLE, "a direction mark"},
    {0x2010, 0x2015, '-', "a dash"},
    {0x2018, 0x201B, '\'', "a curly quote"},
    {0x201C, 0x201F, '"', "a curly quote"},
    {0x2028, 0x2029, ' ', "a line or paragraph separator"},
    {0x202A, 0x202E, INVISIBLE, "a direction mark"},
    {0x202F, 0x202F, ' ', "a narrow no-break space"},
    {0x2032, 0x2032, '\'', "a prime"},
    {0x2033, 0x2033, '"', "a double prime"},
    {0x205F, 0x205F, ' ', "a typographic space"},
    {0x2060, 0x2064, INVISIBLE, "a zero-width joining mark"},
    {0x2066, 0x2069, INVISIBLE, "a direction mark"},
    {0x2212, 0x2212, '-', "a typographic minus"},
    {0x3000, 0x3000, ' ', "a full-width space"},
    {0x3001, 0x3001, ',', "an ideographic comma"},
    {0x3002, 0x3002, '.', "an ideographic full stop"},
    {0x300C, 0x300D, '"', "a corner quote"},
    {0x3010, 0x3010, '[', "a lenticular bracket"},
    {0x3011, 0x3011, ']', "a lenticular bracket"},
    {0x30FC, 0x30FC, '-', "a katakana long vowel", true},
    {0x3164, 0x3164, ' ', "a Hangul filler"},
};

// The name is NULL if the character is only itself.
static lookalike identify(uint32_t code) {
    if (code >= FULL_WIDTH_FIRST && code <= FULL_WIDTH_LAST)
        return (lookalike){.plain = (char)(code - FULL_WIDTH_FIRST + '!'),
                           .name = "a full-width character"};
    for (size_t i = 0; i < sizeof LOOKALIKES / sizeof *LOOKALIKES; i++)
        if (code >= LOOKALIKES[i].first && code <= LOOKALIKES[i].last) return LOOKALIKES[i];
    return (lookalike){0};
}

// The code point that starts `text`, or 0 if that is ASCII or not UTF-8.
static uint32_t decode(const char *text, size_t size) {
    size_t length = utf8_character_length(text, size);
    if (length < 2) return 0;
    uint32_t code = (uint8_t)text[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) code = code << 6 | ((uint8_t)text[i] & 0x3FU);
    return code;
}

bool lookalike_is_bracket(const char *text, size_t size) {
    uint32_t code = decode(text, size);
    if (code == 0) return false;
    char plain = identify(code).plain;
    return plain != INVISIBLE && strchr("()[]", plain);
}

static bool is_ascii_word(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9');
}

static bool is_beside_ascii(const char *source, size_t size, size_t offset) {
    size_t after = offset + utf8_character_length(source + offset, size - offset);
    if (offset > 0 && is_ascii_word(source[offset - 1])) return true;
    return after < size && is_ascii_word(source[after]);
}

static bool describe(const char *source, size_t size, span place, char note[LOOKALIKE_NOTE_BYTES]) {
    uint32_t code = decode(source + place.offset, size - place.offset);
    if (code == 0) return false;
    lookalike found = identify(code);
    if (!found.name || (found.is_letter && !is_beside_ascii(source, size, place.offset)))
        return false;
    char plain[sizeof "write `x`"];
    snprintf(plain, sizeof plain, "write `%c`", found.plain);
    const char *advice = plain;
    if (found.plain == ' ') advice = "write a plain space";
    if (found.plain == SOME_LETTER) advice = "it is not a Latin one";
    if (found.plain == INVISIBLE) advice = "delete it";
    snprintf(note, LOOKALIKE_NOTE_BYTES, "%u:%u has %s (U+%04X): %s", place.line, place.col,
             found.name, code, advice);
    return true;
}

typedef enum context { IN_CODE, IN_COMMENT, IN_STRING, IN_ESCAPE } context;

static context context_after(context before, char byte) {
    switch (before) {
    case IN_COMMENT: return byte == '\n' || byte == '\r' ? IN_CODE : IN_COMMENT;
    case IN_ESCAPE: return IN_STRING;
    case IN_STRING:
        if (byte == '\\') return IN_ESCAPE;
        return byte == '"' ? IN_CODE : IN_STRING;
    default:
        if (byte == ';') return IN_COMMENT;
        return byte == '"' ? IN_STRING : IN_CODE;
    }
}

bool lookalike_explain(const char *source, size_t size, span fault,
                       char note[LOOKALIKE_NOTE_BYTES]) {
    if (fault.line == 0) return false;
    context inside = IN_CODE;
    bool found = false;
    span here = span_start(source, size);
    for (; here.offset < size; span_advance(&here, source, size)) {
        if (here.col == 1 && here.offset >= fault.offset + fault.size) break;
        // One that is in the fault itself goes before one that only shares its line.
        bool in_fault = here.offset - fault.offset < fault.size;
        bool wanted = inside == IN_CODE && here.line >= fault.line && (in_fault || !found);
        if (wanted && describe(source, size, here, note)) {
            if (in_fault) return true;
            found = true;
        }
        inside = context_after(inside, source[here.offset]);
    }
    return found;
}

bool lookalike_is_in_name(const char *name) {
    size_t size = strlen(name);
    char note[LOOKALIKE_NOTE_BYTES];
    return lookalike_explain(name, size, (span){.size = (uint32_t)size, .line = 1, .col = 1}, note);
}
