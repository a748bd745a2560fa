// Draws the panel of scores: beside the field, or below it on a screen that is upright.
#include "clients/view/font.h"
#include "clients/view/view.h"

#include <inttypes.h>
#include <math.h>

enum {
    GREEN = 0x6FE3A1,
    COLUMN_WIDTH = PANEL_WIDTH - 2 * MARGIN,
    STOCK_DRAWN_MAX = 7,
    NAME_CHARACTERS = 12,
    TITLE_CHARACTERS = 10
};

struct point {
    float x, y;
};

// Where each block of the panel starts, and how wide one is.
struct layout {
    struct point team, seats[VOLLEY_SEATS], figures, footer;
    float width;
};

static struct layout lay_beside(float left, float height) {
    float x = left + MARGIN;
    return (struct layout){{x, 56}, {{x, 128}, {x, 226}}, {x, 330}, {x, height - 16}, COLUMN_WIDTH};
}

static struct layout lay_below(float width, float top) {
    float pitch = (width - MARGIN) / 3, y = top + 12;
    return (struct layout){{MARGIN + pitch, y},
                           {{MARGIN, y}, {MARGIN + 2 * pitch, y}},
                           {MARGIN, top - 80},
                           {MARGIN + pitch, y + 67},
                           pitch - MARGIN};
}

static void draw_team(struct canvas *canvas, struct point at, uint64_t score, uint64_t best) {
    canvas_text(canvas, ink_front(DIM, 1), at.x, at.y, 8, 0, "team");
    canvas_text(canvas, ink_front(BRIGHT, 1), at.x, at.y + 17, 16, 0, "%" PRIu64, score);
    canvas_text(canvas, ink_front(DIM, 1), at.x, at.y + 36, 8, 0, "best %" PRIu64, best);
}

// A name that has more than `room` characters ends in dots.
static void draw_name(struct canvas *canvas, struct ink ink, float x, float y, float size,
                      const char *name, int room) {
    const bool fits = name[text_prefix_size(name, room)] == '\0';
    canvas_text(canvas, ink, x, y, size, 0, "%.*s%s",
                text_prefix_size(name, fits ? room : room - 2), name, fits ? "" : "..");
}

// A name that would be mostly boxes tells less than the seat's number does.
static void draw_player(struct canvas *canvas, const struct scene *scene, int seat,
                        struct point at) {
    const float size = 10;
    const struct ink ink = ink_front(SEAT_COLOUR(seat), 1);
    const char *name = scene->names[seat] ? scene->names[seat] : "";
    const struct letter_count letters = font_count_letters(name);
    if (letters.missing > 0 && scene->has_name_strips) {
        canvas_name_strip(canvas, ink, seat, at.x, at.y, NAME_CHARACTERS * size * GLYPH_ADVANCE);
    } else if (2 * letters.missing < letters.all) {
        draw_name(canvas, ink, at.x, at.y, size, name, NAME_CHARACTERS);
    } else {
        canvas_text(canvas, ink, at.x, at.y, size, 0, "player %d", seat + 1);
    }
}

static void draw_stock(struct canvas *canvas, float x, float y, uint32_t count, int sprite,
                       uint32_t rgb) {
    for (uint32_t i = 0; i < count && i < STOCK_DRAWN_MAX; i++)
        canvas_sprite(canvas, ink_front(rgb, 1), sprite, x + 6 + 14 * (float)i, y, 0, -5.5F);
    if (count > STOCK_DRAWN_MAX)
        canvas_text(canvas, ink_front(rgb, 1), x + 98, y, 9, 0, "%u", count);
}

