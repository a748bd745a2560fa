// A desync's finding, for a terminal or a script.
#include "clients/cli/desync/report.h"

#include "host/system/terminal.h"

#include <inttypes.h>
#include <string.h>

enum { LISTED_MAX = 12 };

static void print_build(const char *side, const struct build *build) {
    char text[sizeof *build + 64];
    snprintf(text, sizeof text, "%-8s Volley %s, %s, %s\n", side, build->version, build->compiler,
             build->cpu);
    terminal_write(stdout, text);
}

static void print_heading(const struct desync_report *report) {
    const struct bundle *b = report->bundle;
    printf("%sFirst difference at tick %u%s\n", terminal_style(stdout, TERMINAL_BOLD),
           report->finding->tick, terminal_style(stdout, TERMINAL_PLAIN));
    if (!b) return;
    char text[3 * VOLLEY_NAME_MAX + 64], seat[24] = "spectator";
    if (b->facts.seat >= 0) snprintf(seat, sizeof seat, "seat %d", b->facts.seat);
    snprintf(text, sizeof text, "player   %s (%s) in match %s\n",
             b->facts.player[0] ? b->facts.player : "unnamed", seat, b->match.replay.header.match);
    terminal_write(stdout, text);
    print_build("client", &b->facts.client);
    print_build("server", &b->facts.server);
}

static void print_difference(const struct desync_report *report, const struct difference *d) {
    printf("\n  %s", terminal_style(stdout, TERMINAL_CYAN));
    terminal_write(stdout, d->name);
    printf("%s\n", terminal_style(stdout, TERMINAL_PLAIN));
    for (int side = 0; side < 2; side++) {
        printf("    %-7s ", report->sides[side]);
        terminal_write(stdout, d->values[side]);
        if (side == 1 && d->last_places > 0)
            printf("  (%" PRIu64 " in the last place)", d->last_places);
        printf("\n");
    }
    if (!d->origin[0]) return;
    printf("    ");
    terminal_write(stdout, d->origin);
    printf("\n");
}

// The rest are counted by field, in the order in which each first appears.
static void print_rest(const struct finding *f) {
    printf("\n  and %zu more:", f->total - LISTED_MAX);
    for (size_t i = LISTED_MAX; i < f->count; i++) {
        size_t first = LISTED_MAX, same = 0;
        while (strcmp(f->differences[first].field, f->differences[i].field) != 0) first++;
        for (size_t k = i; first == i && k < f->count; k++)
            same += strcmp(f->differences[k].field, f->differences[i].field) == 0;
        if (same == 0) continue;
        printf("%s %zu of ", i > LISTED_MAX ? "," : "", same);
        terminal_write(stdout, f->differences[i].field);
    }
    printf("%s\n", f->total > f->count ? ", ..." : "");
}

void report_print(const struct desync_report *report) {
    const struct finding *f = report->finding;
    print_heading(report);
    if (f->state_tick != f->tick)
        printf("\nThe client no longer had that state, so these are the differences at tick %u.\n",
               f->state_tick);
    if (f->note[0]) {
        printf("\nNo fields can be compared: ");
        terminal_write(stdout, f->note);
        printf("\n");
    }
    for (size_t i = 0; i < f->count && i < LISTED_MAX; i++)
        print_difference(report, &f->differences[i]);
    if (f->total > LISTED_MAX) print_rest(f);
    printf("\nVerdict: %s.\n", verdict_text(f->verdict));
}

cJSON *report_json(const struct desync_report *report) {
    const struct finding *f = report->finding;
    const struct bundle *b = report->bundle;
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddNumberToObject(tree, "tick", f->tick);
    cJSON_AddNumberToObject(tree, "state_tick", f->state_tick);
    if (b) {
        json_add_text(tree, "match", b->match.replay.header.match);
        json_add_text(tree, "player", b->facts.player);
        if (b->facts.seat >= 0) cJSON_AddNumberToObject(tree, "seat", b->facts.seat);
        json_add_build(tree, "client_build", &b->facts.client);
        json_add_build(tree, "server_build", &b->facts.server);
    }
    cJSON_AddStringToObject(tree, "verdict", verdict_label(f->verdict));
    if (f->note[0]) json_add_text(tree, "note", f->note);
    cJSON_AddNumberToObject(tree, "field_count", (double)f->total);
    cJSON *fields = cJSON_AddArrayToObject(tree, "fields");
    for (const struct difference *d = f->differences; d < f->differences + f->count; d++) {
        cJSON *field = cJSON_CreateObject();
        cJSON_AddItemToArray(fields, field);
        json_add_text(field, "name", d->name);
        for (int side = 0; side < 2; side++)
            json_add_text(field, report->sides[side], d->values[side]);
        if (d->last_places > 0)
            cJSON_AddNumberToObject(field, "last_places", (double)d->last_places);
        if (d->origin[0]) json_add_text(field, "origin", d->origin);
    }
    return tree;
}
