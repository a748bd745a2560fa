// The window: one call to the renderer for each batch.
#include "clients/desktop/desktop.h"

#include "proto/wire/buffer.h"

#include <SDL.h>
#include <string.h>

enum { WINDOW_WIDTH = 1068, WINDOW_HEIGHT = 896 };

struct screen {
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *atlas;
    struct buffer indices;
};

// With no display, SDL falls back on a driver that draws to nowhere. Tests ask for one by name.
static bool has_display(void) {
    const char *driver = SDL_GetCurrentVideoDriver(), *asked = SDL_getenv("SDL_VIDEODRIVER");
    if (asked && SDL_strcasecmp(asked, driver) == 0) return true;
    return strcmp(driver, "offscreen") != 0 && strcmp(driver, "dummy") != 0 &&
           strcmp(driver, "evdev") != 0;
}

static bool create_window(struct screen *screen) {
    static uint8_t pixels[ATLAS_SIZE * ATLAS_SIZE * 4];
    screen->window =
        SDL_CreateWindow("Volley", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, WINDOW_WIDTH,
                         WINDOW_HEIGHT, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    if (!screen->window) return false;
    screen->renderer = SDL_CreateRenderer(screen->window, -1, SDL_RENDERER_PRESENTVSYNC);
    if (!screen->renderer) return false;
    screen->atlas = SDL_CreateTexture(screen->renderer, SDL_PIXELFORMAT_RGBA32,
                                      SDL_TEXTUREACCESS_STATIC, ATLAS_SIZE, ATLAS_SIZE);
    if (!screen->atlas) return false;
    atlas_paint(pixels);
    return SDL_UpdateTexture(screen->atlas, NULL, pixels, ATLAS_SIZE * 4) == 0;
}

struct screen *screen_open(volley_error *error) {
    static struct screen screen;
    SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
    if (SDL_Init(SDL_INIT_VIDEO) != 0) {
        volley_fail(error, "there is no display to open a window on: %s", SDL_GetError());
        return NULL;
    }
    if (!has_display()) {
        volley_fail(error,
                    "there is no display to open a window on; `volley bot` plays without one");
        return NULL;
    }
    if (!create_window(&screen)) {
        volley_fail(error, "cannot open a window: %s", SDL_GetError());
        return NULL;
    }
    // SDL starts with text input on, and an input method would then take the keys for itself.
    SDL_StopTextInput();
    SDL_InitSubSystem(SDL_INIT_GAMECONTROLLER);
    return &screen;
}

void screen_set_title(struct screen *screen, const char *title) {
    if (strcmp(SDL_GetWindowTitle(screen->window), title) != 0)
        SDL_SetWindowTitle(screen->window, title);
}

bool screen_is_upright(const struct screen *screen) {
    int width, height;
    SDL_GetWindowSize(screen->window, &width, &height);
    return height > width;
}

static bool reserve_indices(struct buffer *indices, uint32_t quads) {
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
        const struct vertex *vertex = batch->vertices;
        if (batch->quads == 0 || !reserve_indices(&screen->indices, batch->quads)) continue;
        SDL_SetTextureBlendMode(screen->atlas,
                                layer == LAYER_LIGHT ? SDL_BLENDMODE_ADD : SDL_BLENDMODE_BLEND);
        SDL_RenderGeometryRaw(screen->renderer, screen->atlas, &vertex->x, sizeof *vertex,
                              (const SDL_Color *)vertex->colour, sizeof *vertex, &vertex->u,
                              sizeof *vertex, (int)batch->quads * 4, screen->indices.bytes,
                              (int)batch->quads * 6, sizeof(int));
    }
    SDL_RenderPresent(screen->renderer);
}

void screen_close(struct screen *screen) {
    if (screen) buffer_free(&screen->indices);
    SDL_Quit();
}
