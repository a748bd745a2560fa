// `volley fmt`: formats scripts in place.
#include "clients/cli/scripts/script_host.h"
#include "host/records/pack_file.h"
#include "host/system/file.h"

#include <stdlib.h>
#include <string.h>

static bool deliver(const char *path, const bs_formatted *out, bool same, bool check,
                    volley_error *error) {
    if (check && !same) return volley_fail(error, "%s is not formatted", path);
    if (check) return true;
    if (strcmp(path, "-") == 0) {
        fputs(out->text, stdout);
        return true;
    }
    if (same) return true;
    return file_write(path, out->text, out->size, FILE_SHARED, error);
}

static bool format_file(const char *path, uint32_t width, bool check, volley_error *error) {
    size_t size;
    bool piped = strcmp(path, "-") == 0;
    char *text = piped ? file_read_stream(stdin, "standard input", SCRIPT_BYTES_MAX, &size, error)
                       : file_read(path, SCRIPT_BYTES_MAX, &size, error);
    if (!text) return false;
    bs_formatted out;
    bool good = bs_format(text, size, width, &out) == BS_OK;
    if (good) {
        bool same = out.size == size && memcmp(out.text, text, size) == 0;
        good = deliver(path, &out, same, check, error);
    } else {
        volley_fail(error, "%s:%u:%u: %s", path, out.line, out.col, out.message);
    }
    bs_formatted_free(&out);
    free(text);
    return good;
}

static bool format_pack(const char *folder, uint32_t width, bool check, volley_error *error) {
    struct pack *pack = pack_read_whole_folder(folder, error);
    bool good = pack != NULL;
    for (size_t i = 0; good && i < pack->files.file_count; i++) {
        const char *name = pack->files.files[i].name, *dot = strrchr(name, '.');
        char path[PATH_MAX];
        if (!dot || strcmp(dot, ".bs") != 0) continue;
        good = file_join(path, folder, name, error);
        if (good) good = format_file(path, width, check, error);
    }
    pack_release(pack);
    return good;
}

int command_fmt(const command_call *call) {
    option_list paths = {0};
    int64_t width = 100;
    bool check = false;
    const option table[] = {
        {NULL, "FILE|DIR", "A script or a pack to rewrite; - is standard input and output",
         .list = &paths, .required = true},
        {"check", NULL, "Change nothing, and fail if a file would change", .flag = &check},
        {"width", "N", "Columns", .integer = &width, .min = 20, .max = 1000},
        {0},
    };
    int status = command_parse(call, table, NULL);
    if (status != OPTIONS_PARSED) return status;
    status = EXIT_OK;
    for (int i = 0; i < paths.count; i++) {
        volley_error error;
        if (!(file_is_folder(paths.items[i]) ? format_pack : format_file)(
                paths.items[i], (uint32_t)width, check, &error))
            status = command_fail(call, "%s", error.message);
    }
    return status;
}
