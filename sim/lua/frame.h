// What passes between a script's `draw` and a stock client. Every field has one layout in wasm and
// on each platform that runs a sandboxed game.
//
// Clients also show kept versions of the game (host/modules/stock.h), so only append to all this.
#ifndef SIM_LUA_FRAME_H
#define SIM_LUA_FRAME_H

#include "volley/script.h"

// The player's keys that only `draw` sees. They follow the bits of volley/script.h.
enum {
    FRAME_BUTTON_COUNT = 10,
    FRAME_KEY_CLICK = 1 << 10,
    FRAME_KEY_RIGHT_CLICK = 1 << 11,
    FRAME_KEY_1 = 1 << 12, // The digits up to 9 follow.
    FRAME_KEY_COUNT = 21,
};

// The last two are along one side, of the picture and of an image.
enum { FRAME_BYTES_MAX = 2 << 20, FRAME_UNITS_MAX = 16384, FRAME_IMAGE_PIXELS_MAX = 4096 };

// What a client tells `draw`.
struct frame_request {
    int32_t seat; // Below 0 for a spectator.
    uint32_t pressed;
    float fraction, pointer_x, pointer_y;
    float offset_x[VOLLEY_SEATS_MAX], offset_y[VOLLEY_SEATS_MAX];
};

// A frame is this, and then its items, in the order of drawing.
struct frame_head {
    float width, height;
    uint32_t background; // 0xRRGGBB
};

// Each comment says which of an item's fields the type uses, beside the colour.
enum frame_item_type {
    ITEM_RECTANGLE, // x, y: the top left corner; width, height.
    ITEM_CIRCLE,    // x, y; width: the radius; height: the radius of its hole.
    ITEM_LINE,      // x, y; width, height: from there to the other end; extra: the thickness.
    ITEM_SHAPE,     // x, y; width, height: its radius, as a vector along it; variant.
    ITEM_TEXT,      // x, y; height; extra: 0 to start at x, up to 1 to end there; text.
    ITEM_IMAGE,     // x, y: the centre; width, height; extra: the angle; a `frame_image`.
    ITEM_SOUND,     // extra: the volume; a `frame_sound`.
    ITEM_AIM,       // x, y: from where the pointer aims.
    ITEM_COMMAND,   // The command's bytes.
    ITEM_ERROR      // Text.
};

// The first are in the order of `volley_shooter_shape`, from its orb.
#define FRAME_SHAPE_NAMES                                                                      \
    "orb", "rice", "needle", "diamond", "star", "ring", "drone", "fighter", "carrier", "core", \
        "rock", "ship", "dart", "glow"
enum { FRAME_SHAPE_SHIP = 11, FRAME_SHAPE_DART, FRAME_SHAPE_GLOW, FRAME_SHAPE_COUNT };

// `size` bytes follow an item, and then zeros up to a multiple of four.
struct frame_item {
    uint8_t type, variant;
    uint8_t is_additive, alpha;
    uint32_t rgb, size;
    float x, y, width, height, extra;
};

// A file of the pack, in the game's memory. Within a match, an id always means the same bytes.
struct frame_file {
    uint32_t id, address, size;
};

struct frame_image {
    struct frame_file file;
    float left, top, right, bottom; // The part to show, from 0 to 1.
};

// A sound starts when its file and key were not in the last few frames.
struct frame_sound {
    struct frame_file file;
    uint32_t key;
};

#endif
