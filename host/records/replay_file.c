// A replay that is read from a file.
#include "host/records/replay_file.h"

#include "host/system/file.h"

#include <stdlib.h>

bool replay_file_open(struct replay_file *file, const char *path, volley_error *error) {
    size_t size = 0;
    volley_error why;
    *file = (struct replay_file){.bytes = file_read(path, REPLAY_BYTES_MAX, &size, error)};
    if (!file->bytes) return false;
    return replay_open(&file->replay, file->bytes, size, &why) ||
           volley_fail(error, "%s: %s", path, why.message);
}

void replay_file_close(struct replay_file *file) {
    replay_close(&file->replay);
    free(file->bytes);
    file->bytes = NULL;
}
