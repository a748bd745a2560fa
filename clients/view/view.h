// Turns a game of the shooter into a draw list, for any client. The view does no I/O.
#ifndef CLIENTS_VIEW_VIEW_H
#define CLIENTS_VIEW_VIEW_H

#include "clients/view/canvas.h"
#include "volley/session.h"

enum { SPARKS_MAX = 768, GRAPH_TICKS = 120 };

#define SEAT_COLOUR(seat) ((seat) == 0 ? 0x6FD3FFU : 0xFFC46BU)

// What one frame shows.
struct scene {
    void *game;     // NULL before there is one.
    float fraction; // Of the way from the tick before to the game's own.
    float elapsed_s;
    int own_seat;                    // Or below 0.
    const volley_status *status;     // NULL offline.
    const char *headline, *hint;     // Over the field; NULL for none.
    const char *problem;             // Over the field, in red; NULL for none.
    const char *names[VOLLEY_SEATS]; // Of the players; NULL or empty where there is none.
    const char *footer;              // In the panel; NULL for none.
    uint64_t best_score;
    bool shows_figures;
    bool has_name_strips; // The host has painted `names` in the atlas.
    bool upright;         // The screen is taller than wide, so the panel goes below the field.
};

struct spark {
    float x, y, vx, vy, age_s, life_s, size;
    uint32_t rgb;
    bool ring;
};

// What lingers from frame to frame. All zero is ready.
struct view {
    struct canvas canvas;
    float field_width, field_height; // The part of the canvas that the panel leaves.
    float time_s, frames_per_s, warning_s;
    float offset_x[VOLLEY_SEATS], offset_y[VOLLEY_SEATS]; // Hide the corrections of rollbacks.
    struct spark sparks[SPARKS_MAX];
    uint32_t next_spark, random, noted_tick;
    uint8_t rollback_depths[GRAPH_TICKS];
};

// Starts the effect of an event. Give each event once.
void view_event(struct view *view, const volley_event *event);

// Takes note of a rollback, to smooth it over. Call this after each update of the session.
void view_note_update(struct view *view, const volley_status *status);

void view_draw(struct view *view, const struct scene *scene);

// ---- For the view's own parts ----

enum { PANEL_WIDTH = 150, PANEL_HEIGHT = 90, MARGIN = 14 };
enum { BRIGHT = 0xF2F6FF, DIM = 0x7F8DB0, RED = 0xFF5C7A };

static inline struct ink ink_front(uint32_t rgb, float alpha) {
    return (struct ink){LAYER_FRONT, rgb, alpha};
}

// The sizes of the field and of the whole frame, in the units that text is laid out in.
struct frame {
    float field_width, field_height, width, height;
};

void panel_draw(struct view *view, const struct scene *scene, const volley_shooter_picture *picture,
                struct frame frame);
void field_draw(struct view *view, const struct scene *scene,
                const volley_shooter_picture *picture);
void sparks_draw(struct view *view, float elapsed_s, float height);

#endif
