// The table `volley.graphics`, whose calls become the items of a frame.
#include "sim/lua/game.h"
#include "sim/rules/utf8.h"

#include <math.h>
#include <string.h>

enum {
    WHITE = 0xFFFFFF,
    TEXT_BYTES_MAX = 255,
    ERROR_ROOM_BYTES = sizeof(struct frame_item) + sizeof(volley_error),
};

static const char *const SHAPES[] = {FRAME_SHAPE_NAMES, NULL};

// The frame that is being drawn. Outside of `draw`, `head` is NULL.
static struct frame_writer {
    struct frame_head *head;
    size_t size;
    struct frame_item style; // The colour and the blending.
    double left, top, zoom;  // The camera.
    double lag;              // The part of a tick by which bullets are drawn back along their way.
} writer;

// ---- Items ----

static struct frame_item *append(enum frame_item_type type, const void *bytes, size_t size) {
    struct frame_item *item = (struct frame_item *)(void *)((char *)writer.head + writer.size);
    *item = writer.style;
    item->type = type;
    item->size = (uint32_t)size;
    if (size > 0) memcpy(item + 1, bytes, size);
    writer.size += sizeof *item + (size + 3) / 4 * 4;
    return item;
}

static void require_drawing(lua_State *lua) {
    if (!writer.head) luaL_error(lua, "only `draw` can draw, play a sound or send a command");
}

static struct frame_item *add(lua_State *lua, enum frame_item_type type, const void *bytes,
                              size_t size) {
    require_drawing(lua);
    if (writer.size + sizeof(struct frame_item) + size + 3 > FRAME_BYTES_MAX - ERROR_ROOM_BYTES)
        luaL_error(lua, "a frame has room for about %d calls",
                   (int)(FRAME_BYTES_MAX / sizeof(struct frame_item)));
    return append(type, bytes, size);
}

// Gives an item its place and its size, as the camera sees them.
static struct frame_item *place(struct frame_item *item, double x, double y, double width,
                                double height) {
    item->x = (float)((x - writer.left) * writer.zoom);
    item->y = (float)((y - writer.top) * writer.zoom);
    item->width = (float)(width * writer.zoom);
    item->height = (float)(height * writer.zoom);
    return item;
}

static struct frame_item *add_at(lua_State *lua, enum frame_item_type type, double x, double y,
                                 double width, double height) {
    return place(add(lua, type, NULL, 0), x, y, width, height);
}

static void add_line(lua_State *lua, double x0, double y0, double x1, double y1, double width) {
    add_at(lua, ITEM_LINE, x0, y0, x1 - x0, y1 - y0)->extra = (float)(width * writer.zoom);
}

// ---- Style ----

static uint32_t check_color(lua_State *lua, int index) {
    lua_Integer rgb = luaL_checkinteger(lua, index);
    luaL_argcheck(lua, rgb >= 0 && rgb <= WHITE, index, "a color is written 0xRRGGBB");
    return (uint32_t)rgb;
}

static int background(lua_State *lua) {
    require_drawing(lua);
    writer.head->background = check_color(lua, 1);
    return 0;
}

static int color(lua_State *lua) {
    require_drawing(lua);
    writer.style.rgb = check_color(lua, 1);
    writer.style.alpha = (uint8_t)(UINT8_MAX * fmax(0, fmin(1, optional_finite(lua, 2, 1))));
    return 0;
}

static int blend(lua_State *lua) {
    static const char *const MODES[] = {"cover", "add", NULL};
    require_drawing(lua);
    writer.style.is_additive = (uint8_t)luaL_checkoption(lua, 1, NULL, MODES);
    return 0;
}

static int camera(lua_State *lua) {
    require_drawing(lua);
    writer.left = optional_finite(lua, 1, 0);
    writer.top = optional_finite(lua, 2, 0);
    writer.zoom = optional_finite(lua, 3, 1);
    return 0;
}

// ---- Shapes and text ----

static int rectangle(lua_State *lua) {
    double x = check_finite(lua, 1), y = check_finite(lua, 2);
    double width = check_finite(lua, 3), height = check_finite(lua, 4);
    add_at(lua, ITEM_RECTANGLE, x, y, width, height);
    return 0;
}

static int circle(lua_State *lua) {
    double x = check_finite(lua, 1), y = check_finite(lua, 2), radius = check_finite(lua, 3);
    add_at(lua, ITEM_CIRCLE, x, y, radius, fmax(0, radius - optional_finite(lua, 4, radius)));
    return 0;
}

