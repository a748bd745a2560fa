// A replay that is read from a file.
#ifndef HOST_RECORDS_REPLAY_FILE_H
#define HOST_RECORDS_REPLAY_FILE_H

#include "proto/replay/replay.h"

struct replay_file {
    uint8_t *bytes;
    struct replay replay;
};

// Where a server's data folder keeps the files of large packs, by their hashes.
#define SHARED_FILES_FOLDER "files"

// Returns the bytes of such a file, which are not checked; or none.
struct buffer shared_file_read(const char *data_folder, const uint8_t *digest);

// Each gives a replay those of its missing files that it finds: in a data folder, or in the one
// that the replay at `path`, or its bundle, lies in.
void replay_supply_from_data_folder(struct replay *replay, const char *data_folder);
void replay_supply_from_beside(struct replay *replay, const void *path);

// Errors begin with the path. Close it on failure too.
bool replay_file_open(struct replay_file *file, const char *path, volley_error *error);
void replay_file_close(struct replay_file *file);

#endif
