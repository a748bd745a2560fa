// `volley desync LOG LOG`: the first tick on which two hash logs or replays differ.
#include "clients/cli/desync/desync.h"
#include "clients/cli/desync/report.h"
#include "host/records/hash_log.h"

#include <string.h>

struct comparison {
    char *const *paths;
    struct hash_log logs[2];
    struct log_comparison ticks;
    struct section_hashes sections[2]; // At the first difference.
};

// ---- Sections ----

struct sections_job {
    const struct hash_log *log;
    const struct log_entry *entry;
    const volley_rules *rules;
};

// A replay is run for its sections, which is running the game's code.
static void find_sections(void *context, struct buffer *output) {
    const struct sections_job *job = context;
    struct section_hashes sections;
    hash_log_sections(job->log, job->entry, job->rules, &sections);
    buffer_append(output, &sections, sizeof sections);
}

static uint32_t find_section(const struct section_hashes *sections, const char *name) {
    uint32_t index = 0;
    while (index < sections->count && strcmp(sections->names[index], name) != 0) index++;
    return index;
}

// Those that differ, or that only one side has. None if a side has no sections at all.
static cJSON *list_sections(const struct section_hashes sections[2]) {
    cJSON *fields = cJSON_CreateArray();
    for (int side = 0; sections[0].count > 0 && sections[1].count > 0 && side < 2; side++) {
        const struct section_hashes *own = &sections[side], *other = &sections[!side];
        for (uint32_t i = 0; i < own->count; i++) {
            uint32_t twin = find_section(other, own->names[i]);
            if (twin < other->count && (side == 1 || other->hashes[twin] == own->hashes[i]))
                continue;
            cJSON *field = cJSON_CreateObject();
            json_add_text(field, "name", own->names[i]);
            cJSON_AddItemToArray(fields, field);
        }
    }
    return fields;
}

// ---- Printing ----

static void print_difference(const struct comparison *comparison) {
    const struct log_comparison *ticks = &comparison->ticks;
    printf("First difference at tick %u\n", ticks->first[0]->tick);
    if (ticks->agreed_tick + 1 != ticks->first[0]->tick)
        printf("The logs do not both have the ticks since %u, so it may have begun there.\n",
               ticks->agreed_tick);

    cJSON *fields = list_sections(comparison->sections);
    printf("sections %s", fields->child ? "" : "not known");
    for (const cJSON *field = fields->child; field; field = field->next) {
        terminal_write(stdout, json_get_text(field, "name"));
        printf("%s", field->next ? ", " : "");
    }
    cJSON_Delete(fields);

    if (ticks->inputs_tick)
        printf("\ninputs   differed first, at tick %u\n", ticks->inputs_tick);
    else
        printf("\ninputs   the same: the simulation itself diverged\n");
    for (int side = 0; side < 2; side++) {
        struct build build = json_get_build(comparison->logs[side].header, "build");
        struct sentence line = {0};
        sentence_add(&line, "%-8s Volley %s\n", side ? "second" : "first",
                     summary_of_build(&build).text);
        if (build.version[0]) terminal_write(stdout, line.text);
    }
}

static void print_comparison(const struct comparison *comparison) {
    const struct log_comparison *ticks = &comparison->ticks;
    if (ticks->lost_ticks > 0)
        printf("A crash of the server took back %u confirmed ticks, which is not a desync.\n",
               ticks->lost_ticks);
    if (ticks->first[0]) {
        print_difference(comparison);
    } else {
        printf("The logs agree on all %u ticks that both have.\n", ticks->shared_ticks);
        if (ticks->inputs_tick)
            printf("Their inputs differ at tick %u, to no effect.\n", ticks->inputs_tick);
    }
    for (int side = 0; side < 2; side++) {
        size_t skipped = comparison->logs[side].skipped_lines;
        if (skipped == 0) continue;
        printf("Skipped %zu %s in ", skipped,
               skipped == 1 ? "line that holds no whole record"
                            : "lines that hold no whole record");
        terminal_write(stdout, comparison->paths[side]);
        printf(".\n");
    }
}

static cJSON *comparison_json(const struct comparison *comparison) {
    const struct log_comparison *ticks = &comparison->ticks;
    const struct hash_log *logs = comparison->logs;
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddItemToObject(tree, "tick",
                          ticks->first[0] ? cJSON_CreateNumber(ticks->first[0]->tick)
                                          : cJSON_CreateNull());
    cJSON_AddItemToObject(tree, "fields", list_sections(comparison->sections));
    cJSON_AddNumberToObject(tree, "agreed_tick", ticks->agreed_tick);
    cJSON_AddNumberToObject(tree, "shared_ticks", ticks->shared_ticks);
    cJSON_AddNumberToObject(tree, "lost_ticks", ticks->lost_ticks);
    cJSON_AddItemToObject(tree, "inputs_tick",
                          ticks->inputs_tick ? cJSON_CreateNumber(ticks->inputs_tick)
                                             : cJSON_CreateNull());
    cJSON_AddNumberToObject(tree, "skipped_lines",
                            (double)(logs[0].skipped_lines + logs[1].skipped_lines));

    cJSON *files = cJSON_AddArrayToObject(tree, "logs");
    for (int side = 0; side < 2; side++) {
        cJSON *file = cJSON_CreateObject();
        json_add_text(file, "path", comparison->paths[side]);
        cJSON_AddNumberToObject(file, "skipped_lines", (double)logs[side].skipped_lines);
        struct build build = json_get_build(logs[side].header, "build");
        if (build.version[0]) json_add_build(file, "build", &build);
        cJSON_AddItemToArray(files, file);
    }
    return tree;
}

// ---- Comparing ----

static bool compare(struct comparison *comparison, struct lab *lab, volley_error *error) {
    struct hash_log *logs = comparison->logs;
    for (int side = 0; side < 2; side++)
        if (!hash_log_open(&logs[side], comparison->paths[side], error)) return false;
    const char *mismatch = hash_log_find_mismatch(logs[0].header, logs[1].header);
    if (mismatch) return volley_fail(error, "the two logs are %s", mismatch);

    comparison->ticks = hash_log_compare(logs);
    if (comparison->ticks.shared_ticks == 0)
        return volley_fail(error, "the two logs have no tick in common");
    for (int side = 0; comparison->ticks.first[0] && side < 2; side++) {
        struct sections_job job = {&logs[side], comparison->ticks.first[side], lab->subject.rules};
        lab_isolate(lab, "naming sections", find_sections, &job);
        lab_take_output(lab, &comparison->sections[side], sizeof comparison->sections[side]);
    }
    progress_clear(&lab->bar);
    return true;
}

int desync_compare_logs(const command_call *call, struct lab *lab, char *const paths[2],
                        bool json) {
    struct comparison comparison = {paths};
    volley_error error;
    int status;
    if (compare(&comparison, lab, &error)) {
        if (json) json_print_line(stdout, comparison_json(&comparison));
        if (!json) print_comparison(&comparison);
        status = comparison.ticks.first[0] ? EXIT_FAILED : EXIT_OK;
    } else {
        status = report_unreadable(call, json, error.message);
    }
    for (int side = 0; side < 2; side++) hash_log_close(&comparison.logs[side]);
    return status;
}