static int line(lua_State *lua) {
    double x0 = check_finite(lua, 1), y0 = check_finite(lua, 2);
    double x1 = check_finite(lua, 3), y1 = check_finite(lua, 4);
    add_line(lua, x0, y0, x1, y1, optional_finite(lua, 5, 1));
    return 0;
}

static int shape(lua_State *lua) {
    int variant = luaL_checkoption(lua, 1, NULL, SHAPES);
    double x = check_finite(lua, 2), y = check_finite(lua, 3);
    double radius = check_finite(lua, 4), angle = optional_finite(lua, 5, 0);
    add_at(lua, ITEM_SHAPE, x, y, radius * cos(angle), radius * sin(angle))->variant =
        (uint8_t)variant;
    return 0;
}

static int text(lua_State *lua) {
    static const char *const ALIGNMENTS[] = {"left", "center", "right", NULL};
    size_t size;
    const char *words = luaL_checklstring(lua, 1, &size);
    luaL_argcheck(lua, size <= TEXT_BYTES_MAX, 1, "a text has at most 255 bytes");
    luaL_argcheck(lua, utf8_valid_length(words, size) == size, 1, "not UTF-8");
    double x = check_finite(lua, 2), y = check_finite(lua, 3), height = optional_finite(lua, 4, 12);
    int alignment = luaL_checkoption(lua, 5, "left", ALIGNMENTS);
    place(add(lua, ITEM_TEXT, words, size), x, y, 0, height)->extra = (float)alignment / 2;
    return 0;
}

// ---- Files ----

static struct frame_file file_in_frame(const struct pack_file *file) {
    return (struct frame_file){file->id, (uint32_t)(uintptr_t)file->bytes, (uint32_t)file->size};
}

static bool has_signature(const struct pack_file *file, size_t offset, const char *signature) {
    enum { HEAD_BYTES = 24 };
    return file->size >= HEAD_BYTES &&
           memcmp(file->bytes + offset, signature, strlen(signature)) == 0;
}

// A PNG gives its width at byte 16, and its height at byte 20.
static double check_pixels(lua_State *lua, const struct pack_file *file, size_t offset) {
    if (!has_signature(file, 0, "\x89PNG")) luaL_error(lua, "'%s' is not a PNG", file->name);
    uint32_t pixels = 0;
    for (size_t i = 0; i < 4; i++) pixels = pixels << 8 | file->bytes[offset + i];
    if (pixels == 0 || pixels > FRAME_IMAGE_PIXELS_MAX)
        luaL_error(lua, "'%s': an image has from 1 to %d pixels along a side", file->name,
                   FRAME_IMAGE_PIXELS_MAX);
    return pixels;
}

static int image(lua_State *lua) {
    const struct pack_file *file = files_check(lua, 1);
    double across = check_pixels(lua, file, 16), down = check_pixels(lua, file, 20);
    double x = check_finite(lua, 2), y = check_finite(lua, 3);
    double scale = optional_finite(lua, 4, 1), angle = optional_finite(lua, 5, 0);
    double left = optional_finite(lua, 6, 0), top = optional_finite(lua, 7, 0);
    double width = optional_finite(lua, 8, across - left),
           height = optional_finite(lua, 9, down - top);
    if (fmin(fmin(left, top), fmin(width, height)) < 0 || left + width > across ||
        top + height > down)
        return luaL_error(lua, "that part is not inside '%s', which is %d by %d", file->name,
                          (int)across, (int)down);
    const struct frame_image part = {file_in_frame(file), (float)(left / across),
                                     (float)(top / down), (float)((left + width) / across),
                                     (float)((top + height) / down)};
    place(add(lua, ITEM_IMAGE, &part, sizeof part), x, y, width * scale, height * fabs(scale))
        ->extra = (float)angle;
    return 0;
}

static int sound(lua_State *lua) {
    const struct pack_file *file = files_check(lua, 1);
    if (!has_signature(file, 0, "RIFF") || !has_signature(file, 8, "WAVE"))
        return luaL_error(lua, "'%s' is not a WAV file", file->name);
    const struct frame_sound played = {file_in_frame(file), (uint32_t)luaL_checkinteger(lua, 2)};
    double volume = fmax(0, fmin(1, optional_finite(lua, 3, 1)));
    add(lua, ITEM_SOUND, &played, sizeof played)->extra = (float)volume;
    return 0;
}

// ---- Patterns ----

static bool is_of_kind(uint32_t symbol, const char *kind) {
    return !kind || strcmp(bs_symbol_name(patterns, symbol), kind) == 0;
}

