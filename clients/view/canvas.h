// A draw list: quads of the atlas, in three batches. y points down.
#ifndef CLIENTS_VIEW_CANVAS_H
#define CLIENTS_VIEW_CANVAS_H

#include "clients/view/atlas.h"

// In the order of drawing. LAYER_LIGHT adds to what is under it; the others cover it.
enum layer { LAYER_BACK, LAYER_LIGHT, LAYER_FRONT, LAYER_COUNT };

struct vertex {
    float x, y, u, v;
    uint8_t colour[4];
};

// Each quad is four vertices, in order round its edge.
struct batch {
    struct vertex *vertices;
    uint32_t quads, capacity;
};

// All zero is empty. When memory runs out, quads are left out.
struct canvas {
    float width, height;
    struct batch batches[LAYER_COUNT];
};

struct ink {
    enum layer layer;
    uint32_t rgb;
    float alpha;
};

void canvas_clear(struct canvas *canvas, float width, float height);
void canvas_free(struct canvas *canvas);

// (`dx`, `dy`) points along the sprite, and its length is the radius of the body.
void canvas_sprite(struct canvas *canvas, struct ink ink, int sprite, float x, float y, float dx,
                   float dy);
void canvas_box(struct canvas *canvas, struct ink ink, float x, float y, float width, float height);
void canvas_line(struct canvas *canvas, struct ink ink, float x0, float y0, float x1, float y1,
                 float width);

// Enlarges a layer's quads from `first_quad` on, away from the top left corner.
void canvas_magnify(struct canvas *canvas, enum layer layer, uint32_t first_quad, float factor);

// `anchor` is 0 to start at `x`, 0.5 to centre on it, and 1 to end at it. `y` is the middle.
void canvas_text(struct canvas *canvas, struct ink ink, float x, float y, float size, float anchor,
                 const char *format, ...) __attribute__((format(printf, 7, 8)));

// Draws what the host has painted in a seat's strip of the atlas, from `x` on. `y` is the middle.
void canvas_name_strip(struct canvas *canvas, struct ink ink, int seat, float x, float y,
                       float width);

// How many bytes the first `characters` of a UTF-8 text take, or all of a shorter one.
int text_prefix_size(const char *text, int characters);

#define GLYPH_ADVANCE 0.72F // Of the size.

uint32_t colour_mix(uint32_t from, uint32_t to, float share);

#endif
