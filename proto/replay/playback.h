// Opens a replay for a game, where the host can find files that are kept apart from it.
#ifndef PROTO_REPLAY_PLAYBACK_H
#define PROTO_REPLAY_PLAYBACK_H

#include "proto/replay/replay.h"
#include "volley/replay.h"

// Gives the replay those of its missing files that can be had.
typedef void file_supplier(struct replay *replay, const void *context);

// As `volley_replay_open`. `supply` may be NULL.
volley_replay *playback_open(const volley_rules *rules, const uint8_t *bytes, size_t size,
                             file_supplier *supply, const void *context, volley_error *error);

#endif
