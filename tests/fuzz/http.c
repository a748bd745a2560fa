// Requests, which must read the same whether they come at once or a byte at a time.
#include "server/http/request_reader.h"

#include <stdlib.h>
#include <string.h>

static enum request_progress read_request(struct request_reader *reader, const uint8_t *bytes,
                                          size_t size, size_t step, size_t *end) {
    enum request_progress progress = REQUEST_PARTIAL;
    request_reader_reset(reader, NULL, NULL);
    for (*end = 0; progress == REQUEST_PARTIAL && *end < size;) {
        size_t used = 0;
        progress = request_reader_feed(reader, bytes + *end, step, &used);
        *end += used;
    }
    return progress;
}

static bool are_alike(const struct request *one, const struct request *other) {
    return strcmp(one->method, other->method) == 0 && strcmp(one->path, other->path) == 0 &&
           strcmp(one->authorization, other->authorization) == 0 &&
           one->query_count == other->query_count && one->body.size == other->body.size &&
           (one->body.size == 0 || memcmp(one->body.bytes, other->body.bytes, one->body.size) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct request_reader at_once, in_bytes;
    size_t end, other_end;
    const bool is_whole = read_request(&at_once, bytes, size, size, &end) == REQUEST_WHOLE;
    if (is_whole != (read_request(&in_bytes, bytes, size, 1, &other_end) == REQUEST_WHOLE)) abort();
    if (!is_whole) return 0;

    const struct request *request = &at_once.request;
    if (end != other_end || !are_alike(request, &in_bytes.request)) abort();
    if (request->path[0] != '/' || strlen(request->path) >= REQUEST_PATH_MAX) abort();
    if (end < 4 || (request->body.size == 0 && memcmp(bytes + end - 4, "\r\n\r\n", 4) != 0))
        abort();
    request_check_query(request, (const char *const[]){"after", "limit", NULL}, &(volley_error){0});
    return 0;
}
