// Lays out a frame: the field, what is written over it, and the panel.
#include "clients/view/view.h"

#include <math.h>
#include <string.h>

enum { JUMP_UNITS = 120, ERROR_LINES = 8, TITLE_TICKS = 150 };
enum { USUAL_WIDTH = 384, USUAL_HEIGHT = 448 };

#define SMOOTHING_S 0.07F

// A correction that is as long as a jump through hyperspace is one, and is not smoothed.
void view_note_update(struct view *view, const volley_status *status) {
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        if (hypotf(status->correction_x[seat], status->correction_y[seat]) > JUMP_UNITS) continue;
        view->offset_x[seat] += status->correction_x[seat];
        view->offset_y[seat] += status->correction_y[seat];
    }
    if (view->noted_tick == status->tick) return;
    view->noted_tick = status->tick;
    memmove(view->rollback_depths, view->rollback_depths + 1, GRAPH_TICKS - 1);
    view->rollback_depths[GRAPH_TICKS - 1] = (uint8_t)status->rollback_ticks;
}

// ---- Over the field ----

static void draw_lines(struct canvas *canvas, const char *text, float width, float y) {
    const float size = 8;
    int columns = (int)((width - 12) / (size * GLYPH_ADVANCE));
    for (int line = 0; line < ERROR_LINES && *text; line++) {
        int length = text_prefix_size(text, columns), line_length = (int)strcspn(text, "\n");
        if (length > line_length) length = line_length;
        canvas_box(canvas, ink_front(0x2A0710, 0.88F), 0, y + 11 * (float)line - 5.5F, width, 11);
        canvas_text(canvas, ink_front(0xFFB3C0, 1), 6, y + 11 * (float)line, size, 0, "%.*s",
                    length, text);
        text += length + (text[length] == '\n');
    }
}

static void draw_overlays(struct view *view, const struct scene *scene,
                          const volley_shooter_picture *picture, struct frame frame) {
    struct canvas *canvas = &view->canvas;
    float middle = frame.field_width / 2, bar = frame.field_width - 2 * MARGIN;
    if (picture->boss_name) {
        canvas_box(canvas, ink_front(0x000000, 0.5F), MARGIN, 9, bar, 4);
        canvas_box(canvas, ink_front(colour_mix(RED, 0xFFE9A8, picture->boss_health), 1), MARGIN, 9,
                   bar * picture->boss_health, 4);
        canvas_text(canvas, ink_front(BRIGHT, 0.9F), MARGIN, 22, 9, 0, "%s", picture->boss_name);
    }
    if (picture->entry_title && picture->entry_ticks < TITLE_TICKS)
        canvas_text(canvas,
                    ink_front(BRIGHT, sinf((float)picture->entry_ticks / TITLE_TICKS * 3.14F)),
                    middle, frame.field_height * 0.3F, 18, 0.5F, "%s", picture->entry_title);
    if (view->warning_s > 0)
        canvas_text(canvas, ink_front(RED, fabsf(sinf(view->warning_s * 4))), middle,
                    frame.field_height * 0.4F, 30, 0.5F, "warning");
    if (scene->headline) {
        canvas_box(canvas, ink_front(0x02040C, 0.62F), 0, 0, frame.field_width, frame.field_height);
        canvas_text(canvas, ink_front(BRIGHT, 1), middle, frame.field_height * 0.43F, 28, 0.5F,
                    "%s", scene->headline);
        canvas_text(canvas, ink_front(0xB4C0DE, 1), middle, frame.field_height * 0.43F + 32, 10,
                    0.5F, "%s", scene->hint ? scene->hint : "");
    }
    const char *error = scene->problem ? scene->problem : picture->error;
    if (error) draw_lines(canvas, error, frame.field_width, 44);
}

// Text keeps its share of the screen, whatever the field's units are. So where the field is larger
// than the usual one, everything but the field is laid out as for that, and then magnified.
static float text_magnification(const volley_shooter_picture *picture, bool upright) {
    return fmaxf(1, upright ? picture->width / USUAL_WIDTH : picture->height / USUAL_HEIGHT);
}

static struct frame lay_out(float field_width, float field_height, bool upright) {
    if (upright)
        return (struct frame){field_width, field_height, fmaxf(field_width, USUAL_WIDTH),
                              field_height + PANEL_HEIGHT};
    return (struct frame){field_width, field_height, field_width + PANEL_WIDTH,
                          fmaxf(field_height, USUAL_HEIGHT)};
}

void view_draw(struct view *view, const struct scene *scene) {
    static const volley_shooter_picture NOTHING = {
        .title = "Volley", .width = USUAL_WIDTH, .height = USUAL_HEIGHT, .background = 0x060A1C};
    const volley_shooter_picture *picture = scene->game ? volley_shooter_look(scene->game) : NULL;
    struct scene shown = *scene;
    if (!picture) {
        picture = &NOTHING;
        shown.game = NULL;
    }
    float kept = expf(-scene->elapsed_s / SMOOTHING_S);
    view->time_s += scene->elapsed_s;
    view->warning_s -= scene->elapsed_s;
    if (scene->elapsed_s > 0) view->frames_per_s += (1 - view->frames_per_s * scene->elapsed_s) * 2;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        view->offset_x[seat] *= kept;
        view->offset_y[seat] *= kept;
    }

    const float factor = text_magnification(picture, scene->upright);
    const struct frame frame =
        lay_out(picture->width / factor, picture->height / factor, scene->upright);
    view->field_width = picture->width;
    view->field_height = picture->height;
    canvas_clear(&view->canvas, frame.width * factor, frame.height * factor);
    field_draw(view, &shown, picture);
    sparks_draw(view, scene->elapsed_s, picture->height);
    const uint32_t first_text_quad = view->canvas.batches[LAYER_FRONT].quads;
    draw_overlays(view, &shown, picture, frame);
    panel_draw(view, &shown, picture, frame);
    canvas_magnify(&view->canvas, LAYER_FRONT, first_text_quad, factor);
}
