// A diagnosis as one page. Cause, place and next step lead; the evidence follows.
#include "clients/cli/desync/report.h"
#include "clients/cli/desync/report_drawings.h"
#include "host/system/file.h"
#include "proto/wire/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CONTEXT_LINES = 4 };

// clang-format off
static const char STYLE[] =
    ":root{color-scheme:dark;--first:#58c4ff;--second:#ffb454;--bad:#ff5c7a;--good:#2f9e63;--dim:#9aa7b8}"
    "body{font:16px/1.5 system-ui,sans-serif;margin:1.5rem auto;max-width:72rem;padding:0 1rem;"
        "background:#0d1117;color:#dbe2ea;overflow-wrap:break-word}"
    "h1{margin:0;font-size:1.6rem}h1+p{margin:0;color:var(--dim)}"
    "h2{font-size:1.1rem;margin:1.8rem 0 .5rem}"
    "dl{display:grid;grid-template-columns:max-content minmax(0,1fr);gap:.5rem 1.2rem;margin:1rem 0}"
    "dt{color:var(--dim)}dt::first-letter{text-transform:uppercase}dd{margin:0}"
    ".lead{background:#161c26;border-left:4px solid var(--bad);border-radius:6px;padding:1rem;"
        "font-size:1.1rem}"
    "code,pre,td{font-family:ui-monospace,monospace}"
    "pre{background:#060a14;border-radius:6px;padding:.6rem 0;margin:0;font-size:15px}"
    "pre>*{display:block;padding:0 .8rem 0 calc(.8rem + 8ch);text-indent:-8ch;white-space:pre-wrap}"
    "pre i{color:var(--dim);font-style:normal;user-select:none}mark{background:#4a1f2b;color:#fff}"
    ".columns{display:flex;gap:0 2rem;flex-wrap:wrap}.columns>*{flex:1 1 20rem;min-width:0}"
    "table{border-collapse:collapse;width:100%}td{font-size:14px}"
    "td,th{text-align:left;vertical-align:top;padding:.3rem .6rem;border-bottom:1px solid #242c38}"
    "td span{display:block;color:var(--dim)}.scroll{overflow:auto;max-height:32rem}"
    "svg{display:block;background:#060a14;border-radius:6px;width:100%;max-height:30rem}"
    "svg text{fill:var(--dim);font-size:12px}svg.near{display:none;max-width:30rem}"
    "circle,line{vector-effect:non-scaling-stroke}"
    ".key{margin:.4rem 0;color:var(--dim)}.key>span{margin-right:1.2rem;display:inline-block}"
    ".first{color:var(--first);fill:var(--first)}.second{color:var(--second)}"
    ".bad{color:var(--bad);fill:var(--bad)}.good{color:var(--good);fill:var(--good)}"
    "rect.second{fill:var(--second)}circle.second{fill:none;stroke:var(--second)}"
    "circle.bad,line.bad{fill:none;stroke:var(--bad);stroke-width:2}"
    "@media(max-width:56rem){svg.all{display:none}svg.near{display:block}}"
    "@media(max-width:36rem){dl{display:block}dd{margin-bottom:.6rem}pre{font-size:13px}"
        ".lead{font-size:1rem}table,tbody{display:block}"
        "tr{display:grid;grid-template-columns:repeat(2,minmax(0,1fr))}"
        "tr>:first-child{grid-column:1/3;border:0;padding-bottom:0}th:first-child{display:none}}";
// clang-format on

// Text between backticks, as the sentences have it, becomes code if `marks_code` is set.
static void put_escaped(FILE *out, const char *raw, size_t size, bool marks_code) {
    char *mended = malloc(size + 1);
    if (!mended) return;
    memcpy(mended, raw, size);
    mended[size] = '\0';
    text_mend(mended);
    bool in_code = false;
    for (const char *at = mended; *at; at++) {
        if (*at == '`' && marks_code) {
            fputs(in_code ? "</code>" : "<code>", out);
            in_code = !in_code;
        } else if (strchr("<>&\"'", *at)) {
            fprintf(out, "&#%d;", *at);
        } else {
            fputc(*at, out);
        }
    }
    if (in_code) fputs("</code>", out);
    free(mended);
}

static void put_text(FILE *out, const char *text) {
    put_escaped(out, text, strlen(text), false);
}

static void put_row(FILE *out, const char *label, const char *text) {
    if (!text[0]) return;
    fprintf(out, "<dt>%s<dd>", label);
    put_escaped(out, text, strlen(text), true);
}

// ---- The lead ----

static void put_lead(FILE *out, const struct diagnosis *diagnosis, const struct summary *summary) {
    const struct finding *finding = diagnosis->finding;
    const char *verdict = verdict_label(diagnosis->ruling.explanation->verdict);
    fprintf(out, "<h1>Desync at tick %u</h1><p>%s ", finding->tick,
            diagnosis->bundle ? "Player" : "Found by a synctest, with");
    put_text(out, summary->match.text);

    struct sentence field = {0};
    if (finding->count > 0) {
        const struct difference *first = &finding->differences[0];
        sentence_add(&field, "`%s`%s%s", first->name, first->origin[0] ? ", " : "", first->origin);
        if (finding->total > 1) sentence_add(&field, "; and %zu more", finding->total - 1);
    }
    fprintf(out, "<dl class=lead>");
    put_row(out, "cause", summary->cause.text);
    put_row(out, "field", field.text);
    put_row(out, "place", summary->place.text);
    put_row(out, "next step", summary->next_step.text);
    fprintf(out, "<dt>verdict<dd><code>%s</code></dl>", verdict ? verdict : "none");
}

