// A draw list: quads of the atlas, in three batches.
#include "clients/view/canvas.h"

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

// A parallelogram by its centre and two half-edges, showing a square of the atlas.
struct shape {
    float x, y, ax, ay, bx, by;
};

struct square {
    int left, top, size, inset;
};

static inline void add_quad(struct canvas *canvas, struct ink ink, struct shape shape,
                            struct square from) {
    struct batch *batch = &canvas->batches[ink.layer];
    if (batch->quads == batch->capacity && !grow(batch)) return;
    float u0 = (float)(from.left + from.inset) / ATLAS_SIZE,
          u1 = (float)(from.left + from.size - from.inset) / ATLAS_SIZE;
    float v0 = (float)from.top / ATLAS_SIZE, v1 = (float)(from.top + from.size) / ATLAS_SIZE;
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

static struct square sprite_square(int sprite, int inset) {
    const int across = ATLAS_SIZE / SPRITE_SIZE;
    return (struct square){sprite % across * SPRITE_SIZE, sprite / across * SPRITE_SIZE,
                           SPRITE_SIZE, inset};
}

void canvas_sprite(struct canvas *canvas, struct ink ink, int sprite, float x, float y, float dx,
                   float dy) {
    dx *= 1 / SPRITE_BODY;
    dy *= 1 / SPRITE_BODY;
    add_quad(canvas, ink, (struct shape){x, y, dx, dy, -dy, dx}, sprite_square(sprite, 0));
}

void canvas_box(struct canvas *canvas, struct ink ink, float x, float y, float width,
                float height) {
    struct square solid = sprite_square(SPRITE_SOLID, 0);
    solid = (struct square){solid.left + SPRITE_SIZE / 4, solid.top + SPRITE_SIZE / 4,
                            SPRITE_SIZE / 2, 0};
    add_quad(canvas, ink,
             (struct shape){x + width / 2, y + height / 2, width / 2, 0, 0, height / 2}, solid);
}

void canvas_line(struct canvas *canvas, struct ink ink, float x0, float y0, float x1, float y1,
                 float width) {
    float ax = (x1 - x0) / 2, ay = (y1 - y0) / 2, length = sqrtf(ax * ax + ay * ay);
    if (!(length > 0)) return;
    add_quad(canvas, ink,
             (struct shape){x0 + ax, y0 + ay, ax, ay, -ay / length * width, ax / length * width},
             sprite_square(SPRITE_BEAM, SPRITE_SIZE / 4));
}

// ---- Text ----

static bool starts_character(char byte) {
    return ((unsigned char)byte & 0xC0) != 0x80;
}

int text_prefix_size(const char *text, int characters) {
    int size = 0;
    for (; text[size]; size++)
        if (starts_character(text[size]) && characters-- <= 0) break;
    return size;
}

// The font has capitals, digits and punctuation. Any other character is drawn as the nearest.
static char nearest_in_font(const char *character) {
    // From U+00C0 to U+00FF, which all start with one byte in UTF-8.
    static const char UNACCENTED[] =
        "AAAAAAACEEEEIIIIDNOOOOOXOUUUUYPSAAAAAAACEEEEIIIIDNOOOOO/OUUUUYPY";
    unsigned char first = (unsigned char)character[0];
    if (first == 0xC3 && !starts_character(character[1])) return UNACCENTED[character[1] & 0x3F];
    if (first >= 'a' && first <= 'z') return (char)(first - 'a' + 'A');
    switch (first) {
    case '`': return '\'';
    case '|': return ':';
    case '~': return '-';
    default: break;
    }
    if (first < ' ') return ' ';
    return first <= '_' ? character[0] : (char)'?';
}

void canvas_text(struct canvas *canvas, struct ink ink, float x, float y, float size, float anchor,
                 const char *format, ...) {
    const int across = ATLAS_SIZE / GLYPH_SIZE;
    char text[TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    size_t length = 0;
    for (const char *at = text; *at; at++)
        if (starts_character(*at)) text[length++] = nearest_in_font(at);

    x += size * GLYPH_ADVANCE * (0.5F - anchor * (float)length);
    for (size_t i = 0; i < length; i++) {
        int glyph = text[i] - ' ';
        const struct square from = {glyph % across * GLYPH_SIZE,
                                    GLYPH_TOP + glyph / across * GLYPH_SIZE, GLYPH_SIZE, 0};
        if (glyph > 0) add_quad(canvas, ink, (struct shape){x, y, size / 2, 0, 0, size / 2}, from);
        x += size * GLYPH_ADVANCE;
    }
}

uint32_t colour_mix(uint32_t from, uint32_t to, float share) {
    uint32_t mixed = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        float a = (float)(from >> shift & 0xFF), b = (float)(to >> shift & 0xFF);
        mixed |= (uint32_t)(a + (b - a) * share) << shift;
    }
    return mixed;
}
