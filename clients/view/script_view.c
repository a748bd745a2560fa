// Turns a script's frame into batches of quads. A batch ends where the texture or the blending
// changes, so items cover one another in the order of their calls.
#include "clients/view/script_view.h"

#include "proto/wire/text.h"

#include <math.h>
#include <string.h>

enum { JUMP_UNITS = 120, SECTORS_MIN = 12, SECTORS_MAX = 96, BATCH_QUADS_MAX = 1 << 16 };

#define SMOOTHING_S 0.07F
#define SOUND_MEMORY_S 0.5F
#define TURN 6.2831853F

// ---- Between frames ----

// A correction that is as long as a teleport is one, and is not smoothed.
void script_view_correct(struct script_view *view, int seat, float x, float y) {
    if (!(hypotf(x, y) <= JUMP_UNITS)) return;
    view->offset_x[seat] += x;
    view->offset_y[seat] += y;
}

struct frame_request script_view_request(struct script_view *view, int seat, float fraction,
                                         float elapsed_s) {
    struct script_controls *controls = &view->controls;
    struct frame_request request = {seat, controls->pressed_for_frame, fraction,
                                    controls->pointer.x, controls->pointer.y};
    controls->pressed_for_frame = 0;
    const float kept = expf(-elapsed_s / SMOOTHING_S);
    for (int i = 0; i < VOLLEY_SEATS_MAX; i++) {
        request.offset_x[i] = view->offset_x[i] *= kept;
        request.offset_y[i] = view->offset_y[i] *= kept;
    }
    view->since_frame_s = elapsed_s;
    return request;
}

// ---- Batches ----

struct painter {
    struct script_view *view;
    const struct script_output *output;
    bool is_additive, has_image;
    struct frame_file image;
};

static struct batch *batch_of(const struct painter *painter) {
    return &painter->view->canvas.batches[LAYER_BACK];
}

static void flush(const struct painter *painter) {
    struct batch *batch = batch_of(painter);
    if (batch->quads == 0) return;
    painter->output->draw(painter->output->context, batch->vertices, batch->quads,
                          painter->is_additive, painter->has_image ? &painter->image : NULL);
    batch->quads = 0;
}

// Readies the batch for an item, and returns its ink. `image` is NULL for the atlas.
static struct ink begin(struct painter *painter, const struct frame_item *item,
                        const struct frame_file *image) {
    bool is_same_texture =
        image ? painter->has_image && painter->image.id == image->id : !painter->has_image;
    if (!is_same_texture || painter->is_additive != (item->is_additive != 0) ||
        batch_of(painter)->quads >= BATCH_QUADS_MAX)
        flush(painter);
    painter->is_additive = item->is_additive;
    painter->has_image = image;
    if (image) painter->image = *image;
    return (struct ink){LAYER_BACK, item->rgb, (float)item->alpha / UINT8_MAX};
}

// Adds a solid quad with these corners. Returns its vertices, or NULL when out of memory.
static struct vertex *add_corners(const struct painter *painter, struct ink ink,
                                  const struct vector corners[4]) {
    struct batch *batch = batch_of(painter);
    const uint32_t index = batch->quads;
    canvas_box(&painter->view->canvas, ink, 0, 0, 0, 0);
    if (batch->quads == index) return NULL;
    struct vertex *vertices = batch->vertices + 4 * index;
    for (int i = 0; i < 4; i++) {
        vertices[i].x = corners[i].x;
        vertices[i].y = corners[i].y;
    }
    return vertices;
}

// A parallelogram by its centre and two half-edges.
static struct vertex *add_parallelogram(const struct painter *painter, struct ink ink,
                                        struct vector centre, struct vector a, struct vector b) {
    const struct vector corners[] = {{centre.x - a.x - b.x, centre.y - a.y - b.y},
                                     {centre.x + a.x - b.x, centre.y + a.y - b.y},
                                     {centre.x + a.x + b.x, centre.y + a.y + b.y},
                                     {centre.x - a.x + b.x, centre.y - a.y + b.y}};
    return add_corners(painter, ink, corners);
}

// ---- Items ----

static void draw_circle(struct painter *painter, const struct frame_item *item) {
    const struct ink ink = begin(painter, item, NULL);
    const float x = item->x, y = item->y, outer = item->width, inner = item->height;
    const int sectors = (int)fminf(SECTORS_MAX, SECTORS_MIN + fabsf(outer));
    struct vector from = {1, 0};
    for (int i = 1; i <= sectors; i++) {
        const float angle = TURN * (float)(i % sectors) / (float)sectors;
        const struct vector to = {cosf(angle), sinf(angle)};
        const struct vector corners[] = {{x + inner * from.x, y + inner * from.y},
                                         {x + outer * from.x, y + outer * from.y},
                                         {x + outer * to.x, y + outer * to.y},
                                         {x + inner * to.x, y + inner * to.y}};
        add_corners(painter, ink, corners);
        from = to;
    }
}

