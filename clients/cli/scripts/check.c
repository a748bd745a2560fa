// The commands that read scripts and run nothing: check, disasm and builtins.
#include "clients/cli/scripts/script_host.h"
#include "host/records/pack_file.h"
#include "host/system/file.h"

#include <string.h>

static bool check_pack(const command_call *call, const char *folder) {
    char path[PATH_MAX];
    struct timeline timeline;
    volley_error error;
    snprintf(path, sizeof path, "%s/", folder);
    bool good = pack_start(call->rules, path, 0, &timeline, &error);
    if (!good) command_fail(call, "%s:\n%s", folder, error.message);
    timeline_close(&timeline);
    return good;
}

int command_check(const command_call *call) {
    option_list paths = {0};
    const option table[] = {
        {NULL, "FILE|DIR", "A script, or a pack's folder", .list = &paths, .required = true}, {0}};
    int status = command_parse(call, table, "It prints nothing when all is well.");
    if (status != OPTIONS_PARSED) return status;

    bool good = true;
    for (int i = 0; i < paths.count; i++) {
        struct script_host host = SCRIPT_HOST_DEFAULTS;
        char *path = paths.items[i], *slash = strrchr(path, '/');
        if (strcmp(slash ? slash + 1 : path, "game.json") == 0) {
            if (slash) *slash = '\0';
            good &= check_pack(call, slash ? path : ".");
        } else {
            good &= file_is_folder(path)
                        ? check_pack(call, path)
                        : script_host_open(&host, call) && script_host_load(&host, call, path);
        }
        script_host_close(&host);
    }
    return good ? EXIT_OK : EXIT_FAILED;
}

static void write_listing(void *context, const char *text, size_t size) {
    fwrite(text, 1, size, context);
}

int command_disasm(const command_call *call) {
    struct script_host host = SCRIPT_HOST_DEFAULTS;
    const char *path = NULL, *function = NULL;
    const option table[] = {
        {NULL, "FILE", "The script", .text = &path, .required = true},
        {NULL, "FUNCTION", "List only this one", .text = &function},
        {0},
    };
    int status = command_parse(call, table, NULL);
    if (status != OPTIONS_PARSED) return status;
    status = !script_host_open(&host, call) || !script_host_load(&host, call, path) ? EXIT_FAILED
             : bs_disassemble(host.vm, function, write_listing, stdout)
                 ? EXIT_OK
                 : command_fail(call, "%s has no function `%s`", path, function);
    script_host_close(&host);
    return status;
}

int command_builtins(const command_call *call) {
    struct script_host host = SCRIPT_HOST_DEFAULTS;
    int status = command_parse(call, (const option[]){{0}}, NULL);
    if (status != OPTIONS_PARSED) return status;
    if (!script_host_open(&host, call)) return EXIT_FAILED;

    printf("# Builtins\n\n`volley builtins` writes this page. A parameter in brackets may be left "
           "out, and a keyword is\n"
           "followed by its default. [Writing patterns](patterns.md) explains the options of "
           "shots.\n");
    bs_reference entry;
    const char *group = "";
    for (size_t i = 0; bs_reference_at(host.vm, i, &entry); i++) {
        if (strcmp(group, entry.group) != 0)
            printf("\n## %s\n\n| call | meaning |\n| --- | --- |\n", group = entry.group);
        printf("| `(%s%s%s)` | %s |\n", entry.name, entry.parameters[0] ? " " : "",
               entry.parameters, entry.help);
    }
    script_host_close(&host);
    return EXIT_OK;
}
