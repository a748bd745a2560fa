// A diagnosis, for a terminal or a script.
#include "clients/cli/desync/report.h"

#include "clients/cli/desync/place_text.h"

#include <inttypes.h>
#include <string.h>

enum { LISTED_MAX = 12, LABEL_WIDTH = 11, LINE_WIDTH = 100 };

int report_unreadable(const command_call *call, bool json, const char *message) {
    command_fail(call, "%s", message);
    if (!json) return EXIT_USAGE;
    cJSON *tree = cJSON_CreateObject();
    json_add_text(tree, "error", message);
    json_print_line(stdout, tree);
    return EXIT_USAGE;
}

// ---- For a terminal ----

void report_print_row(const char *label, const char *text) {
    if (!text[0]) return;
    int column = printf("%-*s", LABEL_WIDTH - 1, label);
    while (*text) {
        struct sentence word = {0};
        int length = (int)strcspn(text, " \n");
        if (column > LABEL_WIDTH && column + 1 + length > LINE_WIDTH)
            column = printf("\n%*s", LABEL_WIDTH - 1, "") - 1;
        sentence_add(&word, " %.*s", length, text);
        terminal_write(stdout, word.text);
        column += 1 + length;
        text += length + strspn(text + length, " \n");
    }
    printf("\n");
}

void report_print_build(const char *side, const struct build *build) {
    struct sentence line = {0};
    sentence_add(&line, "%-*sVolley %s\n", LABEL_WIDTH, side, summary_of_build(build).text);
    terminal_write(stdout, line.text);
}

static void print_heading(const struct diagnosis *diagnosis, const struct summary *summary) {
    enum experiment experiment = diagnosis->ruling.experiment;
    bool broke =
        !diagnosis->bundle && diagnosis->subject->outcomes[experiment].kind != OUTCOME_DIFFERS;
    printf("%s%s at tick %u%s\n", terminal_style(stdout, TERMINAL_BOLD),
           broke ? "The game stopped" : "First difference", diagnosis->finding->tick,
           terminal_style(stdout, TERMINAL_PLAIN));
    report_print_row(diagnosis->bundle ? "player" : "match", summary->match.text);
    if (!diagnosis->bundle && experiment != EXPERIMENT_AGAINST) return;
    report_print_build(diagnosis->sides[1], &diagnosis->builds[1]);
    report_print_build(diagnosis->sides[0], &diagnosis->builds[0]);
}

static void print_difference(const struct diagnosis *diagnosis,
                             const struct difference *difference) {
    printf("\n  %s", terminal_style(stdout, TERMINAL_CYAN));
    terminal_write(stdout, difference->name);
    printf("%s\n", terminal_style(stdout, TERMINAL_PLAIN));
    for (int side = 0; side < 2; side++) {
        printf("    %-7s ", summary_side_name(diagnosis, side));
        terminal_write(stdout, difference->values[side]);
        if (side == 1 && difference->last_places > 0 &&
            difference->last_places <= LAST_PLACES_SHOWN_MAX)
            printf("  (%" PRIu64 " in the last place)", difference->last_places);
        printf("\n");
    }
    if (!difference->origin[0]) return;
    printf("    ");
    terminal_write(stdout, difference->origin);
    printf("\n");
}

static size_t count_field(const struct finding *finding, size_t first, size_t end,
                          const char *field) {
    size_t count = 0;
    for (size_t i = first; i < end; i++) count += strcmp(finding->differences[i].field, field) == 0;
    return count;
}

// The rest are counted by field, in the order in which each first appears.
static void print_rest(const struct finding *finding) {
    printf("\n  and %zu more:", finding->total - LISTED_MAX);
    for (size_t i = LISTED_MAX; i < finding->count; i++) {
        const char *field = finding->differences[i].field;
        if (count_field(finding, LISTED_MAX, i, field) > 0) continue;
        printf("%s %zu of ", i > LISTED_MAX ? "," : "",
               count_field(finding, i, finding->count, field));
        terminal_write(stdout, field);
    }
    printf("%s\n", finding->total > finding->count ? ", ..." : "");
}

