// The commands that read scripts and run nothing: check, fmt, disasm, builtins and new.
#include "clients/cli/stage.h"
#include "os/file.h"
#include "os/terminal.h"
#include "records/pack_file.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

extern const volley_pack starter_pack;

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

static bool format_file(const char *path, uint32_t width, bool check, volley_error *error) {
    size_t size;
    bool piped = strcmp(path, "-") == 0;
    char *text = piped ? file_read_stream(stdin, "standard input", SCRIPT_BYTES_MAX, &size, error)
                       : file_read(path, SCRIPT_BYTES_MAX, &size, error);
    if (!text) return false;
    bs_formatted out;
    bool good = bs_format(text, size, width, &out) == BS_OK ||
                volley_fail(error, "%s:%u:%u: %s", path, out.line, out.col, out.message);
    bool same = good && out.size == size && memcmp(out.text, text, size) == 0;
    if (good && check) {
        good = same || volley_fail(error, "%s is not formatted", path);
    } else if (good && piped) {
        fputs(out.text, stdout);
    } else if (good && !same) {
        good = file_write(path, out.text, out.size, FILE_SHARED, error);
    }
    bs_formatted_free(&out);
    free(text);
    return good;
}

int command_fmt(const command_call *call) {
    option_list paths = {0};
    int64_t width = 100;
    bool check = false;
    const option table[] = {
        {NULL, "FILE", "A script to rewrite; - is standard input and output", .list = &paths,
         .required = true},
        {"check", NULL, "Change nothing, and fail if a file would change", .flag = &check},
        {"width", "N", "Columns", .integer = &width, .min = 20, .max = 1000},
        {0},
    };
    int status = command_parse(call, table, NULL);
    if (status != OPTIONS_PARSED) return status;
    status = EXIT_OK;
    for (int i = 0; i < paths.count; i++) {
        volley_error error;
        if (!format_file(paths.items[i], (uint32_t)width, check, &error))
            status = command_fail(call, "%s", error.message);
    }
    return status;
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

static bool is_empty(const char *folder) {
    DIR *listing = opendir(folder);
    int entries = 0;
    while (listing && readdir(listing)) entries++;
    if (listing) closedir(listing);
    return entries <= 2;
}

int command_new(const command_call *call) {
    const char *folder = NULL;
    const option table[] = {
        {NULL, "DIR", "A folder that is new or empty", .text = &folder, .required = true}, {0}};
    int status = command_parse(call, table, NULL);
    if (status != OPTIONS_PARSED) return status;
    if (!is_empty(folder)) return command_fail(call, "%s is not empty", folder);

    volley_error error;
    bool good = file_make_folder(folder, &error);
    for (size_t i = 0; good && i < starter_pack.file_count; i++) {
        const volley_file *file = &starter_pack.files[i];
        char path[PATH_MAX];
        good = file_join(path, folder, file->name, &error) &&
               file_write(path, file->bytes, file->size, FILE_SHARED, &error);
    }
    if (!good) return command_fail(call, "%s", error.message);
    printf("Wrote a pack. Edit its main.bs while `volleyd --watch --pack DIR` serves it.\n");
    return EXIT_OK;
}
