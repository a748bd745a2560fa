// `volley desync`: explains one bundle, sorts a folder of them, or compares two hash logs.
#include "clients/cli/command.h"
#include "clients/cli/desync/report.h"
#include "host/records/hash_log.h"
#include "host/system/file.h"
#include "host/system/terminal.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

// ---- One bundle ----

// Close the bundle whatever it returns.
static struct finding *investigate(const volley_rules *rules, const char *folder,
                                   struct bundle *bundle, volley_error *error) {
    if (!bundle_open(bundle, folder, error)) return NULL;
    volley_error why = {"out of memory"};
    struct finding *finding = bundle->has_evidence ? calloc(1, sizeof *finding) : NULL;
    if (finding && finding_investigate(finding, rules, &bundle->match.replay, &bundle->evidence,
                                       &bundle->server_state, &why))
        return finding;
    if (!bundle->has_evidence)
        volley_fail(&why,
                    "the client sent no evidence; the first difference is after tick %u, and no "
                    "later than tick %u",
                    bundle->facts.agreed_tick, bundle->facts.reported_tick);
    volley_fail(error, "%s: %s", folder, why.message);
    finding_free(finding);
    return NULL;
}

static int explain_bundle(const command_call *call, const char *folder, bool json,
                          const char *html) {
    struct bundle bundle;
    volley_error error;
    struct finding *finding = investigate(call->rules, folder, &bundle, &error);
    const struct desync_report report = {finding, {"server", "client"}, &bundle};
    if (finding && json) json_print_line(stdout, report_json(&report));
    if (finding && !json) report_print(&report);
    if (!finding || (html && !report_write_html(&report, html, &error)))
        command_fail(call, "%s", error.message);
    finding_free(finding);
    bundle_close(&bundle);
    return EXIT_FAILED;
}

// ---- A folder of bundles ----

static void add_to_group(cJSON *groups, const char *field, const struct build *build,
                         const char *name) {
    char text[sizeof *build + 16];
    snprintf(text, sizeof text, "%s, %s, %s", build->version, build->compiler, build->cpu);
    cJSON *group = groups->child;
    while (group && (strcmp(json_get_text(group, "field"), field) != 0 ||
                     strcmp(json_get_text(group, "client_build"), text) != 0))
        group = group->next;
    if (!group) {
        cJSON_AddItemToArray(groups, group = cJSON_CreateObject());
        json_add_text(group, "field", field);
        cJSON_AddStringToObject(group, "client_build", text);
        cJSON_AddArrayToObject(group, "bundles");
    }
    cJSON_AddItemToArray(cJSON_GetObjectItem(group, "bundles"), cJSON_CreateString(name));
}

static int group_size(const cJSON *group) {
    return cJSON_GetArraySize(cJSON_GetObjectItem(group, "bundles"));
}

// Takes the groups out, the largest first.
static void print_groups(cJSON *groups) {
    printf(groups->child ? "reports  first field                   client build\n"
                         : "There are no bundles here.\n");
    while (groups->child) {
        cJSON *largest = groups->child;
        for (cJSON *group = largest; group; group = group->next)
            if (group_size(group) > group_size(largest)) largest = group;
        char text[1024];
        const cJSON *example = cJSON_GetArrayItem(cJSON_GetObjectItem(largest, "bundles"), 0);
        snprintf(text, sizeof text, "%7d  %-28s  %s\n         such as %s\n", group_size(largest),
                 json_get_text(largest, "field"), json_get_text(largest, "client_build"),
                 cJSON_GetStringValue(example));
        terminal_write(stdout, text);
        cJSON_Delete(cJSON_DetachItemViaPointer(groups, largest));
    }
}

static int sort_bundles(const command_call *call, const char *folder, bool json) {
    struct dirent **entries;
    volley_error error;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0 && !file_fail(&error, folder)) return command_fail(call, "%s", error.message);
    cJSON *tree = cJSON_CreateObject(), *groups = cJSON_AddArrayToObject(tree, "groups");
    progress bar = {0};
    for (int i = 0; i < count; free(entries[i++])) {
        char path[PATH_MAX];
        struct bundle bundle;
        if (entries[i]->d_name[0] == '.' || !file_join(path, folder, entries[i]->d_name, NULL) ||
            !bundle_is_one(path))
            continue;
        progress_update(&bar, (uint64_t)i, (uint64_t)count, "reading bundles");
        struct finding *f = investigate(call->rules, path, &bundle, &error);
        add_to_group(groups, f && f->count > 0 ? f->differences[0].field : "(not known)",
                     &bundle.facts.client, entries[i]->d_name);
        finding_free(f);
        bundle_close(&bundle);
    }
    free(entries);
    progress_clear(&bar);
    int status = groups->child ? EXIT_FAILED : EXIT_OK;
    if (json) json_print_line(stdout, cJSON_Duplicate(tree, true));
    if (!json) print_groups(groups);
    cJSON_Delete(tree);
    return status;
}

// ---- Two logs ----

