// The one texture that everything is drawn from.
//
// Outlines are strings of points on a grid of digits: "xy" for each, and a space to lift the pen.
#include "clients/view/atlas.h"

#include "clients/view/font.h"

#include <math.h>
#include <string.h>

// On a grid from 0 to 8.
static const char *const OUTLINES[SPRITE_COUNT] = {
    [VOLLEY_SHAPE_DIAMOND] = "8446044284",
    [VOLLEY_SHAPE_STAR] = "8455583516341233505384",
    [VOLLEY_SHAPE_DRONE] = "84661714116284 5445344354",
    [VOLLEY_SHAPE_FIGHTER] = "8455481825042310405384 6434",
    [VOLLEY_SHAPE_CARRIER] = "856838060230608385 6446244264",
    [VOLLEY_SHAPE_CORE] = "847748170411407184 6626226266 6446244264",
    [VOLLEY_SHAPE_ROCK] = "847658371705122140517284",
    [SPRITE_SHIP] = "845528082400205384 6444",
    [SPRITE_DART] = "8417241184",
};

static float distance_to(const char *outline, float x, float y, bool *inside) {
    float least = 99;
    for (const char *point = outline; point[0] && point[1]; point += point[0] == ' ' ? 1 : 2) {
        if (point[0] == ' ' || !point[2] || point[2] == ' ') continue;
        float ax = (float)(point[0] - '0'), ay = (float)(point[1] - '0'),
              vx = (float)(point[2] - point[0]), vy = (float)(point[3] - point[1]);
        float length = vx * vx + vy * vy,
              along = length > 0 ? fmaxf(0, fminf(1, ((x - ax) * vx + (y - ay) * vy) / length)) : 0;
        least = fminf(least, hypotf(ax + vx * along - x, ay + vy * along - y));
        if ((ay > y) != (ay + vy > y) && x < ax + vx * (y - ay) / vy) *inside = !*inside;
    }
    return least;
}

static float edge(float depth, float softness) {
    return fmaxf(0, fminf(1, depth / softness + 0.5F));
}

// `x` and `y` run from -1 to 1 across the body.
static float shade(int sprite, float x, float y) {
    float radius = hypotf(x, y), rim = fmaxf(0, 1 - radius * SPRITE_BODY), gap;
    bool inside = false;
    // A margin keeps each sprite out of its neighbours when the atlas is scaled down.
    if (fabsf(x) * SPRITE_BODY > 0.95F ||
        (sprite >= SPRITE_SOLID && sprite != SPRITE_GLOW && fabsf(x) * SPRITE_BODY > 0.8F))
        return 0;
    switch (sprite) {
    case VOLLEY_SHAPE_NONE: return 0;
    case SPRITE_SOLID: return fabsf(y) * SPRITE_BODY < 0.8F;
    case SPRITE_GLOW: return rim * rim;
    case SPRITE_BEAM: return fmaxf(0, 1 - fabsf(y) * SPRITE_BODY * 1.05F);
    case SPRITE_HALO: return edge(0.025F - fabsf(radius - 1), 0.06F);
    case VOLLEY_SHAPE_RING: return fmaxf(edge(0.16F - fabsf(radius - 0.84F), 0.1F), 0.4F * rim);
    case VOLLEY_SHAPE_ORB: gap = radius - 1; break;
    case VOLLEY_SHAPE_RICE: gap = hypotf(x / 1.25F, y / 0.68F) - 1; break;
    case VOLLEY_SHAPE_NEEDLE: gap = hypotf(x / 1.55F, y / 0.4F) - 1; break;
    default:
        gap = distance_to(OUTLINES[sprite], 4 + 4 * x, 4 + 4 * y, &inside) / 4;
        if (sprite > VOLLEY_SHAPE_RING) {
            float fill = inside && sprite != VOLLEY_SHAPE_ROCK && sprite != SPRITE_DART ? 0.3F : 0;
            return fmaxf(fmaxf(edge(0.045F - gap, 0.06F), fill),
                         0.5F * expf(-7 * gap) * fminf(1, 3 * rim));
        }
        gap = inside ? -gap : gap - 0.1F;
    }
    return fmaxf(edge(-gap, 0.12F), 0.6F * expf(-3 * gap) * fminf(1, 2 * rim));
}

// `x` and `y` run from -1 to 1 across the glyph's cell.
static float shade_glyph(int glyph, float x, float y) {
    const float reach = GLYPH_CELL_POINTS / 2.0F;
    float gap = distance_to(font_outline(glyph), 2 + reach * x, 3 + reach * y, &(bool){false});
    return edge(0.42F - gap, 0.3F);
}

void atlas_paint(uint8_t *pixels) {
    memset(pixels, UINT8_MAX, (size_t)ATLAS_SIZE * ATLAS_SIZE * 4);
    for (int y = 0; y < ATLAS_SIZE; y++) {
        for (int x = 0; x < ATLAS_SIZE; x++) {
            int size = y < GLYPH_TOP ? SPRITE_SIZE : GLYPH_SIZE,
                cell = y % GLYPH_TOP / size * (ATLAS_SIZE / size) + x / size;
            float u = ((float)(x % size) + 0.5F) / (float)size * 2 - 1,
                  v = 1 - ((float)(y % size) + 0.5F) / (float)size * 2, alpha = 0;
            if (y < GLYPH_TOP && cell < SPRITE_COUNT)
                alpha = shade(cell, u / SPRITE_BODY, v / SPRITE_BODY);
            if (y >= GLYPH_TOP) alpha = shade_glyph(cell, u, v);
            pixels[(y * ATLAS_SIZE + x) * 4 + 3] = (uint8_t)(fminf(1, alpha) * UINT8_MAX);
        }
    }
}
