// A replay that is read from a file.
#ifndef HOST_RECORDS_REPLAY_FILE_H
#define HOST_RECORDS_REPLAY_FILE_H

#include "proto/replay/replay.h"

struct replay_file {
    uint8_t *bytes;
    struct replay replay;
};

// Errors begin with the path. Close it on failure too.
bool replay_file_open(struct replay_file *file, const char *path, volley_error *error);
void replay_file_close(struct replay_file *file);

#endif
