// Finds the route that a request is for, checks who asks and what they sent, and has it answered.
#ifndef SERVER_HTTP_ROUTES_H
#define SERVER_HTTP_ROUTES_H

#include "server/http/response.h"

// `context` is the server.
struct response routes_answer(void *context, const struct request *request);

#endif
