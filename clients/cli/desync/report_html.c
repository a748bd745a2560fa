// A desync's finding as one page: both fields over each other, and the ticks around it.
#include "clients/cli/desync/report.h"
#include "host/system/file.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMN = 8, LABELS = 110, REACH = 5000 };

static const char STYLE[] =
    "body{font:15px/1.5 system-ui,sans-serif;margin:2rem auto;max-width:72rem;padding:0 "
    "1rem;background:#0d1117;color:#dbe2ea}"
    "h1{margin:0}h2{font-size:1rem;color:#8b98a8}main{display:flex;gap:2rem;flex-wrap:wrap}section{"
    "flex:1 1 24rem}"
    "svg{background:#060a14;border-radius:6px;width:100%;max-height:36rem}svg "
    "text{fill:#8b98a8;font-size:11px}"
    "table{border-collapse:collapse;width:100%}td,th{text-align:left;vertical-align:top;padding:."
    "3rem "
    ".6rem;border-bottom:1px solid #242c38}"
    "td{font-family:ui-monospace,monospace;font-size:13px}small{color:#8b98a8}"
    ".a{color:#58c4ff;fill:#58c4ff}.b{color:#ffb454;fill:none;stroke:#ffb454;stroke-width:.7}"
    ".m{color:#ff5c7a;fill:none;stroke:#ff5c7a;stroke-width:2}";

static void put_text(FILE *out, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&\"'", *text)) {
            fprintf(out, "&#%d;", *text);
        } else {
            fputc(*text, out);
        }
    }
}

// ---- The field ----

struct point {
    double x, y;
    const struct cell *cell;
};

// Any row that has an `x` and a `y` is a point. The two are columns of one length, or neighbours.
static size_t find_points(const struct state_index *a, struct point *points) {
    size_t count = 0, paired = 0;
    for (size_t i = 0; i < a->count; i++) {
        const struct cell *cell = state_index_cell(a, i);
        const char *name = state_index_string(a, cell->name);
        double number = fmax(-REACH, fmin(REACH, cell_number(cell, a->state.bytes)));
        if (strcmp(name, "x") == 0) points[count++] = (struct point){number, 0, cell};
        if (strcmp(name, "y") == 0 && paired < count) points[paired++].y = -number;
    }
    return paired;
}

static bool is_marked(const struct finding *f, const struct state_index *a,
                      const struct cell *cell) {
    for (const struct difference *d = f->differences; d < f->differences + f->count; d++)
        if (d->row == cell->row && d->row_kind == cell->row_kind &&
            strcmp(d->section, state_index_string(a, cell->section)) == 0)
            return true;
    return false;
}

static void put_field(FILE *out, const struct finding *f) {
    struct point *points = calloc(f->sides[0].count + f->sides[1].count + 1, sizeof *points);
    if (!points) return;
    size_t first = find_points(&f->sides[0], points),
           count = first + find_points(&f->sides[1], points + first);
    double left = 0, right = 100, top = -100, bottom = 0;
    for (size_t i = 0; i < count; i++) {
        left = fmin(left, points[i].x), right = fmax(right, points[i].x);
        top = fmin(top, points[i].y), bottom = fmax(bottom, points[i].y);
    }
    fprintf(out, "<svg viewBox='%.0f %.0f %.0f %.0f'>", left - 20, top - 20, right - left + 40,
            bottom - top + 40);
    for (size_t i = 0; i < count; i++) {
        const struct point *p = &points[i];
        int side = i >= first;
        fprintf(out, "<circle class=%c cx='%.1f' cy='%.1f' r='%.1f'/>", "ab"[side], p -> x, p -> y,
                side ? 3.4 : 1.8);
        if (is_marked(f, &f->sides[side], p->cell))
            fprintf(out, "<circle class=m cx='%.1f' cy='%.1f' r='11'/>", p->x, p->y);
    }
    fprintf(out, "</svg>");
    free(points);
}

// ---- The timeline ----

static void put_bar(FILE *out, uint32_t column, int y, int height, const char *colour,
                    uint32_t tick, const char *what, uint64_t number) {
    fprintf(out,
            "<rect x='%u' y='%d' width='%d' height='%d' fill='%s'><title>tick %u: %s %" PRIx64
            "</title></rect>",
            LABELS + column * COLUMN, y, COLUMN - 1, height, colour, tick, what, number);
}

