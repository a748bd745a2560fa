// Appends to files, and keeps what a full disk refuses until it is taken: a gap would end a replay.
#ifndef SERVER_STORAGE_APPENDS_H
#define SERVER_STORAGE_APPENDS_H

#include "proto/wire/buffer.h"
#include "volley/rules.h"

enum { APPENDS_KEPT_BYTES_MAX = 32 << 20 };

// All zero has kept nothing.
struct appends {
    struct arrears *first;
    size_t kept_bytes;
};

// A write is whole, or leaves the file as it was. Past the limit, bytes are lost.
bool appends_add(struct appends *appends, const char *path, const struct buffer *bytes,
                 volley_error *error);
bool appends_retry(struct appends *appends, volley_error *error);

// Tries once more, and lets go of the rest.
void appends_close(struct appends *appends);

#endif
