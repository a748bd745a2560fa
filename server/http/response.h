// A request and its answer, apart from how they travel.
#ifndef SERVER_HTTP_RESPONSE_H
#define SERVER_HTTP_RESPONSE_H

#include "proto/wire/json.h"

enum {
    REQUEST_BODY_MAX = 16 << 10, // For most requests.
    REQUEST_PATH_MAX = 512,
    AUTHORIZATION_MAX = 272,
    QUERY_PARTS_MAX = 16,
    QUERY_PART_MAX = 256, // A name or a value in the query is shorter than this.
    ALLOWED_BYTES = 32,
};

// What a port serves, as bits. A route is answered where its bits and the port's have one in
// common.
enum scope {
    SCOPE_HEALTH = 1, // Also in plain text on a port with TLS, for probes that know no certificate.
    SCOPE_PLAYERS = 2,
    SCOPE_OPERATORS = 4,
};

// A request is valid only while its handler runs.
struct request {
    unsigned scopes;
    const char *method;
    const char
        *path; // Decoded, shorter than REQUEST_PATH_MAX, and with any dots that it came with.
    struct {
        const char *name, *value; // Decoded.
    } query[QUERY_PARTS_MAX];
    size_t query_count;
    const char *query_fault; // Why `query` is not the whole of the query, or NULL.
    const char *authorization;
    struct buffer body;
};

// Given a request as far as its headers, returns the most that its body may have.
typedef size_t body_limiter(void *context, const struct request *request);

// Fails, and names the parameter, unless the query is whole and has only the `known` names, once
// each. NULL ends the list. A route calls this first; a page's query is its own affair.
bool request_check_query(const struct request *request, const char *const *known,
                         volley_error *error);

// Returns the value of a parameter of the query, or NULL.
const char *request_query(const struct request *request, const char *name);

// A status with its body, or an answer that is still being made.
struct response {
    unsigned status;
    const char *type;
    char *body;
    size_t size;
    char *file;         // If this file exists, it is sent with a 200 in place of the above.
    const char *folder; // The file's, or NULL for the web root.
    struct deferred_response *deferred;
    const char *location;        // For a redirect, where to.
    bool for_any_origin;         // Pages from other hosts may read it.
    char allowed[ALLOWED_BYTES]; // For a 405, the methods that the route takes.
};

// The first member of a larger struct from malloc, which is freed once it has been delivered.
struct deferred_response {
    struct response response;

    // Called on the loop. Whoever waits for the answer sets these.
    void (*deliver)(void *receiver, struct response response);
    void *receiver;
};

struct response response_text(unsigned status, const char *type, const char *text);
struct response response_json(unsigned status, cJSON *tree); // Deletes the tree.
struct response response_error(unsigned status, const char *message);

// These touch no file: it is looked for later, on another thread. `name` comes from a client, so
// only a plain file below `folder` is served. `folder` may be NULL, and must outlive the ports.
struct response response_file(const char *folder, const char *name);
struct response response_file_or(const char *folder, const char *name, struct response if_missing);

// A file below the web root that is not private.
struct response response_page(const char *name);

// By the suffix of its name.
const char *response_type_of(const char *path);

// Frees `deferred`.
void response_deliver(struct deferred_response *deferred);

// A deferred answer is left to free itself, undelivered.
void response_free(struct response *response);

#endif
