// `volley desync FOLDER`: groups bundles by first field and client build, so that one bug is one
// line.
#include "clients/cli/desync/desync.h"
#include "clients/cli/desync/report.h"
#include "host/system/file.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static int group_size(const cJSON *group) {
    return cJSON_GetArraySize(cJSON_GetObjectItem(group, "bundles"));
}

// Takes over `group`, and returns it or the one of `groups` that it equals.
static cJSON *find_or_add_group(cJSON *groups, cJSON *group) {
    for (cJSON *other = groups->child; other; other = other->next) {
        if (strcmp(json_get_text(other, "field"), json_get_text(group, "field")) != 0) continue;
        if (strcmp(json_get_text(other, "client_build"), json_get_text(group, "client_build")) != 0)
            continue;
        cJSON_Delete(group);
        return other;
    }
    cJSON_AddArrayToObject(group, "bundles");
    cJSON_AddItemToArray(groups, group);
    return group;
}

static void add_bundle(cJSON *groups, struct lab *lab, const char *path, const char *name) {
    struct bundle bundle;
    struct finding *finding = NULL;
    volley_error why = {"the client sent no evidence"};
    if (bundle_open(&bundle, path, &why) && bundle.has_evidence) {
        lab->subject.replay = &bundle.match.replay;
        finding = lab_investigate(lab, &bundle.evidence, &bundle.server_state, &why);
        lab->subject.replay = NULL;
    }
    if (finding) volley_fail(&why, "%s", finding->note);

    cJSON *group = cJSON_CreateObject();
    bool is_known = finding && finding->count > 0;
    json_add_text(group, "field", is_known ? finding->differences[0].field : "(not known)");
    json_add_text(group, "client_build", summary_of_build(&bundle.facts.client).text);
    if (!is_known && why.message[0]) json_add_text(group, "note", why.message);
    group = find_or_add_group(groups, group);
    cJSON_AddItemToArray(cJSON_GetObjectItem(group, "bundles"), cJSON_CreateString(name));
    finding_free(finding);
    bundle_close(&bundle);
}

// Takes the groups out, the largest first.
static void print_groups(cJSON *groups) {
    puts(groups->child ? "reports  first field                   client build"
                       : "There are no bundles here.");
    while (groups->child) {
        cJSON *largest = groups->child;
        for (cJSON *group = largest; group; group = group->next)
            if (group_size(group) > group_size(largest)) largest = group;

        const cJSON *example = cJSON_GetArrayItem(cJSON_GetObjectItem(largest, "bundles"), 0);
        const char *note = json_get_text(largest, "note");
        struct sentence lines = {0};
        sentence_add(&lines, "%7d  %-28s  %s\n         such as %s%s%s", group_size(largest),
                     json_get_text(largest, "field"), json_get_text(largest, "client_build"),
                     cJSON_GetStringValue(example), note[0] ? ": " : "", note);
        terminal_write(stdout, lines.text);
        printf("\n");
        cJSON_Delete(cJSON_DetachItemViaPointer(groups, largest));
    }
}

int desync_group_bundles(const command_call *call, struct lab *lab, const char *folder, bool json) {
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0) {
        volley_error error;
        file_fail(&error, folder);
        return report_unreadable(call, json, error.message);
    }
    cJSON *tree = cJSON_CreateObject(), *groups = cJSON_AddArrayToObject(tree, "groups");
    for (int i = 0; i < count; free(entries[i++])) {
        char path[PATH_MAX];
        const char *name = entries[i]->d_name;
        if (name[0] == '.' || !file_join(path, folder, name, NULL) || !bundle_is_one(path))
            continue;
        progress_update(&lab->bar, (uint64_t)i, (uint64_t)count, "reading bundles");
        add_bundle(groups, lab, path, name);
    }
    free(entries);
    progress_clear(&lab->bar);

    int status = groups->child ? EXIT_FAILED : EXIT_OK;
    if (json) json_print_line(stdout, cJSON_Duplicate(tree, true));
    if (!json) print_groups(groups);
    cJSON_Delete(tree);
    return status;
}
