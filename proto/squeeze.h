// Compression of packs and states, for the wire and the disk.
#ifndef PROTO_SQUEEZE_H
#define PROTO_SQUEEZE_H

#include "proto/buffer.h"

// These numbers are stored and sent.
enum squeeze {
    SQUEEZE_NONE,
    SQUEEZE_DEFLATE, // The zlib format.
    SQUEEZE_PLANES,  // The same, after grouping bytes by their offset modulo 4: for columns.
};

// False in a build without zlib, where only SQUEEZE_NONE works.
extern const bool squeeze_available;

// Each replaces what `out` holds. False if out of memory, or if `bytes` do not give exactly
// `plain_size`, which the caller has checked against its limit.
bool squeeze(enum squeeze how, const uint8_t *bytes, size_t size, struct buffer *out);
bool unsqueeze(enum squeeze how, const uint8_t *bytes, size_t size, size_t plain_size,
               struct buffer *out);

// The rest of `unsqueeze`, for bytes that something else has inflated.
bool unsqueeze_inflated(enum squeeze how, const uint8_t *bytes, size_t size, struct buffer *out);

#endif
