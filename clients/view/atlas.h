// The one texture that everything is drawn from, computed: white, with each shape as alpha.
#ifndef CLIENTS_VIEW_ATLAS_H
#define CLIENTS_VIEW_ATLAS_H

#include "volley/shooter.h"

enum { ATLAS_SIZE = 512, SPRITE_SIZE = 64, GLYPH_SIZE = 32, GLYPH_TOP = 256 };

// Below the sprites, each seat has an empty strip. A host that has fonts of its own may paint the
// player's name there, for the panel to show when the view's font lacks some of its letters.
enum { NAME_STRIP_TOP = 192, NAME_STRIP_WIDTH = 256, NAME_STRIP_HEIGHT = 64 };

// A shape's body reaches this share of the way to its sprite's edge; the rest is its glow.
#define SPRITE_BODY 0.62F

// The first are the `volley_shooter_shape` values. All point along +x.
enum sprite {
    SPRITE_SOLID = VOLLEY_SHAPE_ROCK + 1,
    SPRITE_GLOW,
    SPRITE_BEAM,
    SPRITE_HALO,
    SPRITE_SHIP,
    SPRITE_DART,
    SPRITE_COUNT
};

// Fills ATLAS_SIZE squared pixels of RGBA.
void atlas_paint(uint8_t *pixels);

#endif
