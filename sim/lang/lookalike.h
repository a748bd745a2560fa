// Finds the characters that pass for plain ones, or that cannot be seen. Input methods, word
// processors and web pages leave them in scripts.
//
// The reader takes them as letters, so a name may hold one. They are named when a script fails.
#ifndef SIM_LANG_LOOKALIKE_H
#define SIM_LANG_LOOKALIKE_H

#include "sim/lang/reader.h"

enum { LOOKALIKE_NOTE_BYTES = 96 };

// Looks at the whole lines that `fault` touches, but not into their strings and comments. If one
// has such a character, writes "2:7 has a curly quote (U+2018): write `'`" and returns true.
bool lookalike_explain(const char *source, size_t size, span fault,
                       char note[LOOKALIKE_NOTE_BYTES]);

// Whether a name holds such a character.
bool lookalike_is_in_name(const char *name);

// Whether the character that starts `text` passes for a round or a square bracket.
bool lookalike_is_bracket(const char *text, size_t size);

#endif
