// The commands that read scripts and run nothing: check, disasm and builtins.
#include "clients/cli/stage.h"
#include "os/file.h"
#include "records/pack_file.h"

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
        struct stage stage = STAGE_DEFAULTS;
        char *path = paths.items[i], *slash = strrchr(path, '/');
        if (strcmp(slash ? slash + 1 : path, "game.json") == 0) {
            if (slash) *slash = '\0';
            good &= check_pack(call, slash ? path : ".");
        } else {
            good &= file_is_folder(path)
                        ? check_pack(call, path)
                        : stage_open(&stage, call) && stage_load(&stage, call, path);
        }
        stage_close(&stage);
    }
    return good ? EXIT_OK : EXIT_FAILED;
}

static void write_listing(void *context, const char *text, size_t size) {
    fwrite(text, 1, size, context);
}

int command_disasm(const command_call *call) {
    struct stage stage = STAGE_DEFAULTS;
    const char *path = NULL, *function = NULL;
    const option table[] = {
        {NULL, "FILE", "The script", .text = &path, .required = true},
        {NULL, "FUNCTION", "List only this one", .text = &function},
        {0},
    };
    int status = command_parse(call, table, NULL);
    if (status != OPTIONS_PARSED) return status;
    status = !stage_open(&stage, call) || !stage_load(&stage, call, path) ? EXIT_FAILED
             : bs_disassemble(stage.vm, function, write_listing, stdout)
                 ? EXIT_OK
                 : command_fail(call, "%s has no function `%s`", path, function);
    stage_close(&stage);
    return status;
}

int command_builtins(const command_call *call) {
    struct stage stage = STAGE_DEFAULTS;
    int status = command_parse(call, (const option[]){{0}}, NULL);
    if (status != OPTIONS_PARSED) return status;
    if (!stage_open(&stage, call)) return EXIT_FAILED;

    printf("# Builtins\n\n`volley builtins` writes this page. A parameter in brackets may be left "
           "out, and a keyword is\n"
           "followed by its default. [Writing patterns](patterns.md) explains the options of "
           "shots.\n");
    bs_reference entry;
    const char *group = "";
    for (size_t i = 0; bs_reference_at(stage.vm, i, &entry); i++) {
        if (strcmp(group, entry.group) != 0)
            printf("\n## %s\n\n| call | meaning |\n| --- | --- |\n", group = entry.group);
        printf("| `(%s%s%s)` | %s |\n", entry.name, entry.parameters[0] ? " " : "",
               entry.parameters, entry.help);
    }
    stage_close(&stage);
    return EXIT_OK;
}
