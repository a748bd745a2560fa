// A request and its answer, apart from how they travel.
#ifndef SERVER_HTTP_RESPONSE_H
#define SERVER_HTTP_RESPONSE_H

#include "proto/wire/json.h"
#include "server/work_queue.h"

enum {
    REQUEST_BODY_MAX = 4096,
    REQUEST_PATH_MAX = 512,
    AUTHORIZATION_MAX = 272,
    QUERY_PARTS_MAX = 8,
    QUERY_PART_MAX = 160,
    ALLOWED_BYTES = 32,
};

// What a port serves, as bits. A route is answered where its bits and the port's have one in
// common.
enum scope {
    SCOPE_HEALTH = 1, // Also in plain text on a port with TLS, for probes that know no certificate.
    SCOPE_PLAYERS = 2,
    SCOPE_OPERATORS = 4,
};

struct request {
    unsigned scopes;
    const char *method;
    char path[REQUEST_PATH_MAX];                 // Decoded, and without its query.
    char query[QUERY_PARTS_MAX][QUERY_PART_MAX]; // Each is "NAME=VALUE", decoded, or "".
    char authorization[AUTHORIZATION_MAX];
    char body[REQUEST_BODY_MAX];
    size_t body_size;
};

// The value of a part of the query, or NULL.
const char *request_query(const struct request *request, const char *name);

// One of a body, the path of a file to send, and an answer that is still being made.
struct response {
    unsigned status;
    const char *type;
    char *body;
    size_t size;
    char *file;
    struct deferred_response *deferred;
    bool for_any_origin;         // Pages from other hosts may read it.
    char allowed[ALLOWED_BYTES]; // For a 405, the methods that the route takes.
};

// The first member of a larger struct from malloc, which is freed once it has been delivered.
struct deferred_response {
    struct work work;
    struct response response; // The work's `run` leaves it here.

    // Called on the loop. Whoever waits for the answer sets these.
    void (*deliver)(void *receiver, struct response response);
    void *receiver;
};

struct response response_text(unsigned status, const char *type, const char *text);
struct response response_json(unsigned status, cJSON *tree); // Deletes the tree.
struct response response_error(unsigned status, const char *message);

// `name` comes from a client: only a plain file below `folder`, which may be NULL, is served.
struct response response_file(const char *folder, const char *name);

// By the suffix of its name.
const char *response_type_of(const char *path);

// Has another thread make the answer. `deferred` may be NULL, from a malloc that failed.
struct response response_defer(struct work_queue *queue, struct deferred_response *deferred,
                               void (*run)(struct work *work));

// For an answer that no thread was making. Frees `deferred`.
void response_deliver(struct deferred_response *deferred);

// A deferred answer is left to free itself, undelivered.
void response_free(struct response *response);

#endif
