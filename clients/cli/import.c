// `volley import-bulletml`.
#include "bulletml/bulletml.h"
#include "clients/cli/command.h"
#include "os/file.h"

#include <stdlib.h>

int command_import_bulletml(const command_call *call) {
    const char *path = NULL;
    const option table[] = {{NULL, "FILE", "A BulletML document", .text = &path, .required = true},
                            {0}};
    int status = command_parse(call, table, "The script's `main` runs the top actions.");
    if (status != OPTIONS_PARSED) return status;

    volley_error error;
    size_t size;
    char *xml = file_read(path, BULLETML_BYTES_MAX, &size, &error);
    char *script = xml ? bulletml_import(path, xml, size, &error) : NULL;
    status = script ? EXIT_OK : command_fail(call, "%s", error.message);
    if (script) fputs(script, stdout);
    free(script);
    free(xml);
    return status;
}
