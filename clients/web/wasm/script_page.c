// script-view.wasm: clients/view's part of the `lua` game's page, which is clients/web/lua.
#include "clients/view/script_view.h"
#include "clients/web/wasm/export.h"

#include <stdlib.h>

WASM_IMPORT(clear) void page_clear(void *context, float width, float height, uint32_t rgb);
WASM_IMPORT(draw)
void page_draw(void *context, const struct vertex *vertices, uint32_t quads, bool is_additive,
               const struct frame_file *image);
WASM_IMPORT(play) void page_play(void *context, const struct frame_file *sound, float volume);
WASM_IMPORT(send) void page_send(void *context, const uint8_t *command, size_t size);

static struct script_view view;
static uint8_t frame[FRAME_BYTES_MAX];

WASM_EXPORT(uint32_t, atlas_size, (void)) {
    return ATLAS_SIZE;
}

WASM_EXPORT(const uint8_t *, atlas, (void)) {
    static uint8_t pixels[ATLAS_SIZE * ATLAS_SIZE * 4];
    atlas_paint(pixels);
    return pixels;
}

// ---- Input ----

WASM_EXPORT(uint32_t, hold, (uint32_t keys, float move_x, float move_y, float aim_x, float aim_y)) {
    return script_controls_hold(&view.controls, keys, (struct vector){move_x, move_y},
                                (struct vector){aim_x, aim_y});
}

WASM_EXPORT(void, point, (float x, float y)) {
    script_controls_point(&view.controls, x, y);
}

WASM_EXPORT(const uint8_t *, take_input, (void)) {
    static uint8_t input[sizeof(volley_script_input)];
    script_controls_take_input(&view.controls, input);
    return input;
}

// ---- Frames ----

WASM_EXPORT(void, correct, (int seat, float x, float y)) {
    script_view_correct(&view, seat, x, y);
}

WASM_EXPORT(size_t, request_size, (void)) {
    return sizeof(struct frame_request);
}

WASM_EXPORT(const struct frame_request *, request, (int seat, float fraction, float elapsed_s)) {
    static struct frame_request wanted;
    wanted = script_view_request(&view, seat, fraction, elapsed_s);
    return &wanted;
}

// Where the page puts a frame of this size, or NULL if it is too large.
WASM_EXPORT(uint8_t *, frame_room, (size_t size)) {
    return size <= sizeof frame ? frame : NULL;
}

// Returns the frame's error, or "".
WASM_EXPORT(const char *, show, (size_t size)) {
    static const struct script_output PAGE = {NULL, page_clear, page_draw, page_play, page_send};
    script_view_show(&view, frame, size, &PAGE);
    return view.error.message;
}
