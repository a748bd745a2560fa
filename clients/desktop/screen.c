// The window: one call to the renderer for each batch.
#include "clients/desktop/desktop.h"

#include <SDL.h>

struct screen {
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *atlas;
    struct buffer indices;
};

struct screen *screen_open(volley_error *error) {
    static uint8_t pixels[ATLAS_SIZE * ATLAS_SIZE * 4];
    static struct screen screen;
    SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
    if (SDL_Init(SDL_INIT_VIDEO) == 0)
        screen.window =
            SDL_CreateWindow("Volley", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 1068, 896,
                             SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    if (screen.window)
        screen.renderer = SDL_CreateRenderer(screen.window, -1, SDL_RENDERER_PRESENTVSYNC);
    if (screen.renderer)
        screen.atlas = SDL_CreateTexture(screen.renderer, SDL_PIXELFORMAT_RGBA32,
                                         SDL_TEXTUREACCESS_STATIC, ATLAS_SIZE, ATLAS_SIZE);
    if (!screen.atlas) {
        volley_fail(error, "cannot open a window: %s", SDL_GetError());
        return NULL;
    }
    SDL_InitSubSystem(SDL_INIT_GAMECONTROLLER);
    atlas_paint(pixels);
    SDL_UpdateTexture(screen.atlas, NULL, pixels, ATLAS_SIZE * 4);
    return &screen;
}

static bool have_indices(struct buffer *indices, uint32_t quads) {
    for (int first = (int)(indices->size / (6 * sizeof(int))) * 4; first < (int)quads * 4;
         first += 4)
        if (!buffer_append(indices,
                           (int[]){first, first + 1, first + 2, first, first + 2, first + 3},
                           6 * sizeof(int)))
            return false;
    return true;
}

void screen_show(struct screen *screen, const struct canvas *canvas) {
    SDL_RenderSetLogicalSize(screen->renderer, (int)canvas->width, (int)canvas->height);
    SDL_RenderClear(screen->renderer);
    for (int layer = 0; layer < LAYER_COUNT; layer++) {
        const struct batch *batch = &canvas->batches[layer];
        const struct vertex *v = batch->vertices;
        if (batch->quads == 0 || !have_indices(&screen->indices, batch->quads)) continue;
        SDL_SetTextureBlendMode(screen->atlas,
                                layer == LAYER_LIGHT ? SDL_BLENDMODE_ADD : SDL_BLENDMODE_BLEND);
        SDL_RenderGeometryRaw(screen->renderer, screen->atlas, &v->x, sizeof *v,
                              (const SDL_Color *)v->colour, sizeof *v, &v->u, sizeof *v,
                              (int)batch->quads * 4, screen->indices.bytes, (int)batch->quads * 6,
                              sizeof(int));
    }
    SDL_RenderPresent(screen->renderer);
}

void screen_close(struct screen *screen) {
    if (screen) buffer_free(&screen->indices);
    SDL_Quit();
}
