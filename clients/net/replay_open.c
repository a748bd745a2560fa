// Opens a replay from a file, for a game.
#include "volley/client.h"

#include "host/records/replay_file.h"
#include "host/system/file.h"
#include "proto/replay/playback.h"

#include <stdlib.h>

volley_replay *volley_replay_open_file(const volley_rules *rules, const char *path,
                                       volley_error *error) {
    size_t size;
    uint8_t *bytes = file_read(path, REPLAY_BYTES_MAX, &size, error);
    if (!bytes) return NULL;
    volley_error cause;
    volley_replay *replay =
        playback_open(rules, bytes, size, replay_supply_from_beside, path, &cause);
    free(bytes);
    if (!replay) volley_fail(error, "%s: %s", path, cause.message);
    return replay;
}
