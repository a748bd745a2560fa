// The two drawings on a report's page, as SVG.
#include "clients/cli/desync/report_drawings.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// ---- Positions ----

#define COORDINATE_MAX 1e9

struct point {
    double x, y;
    const struct cell *cell;
};

// `x` and `y` are columns of one length, or neighbours. Returns how many points there are.
static size_t find_points(const struct state_index *index, struct point *points) {
    size_t with_x = 0, with_y = 0;
    uint32_t section = 0;
    for (size_t i = 0; i < index->count; i++) {
        const struct cell *cell = state_index_cell(index, i);
        if (strcmp(state_index_string(index, cell->section), state_index_string(index, section)) !=
            0)
            with_x = with_y; // The last section's spare `x`s have no `y`.
        section = cell->section;

        const char *name = state_index_string(index, cell->name);
        double number = cell_number(cell, index->state.bytes);
        number = fmax(-COORDINATE_MAX, fmin(COORDINATE_MAX, number));
        if (strcmp(name, "x") == 0) points[with_x++] = (struct point){number, 0, cell};
        if (strcmp(name, "y") == 0 && with_y < with_x) points[with_y++].y = -number;
    }
    return with_y;
}

static bool row_differs(const struct finding *finding, int side, const struct cell *cell) {
    const char *section = state_index_string(&finding->sides[side], cell->section);
    for (size_t i = 0; i < finding->count; i++) {
        const struct difference *difference = &finding->differences[i];
        if (difference->row != cell->row || difference->row_kind != cell->row_kind) continue;
        if (strcmp(difference->section, section) == 0) return true;
    }
    return false;
}

// Opens a drawing that holds all the points, whatever the game's units. Returns a dot's radius.
static double open_drawing(FILE *out, const struct point *points, size_t count) {
    struct point low = points[0], high = points[0];
    for (size_t i = 1; i < count; i++) {
        low = (struct point){fmin(low.x, points[i].x), fmin(low.y, points[i].y)};
        high = (struct point){fmax(high.x, points[i].x), fmax(high.y, points[i].y)};
    }
    double extent = fmax(high.x - low.x, high.y - low.y);
    double margin = extent > 0 ? extent / 16 : 1;
    fprintf(out, "<svg role=img aria-label='Positions in both states' viewBox='%g %g %g %g'>",
            low.x - margin, low.y - margin, high.x - low.x + 2 * margin,
            high.y - low.y + 2 * margin);
    return margin / 12;
}

static void put_circle(FILE *out, const char *look, const struct point *point, double radius) {
    fprintf(out, "<circle class=%s cx='%g' cy='%g' r='%.3g'/>", look, point->x, point->y, radius);
}

void report_draw_positions(FILE *out, const struct diagnosis *diagnosis) {
    const struct finding *finding = diagnosis->finding;
    struct point *points =
        calloc(finding->sides[0].count + finding->sides[1].count + 1, sizeof *points);
    size_t first_count = points ? find_points(&finding->sides[0], points) : 0;
    if (first_count > 0) {
        size_t count = first_count + find_points(&finding->sides[1], points + first_count);
        fprintf(
            out,
            "<section><h2>Where things are</h2><p class=key>"
            "<span><b class=first>&#9679;</b> %s</span><span><b class=second>&#9675;</b> %s</span>"
            "<span><b class=bad>&#9711;</b> has a field that differs</span></p>",
            summary_side_name(diagnosis, 0), summary_side_name(diagnosis, 1));
        double dot = open_drawing(out, points, count);
        for (size_t i = 0; i < count; i++) {
            int side = i >= first_count;
            put_circle(out, side ? "second" : "first", &points[i], side ? 2 * dot : dot);
            if (row_differs(finding, side, points[i].cell))
                put_circle(out, "bad", &points[i], 6 * dot);
        }
        fprintf(out, "</svg></section>");
    }
    free(points);
}

// ---- Ticks ----

enum {
    LABELS_WIDTH = 110,
    COLUMN_WIDTH = 8,
    COLUMNS_MIN = 100,
    NEAR_COLUMNS = 28,        // What a phone has room for,
    NEAR_COLUMNS_BEFORE = 20, // and how many of them come before the first tick that differs.
    BAR_HEIGHT = 16,
    INPUTS_TOP = 12,
    INPUTS_PITCH = 22,
    ROLLBACKS_BOTTOM = 98,
    ROLLBACK_SHOWN_MAX = 20,
    HASHES_TOP = 106,
    AXIS_TOP = 140,
    AXIS_STEP_TICKS = 10,
};

static void open_bar(FILE *out, uint32_t column, int top, int height) {
    fprintf(out, "<rect x='%u' y='%d' width='%d' height='%d' ",
            LABELS_WIDTH + column * COLUMN_WIDTH, top, COLUMN_WIDTH - 1, height);
}

// The chart grows upwards for a match of more than two seats.
static int seat_top(struct input_shape shape, int seat) {
    return INPUTS_TOP + INPUTS_PITCH * (seat + VOLLEY_SEATS - (int)shape.seats);
}

