// What the server answers over HTTP, apart from how that travels.
#ifndef SERVER_HTTP_API_H
#define SERVER_HTTP_API_H

#include "server/server.h"

enum { REQUEST_BODY_MAX = 4096, REQUEST_PATH_MAX = 512 };

struct request {
    const char *method;
    char path[REQUEST_PATH_MAX]; // Decoded, and without its query.
    char authorization[sizeof((struct server *)0)->admin_secret + 16];
    char body[REQUEST_BODY_MAX];
    size_t body_size;
};

// Either a body, which the caller frees, or the path of a file to send.
struct response {
    unsigned status;
    const char *type;
    char *body;
    size_t size;
    char *file;
};

struct response api_answer(struct server *server, const char *web_root,
                           const struct request *request);

// ---- For the routes ----

struct response response_json(unsigned status, cJSON *tree); // Deletes the tree.
struct response response_error(unsigned status, const char *message);

// `name` comes from a client: only a plain file below `folder` is served.
struct response response_file(const char *folder, const char *name);

cJSON *room_summary(const struct room *room);

// `path` is what follows "/admin/".
struct response admin_answer(struct server *server, const struct request *request,
                             const char *path);

#endif