static void list_sections(cJSON *fields, const struct section_hashes sections[2]) {
    for (int side = 0; sections[0].count > 0 && sections[1].count > 0 && side < 2; side++) {
        const struct section_hashes *own = &sections[side], *other = &sections[!side];
        for (uint32_t i = 0; i < own->count; i++) {
            uint32_t twin = 0;
            while (twin < other->count && strcmp(other->names[twin], own->names[i]) != 0) twin++;
            if (twin < other->count && (side == 1 || other->hashes[twin] == own->hashes[i]))
                continue;
            cJSON *field = cJSON_CreateObject();
            json_add_text(field, "name", own->names[i]);
            cJSON_AddItemToArray(fields, field);
        }
    }
}

static void print_comparison(const struct log_comparison *c, const cJSON *fields) {
    if (c->lost_ticks > 0)
        printf("A crash of the server took back %u confirmed ticks, which is not a desync.\n",
               c->lost_ticks);
    if (!c->first[0]) {
        printf("The logs agree on all %u ticks that both have.\n", c->shared_ticks);
        if (c->inputs_tick)
            printf("Their inputs differ at tick %u, to no effect.\n", c->inputs_tick);
        return;
    }
    printf("First difference at tick %u\n", c->first[0]->tick);
    if (c->agreed_tick + 1 != c->first[0]->tick)
        printf("The logs do not both have the ticks since %u, so it may have begun there.\n",
               c->agreed_tick);
    printf("sections ");
    for (const cJSON *field = fields->child; field; field = field->next) {
        terminal_write(stdout, json_get_text(field, "name"));
        printf("%s", field->next ? ", " : "");
    }
    printf("%s\n", fields->child ? "" : "not known");
    if (c->inputs_tick) printf("inputs   differed first, at tick %u\n", c->inputs_tick);
    if (!c->inputs_tick) printf("inputs   the same: the simulation itself diverged\n");
}

static bool are_comparable(const struct hash_log logs[2], volley_error *error) {
    static const char *const KEYS[][2] = {
        {"rules", "are of different games"},
        {"rules_version", "are from different simulation versions, which is not a desync"},
        {"seed", "are of different matches: their seeds differ"}};
    for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++) {
        const cJSON *a = cJSON_GetObjectItem(logs[0].header, KEYS[i][0]),
                    *b = cJSON_GetObjectItem(logs[1].header, KEYS[i][0]);
        if (a && b && !cJSON_Compare(a, b, true))
            return volley_fail(error, "the two logs %s", KEYS[i][1]);
    }
    return true;
}

static int compare_logs(const command_call *call, char *const paths[2], bool json) {
    struct hash_log logs[2] = {0};
    volley_error error = {"the two logs have no tick in common"};
    bool good = hash_log_open(&logs[0], paths[0], &error) &&
                hash_log_open(&logs[1], paths[1], &error) && are_comparable(logs, &error);
    struct log_comparison c = good ? hash_log_compare(logs) : (struct log_comparison){0};
    int status = c.shared_ticks == 0 ? command_fail(call, "%s", error.message)
                 : c.first[0]        ? EXIT_FAILED
                                     : EXIT_OK;
    if (c.shared_ticks > 0) {
        struct section_hashes sections[2] = {0};
        for (int side = 0; c.first[0] && side < 2; side++)
            hash_log_sections(&logs[side], c.first[side], call->rules, &sections[side]);
        cJSON *tree = cJSON_CreateObject();
        cJSON_AddItemToObject(
            tree, "tick", c.first[0] ? cJSON_CreateNumber(c.first[0]->tick) : cJSON_CreateNull());
        cJSON *fields = cJSON_AddArrayToObject(tree, "fields");
        list_sections(fields, sections);
        cJSON_AddNumberToObject(tree, "agreed_tick", c.agreed_tick);
        cJSON_AddNumberToObject(tree, "shared_ticks", c.shared_ticks);
        cJSON_AddNumberToObject(tree, "lost_ticks", c.lost_ticks);
        cJSON_AddItemToObject(tree, "inputs_tick",
                              c.inputs_tick ? cJSON_CreateNumber(c.inputs_tick)
                                            : cJSON_CreateNull());
        if (json) json_print_line(stdout, cJSON_Duplicate(tree, true));
        if (!json) print_comparison(&c, fields);
        cJSON_Delete(tree);
    }
    for (int side = 0; side < 2; side++) hash_log_close(&logs[side]);
    return status;
}

int command_desync(const command_call *call) {
    option_list paths = {0};
    const char *html = NULL;
    bool json = false;
    const option table[] = {
        {NULL, "PATH", "A bundle; a data folder; or two hash logs or replays", .list = &paths,
         .required = true},
        {"json", NULL, "Print JSON", .flag = &json},
        {"html", "FILE", "For a bundle: also write a page", .text = &html},
        {0},
    };
    int status = command_parse(call, table, "The exit status is 1 when it finds a desync.");
    if (status != OPTIONS_PARSED) return status;

    bool bundle = paths.count == 1 && bundle_is_one(paths.items[0]);
    if (html && !bundle) return options_usage_error(call->program, "--html needs one bundle");
    if (bundle) return explain_bundle(call, paths.items[0], json, html);
    if (paths.count == 2) return compare_logs(call, paths.items, json);
    if (paths.count == 1 && file_is_folder(paths.items[0]))
        return sort_bundles(call, paths.items[0], json);
    return options_usage_error(call->program,
                               "'%s' is not a folder; give a bundle, a data folder, or two logs",
                               paths.items[0]);
}
