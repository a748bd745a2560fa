// `volley desync`: explains one bundle, groups a folder of them, or compares two hash logs.
#include "clients/cli/desync/desync.h"

#include "clients/cli/desync/report.h"
#include "host/system/file.h"

// The server saw a desync, and the client left before it could say more.
static int report_no_evidence(const command_call *call, const char *folder,
                              const struct bundle_facts *facts, bool json) {
    struct sentence note = {0};
    sentence_add(&note,
                 "the client sent no evidence; the first difference is after tick %u, and no "
                 "later than tick %u",
                 facts->agreed_tick, facts->reported_tick);
    if (json) {
        cJSON *tree = cJSON_CreateObject();
        cJSON_AddNumberToObject(tree, "tick", facts->reported_tick);
        cJSON_AddNumberToObject(tree, "agreed_tick", facts->agreed_tick);
        cJSON_AddNullToObject(tree, "verdict");
        cJSON_AddStringToObject(tree, "note", note.text);
        cJSON_AddArrayToObject(tree, "fields");
        json_print_line(stdout, tree);
    }
    return command_fail(call, "%s: %s", folder, note.text);
}

static int explain_evidence(const command_call *call, struct lab *lab, const char *folder,
                            const struct bundle *bundle, bool json, const char *html) {
    struct diagnosis diagnosis;
    volley_error why, error;
    int status = EXIT_FAILED;
    if (!diagnose_bundle(&diagnosis, lab, bundle, &why)) {
        volley_fail(&error, "%s: %s", folder, why.message);
        status = report_unreadable(call, json, error.message);
    } else {
        if (json) json_print_line(stdout, report_json(&diagnosis));
        if (!json) report_print(&diagnosis);
        if (html && !report_write_html(&diagnosis, html, &error))
            status = report_unreadable(call, false, error.message);
    }
    diagnosis_free(&diagnosis);
    return status;
}

static int explain_bundle(const command_call *call, struct lab *lab, const char *folder, bool json,
                          const char *html) {
    struct bundle bundle;
    volley_error error;
    int status;
    if (!bundle_open(&bundle, folder, &error))
        status = report_unreadable(call, json, error.message);
    else if (!bundle.has_evidence)
        status = report_no_evidence(call, folder, &bundle.facts, json);
    else
        status = explain_evidence(call, lab, folder, &bundle, json, html);
    bundle_close(&bundle);
    return status;
}

static int explain_paths(const command_call *call, struct lab *lab, option_list paths, bool json,
                         const char *html) {
    const char *first = paths.items[0];
    bool is_bundle = paths.count == 1 && bundle_is_one(first);
    if (is_bundle) return explain_bundle(call, lab, first, json, html);
    if (html) return options_usage_error(call->program, "--html needs one bundle");
    if (paths.count == 2) return desync_compare_logs(call, lab, paths.items, json);
    if (paths.count == 1 && file_is_folder(first))
        return desync_group_bundles(call, lab, first, json);

    volley_error error = {"give a bundle, a data folder, or two logs"};
    if (paths.count == 1)
        volley_fail(&error, "'%s' is not a folder; give a bundle, a data folder, or two logs",
                    first);
    return report_unreadable(call, json, error.message);
}

int command_desync(const command_call *call) {
    option_list paths = {0};
    const char *html = NULL;
    int64_t timeout_s = LAB_TIMEOUT_S;
    bool json = false;
    const option table[] = {
        {NULL, "PATH", "A bundle; a data folder; or two hash logs or replays", .list = &paths,
         .required = true},
        {"json", NULL, "Print JSON", .flag = &json},
        {"html", "FILE", "For a bundle: also write a page", .text = &html},
        LAB_TIMEOUT_OPTION(&timeout_s),
        {0},
    };
    int status = command_parse(
        call, table,
        "The exit status is 1 when it finds a desync, and 2 when it cannot use its input.");
    if (status != OPTIONS_PARSED) return status;

    struct lab *lab = lab_create(call, (uint32_t)timeout_s);
    if (!lab) return report_unreadable(call, json, "out of memory");
    status = explain_paths(call, lab, paths, json, html);
    lab_free(lab);
    return status;
}
