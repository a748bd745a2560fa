// `volley import-bulletml`.
#include "clients/cli/command.h"
#include "host/system/file.h"
#include "sim/bulletml/bulletml.h"

#include <stdlib.h>

int command_import_bulletml(const command_call *call) {
    const char *path = NULL, *entry = NULL;
    const option table[] = {
        {NULL, "FILE", "A BulletML document", .text = &path, .required = true},
        {"as", "NAME", "Start at NAME, not `main`, so that a pack can hold several",
         .text = &entry},
        {0},
    };
    int status = command_parse(call, table, NULL);
    if (status != OPTIONS_PARSED) return status;

    volley_error error;
    size_t size;
    char *xml = file_read(path, BULLETML_BYTES_MAX, &size, &error);
    char *script = xml ? bulletml_import(path, xml, size, entry, &error) : NULL;
    status = script ? EXIT_OK : command_fail(call, "%s", error.message);
    if (script) fputs(script, stdout);
    free(script);
    free(xml);
    return status;
}
