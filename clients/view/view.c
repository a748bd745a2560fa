// Lays out a frame: the field, what is written over it, and the panel beside it.
#include "clients/view/view.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    BRIGHT = 0xF2F6FF,
    DIM = 0x7F8DB0,
    RED = 0xFF5C7A,
    GREEN = 0x6FE3A1,
    MARGIN = 14,
    JUMP_UNITS = 120,
    ERROR_LINES = 8
};

#define SMOOTHING_S 0.07F

static struct ink front(uint32_t rgb, float alpha) {
    return (struct ink){LAYER_FRONT, rgb, alpha};
}

// A correction that is as long as a jump through hyperspace is one, and is not smoothed.
void view_note_update(struct view *view, const volley_status *status) {
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        if (hypotf(status->correction_x[seat], status->correction_y[seat]) > JUMP_UNITS) continue;
        view->offset_x[seat] += status->correction_x[seat];
        view->offset_y[seat] += status->correction_y[seat];
    }
    if (view->noted_tick == status->tick) return;
    view->noted_tick = status->tick;
    memmove(view->depths, view->depths + 1, GRAPH_TICKS - 1);
    view->depths[GRAPH_TICKS - 1] = (uint8_t)status->rollback_ticks;
}

// ---- Over the field ----

static void draw_lines(struct canvas *c, const char *text, float width, float y) {
    const float size = 8;
    size_t columns = (size_t)((width - 12) / (size * GLYPH_ADVANCE));
    for (int line = 0; line < ERROR_LINES && *text; line++) {
        size_t length = strcspn(text, "\n") < columns ? strcspn(text, "\n") : columns;
        canvas_box(c, front(0x2A0710, 0.88F), 0, y + 11 * (float)line - 5.5F, width, 11);
        canvas_text(c, front(0xFFB3C0, 1), 6, y + 11 * (float)line, size, 0, "%.*s", (int)length,
                    text);
        text += length + (text[length] == '\n');
    }
}

static void draw_overlays(struct view *view, const struct scene *scene,
                          const volley_shooter_picture *g) {
    struct canvas *c = &view->canvas;
    float middle = g->width / 2, bar = g->width - 2 * MARGIN;
    if (g->boss_name) {
        canvas_box(c, front(0x000000, 0.5F), MARGIN, 9, bar, 4);
        canvas_box(c, front(colour_mix(RED, 0xFFE9A8, g->boss_health), 1), MARGIN, 9,
                   bar * g->boss_health, 4);
        canvas_text(c, front(BRIGHT, 0.9F), MARGIN, 22, 9, 0, "%s", g->boss_name);
    }
    if (g->entry_title && g->entry_ticks < 150)
        canvas_text(c, front(BRIGHT, sinf((float)g->entry_ticks / 150 * 3.14F)), middle,
                    g->height * 0.3F, 18, 0.5F, "%s", g->entry_title);
    if (view->warning_s > 0)
        canvas_text(c, front(RED, fabsf(sinf(view->warning_s * 4))), middle, g->height * 0.4F, 30,
                    0.5F, "warning");
    if (scene->headline) {
        canvas_box(c, front(0x02040C, 0.62F), 0, 0, g->width, g->height);
        canvas_text(c, front(BRIGHT, 1), middle, g->height * 0.43F, 28, 0.5F, "%s",
                    scene->headline);
        canvas_text(c, front(0xB4C0DE, 1), middle, g->height * 0.43F + 32, 10, 0.5F, "%s",
                    scene->hint ? scene->hint : "");
    }
    const char *error =
        scene->status && scene->status->message[0] ? scene->status->message : g->error;
    if (error) draw_lines(c, error, g->width, 44);
}

// ---- The panel ----

static void draw_stock(struct canvas *c, float x, float y, uint32_t count, int sprite,
                       uint32_t rgb) {
    for (uint32_t i = 0; i < count && i < 7; i++)
        canvas_sprite(c, front(rgb, 1), sprite, x + 6 + 15 * (float)i, y, 0, -5.5F);
    if (count > 7) canvas_text(c, front(rgb, 1), x + 104, y, 9, 0, "%u", count);
}

