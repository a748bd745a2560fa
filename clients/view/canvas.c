// A draw list: quads of the atlas, in three batches.
#include "clients/view/canvas.h"

#include "clients/view/font.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { QUADS_MIN = 1024, QUADS_MAX = 1 << 18, TEXT_BYTES = 256 };

void canvas_clear(struct canvas *canvas, float width, float height) {
    canvas->width = width;
    canvas->height = height;
    for (int layer = 0; layer < LAYER_COUNT; layer++) canvas->batches[layer].quads = 0;
}

void canvas_free(struct canvas *canvas) {
    for (int layer = 0; layer < LAYER_COUNT; layer++) free(canvas->batches[layer].vertices);
}

static bool grow(struct batch *batch) {
    uint32_t capacity = batch->capacity ? 2 * batch->capacity : QUADS_MIN;
    struct vertex *vertices =
        capacity <= QUADS_MAX ? realloc(batch->vertices, 4 * capacity * sizeof *vertices) : NULL;
    if (!vertices) return false;
    batch->vertices = vertices;
    batch->capacity = capacity;
    return true;
}

// A parallelogram by its centre and two half-edges, showing a region of the atlas.
struct shape {
    float x, y, ax, ay, bx, by;
};

struct region {
    int left, top, width, height;
};

static inline void add_quad(struct canvas *canvas, struct ink ink, struct shape shape,
                            struct region from) {
    struct batch *batch = &canvas->batches[ink.layer];
    if (batch->quads == batch->capacity && !grow(batch)) return;
    float u0 = (float)from.left / ATLAS_SIZE, u1 = (float)(from.left + from.width) / ATLAS_SIZE;
    float v0 = (float)from.top / ATLAS_SIZE, v1 = (float)(from.top + from.height) / ATLAS_SIZE;
    uint8_t red = ink.rgb >> 16, green = ink.rgb >> 8, blue = ink.rgb;
    uint8_t alpha = UINT8_MAX;
    if (ink.alpha < 1) alpha = ink.alpha > 0 ? (uint8_t)(ink.alpha * UINT8_MAX) : 0;
    struct vertex *corners = batch->vertices + 4 * batch->quads++;
    corners[0] = (struct vertex){shape.x - shape.ax - shape.bx,
                                 shape.y - shape.ay - shape.by,
                                 u0,
                                 v0,
                                 {red, green, blue, alpha}};
    corners[1] = (struct vertex){shape.x + shape.ax - shape.bx,
                                 shape.y + shape.ay - shape.by,
                                 u1,
                                 v0,
                                 {red, green, blue, alpha}};
    corners[2] = (struct vertex){shape.x + shape.ax + shape.bx,
                                 shape.y + shape.ay + shape.by,
                                 u1,
                                 v1,
                                 {red, green, blue, alpha}};
    corners[3] = (struct vertex){shape.x - shape.ax + shape.bx,
                                 shape.y - shape.ay + shape.by,
                                 u0,
                                 v1,
                                 {red, green, blue, alpha}};
}

static struct region sprite_region(int sprite, int inset) {
    const int across = ATLAS_SIZE / SPRITE_SIZE;
    return (struct region){sprite % across * SPRITE_SIZE + inset, sprite / across * SPRITE_SIZE,
                           SPRITE_SIZE - 2 * inset, SPRITE_SIZE};
}

void canvas_sprite(struct canvas *canvas, struct ink ink, int sprite, float x, float y, float dx,
                   float dy) {
    dx *= 1 / SPRITE_BODY;
    dy *= 1 / SPRITE_BODY;
    add_quad(canvas, ink, (struct shape){x, y, dx, dy, -dy, dx}, sprite_region(sprite, 0));
}

void canvas_box(struct canvas *canvas, struct ink ink, float x, float y, float width,
                float height) {
    struct region solid = sprite_region(SPRITE_SOLID, 0);
    solid = (struct region){solid.left + SPRITE_SIZE / 4, solid.top + SPRITE_SIZE / 4,
                            SPRITE_SIZE / 2, SPRITE_SIZE / 2};
    add_quad(canvas, ink,
             (struct shape){x + width / 2, y + height / 2, width / 2, 0, 0, height / 2}, solid);
}

void canvas_line(struct canvas *canvas, struct ink ink, float x0, float y0, float x1, float y1,
                 float width) {
    float ax = (x1 - x0) / 2, ay = (y1 - y0) / 2, length = sqrtf(ax * ax + ay * ay);
    if (!(length > 0)) return;
    add_quad(canvas, ink,
             (struct shape){x0 + ax, y0 + ay, ax, ay, -ay / length * width, ax / length * width},
             sprite_region(SPRITE_BEAM, SPRITE_SIZE / 4));
}

void canvas_magnify(struct canvas *canvas, enum layer layer, uint32_t first_quad, float factor) {
    const struct batch *batch = &canvas->batches[layer];
    for (uint32_t i = 4 * first_quad; i < 4 * batch->quads; i++) {
        batch->vertices[i].x *= factor;
        batch->vertices[i].y *= factor;
    }
}

// ---- Text ----

int text_prefix_size(const char *text, int characters) {
    const char *end = text;
    while (*end && characters-- > 0) font_take_letter(&end);
    return (int)(end - text);
}

static void add_letter(struct canvas *canvas, struct ink ink, struct letter letter, float x,
                       float y, float size) {
    const int across = ATLAS_SIZE / GLYPH_SIZE;
    for (int i = 0; i < letter.part_count; i++) {
        const int glyph = letter.parts[i].glyph;
        const float middle = y - size * (float)letter.parts[i].rise / GLYPH_CELL_POINTS;
        const struct region from = {glyph % across * GLYPH_SIZE,
                                    GLYPH_TOP + glyph / across * GLYPH_SIZE, GLYPH_SIZE,
                                    GLYPH_SIZE};
        if (glyph > 0)
            add_quad(canvas, ink, (struct shape){x, middle, size / 2, 0, 0, size / 2}, from);
    }
}

void canvas_text(struct canvas *canvas, struct ink ink, float x, float y, float size, float anchor,
                 const char *format, ...) {
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    x += size * GLYPH_ADVANCE * (0.5F - anchor * (float)font_count_letters(text).all);
    for (const char *at = text; *at;) {
        add_letter(canvas, ink, font_take_letter(&at), x, y, size);
        x += size * GLYPH_ADVANCE;
    }
}

void canvas_name_strip(struct canvas *canvas, struct ink ink, int seat, float x, float y,
                       float width) {
    assert(seat >= 0 && seat < ATLAS_SIZE / NAME_STRIP_WIDTH);
    const float height = width * NAME_STRIP_HEIGHT / NAME_STRIP_WIDTH;
    add_quad(canvas, ink, (struct shape){x + width / 2, y, width / 2, 0, 0, height / 2},
             (struct region){seat * NAME_STRIP_WIDTH, NAME_STRIP_TOP, NAME_STRIP_WIDTH,
                             NAME_STRIP_HEIGHT});
}

uint32_t colour_mix(uint32_t from, uint32_t to, float share) {
    uint32_t mixed = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        float a = (float)(from >> shift & 0xFF), b = (float)(to >> shift & 0xFF);
        mixed |= (uint32_t)(a + (b - a) * share) << shift;
    }
    return mixed;
}
