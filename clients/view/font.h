// A font of strokes, for Latin, Greek and Cyrillic. Any other character is drawn as a box.
#ifndef CLIENTS_VIEW_FONT_H
#define CLIENTS_VIEW_FONT_H

#include <stdbool.h>

enum {
    FONT_GLYPHS_MAX = 128,
    GLYPH_CELL_POINTS = 8, // The side of a glyph's square cell, in points of the outlines' grid.
    LETTER_PARTS_MAX = 3
};

// What takes one place in a line of text: a glyph, and then those of its accents.
struct letter {
    struct letter_part {
        int glyph; // 0 is the space.
        int rise;  // In points of the grid.
    } parts[LETTER_PARTS_MAX];
    int part_count;
};

struct letter_count {
    int all, missing;
};

// The strokes of a glyph below FONT_GLYPHS_MAX; "" for one that is not in use.
const char *font_outline(int glyph);

// Reads the first letter of a UTF-8 text that is not empty, and moves `*text` past it.
struct letter font_take_letter(const char **text);

// Counts the letters of a text, and those of them that the font lacks.
struct letter_count font_count_letters(const char *text);

#endif
