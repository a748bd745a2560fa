// A file that is the body of an answer. It is found, read and closed on libuv's threads, so that a
// slow disk never holds up the loop.
#ifndef SERVER_HTTP_FILE_BODY_H
#define SERVER_HTTP_FILE_BODY_H

#include "server/http/web.h"

enum { BODY_PIECE_BYTES = 32 << 10, ETAG_BYTES = 20 };

// The owner reads these from a call of `ready` until it asks for the next piece.
struct file_body {
    enum { FILE_BODY_MISSING, FILE_BODY_UNREADABLE, FILE_BODY_GOOD } status;
    const char *type;
    char etag[ETAG_BYTES]; // With its quotes.
    uint64_t size;         // As it was when the file was opened: a replay may still be growing.
    uint8_t piece[BODY_PIECE_BYTES];
    size_t piece_size;
};

// Opens the file that the response names, and then calls `ready` on the loop, with no piece yet.
// Returns NULL when out of memory.
struct file_body *file_body_open(const struct web_port *port, const struct response *response,
                                 void (*ready)(void *owner), void *owner);

// Reads the next piece, and then calls `ready`.
void file_body_read(struct file_body *body);

// May be called at any time, and with NULL. `ready` is not called again.
void file_body_close(struct file_body *body);

#endif
