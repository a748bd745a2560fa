// Gathers one HTTP/1 request from a connection's bytes. llhttp does the parsing.
#include "server/http/request_reader.h"

#include "server/common/percent.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define BODY_TOO_LARGE "the body is larger than 16384 bytes, or with a save than 24 MiB"
#define TARGET_IS_TOO_LONG "the address is too long"
#define MALFORMED "this is not a request in HTTP/1.1"

enum { BODY_BYTE = 256 }; // Stands for any byte of the body.

static const char *const HEADER_NAMES[HEADER_COUNT] = {
    [HEADER_AUTHORIZATION] = "authorization",
    [HEADER_EXPECT] = "expect",
    [HEADER_HOST] = "host",
    [HEADER_IF_NONE_MATCH] = "if-none-match",
    [HEADER_TRANSFER_ENCODING] = "transfer-encoding",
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

// ---- What llhttp leaves to us ----

// A proxy that found other ends of lines than we do would pass a request that it has not seen, and
// llhttp 8 is lax about them. So outside the body's data, CR and LF come only as a pair, no line is
// folded, and a chunk's data is followed by the end of its line.
static int check_framing(struct request_reader *reader, const char *end) {
    for (; reader->unchecked < end; reader->unchecked++) {
        const int previous = reader->previous, byte = (uint8_t)*reader->unchecked;
        const bool is_folded = previous == '\n' && (byte == ' ' || byte == '\t');
        if ((previous == '\r') != (byte == '\n') || is_folded ||
            (previous == BODY_BYTE && byte != '\r'))
            return refuse(reader, 400, MALFORMED);
        if (++reader->framing_bytes > REQUEST_HEADERS_MAX)
            return refuse(reader, 431, "the headers are larger than 64 KiB");
        reader->previous = byte;
    }
    return HPE_OK;
}

static int check_headers(struct request_reader *reader) {
    const llhttp_t *parser = &reader->parser;
    const size_t hosts = reader->header_counts[HEADER_HOST];
    const size_t encodings = reader->header_counts[HEADER_TRANSFER_ENCODING];
    if (parser->http_major != 1) return refuse(reader, 400, MALFORMED);
    if (hosts > 1 || (hosts == 0 && parser->http_minor > 0) ||
        strpbrk(reader->headers[HEADER_HOST], " \t/\\?#@"))
        return refuse(reader, 400, "a request must have one Host header, which names a host");
    const bool is_chunked = encodings == 1 && parser->http_minor > 0 &&
                            strcasecmp(reader->headers[HEADER_TRANSFER_ENCODING], "chunked") == 0;
    if (encodings > 0 && !is_chunked)
        return refuse(reader, 400, "the only Transfer-Encoding is chunked, in HTTP/1.1");
    return HPE_OK;
}

// Returns what is wrong with the query, or NULL.
static const char *read_query(char *query, struct request *request) {
    while (query) {
        char *value = strsep(&query, "&");
        if (!value[0]) continue;
        char *name = strsep(&value, "=");
        if (!value) value = strchr(name, '\0');
        if (!percent_decode(name, PLUS_IS_SPACE) || !percent_decode(value, PLUS_IS_SPACE))
            return "the query is badly encoded";
        if (strlen(name) >= QUERY_PART_MAX || strlen(value) >= QUERY_PART_MAX)
            return "a parameter of the query is longer than 255 bytes";
        if (request->query_count == QUERY_PARTS_MAX) return "the query has over 16 parameters";
        request->query[request->query_count].name = name;
        request->query[request->query_count++].value = value;
    }
    return NULL;
}

static int read_target(struct request_reader *reader) {
    struct request *request = &reader->request;
    char *query = reader->target, *path = strsep(&query, "?");
    request->query_fault = read_query(query, request);

    // A proxy may send the scheme and the host too.
    char *host = path[0] == '/' ? NULL : strstr(path, "://");
    if (host) path = strchrnul(host + strlen("://"), '/');
    if ((path[0] != '/' && !host) || !percent_decode(path, PLUS_IS_PLUS))
        return refuse(reader, 400, "the address is badly encoded");

    // A base address that ends in a slash is often joined to a path that begins with one.
    request->path = path[0] ? path + strspn(path, "/") - 1 : "/";
    return strlen(path) < REQUEST_PATH_MAX ? HPE_OK : refuse(reader, 414, TARGET_IS_TOO_LONG);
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
    return memchr(piece, ' ', size) ? refuse(reader, 400, MALFORMED) : HPE_OK;
}

// What follows a chunked body is a trailer, and no header.
static int on_name_end(llhttp_t *parser) {
    struct request_reader *reader = parser->data;
    reader->value = NULL;
    if (!reader->name[0]) return refuse(reader, 400, MALFORMED);
    for (size_t i = 0; i < HEADER_COUNT && !reader->is_past_head; i++) {
        if (strcasecmp(reader->name, HEADER_NAMES[i]) != 0) continue;
        reader->value = reader->headers[i];
        reader->header_counts[i]++;
    }
    reader->name[0] = '\0';
    if (reader->value && reader->value[0]) append(reader->value, sizeof *reader->headers, ",", 1);
    return HPE_OK;
}

static int on_value(llhttp_t *parser, const char *piece, size_t size) {
    struct request_reader *reader = parser->data;
    if (reader->value) append(reader->value, sizeof *reader->headers, piece, size);
    return HPE_OK;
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
    request->authorization = reader->headers[HEADER_AUTHORIZATION];
    reader->awaits_continue =
        parser->http_minor > 0 && strcasecmp(reader->headers[HEADER_EXPECT], "100-continue") == 0;
    if (check_headers(reader) != HPE_OK || read_target(reader) != HPE_OK) return -1;
    reader->body_max = reader->limit_body ? reader->limit_body(reader->limiter_context, request)
                                          : REQUEST_BODY_MAX;
    return parser->content_length > reader->body_max ? refuse(reader, 413, BODY_TOO_LARGE) : HPE_OK;
}

static int on_body(llhttp_t *parser, const char *piece, size_t size) {
    struct request_reader *reader = parser->data;
    struct request *request = &reader->request;
    if (check_framing(reader, piece) != HPE_OK) return -1;
    reader->unchecked = piece + size;
    reader->previous = BODY_BYTE;
    if (size > reader->body_max - request->body.size) return refuse(reader, 413, BODY_TOO_LARGE);
    return buffer_append(&request->body, piece, size) ? HPE_OK
                                                      : refuse(reader, 503, "out of memory");
}

static int on_end(llhttp_t *parser) {
    struct request_reader *reader = parser->data;
    reader->keeps_alive = llhttp_should_keep_alive(parser);
    return HPE_PAUSED;
}

// ---- Reading ----

void request_reader_free(struct request_reader *reader) {
    buffer_free(&reader->request.body);
}

void request_reader_reset(struct request_reader *reader, body_limiter *limit_body, void *context) {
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
    request_reader_free(reader);
    memset(reader, 0, sizeof *reader);
    reader->limit_body = limit_body;
    reader->limiter_context = context;
    llhttp_init(&reader->parser, HTTP_REQUEST, &CALLBACKS);
    reader->parser.data = reader;
}

enum request_progress request_reader_feed(struct request_reader *reader, const uint8_t *bytes,
                                          size_t size, size_t *used) {
    const char *start = reader->unchecked = (const char *)bytes;
    const llhttp_errno_t result = llhttp_execute(&reader->parser, start, size);
    if (result != HPE_OK && result != HPE_PAUSED && !reader->refusal)
        refuse(reader, 400, MALFORMED);
    *used = result == HPE_PAUSED ? (size_t)(llhttp_get_error_pos(&reader->parser) - start) : size;
    if (!reader->refusal && check_framing(reader, start + *used) == HPE_OK)
        return result == HPE_PAUSED ? REQUEST_WHOLE : REQUEST_PARTIAL;
    reader->keeps_alive = false;
    return REQUEST_REFUSED;
}
