// The routes of the HTTP ports. routes.c has their table, and openapi.json describes it.
#ifndef SERVER_HTTP_API_H
#define SERVER_HTTP_API_H

#include "server/http/web.h"
#include "server/matches/table.h"

// Set all but the last.
struct api {
    struct match_table *table;
    const struct web *web;

    // Whether this is an admin secret. It is NULL on a server that has none.
    bool (*admits)(const void *secrets, const char *bearer_token);
    const void *secrets;

    struct pending_request *pending;
};

// For `struct web_handlers`, whose context is the API.
struct response api_answer(void *context, const struct request *request);
size_t api_limit_body(void *context, const struct request *request);

// Goes on with the requests that wait for the store or for a match. Call it in each pass, between
// the store's update and the table's. Call it once more after the store has closed.
void api_update(struct api *api);

#endif