static void draw_seat(struct canvas *c, const struct scene *scene, const volley_shooter_ship *s,
                      int seat, float x, float y) {
    static const char *const STATES[] = {"open", "", "down", "away"};
    bool own = seat == scene->own_seat && s->status == VOLLEY_SHIP_FLYING;
    canvas_text(c, front(SEAT_COLOUR(seat), 1), x, y, 10, 0, "player %d", seat + 1);
    canvas_text(c, front(DIM, 1), x + PANEL_WIDTH - 2 * MARGIN, y, 9, 1, "%s",
                own ? "you" : STATES[s->status]);
    canvas_text(c, front(BRIGHT, 1), x, y + 17, 13, 0, "%" PRIu64, s->score);
    draw_stock(c, x, y + 35, s->lives, SPRITE_SHIP, SEAT_COLOUR(seat));
    draw_stock(c, x, y + 51, s->bombs, VOLLEY_SHAPE_STAR, 0xB6FF7A);
    canvas_text(c, front(DIM, 1), x, y + 67, 8, 0, "graze %u", s->grazes);
}

static void draw_figures(struct view *view, const volley_status *s, float x, float y) {
    struct canvas *c = &view->canvas;
    canvas_text(c, front(BRIGHT, 1), x, y, 8, 0, "%.0f frames/s", view->frames_per_s);
    if (!s) return;
    canvas_text(c, front(BRIGHT, 1), x, y + 12, 8, 0, "%.0f ms, %.0f%% loss", s->round_trip_ms,
                s->loss * 100);
    canvas_text(c, front(s->desynced ? RED : GREEN, 1), x, y + 24, 8, 0, "%s %08x",
                s->desynced ? "desync" : "in sync", (uint32_t)(s->confirmed_hash >> 32));
    canvas_text(c, front(DIM, 1), x, y + 36, 8, 0, "rollback, max %u", s->max_rollback);
    canvas_box(c, front(0x000000, 0.4F), x, y + 44, GRAPH_TICKS, 26);
    for (int i = 0; i < GRAPH_TICKS; i++) {
        float height = fminf(26, 2 * (float)view->depths[i]);
        if (height > 0) canvas_box(c, front(0xFFC46B, 1), x + (float)i, y + 70 - height, 1, height);
    }
}

static void draw_panel(struct view *view, const struct scene *scene,
                       const volley_shooter_picture *g) {
    struct canvas *c = &view->canvas;
    float x = g->width + MARGIN;
    canvas_box(c, front(0x0B1020, 1), g->width, 0, PANEL_WIDTH, c->height);
    canvas_box(c, front(0x27324F, 1), g->width, 0, 1, c->height);
    canvas_text(c, front(BRIGHT, 1), x, 26, 17, 0, "%.10s", g->title);
    canvas_text(c, front(DIM, 1), x, 56, 8, 0, "team");
    canvas_text(c, front(BRIGHT, 1), x, 73, 16, 0, "%" PRIu64, g->team_score);
    canvas_text(c, front(DIM, 1), x, 92, 8, 0, "best %" PRIu64, scene->best_score);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        draw_seat(c, scene, &g->ships[seat], seat, x, 128 + 98 * (float)seat);
    if (scene->shows_figures) draw_figures(view, scene->status, x, 330);
    canvas_text(c, front(DIM, 1), x, c->height - 16, 8, 0, "%s",
                scene->footer ? scene->footer : "F3: figures");
}

void view_draw(struct view *view, const struct scene *scene) {
    static const volley_shooter_picture NOTHING = {
        .title = "Volley", .width = 384, .height = 448, .background = 0x060A1C};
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
    canvas_clear(&view->canvas, picture->width + PANEL_WIDTH,
                 fmaxf(picture->height, NOTHING.height));
    field_draw(view, &shown, picture);
    sparks_draw(view, scene->elapsed_s, picture->height);
    draw_overlays(view, &shown, picture);
    draw_panel(view, &shown, picture);
}
