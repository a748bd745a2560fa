// Compression of packs and states, for the wire and the disk.
#ifndef PROTO_WIRE_COMPRESS_H
#define PROTO_WIRE_COMPRESS_H

#include "proto/wire/buffer.h"

// These numbers are stored and sent.
enum compression {
    COMPRESSION_NONE,
    COMPRESSION_DEFLATE, // The zlib format.
    COMPRESSION_PLANES,  // The same, after grouping bytes by their offset modulo 4: for columns.
};

// False in a build without zlib, where only COMPRESSION_NONE works.
extern const bool compression_available;

// Each replaces what `out` holds. False if out of memory, or if `bytes` do not give exactly
// `plain_size`, which the caller has checked against its limit.
bool compress_bytes(enum compression how, const uint8_t *bytes, size_t size, struct buffer *out);
bool decompress_bytes(enum compression how, const uint8_t *bytes, size_t size, size_t plain_size,
                      struct buffer *out);

// The rest of `unsqueeze`, for bytes that something else has inflated.
bool decompress_inflated(enum compression how, const uint8_t *bytes, size_t size,
                         struct buffer *out);

#endif
