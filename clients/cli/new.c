// `volley new`: writes a small pack to start from.
#include "clients/cli/command.h"
#include "host/system/file.h"

#include <dirent.h>
#include <stdio.h>

extern const volley_pack starter_pack;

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
