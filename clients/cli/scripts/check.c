// The commands that read scripts and run nothing: check, disasm and builtins.
#include "clients/cli/scripts/script_host.h"
#include "host/modules/module.h"
#include "host/records/pack_file.h"
#include "host/system/file.h"
#include "host/system/terminal.h"
#include "volley/script.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static bool check_pack(const command_call *call, const volley_rules *rules, const char *folder) {
    char path[PATH_MAX];
    struct timeline timeline;
    volley_error error = {"the game gives no reason"};
    snprintf(path, sizeof path, "%s/", folder); // So that it is not taken for a built-in pack.
    bool good = pack_start(rules, path, 0, &timeline, &error) &&
                check_content(rules, timeline.packs[0], &error);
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

// The rules that --game gave, or else the `lua` game. Returns NULL if that is not installed.
static const volley_rules *lua_rules(const command_call *call) {
    static struct module module;
    volley_error error;
    if (call->module) return call->rules;
    if (!module.rules && !module_open(&module, VOLLEY_SCRIPT_GAME, &error))
        command_fail(call, "%s", error.message);
    return module.rules;
}

// Loading a pack compiles all its scripts, and runs only those that main.lua requires.
static bool check_lua_syntax(const command_call *call, const char *path) {
    static const char MAIN[] = "return { step = print }";
    const volley_rules *rules = lua_rules(call);
    if (!rules) return false;
    volley_error error;
    volley_file files[] = {{"main.lua", (const uint8_t *)MAIN, sizeof MAIN - 1},
                           {file_base_name(path)}};
    void *bytes = file_read(path, VOLLEY_PACK_BYTES_MAX, &files[1].size, &error);
    files[1].bytes = bytes;
    void *content = bytes ? rules->load(&(volley_pack){"check", files, 2}, &error) : NULL;
    if (content)
        rules->unload(content);
    else
        command_fail(call, "%s", error.message);
    free(bytes);
    return content;
}

static bool check_folder(const command_call *call, const char *folder) {
    char path[PATH_MAX];
    bool is_lua = file_join(path, folder, "main.lua", NULL) && access(path, F_OK) == 0;
    const volley_rules *rules = is_lua ? lua_rules(call) : call->rules;
    return rules && check_pack(call, rules, folder);
}

// A pack's game.json or main.lua stands for its folder.
static bool check_path(const command_call *call, char *path) {
    if (file_is_folder(path)) return check_folder(call, path);
    const char *name = file_base_name(path), *suffix = strrchr(name, '.');
    if (strcmp(name, "game.json") != 0 && strcmp(name, "main.lua") != 0)
        return suffix && strcmp(suffix, ".lua") == 0 ? check_lua_syntax(call, path)
                                                     : check_script(call, path);
    if (name > path) path[name - path - 1] = '\0';
    return check_folder(call, name > path ? path : ".");
}

int command_check(const command_call *call) {
    option_list paths = {0};
    const option table[] = {{NULL, "FILE|DIR", "A script in bs or Lua, or a pack's folder",
                             .list = &paths, .required = true},
                            {0}};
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