static void draw_seat(struct canvas *canvas, const struct scene *scene,
                      const volley_shooter_picture *picture, int seat,
                      const struct layout *layout) {
    static const char *const STATES[] = {[VOLLEY_SHIP_ABSENT] = "open",
                                         [VOLLEY_SHIP_FLYING] = "",
                                         [VOLLEY_SHIP_FALLEN] = "down",
                                         [VOLLEY_SHIP_AWAY] = "away"};
    float x = layout->seats[seat].x, y = layout->seats[seat].y;
    const volley_shooter_ship *ship = &picture->ships[seat];
    draw_player(canvas, scene, seat, layout->seats[seat]);
    bool is_own = seat == scene->own_seat && ship->status == VOLLEY_SHIP_FLYING;
    canvas_text(canvas, ink_front(DIM, 1), x + layout->width, y, 8, 1, "%s",
                is_own ? "you" : STATES[ship->status]);
    canvas_text(canvas, ink_front(BRIGHT, 1), x, y + 17, 13, 0, "%" PRIu64, ship->score);
    draw_stock(canvas, x, y + 35, ship->lives, SPRITE_SHIP, SEAT_COLOUR(seat));
    draw_stock(canvas, x, y + 51, ship->bombs, VOLLEY_SHAPE_STAR, 0xB6FF7A);
    if (picture->graze_radius > 0)
        canvas_text(canvas, ink_front(DIM, 1), x, y + 67, 8, 0, "graze %u", ship->grazes);
}

static void draw_figures(struct view *view, const volley_status *status, struct point at) {
    struct canvas *canvas = &view->canvas;
    float x = at.x, y = at.y;
    canvas_text(canvas, ink_front(BRIGHT, 1), x, y, 8, 0, "%.0f frames/s", view->frames_per_s);
    if (!status) return;
    canvas_text(canvas, ink_front(BRIGHT, 1), x, y + 12, 8, 0, "%.0f ms, %.0f%% loss",
                status->round_trip_ms, status->loss * 100);
    canvas_text(canvas, ink_front(status->desynced ? RED : GREEN, 1), x, y + 24, 8, 0, "%s %08x",
                status->desynced ? "desync" : "in sync", (uint32_t)(status->confirmed_hash >> 32));
    canvas_text(canvas, ink_front(DIM, 1), x, y + 36, 8, 0, "rollback, max %u",
                status->max_rollback);
    canvas_box(canvas, ink_front(0x000000, 0.4F), x, y + 44, GRAPH_TICKS, 26);
    for (int i = 0; i < GRAPH_TICKS; i++) {
        float height = fminf(26, 2 * (float)view->rollback_depths[i]);
        if (height > 0)
            canvas_box(canvas, ink_front(0xFFC46B, 1), x + (float)i, y + 70 - height, 1, height);
    }
}

void panel_draw(struct view *view, const struct scene *scene, const volley_shooter_picture *picture,
                struct frame frame) {
    struct canvas *canvas = &view->canvas;
    const struct ink paper = ink_front(0x0B1020, 1), border = ink_front(0x27324F, 1);
    struct layout layout;
    if (scene->upright) {
        layout = lay_below(frame.width, frame.field_height);
        canvas_box(canvas, paper, 0, frame.field_height, frame.width, PANEL_HEIGHT);
        canvas_box(canvas, border, 0, frame.field_height, frame.width, 1);
    } else {
        layout = lay_beside(frame.field_width, frame.height);
        canvas_box(canvas, paper, frame.field_width, 0, PANEL_WIDTH, frame.height);
        canvas_box(canvas, border, frame.field_width, 0, 1, frame.height);
        draw_name(canvas, ink_front(BRIGHT, 1), layout.team.x, 26, 17, picture->title,
                  TITLE_CHARACTERS);
    }
    draw_team(canvas, layout.team, picture->team_score, scene->best_score);

    // Until a match has begun, its state has no ships, and would show taken seats as open.
    bool has_begun = scene->game && !(scene->status && scene->status->phase == VOLLEY_WAITING);
    for (int seat = 0; has_begun && seat < VOLLEY_SEATS; seat++)
        draw_seat(canvas, scene, picture, seat, &layout);
    if (scene->shows_figures) draw_figures(view, scene->status, layout.figures);
    if (scene->footer)
        canvas_text(canvas, ink_front(DIM, 1), layout.footer.x, layout.footer.y, 8, 0, "%s",
                    scene->footer);
}
