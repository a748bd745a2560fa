// Gathers one HTTP/1 request from a connection's bytes. llhttp does the parsing.
#include "server/http/request_reader.h"

#include "server/http/target.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define BODY_TOO_LARGE "the body is larger than 4096 bytes"
#define TARGET_IS_TOO_LONG "the address is too long"

static const char *const HEADER_NAMES[HEADER_COUNT] = {
    [HEADER_AUTHORIZATION] = "authorization",
    [HEADER_EXPECT] = "expect",
    [HEADER_UPGRADE] = "upgrade",
    [HEADER_WEBSOCKET_KEY] = "sec-websocket-key",
    [HEADER_WEBSOCKET_PROTOCOL] = "sec-websocket-protocol",
    [HEADER_WEBSOCKET_VERSION] = "sec-websocket-version",
};

// Returns what makes llhttp stop.
static int refuse(struct request_reader *reader, unsigned status, const char *message) {
    reader->refusal_status = status;
    reader->refusal = message;
    return -1;
}

static void append(char *text, size_t capacity, const char *piece, size_t size) {
    const size_t length = strlen(text), kept = MIN(size, capacity - 1 - length);
    memcpy(text + length, piece, kept);
    text[length + kept] = '\0';
}

static int count_header_bytes(struct request_reader *reader, size_t size) {
    reader->header_bytes += size;
    if (reader->header_bytes <= REQUEST_HEADERS_MAX) return HPE_OK;
    return refuse(reader, 431, "the headers are larger than 64 KiB");
}

// ---- llhttp's callbacks. Those that are given bytes may be given them in several pieces. ----

static int on_target(llhttp_t *parser, const char *piece, size_t size) {
    struct request_reader *reader = parser->data;
    if (size > REQUEST_TARGET_MAX - reader->target_size)
        return refuse(reader, 414, TARGET_IS_TOO_LONG);
    memcpy(reader->target + reader->target_size, piece, size);
    reader->target_size += size;
    return HPE_OK;
}

static int on_name(llhttp_t *parser, const char *piece, size_t size) {
    struct request_reader *reader = parser->data;
    append(reader->name, sizeof reader->name, piece, size);
    return count_header_bytes(reader, size);
}

// What follows a chunked body is a trailer, and no header.
static int on_name_end(llhttp_t *parser) {
    struct request_reader *reader = parser->data;
    reader->value = NULL;
    for (size_t i = 0; i < HEADER_COUNT && !reader->is_past_head; i++)
        if (strcasecmp(reader->name, HEADER_NAMES[i]) == 0) reader->value = reader->headers[i];
    reader->name[0] = '\0';
    if (reader->value && reader->value[0]) append(reader->value, sizeof *reader->headers, ",", 1);
    return HPE_OK;
}

static int on_value(llhttp_t *parser, const char *piece, size_t size) {
    struct request_reader *reader = parser->data;
    if (reader->value) append(reader->value, sizeof *reader->headers, piece, size);
    return count_header_bytes(reader, size);
}

static int on_value_end(llhttp_t *parser) {
    char *value = ((struct request_reader *)parser->data)->value;
    size_t length = value ? strlen(value) : 0;
    while (length > 0 && strchr(" \t", value[length - 1])) value[--length] = '\0';
    return HPE_OK;
}

static int on_head_end(llhttp_t *parser) {
    struct request_reader *reader = parser->data;
    struct request *request = &reader->request;
    reader->is_past_head = true;
    reader->is_head = parser->method == HTTP_HEAD;
    reader->is_upgrade = parser->upgrade;
    request->method = reader->is_head ? "GET" : llhttp_method_name((llhttp_method_t)parser->method);
    strcpy(request->authorization, reader->headers[HEADER_AUTHORIZATION]);

    const enum target_status target = target_read(reader->target, request);
    if (target == TARGET_TOO_LONG) return refuse(reader, 414, TARGET_IS_TOO_LONG);
    if (target == TARGET_MALFORMED) return refuse(reader, 400, "the address is badly encoded");
    if (parser->content_length > REQUEST_BODY_MAX) return refuse(reader, 413, BODY_TOO_LARGE);
    reader->awaits_continue =
        parser->http_minor > 0 && strcasecmp(reader->headers[HEADER_EXPECT], "100-continue") == 0;
    return HPE_OK;
}

static int on_body(llhttp_t *parser, const char *piece, size_t size) {
    struct request_reader *reader = parser->data;
    struct request *request = &reader->request;
    if (size > REQUEST_BODY_MAX - request->body_size) return refuse(reader, 413, BODY_TOO_LARGE);
    memcpy(request->body + request->body_size, piece, size);
    request->body_size += size;
    return HPE_OK;
}

static int on_end(llhttp_t *parser) {
    struct request_reader *reader = parser->data;
    reader->keeps_alive = llhttp_should_keep_alive(parser);
    return HPE_PAUSED;
}

// ---- Reading ----

void request_reader_reset(struct request_reader *reader) {
    static const llhttp_settings_t CALLBACKS = {
        .on_url = on_target,
        .on_header_field = on_name,
        .on_header_field_complete = on_name_end,
        .on_header_value = on_value,
        .on_header_value_complete = on_value_end,
        .on_headers_complete = on_head_end,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    memset(reader, 0, sizeof *reader);
    llhttp_init(&reader->parser, HTTP_REQUEST, &CALLBACKS);
    reader->parser.data = reader;
}

enum request_progress request_reader_feed(struct request_reader *reader, const uint8_t *bytes,
                                          size_t size, size_t *used) {
    const llhttp_errno_t result = llhttp_execute(&reader->parser, (const char *)bytes, size);
    if (result == HPE_OK) return REQUEST_PARTIAL;
    if (result == HPE_PAUSED) {
        *used = (size_t)(llhttp_get_error_pos(&reader->parser) - (const char *)bytes);
        return REQUEST_WHOLE;
    }
    if (!reader->refusal) refuse(reader, 400, "this is not a request in HTTP/1.1");
    return REQUEST_REFUSED;
}