static void put_timeline(FILE *out, const struct bundle *b) {
    const struct evidence *e = &b->evidence;
    fprintf(out,
            "<h2>The ticks around it</h2><svg viewBox='0 0 %u 150'><text x='8' y='24'>seat 0 "
            "input</text>"
            "<text x='8' y='46'>seat 1 input</text><text x='8' y='90'>rollback depth</text><text "
            "x='8' y='118'>hashes agree</text>",
            LABELS + 20 + (e->trace_count > 100 ? e->trace_count : 100) * COLUMN);
    for (uint32_t i = 0; i < e->trace_count; i++) {
        uint32_t tick = e->trace_tick + i;
        if (tick < 1 || tick > b->match.replay.tick_count) continue;
        for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
            uint64_t input = 0;
            char colour[32];
            for (size_t k = 0; k < VOLLEY_INPUT_MAX; k++)
                input |= (uint64_t)e->inputs[i].input[seat][k] << 8 * k;
            snprintf(colour, sizeof colour, "hsl(%u 45%% 50%%)", (unsigned)(input * 47 % 360));
            put_bar(out, i, 12 + 22 * seat, 16, colour, tick, "input", input);
        }
        int depth = e->rollback_ticks[i] < 20 ? e->rollback_ticks[i] : 20;
        if (depth > 0)
            put_bar(out, i, 98 - 2 * depth, 2 * depth, "#ffb454", tick, "rolled back 0x",
                    e->rollback_ticks[i]);
        put_bar(out, i, 106, 16,
                e->hashes[i] == replay_tick(&b->match.replay, tick)->hash ? "#2f9e63" : "#ff5c7a",
                tick, "client hash", e->hashes[i]);
        if (tick % 20 == 0)
            fprintf(out, "<text x='%u' y='140'>%u</text>", LABELS + i * COLUMN, tick);
    }
    fprintf(out, "</svg>");
}

// ---- The page ----

static void put_facts(FILE *out, const struct bundle *b) {
    const struct build *client = &b->facts.client, *server = &b->facts.server;
    char text[1024];
    snprintf(text, sizeof text,
             "Player %s in match %s. Client: Volley %s, %s, %s. Server: Volley %s, %s, %s.",
             b->facts.player, b->match.replay.header.match, client->version, client->compiler,
             client->cpu, server->version, server->compiler, server->cpu);
    fprintf(out, "<p><small>");
    put_text(out, text);
    fprintf(out, "</small>");
}

static void put_differences(FILE *out, const struct desync_report *report) {
    const struct finding *f = report->finding;
    fprintf(out, "<h2>Fields that differ at tick %u: %zu</h2>", f->state_tick, f->total);
    put_text(out, f->note);
    fprintf(out, "<table><tr><th>field<th class=a>%s<th class=b>%s", report->sides[0],
            report->sides[1]);
    for (const struct difference *d = f->differences; d < f->differences + f->count; d++) {
        const char *const cells[] = {"<tr><td>",     d->name,      "<br><small>", d->origin,
                                     "</small><td>", d->values[0], "<td>",        d->values[1]};
        for (size_t i = 0; i < sizeof cells / sizeof *cells; i += 2) {
            fputs(cells[i], out);
            put_text(out, cells[i + 1]);
        }
        if (d->last_places > 0)
            fprintf(out, "<br><small>%" PRIu64 " in the last place</small>", d->last_places);
    }
    fprintf(out, "</table>");
}

bool report_write_html(const struct desync_report *report, const char *path, volley_error *error) {
    const struct finding *f = report->finding;
    FILE *out = fopen(path, "we");
    if (!out) return file_fail(error, path);
    fprintf(out,
            "<!doctype html><html lang=en><meta charset=utf-8><title>Desync at tick "
            "%u</title><style>%s</style>"
            "<h1>Desync at tick %u</h1><p>Verdict: %s.",
            f->tick, STYLE, f->tick, verdict_text(f->verdict));
    if (report->bundle) put_facts(out, report->bundle);
    fprintf(out,
            "<main><section><h2><span class=a>&#9679; %s</span> <span class=b>&#9675; %s</span> "
            "<span class=m>&#9711; differs</span></h2>",
            report->sides[0], report->sides[1]);
    put_field(out, f);
    fprintf(out, "</section><section>");
    put_differences(out, report);
    fprintf(out, "</section></main>");
    if (report->bundle) put_timeline(out, report->bundle);
    bool written = !ferror(out);
    return (fclose(out) == 0 && written) || file_fail(error, path);
}