static int bullets(lua_State *lua) {
    int variant = luaL_checkoption(lua, 1, NULL, SHAPES);
    double radius = check_finite(lua, 2);
    const char *kind = luaL_optstring(lua, 3, NULL);
    const bs_bullet_view view = bs_bullets(patterns);
    for (size_t row = 0; row < view.count; row++) {
        if (view.flags[row] & BS_FLAG_HOST || !is_of_kind(view.kind[row], kind)) continue;
        double lag = view.delay[row] > 0 ? 0 : writer.lag, heading = view.heading[row];
        add_at(lua, ITEM_SHAPE, view.x[row] - view.vx[row] * lag,
               flip(view.y[row] - view.vy[row] * lag), radius * bs_cos(heading),
               -radius * bs_sin(heading))
            ->variant = (uint8_t)variant;
    }
    return 0;
}

// A laser that only warns is a thin line, and one that fades gets thinner.
static int lasers(lua_State *lua) {
    const char *kind = luaL_optstring(lua, 1, NULL);
    const bs_laser_view view = bs_lasers(patterns);
    for (size_t row = 0; row < view.count; row++) {
        if (!is_of_kind(view.kind[row], kind)) continue;
        double width = view.phase[row] == BS_LASER_WARN ? 1 : view.width[row];
        if (view.phase[row] == BS_LASER_FADE) width *= 1 - view.progress[row];
        const float *at = view.points + 2 * view.points_start[row];
        for (uint32_t i = 1; i < view.points_len[row]; i++, at += 2)
            add_line(lua, at[0], flip(at[1]), at[2], flip(at[3]), width);
    }
    return 0;
}

// ---- The player ----

static int aim_from(lua_State *lua) {
    double x = check_finite(lua, 1), y = check_finite(lua, 2);
    add_at(lua, ITEM_AIM, x, y, 0, 0);
    return 0;
}

int graphics_send(lua_State *lua) {
    size_t size;
    const char *command = luaL_checklstring(lua, 1, &size);
    if (size == 0 || size > VOLLEY_COMMAND_MAX)
        return luaL_error(lua, "a command has from 1 to %d bytes", VOLLEY_COMMAND_MAX);
    add(lua, ITEM_COMMAND, command, size);
    return 0;
}

void graphics_open_library(lua_State *lua) {
    static const luaL_Reg FUNCTIONS[] = {{"background", background},
                                         {"color", color},
                                         {"blend", blend},
                                         {"camera", camera},
                                         {"rectangle", rectangle},
                                         {"circle", circle},
                                         {"line", line},
                                         {"shape", shape},
                                         {"text", text},
                                         {"image", image},
                                         {"sound", sound},
                                         {"bullets", bullets},
                                         {"lasers", lasers},
                                         {"aim_from", aim_from},
                                         {NULL, NULL}};
    luaL_newlib(lua, FUNCTIONS);
}

// ---- A frame ----

static void push_view(lua_State *lua, const struct frame_request *request) {
    static const char *const KEYS[FRAME_KEY_COUNT] = {
        BUTTON_NAMES, "click", "right_click", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
    lua_newtable(lua);
    if (request->seat >= 0) set_integer(lua, "seat", request->seat + 1);
    set_number(lua, "fraction", request->fraction);
    set_number(lua, "pointer_x", request->pointer_x);
    set_number(lua, "pointer_y", request->pointer_y);
    lua_newtable(lua);
    set_flags(lua, KEYS, FRAME_KEY_COUNT, request->pressed);
    lua_setfield(lua, -2, "pressed");
    lua_newtable(lua);
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        lua_newtable(lua);
        set_number(lua, "x", request->offset_x[seat]);
        set_number(lua, "y", request->offset_y[seat]);
        lua_rawseti(lua, -2, seat + 1);
    }
    lua_setfield(lua, -2, "offsets");
}

static int call_draw(lua_State *lua) {
    const struct frame_request *request = lua_touserdata(lua, 1);
    if (!interpreter_push_callback(lua, "draw"))
        return luaL_error(lua, "the table of main.lua has no function `draw`");
    push_view(lua, request);
    lua_call(lua, 1, 0);
    return 0;
}

size_t graphics_draw(const struct frame_request *request, const char *held_error, uint8_t *bytes) {
    writer = (struct frame_writer){.head = (struct frame_head *)(void *)bytes,
                                   .size = sizeof *writer.head,
                                   .style = {.rgb = WHITE, .alpha = UINT8_MAX},
                                   .zoom = 1,
                                   .lag = 1 - request->fraction};
    *writer.head = (struct frame_head){(float)properties.width, (float)properties.height};
    volley_error error = {""};
    interpreter_protect(call_draw, (void *)request, &error);
    const char *message = held_error[0] ? held_error : error.message;
    if (message[0]) append(ITEM_ERROR, message, strlen(message));
    return writer.size;
}