static void draw_line(struct painter *painter, const struct frame_item *item) {
    const struct vector half = {item->width / 2, item->height / 2};
    const float length = hypotf(item->width, item->height);
    if (!(length > 0)) return;
    add_parallelogram(
        painter, begin(painter, item, NULL), (struct vector){item->x + half.x, item->y + half.y},
        half, (struct vector){-half.y * item->extra / length, half.x * item->extra / length});
}

static int sprite_of(int shape) {
    switch (shape) {
    case FRAME_SHAPE_SHIP: return SPRITE_SHIP;
    case FRAME_SHAPE_DART: return SPRITE_DART;
    default: return shape < FRAME_SHAPE_SHIP ? VOLLEY_SHAPE_ORB + shape : SPRITE_GLOW;
    }
}

static void draw_image(struct painter *painter, const struct frame_item *item,
                       const uint8_t *bytes) {
    struct frame_image part;
    if (item->size != sizeof part) return;
    memcpy(&part, bytes, sizeof part);
    const float cosine = cosf(item->extra) / 2, sine = sinf(item->extra) / 2;
    struct vertex *corners = add_parallelogram(
        painter, begin(painter, item, &part.file), (struct vector){item->x, item->y},
        (struct vector){item->width * cosine, item->width * sine},
        (struct vector){-item->height * sine, item->height * cosine});
    for (int i = 0; corners && i < 4; i++) {
        corners[i].u = i == 0 || i == 3 ? part.left : part.right;
        corners[i].v = i < 2 ? part.top : part.bottom;
    }
}

// The sounds of a first frame, or of one after a long gap, belong to what has already happened.
static void play_if_new(const struct painter *painter, const struct frame_item *item,
                        const uint8_t *bytes) {
    struct script_view *view = painter->view;
    struct frame_sound sound;
    if (item->size != sizeof sound) return;
    memcpy(&sound, bytes, sizeof sound);
    for (size_t i = 0; i < view->sound_count; i++) {
        if (view->sounds[i].file_id != sound.file.id || view->sounds[i].key != sound.key) continue;
        view->sounds[i].age_s = 0;
        return;
    }
    if (view->sound_count == RECENT_SOUNDS_MAX) return;
    view->sounds[view->sound_count++] = (struct recent_sound){sound.file.id, sound.key};
    if (view->has_shown && view->since_frame_s < SOUND_MEMORY_S)
        painter->output->play(painter->output->context, &sound.file, item->extra);
}

static void forget_old_sounds(struct script_view *view) {
    size_t kept = 0;
    for (size_t i = 0; i < view->sound_count; i++) {
        view->sounds[i].age_s += view->since_frame_s;
        if (view->sounds[i].age_s < SOUND_MEMORY_S) view->sounds[kept++] = view->sounds[i];
    }
    view->sound_count = kept;
}

static void take_item(struct painter *painter, const struct frame_item *item,
                      const uint8_t *bytes) {
    struct script_view *view = painter->view;
    struct canvas *canvas = &view->canvas;
    switch (item->type) {
    case ITEM_RECTANGLE:
        canvas_box(canvas, begin(painter, item, NULL), item->x, item->y, item->width, item->height);
        break;
    case ITEM_CIRCLE: draw_circle(painter, item); break;
    case ITEM_LINE: draw_line(painter, item); break;
    case ITEM_SHAPE:
        canvas_sprite(canvas, begin(painter, item, NULL), sprite_of(item->variant), item->x,
                      item->y, item->width, item->height);
        break;
    case ITEM_TEXT:
        canvas_text(canvas, begin(painter, item, NULL), item->x, item->y, item->height, item->extra,
                    "%.*s", (int)item->size, (const char *)bytes);
        break;
    case ITEM_IMAGE: draw_image(painter, item, bytes); break;
    case ITEM_SOUND: play_if_new(painter, item, bytes); break;
    case ITEM_AIM:
        view->controls.aim_origin = (struct vector){item->x, item->y};
        view->controls.has_aim_origin = true;
        break;
    case ITEM_COMMAND: painter->output->send(painter->output->context, bytes, item->size); break;
    case ITEM_ERROR:
        volley_fail(&view->error, "%.*s", (int)item->size, (const char *)bytes);
        text_mend(view->error.message);
        break;
    default: break;
    }
}

void script_view_show(struct script_view *view, const uint8_t *frame, size_t size,
                      const struct script_output *output) {
    struct frame_head head;
    if (size < sizeof head) return;
    memcpy(&head, frame, sizeof head);
    head.width = fmaxf(1, fminf(head.width, FRAME_UNITS_MAX));
    head.height = fmaxf(1, fminf(head.height, FRAME_UNITS_MAX));
    canvas_clear(&view->canvas, head.width, head.height);
    output->clear(output->context, head.width, head.height, head.background);
    view->error.message[0] = '\0';
    view->controls.has_aim_origin = false;
    forget_old_sounds(view);

    struct painter painter = {view, output};
    struct frame_item item;
    for (size_t at = sizeof head; at + sizeof item <= size; at += (item.size + 3) / 4 * 4) {
        memcpy(&item, frame + at, sizeof item);
        at += sizeof item;
        if (item.size > size - at) break;
        take_item(&painter, &item, frame + at);
    }
    flush(&painter);
    view->has_shown = true;
}
