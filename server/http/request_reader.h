// Gathers one HTTP/1 request from a connection's bytes. llhttp does the parsing.
#ifndef SERVER_HTTP_REQUEST_READER_H
#define SERVER_HTTP_REQUEST_READER_H

#include "server/http/response.h"

#include <llhttp.h>

enum { REQUEST_TARGET_MAX = 8 << 10, REQUEST_HEADERS_MAX = 64 << 10, HEADER_NAME_BYTES = 32 };

// The headers that are kept. The others are only counted.
enum header {
    HEADER_AUTHORIZATION,
    HEADER_EXPECT,
    HEADER_HOST,
    HEADER_IF_NONE_MATCH,
    HEADER_TRANSFER_ENCODING,
    HEADER_UPGRADE,
    HEADER_WEBSOCKET_KEY,
    HEADER_WEBSOCKET_PROTOCOL,
    HEADER_WEBSOCKET_VERSION,
    HEADER_COUNT
};

enum request_progress { REQUEST_PARTIAL, REQUEST_WHOLE, REQUEST_REFUSED };

struct request_reader {
    struct request request;
    char headers[HEADER_COUNT][AUTHORIZATION_MAX]; // Cut to fit. Repeats are joined by commas.
    bool is_head;                                  // The request's method is then GET.
    bool keeps_alive, is_upgrade;
    bool awaits_continue; // The client holds its body back until it is asked for it.

    unsigned refusal_status;
    const char *refusal;

    // Private.
    llhttp_t parser;
    body_limiter *limit_body;
    void *limiter_context;
    size_t body_max;
    char target[REQUEST_TARGET_MAX + 1], name[HEADER_NAME_BYTES];
    char *value; // Where the header that is being read goes, or NULL.
    size_t target_size, framing_bytes, header_counts[HEADER_COUNT];
    const char *unchecked; // The first of the bytes being fed that `check_framing` has not seen.
    int previous;          // The byte before it.
    bool is_past_head;
};

// Before each request, on a reader that is all zero or has been used. With a NULL `limit_body`, the
// limit is REQUEST_BODY_MAX.
void request_reader_reset(struct request_reader *reader, body_limiter *limit_body, void *context);
void request_reader_free(struct request_reader *reader);

// For a whole request, `used` is set to how many of the bytes were its own.
enum request_progress request_reader_feed(struct request_reader *reader, const uint8_t *bytes,
                                          size_t size, size_t *used);

#endif
