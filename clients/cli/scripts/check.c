// The commands that read scripts and run nothing: check, disasm and builtins.
#include "clients/cli/scripts/script_host.h"
#include "host/records/pack_file.h"
#include "host/system/file.h"
#include "host/system/terminal.h"

#include <string.h>

static void list_files(const char *folder, const volley_pack *pack) {
    size_t total = 0;
    terminal_write(stdout, folder);
    printf(": a server sends these files to each client, and stores them in each replay\n");
    for (const volley_file *file = pack->files; file < pack->files + pack->file_count; file++) {
        printf("%9zu  ", file->size);
        terminal_write(stdout, file->name);
        printf("\n");
        total += file->size;
    }
    printf("%9zu  bytes in all\n", total);
}

// The game's own check finds what would load, and yet not play as it was meant to.
static bool check_content(const volley_rules *rules, const struct pack *pack, volley_error *error) {
    return !rules->check || rules->check(pack->content, &pack->files, error);
}

static bool check_pack(const command_call *call, const char *folder) {
    char path[PATH_MAX];
    struct timeline timeline;
    volley_error error = {"the game gives no reason"};
    snprintf(path, sizeof path, "%s/", folder); // So that it is not taken for a built-in pack.
    bool good = pack_start(call->rules, path, 0, &timeline, &error) &&
                check_content(call->rules, timeline.packs[0], &error);
    if (good)
        list_files(folder, &timeline.packs[0]->files);
    else
        command_fail(call, "%s:\n%s", folder, error.message);
    timeline_close(&timeline);
    return good;
}

static bool check_script(const command_call *call, const char *path) {
    struct script_host host = SCRIPT_HOST_DEFAULTS;
    bool good = script_host_open(&host, call) && script_host_load(&host, call, path);
    script_host_close(&host);
    return good;
}

// A pack's game.json stands for its folder.
static bool check_path(const command_call *call, char *path) {
    char *slash = strrchr(path, '/');
    if (file_is_folder(path)) return check_pack(call, path);
    if (strcmp(slash ? slash + 1 : path, "game.json") != 0) return check_script(call, path);
    if (slash) *slash = '\0';
    return check_pack(call, slash ? path : ".");
}

int command_check(const command_call *call) {
    option_list paths = {0};
    const option table[] = {
        {NULL, "FILE|DIR", "A script, or a pack's folder", .list = &paths, .required = true}, {0}};
    int status = command_parse(call, table,
                               "For a good script it prints nothing. For a good pack it lists the "
                               "files that a server would send.");
    if (status != OPTIONS_PARSED) return status;

    bool good = true;
    for (int i = 0; i < paths.count; i++) good &= check_path(call, paths.items[i]);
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
    if (!script_host_open(&host, call) || !script_host_load(&host, call, path))
        status = EXIT_FAILED;
    else if (!bs_disassemble(host.vm, function, write_listing, stdout))
        status = command_fail(call, "%s has no function `%s`", path, function);
    else
        status = EXIT_OK;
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
            printf("\n## %s\n\n| call | meaning |\n| --- | --- |\n", entry.group);
        group = entry.group;
        printf("| `(%s%s%s)` | %s |\n", entry.name, entry.parameters[0] ? " " : "",
               entry.parameters, entry.help);
    }
    script_host_close(&host);
    return EXIT_OK;
}