void report_print(const struct diagnosis *diagnosis) {
    const struct finding *finding = diagnosis->finding;
    struct summary summary;
    summarize(&summary, diagnosis);
    print_heading(diagnosis, &summary);
    report_print_row("note", summary.note.text);
    for (size_t i = 0; i < finding->count && i < LISTED_MAX; i++)
        print_difference(diagnosis, &finding->differences[i]);
    if (finding->total > LISTED_MAX) print_rest(finding);

    const char *verdict = verdict_label(diagnosis->ruling.explanation->verdict);
    printf("\n%sVerdict: %s%s\n", terminal_style(stdout, TERMINAL_BOLD), verdict ? verdict : "none",
           terminal_style(stdout, TERMINAL_PLAIN));
    struct summary_row rows[SUMMARY_ROWS];
    summary_list_rows(&summary, rows);
    for (size_t i = 0; i < SUMMARY_ROWS; i++) report_print_row(rows[i].label, rows[i].text);
}

// ---- For a script ----

static void add_unless_empty(cJSON *tree, const char *key, const char *text) {
    if (text && text[0]) json_add_text(tree, key, text);
}

static cJSON *append_object(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

void report_add_experiments(cJSON *tree, const struct subject *subject) {
    static const char *const RESULTS[] = {[OUTCOME_NOT_TRIED] = "not tried",
                                          [OUTCOME_SAME] = "same",
                                          [OUTCOME_DIFFERS] = "differs",
                                          [OUTCOME_BROKE] = "broke",
                                          [OUTCOME_SPOILED] = "spoiled"};
    cJSON *ruled_out = cJSON_AddArrayToObject(tree, "ruled_out");
    cJSON *experiments = cJSON_AddArrayToObject(tree, "experiments");
    for (enum experiment each = EXPERIMENT_PLAIN; each < EXPERIMENT_COUNT; each++) {
        const struct outcome *outcome = &subject->outcomes[each];
        if (summary_rules_out(subject, each))
            cJSON_AddItemToArray(ruled_out, cJSON_CreateString(EXPERIMENTS[each].suspect));
        if (outcome->kind == OUTCOME_NOT_TRIED && !outcome->detail[0]) continue;

        cJSON *entry = append_object(experiments);
        cJSON_AddStringToObject(entry, "name", EXPERIMENTS[each].explanation.label);
        cJSON_AddStringToObject(entry, "result", RESULTS[outcome->kind]);
        if (outcome_shows_fault(outcome)) cJSON_AddNumberToObject(entry, "tick", outcome->tick);
        add_unless_empty(entry, "field", outcome->field);
        add_unless_empty(entry, "detail", outcome->detail);
    }
}

static void add_memory(cJSON *tree, const struct memory_place *place) {
    if (place->result <= MEMORY_NOT_FOUND) return;
    cJSON *memory = cJSON_AddObjectToObject(tree, "memory");
    cJSON_AddNumberToObject(memory, "offset", (double)place->offset);
    cJSON_AddNumberToObject(memory, "size", (double)place->size);
    cJSON *path = cJSON_AddArrayToObject(memory, "behind_pointers");
    for (size_t i = 0; i < place->path_length; i++)
        cJSON_AddItemToArray(path, cJSON_CreateNumber((double)place->path[i]));
    json_add_hex(memory, "live", place->live, place->size);
    json_add_hex(memory, "restored", place->restored, place->size);
    cJSON_AddBoolToObject(memory, "confirmed", place->result == MEMORY_CONFIRMED);
}

static void add_statics(cJSON *tree, const struct static_place *place) {
    if (!place->searched) return;
    cJSON *statics = cJSON_AddArrayToObject(tree, "statics");
    for (size_t i = 0; i < place->count; i++) {
        cJSON *entry = append_object(statics);
        add_unless_empty(entry, "symbol", place->variables[i].name);
        add_unless_empty(entry, "source", place->variables[i].source);
        cJSON_AddNumberToObject(entry, "address", (double)place->variables[i].offset);
        cJSON_AddBoolToObject(entry, "confirmed", place->confirmed && i == 0);
    }
}

static void add_inputs(cJSON *tree, const struct diagnosis *diagnosis) {
    if (!diagnosis->inputs && !diagnosis->math) return;
    cJSON *inputs = cJSON_AddArrayToObject(tree, "hidden_inputs");
    for (input_set input = 1; input <= diagnosis->inputs; input <<= 1)
        if (diagnosis->inputs & input)
            cJSON_AddItemToArray(inputs, cJSON_CreateString(place_input_label(input)));
    for (size_t function = 0; function < MATH_FUNCTIONS; function++)
        if (diagnosis->math >> function & 1)
            cJSON_AddItemToArray(inputs, cJSON_CreateString(interpose_math_name(function)));
}

static void add_verdict(cJSON *tree, const struct diagnosis *diagnosis) {
    const struct explanation *explanation = diagnosis->ruling.explanation;
    const char *verdict = verdict_label(explanation->verdict);
    struct summary summary;
    summarize(&summary, diagnosis);
    cJSON_AddItemToObject(tree, "verdict",
                          verdict ? cJSON_CreateString(verdict) : cJSON_CreateNull());
    add_unless_empty(tree, "experiment", explanation->label);
    add_unless_empty(tree, "cause", summary.cause.text);
    add_unless_empty(tree, "place", summary.place.text);
    add_unless_empty(tree, "next_step", summary.next_step.text);
    add_unless_empty(tree, "shown_by", summary.shown_by.text);
    add_unless_empty(tree, "other_fault", summary.other_fault.text);
    add_unless_empty(tree, "note", summary.note.text);
    add_memory(tree, &diagnosis->memory);
    add_statics(tree, &diagnosis->statics);
    add_inputs(tree, diagnosis);
    report_add_experiments(tree, diagnosis->subject);
}

static void add_match(cJSON *tree, const struct diagnosis *diagnosis) {
    const struct bundle *bundle = diagnosis->bundle;
    const struct replay *replay = diagnosis->subject->replay;
    if (bundle) {
        json_add_text(tree, "match", replay->header.match);
        json_add_text(tree, "player", bundle->facts.player);
        if (bundle->facts.seat >= 0) cJSON_AddNumberToObject(tree, "seat", bundle->facts.seat);
    }
    if (replay) {
        json_add_hash(tree, "seed", replay->header.setup.seed);
        cJSON_AddRawToObject(tree, "settings", json_object_text(replay->header.setup.settings));
    }
    for (int side = 1; side >= 0; side--) {
        struct sentence key = {0};
        sentence_add(&key, "%s_build", diagnosis->sides[side]);
        if (bundle || diagnosis->ruling.experiment == EXPERIMENT_AGAINST)
            json_add_build(tree, key.text, &diagnosis->builds[side]);
    }
}

static void add_fields(cJSON *tree, const struct diagnosis *diagnosis) {
    const struct finding *finding = diagnosis->finding;
    cJSON_AddNumberToObject(tree, "field_count", (double)finding->total);
    cJSON *fields = cJSON_AddArrayToObject(tree, "fields");
    for (size_t i = 0; i < finding->count; i++) {
        const struct difference *difference = &finding->differences[i];
        cJSON *field = append_object(fields);
        json_add_text(field, "name", difference->name);
        for (int side = 0; side < 2; side++)
            json_add_text(field, diagnosis->sides[side], difference->values[side]);
        if (difference->last_places > 0)
            cJSON_AddNumberToObject(field, "last_places", (double)difference->last_places);
        add_unless_empty(field, "origin", difference->origin);
    }
}

cJSON *report_json(const struct diagnosis *diagnosis) {
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddNumberToObject(tree, "tick", diagnosis->finding->tick);
    cJSON_AddNumberToObject(tree, "state_tick", diagnosis->finding->state_tick);
    add_match(tree, diagnosis);
    add_verdict(tree, diagnosis);
    add_fields(tree, diagnosis);
    return tree;
}
