// `volley import-bulletml`: prints a BulletML pattern as a script.
#include "clients/cli/command.h"
#include "host/system/file.h"
#include "host/system/terminal.h"
#include "sim/bulletml/bulletml.h"

#include <stdlib.h>

static void print_warning(const char *message) {
    terminal_write(stderr, message);
    fputc('\n', stderr);
}

int command_import_bulletml(const command_call *call) {
    const char *path = NULL, *entry = NULL;
    const option table[] = {
        {NULL, "FILE", "A BulletML document", .text = &path, .required = true},
        {"as", "NAME", "Start at NAME, not `main`, so that a pack can hold several",
         .text = &entry},
        {0},
    };
    int status =
        command_parse(call, table, "Warnings, on standard error, name all that is ignored.");
    if (status != OPTIONS_PARSED) return status;

    volley_error error;
    size_t size;
    char *xml = file_read(path, BULLETML_BYTES_MAX, &size, &error);
    if (!xml) return command_fail(call, "%s", error.message);
    const struct bulletml_report report = {path, &error, print_warning};
    char *script = bulletml_translate(xml, size, entry, &report);
    free(xml);
    if (!script) return command_fail(call, "%s", error.message);
    fputs(script, stdout);
    free(script);
    return EXIT_OK;
}