// ---- The script ----

// The line of `file` that an origin such as "fired at boss.bs:41:7" names, or 0.
static unsigned long find_named_line(const char *origin, const volley_file *file) {
    size_t length = strlen(file->name);
    for (const char *at = origin; length > 0 && (at = strstr(at, file->name)); at++) {
        bool starts_a_word = at == origin || strchr(" (`'\"", at[-1]);
        if (starts_a_word && at[length] == ':' && isdigit((unsigned char)at[length + 1]))
            return strtoul(at + length + 1, NULL, 10);
    }
    return 0;
}

static void put_source_lines(FILE *out, const volley_file *file, unsigned long named) {
    fprintf(out, "<h2>");
    put_text(out, file->name);
    fprintf(out, ", line %lu</h2><pre>", named);
    const char *text = (const char *)file->bytes, *end = text + file->size;
    for (unsigned long number = 1; text < end && number <= named + CONTEXT_LINES; number++) {
        const char *line = text, *stop = memchr(text, '\n', (size_t)(end - text));
        text = stop ? stop + 1 : end;
        if (number + CONTEXT_LINES < named) continue;

        size_t length = (size_t)(text - line);
        while (length > 0 && (line[length - 1] == '\n' || line[length - 1] == '\r')) length--;
        const char *tag = number == named ? "mark" : "span";
        fprintf(out, "<%s><i>%4lu  </i>", tag, number);
        put_escaped(out, line, length, false);
        fprintf(out, "</%s>", tag);
    }
    fprintf(out, "</pre>");
}

// For the first difference that names a line, from the pack that was in force on the tick.
static void put_source(FILE *out, const struct replay *replay, const struct finding *finding) {
    uint32_t revision = finding_revision_at(replay, finding->state_tick);
    if (revision >= replay->pack_count) return;
    const volley_pack *pack = &replay->packs[revision]->files;
    for (size_t i = 0; i < finding->count; i++) {
        for (size_t k = 0; k < pack->file_count; k++) {
            unsigned long line = find_named_line(finding->differences[i].origin, &pack->files[k]);
            if (line == 0) continue;
            put_source_lines(out, &pack->files[k], line);
            return;
        }
    }
}

// ---- The evidence ----

static void put_differences(FILE *out, const struct diagnosis *diagnosis, const char *note) {
    const struct finding *finding = diagnosis->finding;
    fprintf(out, "<section><h2>Fields that differ at tick %u: %zu</h2><p>", finding->state_tick,
            finding->total);
    put_text(out, note);
    fprintf(out, "<div class=scroll><table><tr><th>field<th class=first>%s<th class=second>%s",
            summary_side_name(diagnosis, 0), summary_side_name(diagnosis, 1));
    for (size_t i = 0; i < finding->count; i++) {
        const struct difference *difference = &finding->differences[i];
        fprintf(out, "<tr><td>");
        put_text(out, difference->name);
        fprintf(out, "<span>");
        put_text(out, difference->origin);
        fprintf(out, "</span>");
        for (int side = 0; side < 2; side++) {
            fprintf(out, "<td>");
            put_text(out, difference->values[side]);
        }
        if (difference->last_places > 0 && difference->last_places <= LAST_PLACES_SHOWN_MAX)
            fprintf(out, "<span>%" PRIu64 " in the last place</span>", difference->last_places);
    }
    fprintf(out, "</table></div></section>");
}

static void put_method(FILE *out, const struct diagnosis *diagnosis,
                       const struct summary *summary) {
    struct summary_row rows[SUMMARY_ROWS];
    summary_list_rows(summary, rows);
    fprintf(out, "<h2>How this is known</h2><dl>");
    for (size_t i = SUMMARY_LEAD_ROWS; i < SUMMARY_ROWS; i++)
        put_row(out, rows[i].label, rows[i].text);
    bool two_builds = diagnosis->bundle || diagnosis->ruling.experiment == EXPERIMENT_AGAINST;
    for (int side = two_builds; side >= 0; side--) {
        fprintf(out, "<dt>%s<dd>Volley ", two_builds ? diagnosis->sides[side] : "build");
        put_text(out, summary_of_build(&diagnosis->builds[side]).text);
    }
    fprintf(out, "</dl>");
}

bool report_write_html(const struct diagnosis *diagnosis, const char *path, volley_error *error) {
    FILE *out = file_open(path, "w");
    if (!out) return file_fail(error, path);
    struct summary summary;
    summarize(&summary, diagnosis);
    fprintf(out,
            "<!doctype html><html lang=en><meta charset=utf-8>"
            "<meta name=viewport content='width=device-width,initial-scale=1'>"
            "<title>Desync at tick %u</title><style>%s</style>",
            diagnosis->finding->tick, STYLE);
    put_lead(out, diagnosis, &summary);
    if (diagnosis->subject->replay) put_source(out, diagnosis->subject->replay, diagnosis->finding);
    fprintf(out, "<div class=columns>");
    put_differences(out, diagnosis, summary.note.text);
    report_draw_positions(out, diagnosis);
    fprintf(out, "</div>");
    if (diagnosis->bundle) report_draw_ticks(out, diagnosis->bundle);
    put_method(out, diagnosis, &summary);
    bool written = !ferror(out);
    return (fclose(out) == 0 && written) || file_fail(error, path);
}
