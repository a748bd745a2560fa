// The window: one call to the renderer for each batch.
#include "clients/desktop/desktop.h"

#include "host/system/clock.h"
#include "proto/wire/buffer.h"

#include <SDL.h>
#include <string.h>

enum { WINDOW_WIDTH = 1068, WINDOW_HEIGHT = 896, FRAME_US_MIN = 4000 };

struct screen {
    SDL_Window *window;
    SDL_Renderer *renderer;
    SDL_Texture *atlas;
    struct buffer indices;
    uint64_t frame_began_us;
};

// With no display, SDL falls back on a driver that draws to nowhere. Tests ask for one by name.
static bool has_display(void) {
    const char *driver = SDL_GetCurrentVideoDriver(), *asked = SDL_getenv("SDL_VIDEODRIVER");
    if (asked && SDL_strcasecmp(asked, driver) == 0) return true;
    return strcmp(driver, "offscreen") != 0 && strcmp(driver, "dummy") != 0 &&
           strcmp(driver, "evdev") != 0;
}

SDL_Texture *screen_make_texture(struct screen *screen, const uint8_t *pixels, int width,
                                 int height) {
    SDL_Texture *texture = SDL_CreateTexture(screen->renderer, SDL_PIXELFORMAT_RGBA32,
                                             SDL_TEXTUREACCESS_STATIC, width, height);
    if (texture) SDL_UpdateTexture(texture, NULL, pixels, width * 4);
    return texture;
}

static bool create_window(struct screen *screen) {
    static uint8_t pixels[ATLAS_SIZE * ATLAS_SIZE * 4];

    // SDL may replace the window as it makes the renderer, so the window is shown only after that.
    screen->window = SDL_CreateWindow(
        "Volley", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, WINDOW_WIDTH, WINDOW_HEIGHT,
        SDL_WINDOW_HIDDEN | SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    if (!screen->window) return false;
    screen->renderer = SDL_CreateRenderer(screen->window, -1, SDL_RENDERER_PRESENTVSYNC);
    if (!screen->renderer) return false;
    SDL_ShowWindow(screen->window);
    atlas_paint(pixels);
    screen->atlas = screen_make_texture(screen, pixels, ATLAS_SIZE, ATLAS_SIZE);
    screen->frame_began_us = clock_now_us();
    return screen->atlas;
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

float screen_pace(struct screen *screen) {
    const uint64_t last_us = screen->frame_began_us, spent_us = clock_now_us() - last_us;
    if (spent_us < FRAME_US_MIN) clock_sleep_us(FRAME_US_MIN - spent_us);
    screen->frame_began_us = clock_now_us();
    return (float)(screen->frame_began_us - last_us) / 1e6F;
}

// The bars beside a picture of another shape than the window's are black.
void screen_clear(struct screen *screen, float width, float height, uint32_t rgb) {
    SDL_Renderer *renderer = screen->renderer;
    SDL_RenderSetLogicalSize(renderer, (int)width, (int)height);
    SDL_SetRenderDrawColor(renderer, 0, 0, 0, SDL_ALPHA_OPAQUE);
    SDL_RenderClear(renderer);
    if (rgb == 0) return;
    SDL_SetRenderDrawColor(renderer, (Uint8)(rgb >> 16), (Uint8)(rgb >> 8), (Uint8)rgb,
                           SDL_ALPHA_OPAQUE);
    SDL_RenderFillRect(renderer, NULL);
}

void screen_draw(struct screen *screen, SDL_Texture *texture, bool is_additive,
                 const struct vertex *vertices, uint32_t quads) {
    if (quads == 0 || !reserve_indices(&screen->indices, quads)) return;
    if (!texture) texture = screen->atlas;
    SDL_SetTextureBlendMode(texture, is_additive ? SDL_BLENDMODE_ADD : SDL_BLENDMODE_BLEND);
    SDL_RenderGeometryRaw(screen->renderer, texture, &vertices->x, sizeof *vertices,
                          (const SDL_Color *)vertices->colour, sizeof *vertices, &vertices->u,
                          sizeof *vertices, (int)quads * 4, screen->indices.bytes, (int)quads * 6,
                          sizeof(int));
}

void screen_present(struct screen *screen) {
    SDL_RenderPresent(screen->renderer);
}

void screen_show(struct screen *screen, const struct canvas *canvas) {
    screen_clear(screen, canvas->width, canvas->height, 0);
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        screen_draw(screen, NULL, layer == LAYER_LIGHT, canvas->batches[layer].vertices,
                    canvas->batches[layer].quads);
    screen_present(screen);
}

void screen_close(struct screen *screen) {
    if (screen) buffer_free(&screen->indices);
    SDL_Quit();
}