// `row` counts in the evidence's trace, and `column` in the chart.
static void put_input(FILE *out, const struct bundle *bundle, uint32_t row, uint32_t column,
                      int seat) {
    const struct evidence *evidence = &bundle->evidence;
    const struct input_shape shape = replay_shape(&bundle->match.replay);
    const uint8_t *input = evidence->inputs[row].input[seat];
    if (inputs_presence(&evidence->inputs[row], seat) != VOLLEY_SEAT_PLAYING) return;
    uint32_t shade = 0;
    for (size_t i = 0; i < shape.input_size; i++) shade = (shade * 256 + input[i]) % 251;
    open_bar(out, column, seat_top(shape, seat), BAR_HEIGHT);
    fprintf(out, "fill='hsl(215 20%% %u%%)'><title>tick %u: input ",
            shade ? 35 + shade * 29 % 50 : 16, evidence->trace_tick + row);
    for (size_t i = 0; i < shape.input_size; i++) fprintf(out, "%02x", input[i]);
    fprintf(out, "</title></rect>");
}

static void put_tick(FILE *out, const struct bundle *bundle, uint32_t row, uint32_t column) {
    const struct evidence *evidence = &bundle->evidence;
    uint32_t tick = evidence->trace_tick + row, left = LABELS_WIDTH + column * COLUMN_WIDTH;
    if (tick < 1 || tick > bundle->match.replay.tick_count) return;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) put_input(out, bundle, row, column, seat);

    int depth = evidence->rollback_ticks[row];
    int height = 2 * (depth < ROLLBACK_SHOWN_MAX ? depth : ROLLBACK_SHOWN_MAX);
    if (depth > 0) {
        open_bar(out, column, ROLLBACKS_BOTTOM - height, height);
        fprintf(out, "class=second><title>tick %u: rolled back %d ticks</title></rect>", tick,
                depth);
    }
    bool agrees = evidence->hashes[row] == replay_hash(&bundle->match.replay, tick);
    open_bar(out, column, HASHES_TOP, BAR_HEIGHT);
    fprintf(out, "class=%s><title>tick %u: the hashes %s</title></rect>", agrees ? "good" : "bad",
            tick, agrees ? "agree" : "differ");
    if (tick == evidence->first_tick)
        fprintf(out, "<line class=bad x1='%u' x2='%u' y1='4' y2='%d'/>", left - 1, left - 1,
                HASHES_TOP + BAR_HEIGHT + 4);
    if (tick % AXIS_STEP_TICKS == 0)
        fprintf(out, "<text x='%u' y='%d'>%u</text>", left, AXIS_TOP, tick);
}

static void put_label(FILE *out, int bottom, const char *label) {
    fprintf(out, "<text x='8' y='%d'>%s</text>", bottom - 4, label);
}

static void put_chart(FILE *out, const struct bundle *bundle, const char *look, uint32_t first_row,
                      uint32_t columns) {
    const struct input_shape shape = replay_shape(&bundle->match.replay);
    const int top = seat_top(shape, 0) - INPUTS_TOP;
    fprintf(
        out,
        "<svg class=%s role=img aria-label='Inputs, rollbacks and hashes' viewBox='0 %d %u %d'>",
        look, top, LABELS_WIDTH + 30 + columns * COLUMN_WIDTH, 150 - top);
    for (int seat = 0; seat < (int)shape.seats; seat++) {
        char label[32];
        snprintf(label, sizeof label, "seat %d input", seat);
        put_label(out, seat_top(shape, seat) + BAR_HEIGHT, label);
    }
    put_label(out, ROLLBACKS_BOTTOM, "rollbacks");
    put_label(out, HASHES_TOP + BAR_HEIGHT, "hashes");
    put_label(out, AXIS_TOP + 4, "tick");
    for (uint32_t row = first_row; row < first_row + columns && row < bundle->evidence.trace_count;
         row++)
        put_tick(out, bundle, row, row - first_row);
    fprintf(out, "</svg>");
}

// The page has no script that could scroll a chart to the fault. So there are two charts that need
// no scrolling: of all ticks, and for a narrow screen, of those near the fault.
void report_draw_ticks(FILE *out, const struct bundle *bundle) {
    const struct evidence *evidence = &bundle->evidence;
    fprintf(out,
            "<h2>The ticks around it, on the client</h2><p class=key>"
            "<span><b class=good>&#9632;</b> hash agrees with the server</span>"
            "<span><b class=bad>&#9632;</b> hash differs</span>"
            "<span><b class=second>&#9632;</b> a rollback: the taller, the deeper</span>"
            "<span>&#9632; an input: each has its own shade, and none held is darkest</span></p>");
    put_chart(out, bundle, "all", 0,
              evidence->trace_count > COLUMNS_MIN ? evidence->trace_count : COLUMNS_MIN);
    int64_t first_near = (int64_t)evidence->first_tick - evidence->trace_tick - NEAR_COLUMNS_BEFORE;
    put_chart(out, bundle, "near", first_near > 0 ? (uint32_t)first_near : 0, NEAR_COLUMNS);
}
